"""The run graph and its folder."""

import gc
import json
import shutil
import time
from pathlib import Path

import numpy as np
import pytest

from udsr_cli.cli.main import main
from udsr_cli.data.table import table_from_arrays
from udsr_cli.engine.host import Key
from udsr_cli.errors import UsageError
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.operators import token_name
from udsr_cli.proposers.dsr_gp.finetune import search_grammar
from udsr_cli.proposers.dsr_gp.seeding import checked_population
from udsr_cli.proposers.simplify import method as simplifying
from udsr_cli.runs.artifacts import read_states
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.graph import STAGES, plan
from udsr_cli.runs.run import Run
from udsr_cli.runs.settings import make_settings
from udsr_cli.runs.solve import solve
from udsr_cli.runs.tables.fit import assess_stored
from udsr_cli.selection.curve_front import CurveFront

FIXTURE = Path(__file__).parents[1] / "fixtures" / "run_v1"


def counted(evaluations, **values):
    budget = {"seconds": None, "evaluations": evaluations}
    return make_settings({"budget": budget, "threads": 1, **values})


def drawn(law, noise=0.0, rows=300):
    rng = np.random.default_rng(1)
    X = rng.uniform(1, 3, (rows, 3))
    y = law(*X.T) * (1 + noise * rng.standard_normal(rows))
    return table_from_arrays(X, y, ["a", "b", "c"])


@pytest.fixture(scope="module")
def divisible():
    """It reduces to one variable, and its noise keeps every stage at work."""
    return drawn(lambda a, b, c: a * np.exp(np.sin(b / c)), noise=0.001)


@pytest.fixture(scope="module")
def whole(divisible):
    return solve(divisible, counted(6000, schedule="staged"))


@pytest.mark.slow
def test_a_run_ends_once_only_noise_is_left():
    table = drawn(lambda a, b, c: a * b, noise=0.01)
    ended, patient = (
        solve(table, counted(100_000, **{"answer.patience": patience})) for patience in (1.0, None)
    )
    assert (ended.status, patient.status) == ("finished", "budget")
    assert ended.expression == patient.expression == "a*b"


def test_the_stages_one_by_one_give_what_solve_gives(divisible, whole, write_table, tmp_path):
    table = write_table(**dict(zip("abc", divisible.X.T, strict=True)), y=divisible.y)
    run = tmp_path / "run"
    budget = "budget.seconds=null", "budget.evaluations=6000"
    assert main(["simplify", str(table), *budget, f"out={run}"]) == 0
    stages = [stage.name for stage in plan(make_settings())]
    for stage in stages[1:]:
        assert main([stage, str(run)]) == 0

    staged = RunFolder(run).read_result()
    assert list(staged.stages) == ["catalogue", *stages]
    assert len(json.loads((run / "progress.json").read_text())["fronts"]) > 1
    assert (staged.front, staged.rivals, staged.status) == (whole.front, whole.rivals, whole.status)
    for path in run.glob("*.npz"):
        with np.load(path, allow_pickle=False) as arrays:
            assert json.loads(dict(arrays)["header"].tobytes())["format_version"] in (1, 2)


@pytest.mark.parametrize("schedule", ["adaptive", "staged"])
def test_an_evaluation_budget_ignores_the_clock(divisible, whole, schedule, monkeypatch):
    expected = whole if schedule == "staged" else solve(divisible, counted(6000, schedule=schedule))
    monotonic = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: 1000 * monotonic())
    assert solve(divisible, counted(6000, schedule=schedule)).front == expected.front


