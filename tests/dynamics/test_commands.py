"""`time=` through the real commands. SciPy makes the data, and checks what comes back."""

import base64
import csv
import ctypes
import io
import json
import pickle
import re
import shutil
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares

from udsr_cli import SymbolicRegressor, load

FIXTURES = Path(__file__).parents[1] / "fixtures"
QUICK = "time=t", "threads=1", "catalogue=off", "budget.seconds=null"
LOTKA = "x' = a*x - b*x*y; y' = c*x*y - d*y"


def result_of(folder):
    return json.loads(Path(folder, "result.json").read_text())


def coefficients(equation):
    terms = sympy.expand(sympy.sympify(equation["expression"])).as_coefficients_dict()
    return {str(term): float(value) for term, value in terms.items()}


def frame_of(output):
    return pd.read_csv(io.StringIO(output.out))


def exported(command, folder, *keys):
    names = {}
    exec(command("export", folder, "format=numpy", *keys).out, names)
    return names


def test_solve_predict_export_report_and_load(command, write_table, predators, integrate):
    t, x, y = predators
    shown = command("solve", write_table(t=t, x=x, **{"<y>": y}), *QUICK, "out=run").out
    result = result_of("run")
    assert result["status"] == "exact" and "x' = 1.13*x - 0.47*x*y" in shown
    assert coefficients(result["equations"]["<y>"]) == pytest.approx({"x*y": 0.29, "y": -0.83})
    assert result["expression"] == result["equations"]["x"]["expression"]

    # From another start, with the rows out of order.
    rhs, later = exported(command, "run")["rhs"], np.linspace(3, 9, 7)
    assert rhs(0, [2, 3]) == pytest.approx([2 * (1.13 - 0.47 * 3), 3 * (0.29 * 2 - 0.83)])
    new = {"t": later[::-1], "x": [""] * 6 + [2], "<y>": [""] * 6 + [3]}
    rows = frame_of(command("predict", "run", write_table("new.csv", **new)))
    expected = integrate(rhs, [2, 3], later).T
    assert rows[["prediction_x", "prediction_<y>"]][::-1].to_numpy() == pytest.approx(expected)
    assert load("run").predict(pd.read_csv("new.csv"))[::-1] == pytest.approx(expected)
    assert load("run").predict(pd.DataFrame({"t": t}))[:, 1] == pytest.approx(y)

    rates = sympy.sympify(command("export", "run").out)
    assert [float(each.subs({"x": 2, "y": 3})) for each in rates.values()] == pytest.approx(
        rhs(0, [2, 3])
    )
    assert r"\dot{y} &= " in command("export", "run", "format=latex").out
    command("report", "run")
    page = Path("run/report.html").read_text()
    assert page.count("Phase portrait</h3>") == 1 and "What to measure next" in page
    assert "&lt;y&gt;" in page and "<y>" not in page


def test_fit_agrees_with_least_squares(command, write_table, predators, integrate):
    t, *states = predators
    x, y = noisy = states + np.random.default_rng(0).normal(0, 0.1, (2, len(t)))
    command("fit", write_table(t=t, x=x, y=y, other=t**2), LOTKA, "time=t", "out=run")
    result = result_of("run")
    sigma = np.array([[each["absolute"]] for each in result["noise"]["states"].values()])

    def misses(p):
        rates = lambda _, s: [s[0] * (p[0] - p[1] * s[1]), s[1] * (p[2] * s[0] - p[3])]  # noqa: E731
        return ((integrate(rates, p[4:], t) - noisy) / sigma).ravel()

    best = least_squares(misses, [1.13, 0.47, 0.29, 0.83, 5, 1.5])
    errors = np.sqrt(np.diag(np.linalg.inv(best.jac.T @ best.jac)))
    assert sigma == pytest.approx(0.1, rel=0.2)
    for name, value, error in zip("abcd", best.x, errors, strict=False):
        assert result["parameters"][name]["value"] == pytest.approx(value, abs=0.1 * error)
        assert result["parameters"][name]["standard_error"] == pytest.approx(error, rel=0.03)

    command("fit", "data.csv", LOTKA, "time=t", "bounds={a: [0, 1.05]}", "out=bound")
    assert result_of("bound")["parameters"]["a"]["value"] == pytest.approx(1.05)


