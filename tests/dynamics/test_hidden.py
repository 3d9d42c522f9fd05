"""Hidden states and known first values, through the real commands. SciPy gives the references."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import least_squares

from udsr_cli import SymbolicRegressor, load
from udsr_cli.dynamics.multistart import FitJudge
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.series.posing import grid_of

SIR = "S' = -b*S*I/900; I' = b*S*I/900 - g*I"
LOTKA = "x' = a*x - b*x*y; y' = c*x*y - d*y"
ORAL = "G' = -ka*G; C' = ka*G/V - ke*C"
DAYS = np.linspace(0, 15, 31)
HOURS = np.array([0, 0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 18, 24])


def result_of(folder):
    return json.loads(Path(folder, "result.json").read_text(), parse_constant=pytest.fail)


def frame_of(output):
    return pd.read_csv(io.StringIO(output.out))


def noisy(values, share=0.03):
    return values + share * values.std() * np.random.default_rng(0).normal(size=values.shape)


def reference(misses, start):
    """The least-squares values, their covariance, and the noise's standard deviation."""
    best = least_squares(misses, start, x_scale=np.abs(start), jac="3-point")
    variance = 2 * best.cost / (len(best.fun) - len(start))
    return best.x, variance * np.linalg.inv(best.jac.T @ best.jac), variance**0.5


def check(estimates, values, covariance):
    for each, value, error in zip(estimates, values, np.diag(covariance) ** 0.5, strict=True):
        assert each["value"] == pytest.approx(value, abs=0.2 * error)
        assert each["standard_error"] == pytest.approx(error, rel=0.05)


def bateman(t, dose, ka, V, ke):
    return dose / V * ka / (ka - ke) * (np.exp(-ke * t) - np.exp(-ka * t))


@pytest.fixture
def epidemic(integrate):
    def epidemic(b, g, *start, times=DAYS):
        def rates(_, s):
            return [-b * s[0] * s[1] / 900, b * s[0] * s[1] / 900 - g * s[1]]

        return integrate(rates, start, times)

    return epidemic


def test_a_hidden_start_and_path_are_those_of_least_squares(
    command, write_table, epidemic, page_of
):
    counts = noisy(epidemic(1.6, 0.4, 898, 2)[1])
    shown = command("fit", write_table(t=DAYS, I=counts), SIR, "time=t", "out=run")
    assert "Hidden, since no column has that name: S." in shown.err
    assert "S at the start = " in shown.out and "determine" not in shown.err
    values, covariance, _ = reference(lambda p: epidemic(*p)[1] - counts, [1.6, 0.4, 898, 2])
    result = result_of("run")
    estimates = *result["parameters"].values(), *result["hidden_starts"]["S"]
    check(estimates, values[:3], covariance[:3, :3])
    b = result["parameters"]["b"]
    assert b["upper"] - b["lower"] == pytest.approx(2 * 2.05 * covariance[0, 0] ** 0.5, rel=0.05)
    assert result["equations"]["S"]["r2"] is None and result["noise"]["degrees"] == 27

    rows = frame_of(command("predict", "run", "data.csv", "interval=0.9"))
    steps = 1e-6 * np.diag(values)
    slopes = [(epidemic(*values + h)[0] - epidemic(*values - h)[0]) / 2 / h.sum() for h in steps]
    doubt = np.einsum("ik,ij,jk->k", slopes, covariance, slopes) ** 0.5
    assert (np.abs(rows.prediction_S - epidemic(*values)[0]) < 0.2 * doubt).all()
    reach = (rows.upper_S - rows.prediction_S).to_numpy()
    assert reach == pytest.approx(stats.t.ppf(0.95, 27) * doubt, rel=0.06)
    assert load("run").predict(pd.read_csv("data.csv"))[:, 0] == pytest.approx(rows.prediction_S)

    assert set(frame_of(command("suggest", "run", "n=20")).state) == {"I"}
    elsewhere = frame_of(command("suggest", "run", "domain={I: [1, 50]}"))
    assert elsewhere["S at start"].to_numpy() == pytest.approx(values[2], rel=0.01)
    names = {}
    exec(command("export", "run", "format=numpy").out, names)
    assert names["rhs"](0, [900, 1])[0] == pytest.approx(-values[0], rel=0.01)

    page = page_of("run")
    low, high = page.axes["S"].get_ylim()
    assert low < rows.prediction_S.min() < rows.prediction_S.max() < high < 1100
    assert page.axes["S"].collections and "S at the start = " in page.text

    # What a profile of the likelihood begins from.
    folder = RunFolder("run")
    grid = grid_of(folder.read_data(), "absolute", whole=True)
    judge = FitJudge(grid, folder.read_result().best.model, np.random.default_rng(0))
    assert judge.grid.rough[:, 0] == pytest.approx(rows.prediction_S, rel=1e-4)