@pytest.mark.parametrize(
    ("keys", "methods"),
    [
        ({}, {"dsr_gp", "enumeration"}),
        ({"gp.enumeration": False}, {"dsr_gp"}),
        ({"operators": ["add", "mul", "erf"]}, {"calls", "dsr_gp", "enumeration"}),
        ({"operators": ["add", "mul", "erf"], "gp": "off"}, {"dsr_gp"}),
        ({"operators": ["add", "mul", "erf"], "constants.enabled": False}, {"dsr_gp"}),
    ],
)
def test_the_switches_leave_proposers_out(divisible, keys, methods, tmp_path):
    alone = {"aif": "off", "lm": "off", "tpsr": "off", "catalogue": "off"}
    result = solve(divisible, counted(2000, **alone, **keys), tmp_path)
    _, saved = read_states(RunFolder(tmp_path), STAGES["finetune"])
    assert {key.method for key in saved} == methods
    assert set(result.stages) == {"finetune", "combine"}


def test_a_stage_that_had_no_turn_is_named(divisible):
    result = solve(divisible, counted(1))
    skipped = {"simplify", "linear", "decode", "finetune"} - set(result.stages)
    assert "finetune" in skipped
    assert all(name in result.notes[-1] for name in skipped) and "budget" in result.notes[-1]


def test_a_run_is_over_until_its_budget_grows_and_takes_no_other_change(divisible, tmp_path):
    first = solve(divisible, counted(1000, aif="off"), tmp_path)
    assert solve(divisible, counted(1000, aif="off", threads=2), tmp_path) == first
    further = solve(divisible, counted(4000, aif="off"), tmp_path)
    spent = [sum(s["evaluations"] for s in each.stages.values()) for each in (first, further)]
    assert spent[0] < 3000 < spent[1]
    with pytest.raises(UsageError, match="holds a run with seed=0, not 1"):
        solve(divisible, counted(4000, aif="off", seed=1), tmp_path)
    with pytest.raises(UsageError, match="holds a run on other data"):
        solve(drawn(lambda a, b, c: a), counted(4000, aif="off"), tmp_path)
    assert RunFolder(tmp_path).read_result() == further


def test_a_stages_keys_may_change_until_it_has_run(write_table, tmp_path, capsys):
    x = np.linspace(1, 2, 30)
    run = str(tmp_path / "run")
    assert main(["simplify", str(write_table(x=x, y=x + 1)), f"out={run}"]) == 0
    assert main(["linear", run, "lm.forms.rational=false"]) == 0
    assert main(["linear", run, "lm.forms.rational=true"]) == 2
    assert "lm.forms.rational=False" in capsys.readouterr().err


def test_the_limits_hold_for_every_member(divisible):
    limits = {"operators": ["add", "mul", "exp"], "max_size": 14, "require": ["c"]}
    for member in solve(divisible, counted(3000, **limits)).front:
        assert member.size <= 14 and 2 in member.formula.variables
        names = set(map(token_name, member.formula.tokens))
        assert not names & {"sin", "cos", "log", "div", "sqrt"}


def test_a_guess_is_fitted_and_ends_the_search_when_exact():
    table = drawn(lambda a, b, c: 2.31 * np.sin(1.17 * a + np.cos(b * c)))
    result = solve(table, counted(1000, guesses=["k*sin(w*a + cos(b*c))"]))
    assert (result.status, result.best.found_by) == ("exact", "guess")
    assert "finetune" not in result.stages


def test_a_robust_loss_sees_through_outliers():
    table = drawn(lambda a, b, c: np.where(np.arange(len(a)) % 20, 3 * a * b, 200))
    assert solve(table, counted(2000, loss="robust", aif="off")).expression == "3*a*b"


def test_units_give_the_law_without_a_search():
    table = drawn(lambda a, b, c: 2 * np.pi * np.sqrt(a / b))
    units = {"a": "m", "b": "m/s^2", "c": "kg", "y": "s"}
    result = solve(table, counted(1000, units=units, aif="off"))
    assert result.status == "exact" and set(result.stages) == {"simplify", "combine"}