def test_an_integrators_error_buys_no_terms(command, write_table):
    t = np.linspace(0, 15, 300)
    x, y = solve_ivp(lambda _, s: [s[1], -2.1 * s[0] - 0.3 * s[1]], (0, 15), [1, 0], t_eval=t).y
    command("solve", write_table(t=t, x=x, y=y), *QUICK, "budget.evaluations=6000", "out=run")
    equations = result_of("run")["equations"]
    assert coefficients(equations["y"]) == pytest.approx({"x": -2.1, "y": -0.3}, rel=0.01)


def test_a_constant_at_a_bound_is_held_for_the_others_errors(command, write_table):
    t = np.linspace(0, 5, 60)
    x = 2 + 3 * np.exp(-0.7 * t) + 0.05 * np.random.default_rng(0).normal(size=60)
    data = write_table(t=t, x=x)
    command("fit", data, "x' = a - k*x", "time=t", "bounds={k: [0, 0.68]}", "out=bound")
    command("fit", data, "x' = a - 0.68*x", "time=t", "out=fixed")
    bound, fixed = (result_of(name)["parameters"] for name in ("bound", "fixed"))
    assert [bound["k"][key] for key in ("value", "standard_error", "upper")] == [0.68, None, 0.68]
    assert bound["a"] == pytest.approx(fixed["a"], rel=0.05)


@pytest.mark.slow
def test_lorenz_comes_back_through_noise(command, write_table, integrate):
    def rates(_, s):
        return [10 * (s[1] - s[0]), s[0] * (28 - s[2]) - s[1], s[0] * s[1] - 8 / 3 * s[2]]

    t = np.linspace(0, 20, 1000)
    path = integrate(rates, [-8, 7, 27], t)
    x, y, z = path * np.random.default_rng(0).normal(1, 0.01, path.shape)
    table = write_table(t=t, x=x, y=y, z=z)
    assert "chaotic" in command("solve", table, *QUICK, "budget.evaluations=2500", "out=run").err
    laws = {"x": -10, "y": 10}, {"x": 28, "y": -1, "x*z": -1}, {"x*y": 1, "z": -8 / 3}
    for equation, law in zip(result_of("run")["equations"].values(), laws, strict=True):
        assert coefficients(equation) == pytest.approx(law, rel=0.01)


def test_second_order_with_a_drive_gaps_and_uneven_trajectories(command, write_table, integrate):
    rng, parts = np.random.default_rng(0), []

    def drive(t):
        return np.sin(0.9 * t) + np.cos(0.37 * t)

    def rates(t, s):
        return [s[1], -2.3 * s[0] - 0.41 * s[1] + 0.77 * drive(t)]

    for label, start in (("a", [1, 0]), ("b", [-0.5, 2])):
        t = np.sort(rng.uniform(0, 15, 90))
        true = integrate(rates, start, t)[0]
        x = np.where(rng.random(90) < 0.15, np.nan, true + rng.normal(0, 0.005, 90))
        parts.append(pd.DataFrame({"run": label, "t": t, "x": x, "u": drive(t), "true": true}))
    rows = pd.concat(parts).sample(frac=1, random_state=0)
    table = write_table(**rows)
    keys = "order=2", "group=run", "inputs=[u]", "states=[x]", "budget.evaluations=6000"
    assert "Sorted the rows" in command("solve", table, *QUICK, *keys, "out=run").err
    law = {"x": -2.3, "x_dot": -0.41, "u": 0.77}
    assert coefficients(result_of("run")["equations"]["x"]) == pytest.approx(law, rel=0.02)
    predicted = frame_of(command("predict", "run", table))
    assert np.abs(predicted["prediction_x"] - predicted["true"]).max() < 0.03

    expected = exported(command, "run")["rhs"](1.0, [2, 3], drive)
    assert expected == pytest.approx(rates(1.0, [2, 3]), rel=0.02)
    if compiler := shutil.which("cc"):
        Path("rhs.c").write_text(command("export", "run", "format=c").out)
        subprocess.run([compiler, "-shared", "-fPIC", "rhs.c", "-o", "rhs.so"], check=True)
        pair, out = ctypes.c_double * 2, (ctypes.c_double * 2)()
        ctypes.CDLL("./rhs.so").rhs(ctypes.c_double(1), pair(2, 3), pair(drive(1.0)), out)
        assert list(out) == pytest.approx(expected)