def test_known_first_values_are_exact_and_start_new_trajectories(command, write_table, epidemic):
    counts = noisy(epidemic(1.6, 0.4, 898, 2)[1])
    table = write_table(t=DAYS, I=counts)
    command("fit", table, SIR, "time=t", "initial={S: 898, I: 2}", "out=run")
    values, covariance, noise = reference(lambda p: epidemic(*p, 898, 2)[1] - counts, [1.6, 0.4])
    result = result_of("run")
    check(result["parameters"].values(), values, covariance)
    assert result["rivals"][0]["starts"] == [[898, 2]] and not result["hidden_starts"]
    own = frame_of(command("predict", "run", table))
    assert own.prediction_I.to_numpy() == pytest.approx(epidemic(*values, 898, 2)[1], rel=0.01)

    def predicted(*keys, **columns):
        return frame_of(command("predict", "run", write_table("new.csv", **columns), *keys))

    first = predicted("interval=0.9", t=[0, 5]).iloc[0]
    assert first.lower_S == first.upper_S == 898
    assert first.upper_I - 2 == pytest.approx(stats.t.ppf(0.95, 29) * noise, rel=0.02)
    for columns, start in (({"I": [20, ""]}, (898, 20)), ({"S": [500, ""]}, (500, 2))):
        expected = epidemic(*values, *start, times=[0, 5])[1]
        assert predicted(t=[0, 5], **columns).prediction_I.tolist() == pytest.approx(expected, 0.01)
    # Midway through the epidemic, the first values no longer hold.
    later = write_table("later.csv", t=[10, 12], I=[130, ""])
    assert "needs a value of 'S'" in command("predict", "run", later, status=2).err


def test_a_scale_that_trades_against_a_constant_has_no_error(
    command, write_table, integrate, page_of
):
    t = np.linspace(0, 12, 60)

    def prey(a, c, d, *start):
        return integrate(lambda _, s: [s[0] * (a - s[1]), s[1] * (c * s[0] - d)], start, t)[0]

    true = [1.13, 0.29, 0.83, 5, 0.7]
    x = noisy(prey(*true))
    shown = command("fit", write_table(t=t, x=x), LOTKA, "time=t", "out=run")
    assert '"initial={y: VALUE}", would determine b, y.' in shown.err
    result = result_of("run")
    values, covariance, _ = reference(lambda p: prey(*p) - x, true)
    check([result["parameters"][name] for name in "acd"], values[:3], covariance[:3, :3])
    assert result["parameters"]["b"]["standard_error"] is None and result["undetermined"] == ["y"]
    assert result["hidden_starts"]["y"][0]["standard_error"] is None
    assert result["parameters"]["b"]["lower"] is result["parameters"]["b"]["upper"] is None
    derived = frame_of(command("derive", "run", "2*b", "peak[y]", "peak[x]"))
    assert derived.standard_error.isna().tolist() == [True, True, False]

    output = command("predict", "run", "data.csv", "interval=0.9")
    rows = frame_of(output)
    assert rows.lower_y.isna().all() and "do not determine y" in output.err
    assert (rows.upper_x - rows.lower_x).between(0, 0.2 * x.std()).all()
    assert "the data do not determine it" in page_of("run").text

    shown = command("fit", "data.csv", LOTKA, "time=t", "initial={y: 2}", "out=known")
    assert "determine" not in shown.err
    check([result_of("known")["parameters"]["b"]], values[4:] / 2, covariance[4:, 4:] / 4)


@pytest.mark.parametrize(
    ("system", "keys", "loose", "advice"),
    [
        # Nothing depends on R, and only its start is open.
        (f"{SIR}; R' = g*I", [], "", '"initial={R: VALUE}", would determine R.'),
        # No first value tells a constant that acts on R alone.
        (f"{SIR}; R' = g*I - w*R", [], "w", "the start or the path of R.\n"),
        # Only a ratio enters.
        (SIR.replace("900", "N"), ["initial={S: 898}"], "bN", "do not determine b, N"),
    ],
)
def test_what_is_open_and_what_would_help(
    command, write_table, epidemic, system, keys, loose, advice
):
    table = write_table(t=DAYS, I=noisy(epidemic(1.6, 0.4, 898, 2)[1]))
    assert advice in command("fit", table, system, "time=t", *keys, "out=run").err
    found = result_of("run")["parameters"]
    assert {name for name in found if found[name]["standard_error"] is None} == set(loose)
    assert found["g"]["value"] == pytest.approx(0.4, abs=3 * found["g"]["standard_error"])


