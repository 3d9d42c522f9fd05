"""An answer that another search spelled gets the name of the composite that it is."""

import numpy as np
import pytest

from udsr_cli.data.table import table_from_arrays
from udsr_cli.expression.parsing import parse
from udsr_cli.fitting.budget import Budget
from udsr_cli.runs.conclusion import conclude
from udsr_cli.runs.settings import make_settings
from udsr_cli.runs.tables.analysis import TableAnalysis

X = np.linspace(0, 10, 160)[:, None]
PEAKS = "3.1*exp(-5.3*(x - 2.2)**2) + 2.3*exp(-1.9*(x - 6.1)**2)"


def answer_from(text, **keys):
    """The end of a run whose search has found only that formula, which is the law."""
    formula = parse(text, ["x"])
    y = formula.evaluate(X) + 0.02 * np.random.default_rng(0).normal(size=len(X))
    analysis = TableAnalysis(table_from_arrays(X, y), make_settings(keys))
    analysis.board.root.offer(formula, "elsewhere")
    answer = conclude(analysis, Budget()).rivals[0]
    assert answer.formula.evaluate(X) == pytest.approx(formula.evaluate(X), abs=0.03)
    return answer


@pytest.mark.parametrize(
    ("text", "id", "truth"),
    [
        (f"{PEAKS} - 0.21*x + 1.3", "2*gaussian + line", {"m1": 2.2, "s2": 3.8**-0.5, "b": -0.21}),
        (PEAKS, "2*gaussian", {"A1": 3.1, "m2": 6.1}),
        ("1.3 - 2.3/((x - 6.1)**2 + 0.41) + 0.21*x", "lorentzian + line", {"A": -2.3 / 0.41}),
    ],
)
def test_a_sum_of_parts_is_named(text, id, truth):
    answer = answer_from(text)
    values = {each.name: each.value for each in answer.parameters}
    assert (answer.id, answer.found_by, answer.is_empirical) == (id, "elsewhere", False)
    assert {name: values[name] for name in truth} == pytest.approx(truth, rel=0.02)


@pytest.mark.parametrize(
    ("text", "keys"), [(f"{PEAKS} + 0.7*sqrt(x) + 1.3", {}), (PEAKS, {"catalogue": "off"})]
)
def test_other_sums_stay_unnamed(text, keys):
    assert answer_from(text, **keys).id is None