def test_time_enters_where_it_forces_the_system(command, write_table, integrate):
    t = np.linspace(0, 20, 120)
    (x,) = integrate(lambda t, s: -0.63 * s + 1.4 * np.sin(1.7 * t), [3.0], t)
    x += np.random.default_rng(0).normal(0, 0.01, len(t))
    command("solve", write_table(t=t, x=x), *QUICK, "budget.evaluations=6000", "out=run")
    rhs = exported(command, "run")["rhs"]
    assert rhs(22, [5]) == pytest.approx(-0.63 * 5 + 1.4 * np.sin(1.7 * 22), abs=0.05)


def test_a_template_shares_its_hole_and_a_guess_keeps_its_names(command, write_table, integrate):
    def rates(_, s):
        uptake = 1.9 * s[0] / (0.8 + s[0])
        return [-uptake, uptake - 0.37 * s[1]]

    t = np.linspace(0, 6, 50)
    x, y = integrate(rates, [6, 0.1], t)
    keys = "template=x' = -f(x); y' = f(x) - k*y", "guesses=[\"x' = -r*x; y' = r*x - q*y\"]"
    command("solve", write_table(t=t, x=x, y=y), *QUICK, *keys, "out=run")
    result = result_of("run")
    assert result["status"] == "exact" and list(result["holes"]) == ["f(x)"]
    assert result["parameters"]["k"]["value"] == pytest.approx(0.37)
    assert exported(command, "run")["rhs"](0, [20, 1]) == pytest.approx(rates(0, [20, 1]))
    (place,) = (i for i, each in enumerate(result["rivals"], 1) if each["found_by"] == "guess")
    guess = result["rivals"][place - 1]
    assert guess["equations"]["y"]["form"] == "r*x - q*y"
    rate = guess["parameters"]["r"]["value"]
    assert exported(command, "run", f"rival={place}")["rhs"](0, [1, 0])[0] == pytest.approx(-rate)


def test_a_guess_gets_the_best_equations_for_the_other_states(command, write_table, integrate):
    t = np.linspace(0, 8, 60)
    x, y = integrate(lambda _, s: [-1.9 * s[0] / (0.8 + s[0]), s[0] - 0.37 * s[1]], [9, 1], t)
    guess = 'guesses=["y\' = p*x - q*y"]'
    command("solve", write_table(t=t, x=x, y=y), *QUICK, guess, "out=run")
    result = result_of("run")
    assert result["status"] == "exact" and result["equations"]["y"]["form"] == "p*x - q*y"


@pytest.mark.slow
def test_the_proposers_find_what_the_library_lacks(command, write_table, integrate):
    t = np.linspace(0, 8, 80)
    (x,) = integrate(lambda _, s: 2.3 / np.sqrt(1.7 + s**2), [-4.0], t)
    command("solve", write_table(t=t, x=x), *QUICK, "budget.evaluations=200000", "out=run")
    assert "linear" in result_of("run")["stages"]
    assert exported(command, "run")["rhs"](0, [50]) == pytest.approx(2.3 / np.sqrt(2501.7), 1e-5)