def test_a_law_whose_groups_do_not_matter_is_credited_to_the_split():
    table = drawn(lambda a, b, c: 2 * np.pi * np.sqrt(a / b))
    units = {"a": "m", "b": "m/s^2", "c": "1", "y": "s"}
    result = solve(table, counted(1000, units=units, aif="off"))
    assert (result.status, result.best.found_by) == ("exact", "simplify")


def test_a_constant_target_gives_that_constant():
    result = solve(drawn(lambda a, b, c: 0 * a + 4.25), counted(1000))
    assert (result.status, eval(result.expression), result.best.r2) == ("exact", 4.25, 1)


def test_a_run_of_format_1_opens_and_goes_on(tmp_path):
    folder = RunFolder(shutil.copytree(FIXTURE, tmp_path / "run"))
    stored, table = folder.read_result(), folder.read_data()
    assert r2(table.y, stored.best.formula.evaluate(table.X)) == pytest.approx(stored.best.r2)
    assert main(["solve", str(folder.path), "budget.evaluations=4000"]) == 0
    assert folder.read_result().seconds > stored.seconds
    before = assess_stored(folder, folder.read_settings(), stored.best)
    assert folder.read_result().best.score <= before.score


def test_the_proposers_go_on_from_their_stored_states(tmp_path):
    folder = RunFolder(shutil.copytree(FIXTURE.with_name("states_v2"), tmp_path / "run"))
    stored = read_states(folder, STAGES["finetune"])[1]
    # The states of a method that no longer exists are passed over.
    before = {key: saved for key, saved in stored.items() if key.method != "growth"}
    assert main(["solve", str(folder.path), "budget.evaluations=30000"]) == 0
    after = read_states(folder, STAGES["finetune"])[1]
    assert before and before.keys() <= after.keys()
    assert any(before[key].generator != after[key].generator for key in before)
    assert "afresh" not in (folder.path / "run.log").read_text()


def test_stored_trees_keep_their_meaning():
    """The fixture is from when the tokens had other numbers."""
    folder = RunFolder(FIXTURE.with_name("states_v2"))
    settings = folder.read_settings()
    limits = Limits.from_settings(settings, {})
    grammar = search_grammar(settings, limits, len(folder.read_data().symbols))
    state = read_states(folder, STAGES["finetune"])[1][Key("dsr_gp", 0)].state
    hall = {name[5:]: array for name, array in state.items() if name.startswith("hall/")}
    assert len(checked_population(hall, grammar).lengths) == len(hall["lengths"]) > 0


def test_a_run_with_rivals_opens_and_keeps_its_named_models(tmp_path):
    folder = RunFolder(shutil.copytree(FIXTURE.with_name("rivals_v1"), tmp_path / "run"))
    stored = folder.read_result().rivals
    assert stored[0].form == "top*s/(half + s)" and stored[1].name
    assert all(each.meaning for each in stored[1].parameters)
    assert main(["combine", str(folder.path)]) == 0
    assert stored[1].form in [rival.form for rival in folder.read_result().rivals]


def r2(y, prediction):
    return 1 - np.mean((y - prediction) ** 2) / np.var(y)


@pytest.mark.parametrize("name", ["run.json", "config.yaml", "rows.npz", "progress.json"])
def test_a_damaged_file_is_named(name, tmp_path, capsys):
    run = shutil.copytree(FIXTURE, tmp_path / "run")
    (run / name).write_text("{[ half")
    assert main(["combine", str(run)]) == 2
    assert f"{name} in {run} is damaged" in capsys.readouterr().err


def test_a_tree_that_does_not_hang_together_is_named(tmp_path, capsys):
    run = RunFolder(shutil.copytree(FIXTURE.with_name("states_v2"), tmp_path / "run"))
    header, arrays = run.read_arrays("simplify.npz", 2)
    header["subproblems"][0]["parent"] = 1
    run.write_arrays("simplify.npz", header, arrays)
    assert main(["combine", str(run.path)]) == 2
    assert f"simplify.npz in {run.path} is damaged" in capsys.readouterr().err


