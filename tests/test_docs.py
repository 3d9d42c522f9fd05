"""The manual is true: its examples run as they are written, and its links lead somewhere.

The `udsr` commands of a page's `sh` blocks are run. Those of `shell` blocks are only sketches.
"""

import csv
import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from udsr_cli.cli.main import main
from udsr_cli.pretrain.record import read_metrics

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SEARCHES = ("solve", "simplify", "linear", "decode", "finetune", "combine")
BUDGETS = {
    **dict.fromkeys(SEARCHES, ("budget.seconds=null", "budget.evaluations=3000", "threads=1")),
    "pretrain": ("budget.steps=2", "controller.validation_problems=4", "threads=1", "workers=0"),
}


def blocks(page, language):
    found = FENCED.findall((ROOT / page).read_text("utf-8"))
    return "".join(text for kind, text in found if kind == language)


def commands(page):
    lines = blocks(page, "sh").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("udsr ")]


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def values(fit):
    return {name: each["value"] for name, each in fit["parameters"].items()}


@pytest.fixture
def follow(tmp_path, monkeypatch, capsys):
    """Run a page's commands on a small budget, and return what each printed.

    They run in this process, since starting one costs more than these solves do.
    """
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)

    def follow(page, *keys):
        printed = []
        for words in commands(page):
            assert main([*words, *BUDGETS.get(words[0], ()), *keys]) == 0
            printed.append(capsys.readouterr().out)
        return printed

    return follow


@pytest.fixture
def result(tmp_path):
    return lambda run: json.loads((tmp_path / "outputs" / run / "result.json").read_text("utf-8"))


def test_a_first_formula(follow):
    solved, predicted, exported = follow("docs/first-formula.md")
    assert blocks("docs/first-formula.md", "text").partition(", found by")[0] in solved
    periods = [float(row["prediction"]) for row in rows(predicted)]
    assert periods == pytest.approx([4.61, 248], rel=2e-3)
    assert "^{3/2}" in exported


def test_the_readmes_targets_exist():
    targets = re.findall(r"^make (\S+)", blocks("README.md", "sh"), re.MULTILINE)
    assert targets == ["demo", "test"]
    assert all(f"\n{each}:" in (ROOT / "Makefile").read_text("utf-8") for each in targets)


def test_the_readmes_stages_and_sweep(follow, result):
    _, simplified, *_ = follow("README.md")
    assert "signal = g(t) + h(T)" in simplified
    assert {"simplify", "linear", "finetune"} <= result("run")["stages"].keys()
    assert "decode" not in result("run")["stages"]
    assert all(result(f"sweep/tpsr.lam={lam}")["stages"]["decode"]["evaluations"] for lam in (0, 1))


def test_a_short_noisy_experiment(follow, result):
    solved, predicted, suggested, solved_again = follow("docs/experiment.md")
    assert blocks("docs/experiment.md", "text").partition("conc,prediction")[0] in solved
    assert result("enzyme")["rivals"][1]["id"] == "allosteric"

    widths = []
    for row in rows(predicted):
        conc, lower, upper = (float(row[name]) for name in ("conc", "lower", "upper"))
        assert lower < 120 * conc / (2.5 + conc) < upper
        widths.append(upper - lower)
    assert widths[-1] > 2 * widths[0]

    first, *others = rows(suggested)
    assert (first["conc"], len(others)) == ("30", 2)
    assert re.match(r"tells rival 1 .* from rival", first["reason"])
    assert "Vmax = 115.0 ± 1.9" in solved_again
    probabilities = {each["id"]: each["probability"] for each in result("enzyme_more")["rivals"]}
    assert probabilities.get("exponential_rise", 0) < 1e-3


def test_from_a_plate_to_a_potency_ratio(follow, result, tmp_path):
    fitted, derived, reported = follow("docs/potency.md")
    shown, table = blocks("docs/potency.md", "text").split("quantity,")
    assert shown in fitted
    for row, rounded in zip(rows(derived), rows(f"quantity,{table}"), strict=True):
        for name in ("value", "standard_error", "lower", "upper"):
            assert float(row[name]) == pytest.approx(float(rounded[name]), abs=0.0051)
    assert float(rows(derived)[0]["lower"]) < 4 < float(rows(derived)[0]["upper"])
    tests = result("potency")["differences"]
    assert [name for name, test in tests.items() if test["p"] < 0.05] == ["K"]
    assert "fit.svg" in reported and "<svg" in (tmp_path / "outputs/potency/fit.svg").read_text()


def test_groups(follow, result):
    solved, pooled = follow("docs/groups.md")
    assert "the population's, with an SD of 0.0" in pooled
    assert blocks("docs/groups.md", "text") in solved
    rates = {cup: values(fit)["k"] for cup, fit in result("cooling")["groups"].items()}
    assert rates == pytest.approx({"glass": 0.06, "paper": 0.09, "steel": 0.13}, rel=0.03)


def test_outcomes(follow, result):
    (solved,) = follow("docs/outcomes.md")
    assert blocks("docs/outcomes.md", "text") in solved
    assert "binomial scatter, deviance 26.97" in solved
    constants = sorted(map(abs, values(result("germination")).values()))
    assert constants == pytest.approx([0.3, 0.3 * 18], rel=0.1)