def test_a_counted_run_repeats_and_goes_on(command, write_table, predators):
    t, x, y = predators
    table = write_table(t=t, x=x * np.random.default_rng(0).normal(1, 0.05, len(t)), y=y)
    for out in ("a", "b"):
        command("solve", table, *QUICK, "budget.evaluations=900", f"out={out}")
    first = result_of("a")
    assert first["rivals"] == result_of("b")["rivals"] and first["status"] == "budget"
    spent = sum(stage["evaluations"] for stage in first["stages"].values())
    assert spent >= 900
    assert "This run is over" in command("solve", "a").err
    assert f"and {spent:,} evaluations" in command("solve", "a", "budget.evaluations=2000").err


def test_ctrl_c_leaves_an_answer(start_udsr, write_table, tmp_path):
    walk = np.random.default_rng(0).normal(size=(2, 200)).cumsum(axis=1)
    table = write_table(t=range(200), x=walk[0], y=walk[1])
    with start_udsr("solve", table, *QUICK, "answer.patience=null", "out=run", cwd=tmp_path) as run:
        next(line for line in run.stderr if "evaluations" in line)
        run.send_signal(signal.SIGINT)
        run.communicate(timeout=60)
    assert run.returncode == 130 and result_of(tmp_path / "run")["status"] == "interrupted"


@pytest.mark.parametrize(
    ("stamps", "unit", "step"),
    [
        (pd.date_range("2024-02-20", periods=20, freq="2D").strftime("%Y-%m-%d"), "days", 2),
        (pd.date_range("2024-02-03", periods=20, freq="D").strftime("%d.%m.%Y"), "days", 1),
        (
            pd.date_range("2024-02-20 22:00", periods=20, freq="15min").strftime("%H:%M"),
            "minutes",
            15,
        ),
        (pd.date_range("2024-03-30", periods=20, freq="3h", tz="Europe/Berlin"), "hours", 3),
    ],
)
def test_dates_and_clock_times(command, write_table, stamps, unit, step):
    x = 7 * np.exp(-0.11 * np.arange(20))
    table = write_table(when=stamps, x=x)
    assert f"counted in {unit}" in command("fit", table, "x' = -k*x", "time=when", "out=run").err
    assert result_of("run")["parameters"]["k"]["value"] == pytest.approx(0.11 / step)
    later = write_table("later.csv", when=stamps[4:], x=[x[4]] + [""] * 15)
    assert frame_of(command("predict", "run", later))["prediction_x"].tolist() == pytest.approx(
        x[4:]
    )


def test_predict_says_where_a_path_blows_up(command, write_table):
    t = np.linspace(0, 1, 12)
    command("fit", write_table(t=t, x=1 / (2 - t)), "x' = k*x**2", "time=t", "out=run")
    output = command("predict", "run", write_table("new.csv", t=[0, 0.5, 3], x=[1, "", ""]))
    cells = [row[-1] for row in csv.reader(io.StringIO(output.out))]
    assert float(cells[2]) == pytest.approx(2) and not cells[3] and "blows up" in output.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["solve", "short.csv", "time=t"], "'x' is measured at 3 times"),
        (["solve", "data.csv", "time=t", "target=x"], "target does not go with time"),
        (["solve", "data.csv", "order=2"], "give time= too"),
        (["solve", "data.csv", "time=t", "template=z' = f(x)"], "'z' is not among the states"),
        (["solve", "dates.csv", "time=t"], "the day or the month first"),
        (["fit", "data.csv", "x' = k*x"], "needs the key time"),
        (["fit", "data.csv", "a*x", "time=t"], "write each equation as x' = "),
        (["fit", "data.csv", "x' = k*x'", "time=t"], "cannot stand on the right"),
        (["fit", "data.csv", "x' = log(-x - k**2)", "time=t"], "is undefined for all the values"),
        (["fit", "data.csv", "x' = k*time", "time=t"], "Write t for the time"),
        (["solve", "days.csv", "time=day", "template=x' = f(t)"], "Write day for the time"),
        (["solve", "days.csv", "time=day", "states=[x]", "template=x' = a*u"], "u is a column"),
        (["benchmark", "suite=feynman", "solver=sindy"], "are for systems"),
    ],
)
def test_mistakes_get_one_message_and_no_folder(command, write_table, arguments, message):
    write_table(t=range(9), x=np.arange(1, 10) ** 0.5)
    write_table("days.csv", day=range(9), x=range(9), u=np.arange(9) % 2)
    write_table("short.csv", t=[0, 1, 1, 2, 2, 2, 3], x=[1, 2, 2, 3, 3, 3, ""])
    write_table("dates.csv", t=[f"0{day}/03/2024" for day in range(1, 10)], x=range(9))
    assert message in command(*arguments, "out=run", status=2).err
    assert not Path("run").exists()


