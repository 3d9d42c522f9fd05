import base64
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from udsr_cli.data.table import table_from_arrays
from udsr_cli.engine.host import generator
from udsr_cli.expression.parsing import parse
from udsr_cli.proposers.dsr_gp.scoring_kernels import score
from udsr_cli.report.run_page.findings import Findings
from udsr_cli.report.run_page.page import write_run_page
from udsr_cli.report.run_page.scene import Scene
from udsr_cli.runs.fit import fit
from udsr_cli.runs.result import Result, Rival
from udsr_cli.runs.settings import FitSettings, Settings
from udsr_cli.runs.tables.posing import draw_split, pose

X = np.random.default_rng(0).uniform(1, 4, (1000, 2))
NOISE = np.random.default_rng(1).normal(size=1000)


def findings(text, y=None, rows=1000):
    formula = parse(text, ["a", "b"])
    y = formula.evaluate(X) if y is None else y
    table = table_from_arrays(X[:rows], y[:rows], ["a", "b"])
    split = draw_split(table, generator(0, "split"))
    problem = pose(table, Settings(loss="absolute"), split)
    member = score(formula, "test", table, split, problem)
    stored = {"rivals": (Rival(member, text, {}),), "held_out": rows >= 1000}
    result = Result("budget", "y", {"a": "a", "b": "b"}, (member,), 0, {}, 0.0, **stored)
    held = split[1] if result.held_out else None
    return Findings(Scene(result, result.rivals[0], table, held), problem)


def test_the_baseline_is_a_linear_regression_on_held_out_rows():
    found = findings("a*b**2")
    train, held = found.problem.train, found.scored_rows
    assert not set(train.y) & set(held.y)
    expected = LinearRegression().fit(train.X, train.y).score(held.X, held.y)
    assert found.scores["Linear regression"][0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "options", "warning"),
    [
        ("b/(a - 2.5)**2", {}, "divides by a - 5/2"),
        ("3*(a - b)**-1", {}, "divides by a - b"),
        ("tan(a)", {}, "divides by cos(a)"),
        ("a*b", {"rows": 8}, "Few rows: 8"),
        ("0.01*a", {"y": NOISE}, "no better than the mean"),
        ("a + 2.5", {"y": X.sum(axis=1)}, "A linear regression predicts better"),
    ],
)
def test_warnings(text, options, warning):
    (only,) = findings(text, **options).warnings
    assert warning in only


def test_a_sound_formula_gets_no_warning():
    assert findings("(a - 2)/(b - 0.5)").warnings == []


def test_the_page_holds_everything_that_it_shows(write_table, tmp_path):
    data = write_table(**{"<t> $x^$": X[:, 0], "y": 5 * np.exp(-0.7 * X[:, 0]) + 0.01 * NOISE})
    result = fit(data, "a*exp(-rate*t_x) + c", FitSettings(), tmp_path / "run")
    page = write_run_page(tmp_path / "run").read_text("utf-8")
    assert f"± {result.rivals[0].to_json()['parameters']['rate']['standard_error']:#.2g}" in page
    assert "&lt;t&gt; $x^$" in page and not re.search("<t>|<script|<link|url\\(|https?:", page)
    images = re.findall(r'src="data:image/svg\+xml;base64,(.*?)"', page)
    assert len(images) == page.count("src=") == 5  # two terms, fit, residuals and wider range
    assert all(ElementTree.fromstring(base64.b64decode(i)).tag.endswith("svg") for i in images)