def test_a_dose_before_the_first_sample_and_rates_that_can_change_places(command, write_table):
    C = noisy(bateman(HOURS[1:], 320, 1.5, 32, 0.09))
    keys = "time=t", "initial={G: 320, C: 0}"
    late = command("fit", write_table(t=HOURS[1:], C=C), ORAL, *keys, "out=late").err
    assert "initial holds at t = 0.25" in late
    shown = command("fit", write_table(t=HOURS, C=["", *C]), ORAL, *keys, "out=run").err
    values, covariance, _ = reference(lambda p: bateman(HOURS[1:], 320, *p) - C, [1.5, 32, 0.09])
    check(result_of("run")["parameters"].values(), values, covariance)
    assert f"Another solution fits as well: ka = {values[2]:.2g}"[:-1] in shown
    assert "initial holds" not in shown
    bounded = command("fit", "data.csv", ORAL, *keys, "bounds={ka: [0.5, 9]}", "out=bounded")
    assert "Another solution" not in bounded.err


def test_each_trajectory_has_a_hidden_start_of_its_own(command, write_table):
    def curves(ka, ke, *doses):
        return np.concatenate([bateman(HOURS[1:], dose, ka, 30, ke) for dose in doses])

    true = [1.5, 0.09, 100, 300, 500]
    C = noisy(curves(*true))
    cells = np.insert(C.reshape(3, -1), 0, 0, axis=1).ravel()
    table = write_table(who=np.repeat(list("abc"), len(HOURS)), t=np.tile(HOURS, 3), C=cells)
    keys = "time=t", "group=who", "initial={C: 0}"
    shown = command("fit", table, ORAL.replace("V", "30"), *keys, "out=run")
    assert "G at the start of 'c' = " in shown.out
    values, covariance, _ = reference(lambda p: curves(*p) - C, true)
    result = result_of("run")
    check([*result["parameters"].values(), *result["hidden_starts"]["G"]], values, covariance)

    # A new subject starts from the known 0, with a dose that is fitted to its measurements.
    new = ["", *bateman(HOURS[1:4], 200, values[0], 30, values[1])]
    rows = frame_of(
        command("predict", "run", write_table("new.csv", who="dddd", t=HOURS[:4], C=new))
    )
    assert rows.prediction_C[0] == 0 and rows.prediction_G[0] == pytest.approx(200, rel=0.01)


@pytest.mark.slow
def test_a_hidden_mass_of_second_order(command, write_table, integrate):
    t = np.linspace(0, 30, 120)

    def rates(_, s):
        return [*s[2:], -2 * s[0] + 0.6 * (s[1] - s[0]), -0.9 * (s[1] - s[0])]

    table = write_table(t=t, x=noisy(integrate(rates, [1, -0.5, 0, 0], t)[0]))
    system = "x'' = -k*x + c*(y - x); y'' = -q*(y - x)"
    # Two frequencies and two amplitudes cannot tell three constants and two starts.
    shown = command("fit", table, system, "time=t", "initial={x': 0, y_dot: 0}", "out=open").err
    assert '"initial={y: VALUE}", would determine k, c, q, y.' in shown
    command("fit", table, system, "time=t", "initial={x': 0, y_dot: 0, y: -0.5}", "out=run")
    result = result_of("run")
    for each, true in zip(result["parameters"].values(), (2, 0.6, 0.9), strict=True):
        assert abs(each["value"] - true) < 3 * each["standard_error"] < true / 2
    assert result["rivals"][0]["starts"] == [pytest.approx([1, -0.5, 0, 0], rel=0.06)]


def test_solve_and_the_estimator_take_known_first_values(command, write_table):
    t = np.linspace(0, 5, 30)
    x = noisy(3 * np.exp(-0.73 * t))
    keys = "time=t", "threads=1", "budget.seconds=null", "budget.evaluations=600"
    command("solve", write_table(t=t, x=x), *keys, "initial={x: 3}", "out=run")
    result = result_of("run")
    assert all(each["starts"] == [[3]] for each in result["rivals"])
    (rate,) = result["parameters"].values()
    assert abs(rate["value"]) == pytest.approx(0.73, rel=0.02)
    assert "Resuming" in command("solve", "run", "budget.evaluations=900").err
    settings = {"time": "t", "initial": {"x": 3}}
    model = SymbolicRegressor(settings=settings, threads=1, budget_evaluations=600)
    frame = pd.DataFrame({"t": t, "x": x})
    assert model.fit(frame).predict(frame).ravel()[0] == 3