def test_the_estimator(predators):
    t, x, y = predators
    frame = pd.DataFrame({"t": t, "x": x, "y": y})
    model = SymbolicRegressor(settings={"time": "t"}, threads=1).fit(
        frame[["t"]], frame[["x", "y"]]
    )
    assert coefficients(model.equations_["y"]) == pytest.approx({"x*y": 0.29, "y": -0.83})
    assert model.expression_[1] == model.equations_["y"]["expression"]
    model = pickle.loads(pickle.dumps(model))
    assert model.score(frame[["t"]], frame[["x", "y"]]) > 1 - 1e-9
    lower, upper = model.predict_interval(frame[["t"]])
    assert lower.shape == (len(t), 2) and (upper - lower).max() < 1e-5
    assert list(model.suggest(2).columns) == ["t", "state", "prediction", "reason"]


@pytest.mark.parametrize("name", ["series-1", "series-2"])
def test_a_stored_run_opens_and_goes_on(command, write_table, name):
    shutil.copytree(FIXTURES / name, "run")
    rows = frame_of(command("predict", "run", write_table(t=[0, 4], x=[3, ""])))
    assert rows["prediction_x"][1] == pytest.approx(3 * np.exp(-0.37 * 4), rel=0.05)
    # The errors of the first were not stored, so they are found again.
    band = frame_of(command("predict", "run", "data.csv", "interval=0.9")).iloc[1]
    assert band.lower_x < band.prediction_x < band.upper_x < 2 * band.prediction_x
    assert "Resuming" in command("solve", "run", "budget.evaluations=1200").err


@pytest.mark.parametrize(("solver", "evaluations"), [("udsr", 300), ("sindy", 6)])
@pytest.mark.slow
def test_the_benchmark(command, solver, evaluations):
    system = {"rates": ["x1", "-1.7*x0 - 0.3*x1"], "starts": [[1, 0], [0, 2]]}
    Path("own.yaml").write_text(json.dumps({"spring": system}))
    if solver == "sindy":
        pytest.importorskip("pysindy")
    keys = (
        f"solver={solver}",
        "dropped=0.3",
        f"budget.evaluations={evaluations}",
        "tpsr=off",
        "out=run",
    )
    assert "Generalises" in command("benchmark", "suite=own.yaml", *keys).out
    command("report", "run")
    row = pd.read_csv("run/results.csv").iloc[0]
    assert row["reconstructs"] and row["generalises"] and row["second_r2"] > 0.99


def test_the_benchmarks_judge_tells_a_path_from_a_law():
    from udsr_cli.benchmark.laws import system_case
    from udsr_cli.benchmark.suites import load_suite
    from udsr_cli.benchmark.systems.protocol import judge
    from udsr_cli.expression.parsing import parse

    assert len(load_suite("odebench")) == 63
    case = system_case("decay", {"rates": ["-0.5*x0"], "starts": [["2"], ["5"]]})
    verdicts = [
        judge([parse(text, case.names)], case, noisy=False)
        for text in ("-0.51*x0", "-exp(-t/2)", "x0**2")
    ]
    found = [(each.reconstructs, each.generalises, each.same_form) for each in verdicts]
    assert found == [(True, True, True), (True, False, False), (False, False, False)]