def test_what_you_already_know(follow, result):
    fitted, _ = follow("docs/knowledge.md")
    assert "n = 1.058 ± 0.077" in fitted
    assert values(result("sensor")) == pytest.approx({"A": 8, "k": 0.4, "a": 0.003}, rel=0.02)
    assert result("sensor")["holes"] == {"f(T)": "a*T**2"}


def test_standard_models(follow, result, tmp_path):
    listed, *_ = follow("docs/catalogue.md")
    assert "log_logistic_4" in listed
    assert result("fitted")["form"] == result("compared")["form"] == "Vmax*conc/(K + conc)"
    assert result("peaks")["rivals"][0]["name"] == "3 × Gaussian peak + Line"
    assert values(result("peaks"))["m3"] == pytest.approx(600, abs=1)
    (tmp_path / "own.yaml").write_text(blocks("docs/catalogue.md", "yaml"))
    assert main(["models", "probe", "catalogue=own.yaml"]) == 0


def test_a_time_series(follow):
    solved, bands, points, exported, _, fitted = follow("docs/time-series.md")
    assert (
        np.mean([float(r["lower_hares"]) < float(r["hares"]) for r in rows(bands) if r["hares"]])
        > 0.8
    )
    assert len(rows(points)) == 5
    assert blocks("docs/time-series.md", "text") in solved
    last = rows(bands)[-1]
    assert float(last["prediction_hares"]) == pytest.approx(float(last["hares"]), rel=0.2)
    assert "def rhs(t, y):" in exported
    constants = re.findall(r"^ +[abcd] = (\S+)", fitted, re.MULTILINE)
    assert list(map(float, constants)) == pytest.approx([0.9, 0.045, 0.012, 0.6], rel=0.03)


@pytest.mark.slow
def test_an_ablation(follow, result):
    _, reported = follow("docs/ablations.md")
    assert {result(f"ablation/lm={each}")["form"] for each in ("on", "off")} == {"a_AU**(3/2)"}
    assert re.search(r"lm \(1 pair\) +[+-]0\.0 ", reported)


@pytest.mark.slow
def test_a_solve_on_dask(follow, result, tmp_path):
    """The page's own scheduler would need a fixed port, so this starts another."""
    from distributed import LocalCluster

    private = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **private) as cluster:
        follow("docs/clusters.md", f"cluster.address={cluster.scheduler_address}")
    assert result("dask")["form"] == "Vmax*conc/(K + conc)"
    assert re.search(r"Steps: .*by tcp:", (tmp_path / "outputs/dask/run.log").read_text("utf-8"))


@pytest.mark.slow
def test_pretraining(follow, result, tmp_path):
    follow("docs/pretraining.md")
    assert read_metrics(tmp_path / "outputs/sl").step == 2
    assert result("mine")["form"] == "Vmax*conc/(K + conc)"
    assert result("mine")["stages"]["finetune"]["evaluations"] > 0


def test_the_generated_tables_are_what_their_generator_writes(tmp_path):
    runpy.run_path(ROOT / "examples/generate.py")["main"](tmp_path)
    written = {path.name: path.read_bytes() for path in tmp_path.glob("*.csv")}
    assert written
    assert written == {name: (ROOT / "examples" / name).read_bytes() for name in written}


def test_the_reference_is_current():
    page = runpy.run_path(ROOT / "scripts/reference.py")["page"]()
    committed = (ROOT / "docs/reference.md").read_text("utf-8")
    assert page == committed, "Run python scripts/reference.py"
    assert {"## predict", "## derive", "## suggest"} <= set(page.splitlines())


def test_every_link_leads_to_a_file_and_a_heading():
    def prose(path):
        return FENCED.sub("", path.read_text("utf-8"))

    def anchors(path):
        titles = re.findall(r"^#+ (.+)", prose(path), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    broken = []
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert not broken, "\n".join(broken)


def test_the_python_example(follow):
    example = {}
    exec(blocks("docs/python.md", "python"), example)
    assert example["model"].latex() == r"\frac{m v^{2}}{2}"
    assert (example["lower"] <= example["upper"]).all()
    assert example["curve"].parameters_["K"]["value"] == pytest.approx(2.5, abs=0.4)


@pytest.mark.slow
def test_the_architecture_pages_proposer_needs_one_folder_and_one_line(tmp_path, write_table):
    for folder in ("udsr_cli", "conf"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    proposers = tmp_path / "udsr_cli/proposers"
    (proposers / "reciprocals").mkdir()
    source = blocks("docs/architecture.md", "python")
    source = source[source.index("from udsr_cli") :]  # after the likelihood
    (proposers / "reciprocals/method.py").write_text(source)
    listing = (proposers / "methods.py").read_text()
    (proposers / "methods.py").write_text(listing.replace("S = (", 'S = (\n"reciprocals",'))

    table = write_table(x=range(1, 30), y=[2.5 / (x + 1.75) for x in range(1, 30)])
    command = sys.executable, "-m", "udsr_cli", "linear", table, "catalogue=off", "out=run"
    command += "lm.forms.rational=false", "lm.forms.transforms=[]", "lm.forms.power_products=false"
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    result = json.loads((tmp_path / "run/result.json").read_text())
    assert (result["status"], result["rivals"][0]["found_by"]) == ("exact", "reciprocals")