def test_a_mistyped_column_is_not_silently_hidden(command, write_table, predators):
    t, x, y = predators
    table = write_table(t=t, x=x, lynxes=y)
    shown = command("fit", table, LOTKA.replace("y", "lynx"), "time=t", "out=run").err
    assert "no column has that name: lynx. Did you mean 'lynxes' for 'lynx'?" in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "X' = -k*X", "time=t"], "No state is measured"),
        (["fit", "X' = -k*X", "time=t"], "Did you mean 'x' for 'X'?"),
        (["fit", "x' = -k*x", "time=t", "initial={k: 1}"], "names 'k', which is no state"),
        (["fit", "x' = -k*x", "time=t", "initial={x: inf}"], "must be a number below"),
        (["fit", "x' = exp; exp' = -k*x", "time=t"], "'exp' is reserved"),
        (["fit", "a*t", "initial={x: 1}"], "initial is for differential equations"),
        (["solve", "time=t", "initial={S: 1}"], "names 'S', which is no state"),
    ],
)
def test_impossible_requests_name_their_cause(command, write_table, arguments, message):
    table = write_table(t=range(9), x=np.arange(1, 10) ** 0.5)
    assert message in command(arguments[0], table, *arguments[1:], "out=run", status=2).err
    assert not Path("run").exists()


def test_a_stored_run_with_a_hidden_state_opens(command, write_table, stored):
    """It is of oral absorption, with G: 320 given, ka = 1.5, V = 32 and ke = 0.09."""
    folder = stored("series-hidden")
    rows = frame_of(command("predict", folder, write_table(t=[0, 2]), "interval=0.99")).iloc[1]
    assert rows.lower_G < 320 * np.exp(-3) < rows.upper_G
    assert rows.lower_C < bateman(2, 320, 1.5, 32, 0.09) < rows.upper_C
    assert RunFolder(folder).read_data().initial == {"G": 320}


# The equations with the seen state first, its rates, the constants, the start, the last time, and
# the first values that are given.
RECOVERED = {
    "SEIR": (
        "I' = s*E - g*I; E' = b*S*I/10000 - s*E; S' = -b*S*I/10000",
        lambda y, s, g, b: [
            s * y[1] - g * y[0],
            b * y[2] * y[0] / 1e4 - s * y[1],
            -b * y[2] * y[0] / 1e4,
        ],
        ([0.25, 0.15, 0.9], [10, 20, 9970], 70, "{S: 9970, E: 20}"),
    ),
    "two compartments": (
        "C' = -(k + p)*C + q*P; P' = p*C - q*P",
        lambda y, k, p, q: [-(k + p) * y[0] + q * y[1], p * y[0] - q * y[1]],
        ([0.3, 1.1, 0.4], [50, 0], 12, "{P: 0}"),
    ),
    "two steps": (
        "C' = k*B; B' = q*A - k*B; A' = -q*A",
        lambda y, k, q: [k * y[1], q * y[2] - k * y[1], -q * y[2]],
        ([0.002, 0.007], [0, 0, 0.01], 2500, "{B: 0}"),
    ),
    "FitzHugh-Nagumo": (
        "v' = c*(v - v^3/3 + w); w' = -(v - a + b*w)/c",
        lambda y, c, a, b: [c * (y[0] - y[0] ** 3 / 3 + y[1]), -(y[0] - a + b * y[1]) / c],
        ([3, 0.2, 0.2], [-1, 1], 20, "{}"),
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("rows", [80, 2000])
@pytest.mark.parametrize("name", RECOVERED)
def test_the_optimum_is_found_from_no_start(command, write_table, integrate, name, rows):
    system, rates, (true, start, end, initial) = RECOVERED[name]
    t = np.linspace(0, end, rows)
    seen = noisy(integrate(lambda _, y: rates(y, *true), start, t)[0])
    table = write_table(t=t, **{system[0]: seen})
    command("fit", table, system, "time=t", f"initial={initial}", "out=run")
    for each, value in zip(result_of("run")["parameters"].values(), true, strict=True):
        assert each["value"] == pytest.approx(value, abs=min(3 * each["standard_error"], value / 2))