def test_own_operators_are_spelled_out(command, write_table):
    t = np.linspace(0, 1, 12)
    table, define = write_table(t=t, x=1 / (2 - t)), 'define={"twice(u)": "u*u"}'
    command("fit", table, "x' = k*twice(x)", "time=t", define, "out=run")
    assert "where twice(u) = " in command("report", "run").out
    assert "<code>where twice(u) = " in Path("run/report.html").read_text()


def test_control_characters_in_headers_stay_text(command, write_table):
    days = pd.date_range("2024-01-01", periods=12).strftime("%Y-%m-%d")
    table = write_table(**{"t\x1b": days, "x\x1b": 1 / (20 - np.arange(12))})
    assert "\x1b" not in command("fit", table, "x' = k*x**2", "time=t", "out=run").err
    late = write_table("late.csv", **{"t\x1b": [days[0], "2025-01-01"], "x\x1b": [1, ""]})
    warned = command("predict", "run", late).err
    assert "blows up" in warned and "\x1b" not in warned
    command("report", "run")
    images = re.findall(r'base64,([^"]+)', Path("run/report.html").read_text())
    assert len([ElementTree.fromstring(base64.b64decode(each)) for each in images]) >= 2


def test_predict_reads_a_table_as_the_fit_did(command):
    """Labels say nothing of the decimal mark, and a state goes by its header before its symbol."""
    rows = [f"{t};{7 * np.exp(-0.3 * t):.9f}".replace(".", ",") for t in range(12)]
    Path("a.csv").write_text("plot;t;x %\n" + "".join(f"1.2;{row}\n" for row in rows))
    command("fit", "a.csv", "x' = -k*x", "time=t", "group=plot", "out=run")
    Path("b.csv").write_text("plot;t;x;x %\n" + "".join(f"1.2;{t};9;2,5\n" for t in range(3)))
    predicted = frame_of(command("predict", "run", "b.csv"))["prediction_x %"]
    assert predicted.tolist() == pytest.approx(2.5 * np.exp(-0.3 * np.arange(3)))


def test_the_stages_one_by_one_give_what_solve_gives(command, write_table, integrate):
    t = np.linspace(0, 8, 40)
    (x,) = integrate(lambda _, s: 2.3 / np.sqrt(1.7 + s**2), [-4.0], t)
    table = write_table(t=t, x=x + np.random.default_rng(0).normal(0, 0.001, len(t)))
    keys = *QUICK, "budget.evaluations=16000", "tpsr=off", "schedule=staged"
    command("solve", table, *keys, "out=whole")
    command("simplify", table, *keys, "out=run")
    for stage in ("linear", "finetune", "combine"):
        command(stage, "run")
    assert {"integrate", "linear", "finetune"} <= result_of("run")["stages"].keys()
    assert result_of("run")["expression"] == result_of("whole")["expression"]


def test_a_sweep_is_reported(command, write_table, predators):
    t, x, y = predators
    command("solve", write_table(t=t, x=x, y=y), "-m", *QUICK, "seed=0,1", "out=sweep")
    command("report", "sweep")
    assert (
        pd.read_csv("sweep/results.csv").expression.str.contains("; y' = ").tolist() == [True] * 2
    )


@pytest.mark.slow
def test_dask_gives_the_answer_of_one_core(command, write_table, predators):
    from distributed import LocalCluster

    t, x, y = predators
    table = write_table(t=t, x=x * np.random.default_rng(0).normal(1, 0.05, len(t)), y=y)
    keys = *QUICK, "budget.evaluations=60000", "answer.patience=null"
    command("solve", table, *keys, "out=local")
    private = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **private) as cluster:
        address = f"cluster.address={cluster.scheduler_address}"
        command("solve", table, *keys, "cluster=dask", address, "out=dask")
    assert "by tcp:" in Path("dask/run.log").read_text()
    assert result_of("dask")["rivals"] == result_of("local")["rivals"]