def test_a_folder_cannot_name_code_to_import(tmp_path, capsys):
    config = shutil.copytree(FIXTURE, tmp_path / "run") / "config.yaml"
    config.write_text(config.read_text().replace("_target_: null", "_target_: my_model.load"))
    assert RunFolder(config.parent).read_settings().tpsr._target_ is None
    assert main(["solve", str(config.parent)]) == 2
    assert "tpsr._target_='my_model.load', not None" in capsys.readouterr().err


def test_a_folder_cannot_name_a_cluster(tmp_path):
    config = shutil.copytree(FIXTURE, tmp_path / "run") / "config.yaml"
    config.write_text(config.read_text() + "cluster: {kind: dask, address: 'tcp://127.0.0.1:1'}")
    assert RunFolder(config.parent).read_settings().cluster.kind == "local"


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "result.json").write_text('{"format_version": 2}')
    with pytest.raises(UsageError, match="later release"):
        RunFolder(tmp_path).read_result()


def test_a_later_format_of_a_series_is_refused(stored):
    path = stored("series-2") / "result.json"
    result = json.loads(path.read_text("utf-8"))
    path.write_text(json.dumps(result | {"series": {"format_version": 99}}))
    with pytest.raises(UsageError, match=r"^This result was written by a later release"):
        RunFolder(path.parent).read_result()


def test_a_run_leaves_none_of_its_arrays_for_a_later_collection(divisible):
    def fronts():
        return sum(type(each) is CurveFront for each in gc.get_objects())

    gc.collect()
    before = fronts()
    gc.disable()
    try:
        assert "finetune" in solve(divisible, counted(1500)).stages
        assert fronts() == before
    finally:
        gc.enable()


def test_a_run_of_an_earlier_release_refuses_a_key_that_it_did_not_have(tmp_path, capsys):
    run = str(shutil.copytree(FIXTURE, tmp_path / "run"))
    assert main(["solve", run, "template=k*g(t)"]) == 2
    assert "holds a run with template=None" in capsys.readouterr().err
    assert main(["solve", run, "gp.enumeration=false"]) == 0


def test_a_finished_run_of_an_earlier_release_gives_what_derive_asks_for(tmp_path):
    folder = RunFolder(shutil.copytree(FIXTURE, tmp_path / "run"))
    a = folder.read_result().best.parameters[0].value
    assert main(["solve", str(folder.path), "derive=[2*a]"]) == 0
    assert [row["value"] for row in folder.read_result().derived] == [pytest.approx(2 * a)]


def test_units_hold_though_simplification_outlasts_its_share(monkeypatch):
    simplify = simplifying.simplify

    def slowly(problem, limits, settings, rng, budget, units):
        tree = simplify(problem, limits, settings, rng, budget, units)
        budget.stop.wait(budget.seconds_left + 0.5)
        return tree

    monkeypatch.setattr(simplifying, "simplify", slowly)
    table = drawn(lambda a, b, c: a + b + c, noise=0.01)
    units = {"a": "m", "b": "s", "c": "s", "y": "m"}
    result = solve(table, make_settings({"units": units, "threads": 1, "budget.seconds": 1}))
    assert "dimensional analysis" in result.structure[0]


def test_a_resumed_run_knows_how_long_each_sub_problem_was_searched(tmp_path, monkeypatch):
    folder = shutil.copytree(FIXTURE.with_name("states_v2"), tmp_path / "run")
    boards, attach = [], Run.attach

    def watched(run, folder):
        attach(run, folder)
        boards.append((dict(run.board.turns), run.board))

    monkeypatch.setattr(Run, "attach", watched)
    assert main(["finetune", str(folder), "budget.evaluations=16000"]) == 0
    assert main(["combine", str(folder)]) == 0
    (_, first), (restored, _) = boards
    assert restored == first.turns and any(restored.values())
