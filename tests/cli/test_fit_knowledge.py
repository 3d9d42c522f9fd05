"""`udsr fit` with groups, counts, a loss of the user's own and bounds, against SciPy."""

import numpy as np
import pytest
from scipy import optimize, special, stats

T = np.tile(np.linspace(0.2, 5, 12), 4)
RUN = np.repeat(np.arange(4), 12)
LABELS = np.array(["d", "a", "01", "=c"])[RUN]
NOISE = np.random.default_rng(0).normal(size=len(T))
Y = np.array([2.0, 3.5, 5.0, 8.0])[RUN] * np.exp(-0.6 * T) + 0.4 + 0.02 * NOISE


def numbers(parameters, *names):
    return np.array([[parameters[n]["value"], parameters[n]["standard_error"]] for n in names])


def test_groups_agree_with_one_large_least_squares_fit(fit):
    result = fit("A*exp(-k*t) + c", "group=run", run=LABELS, t=T, y=Y)
    values, covariance = optimize.curve_fit(
        lambda t, k, c, *A: np.array(A)[RUN] * np.exp(-k * t) + c, T, Y, [1, 0, 1, 1, 1, 1]
    )
    assert result["varying"] == ["A"]
    assert list(result["groups"]) == ["d", "a", "01", "=c"]
    own = [numbers(group["parameters"], "A") for group in result["groups"].values()]
    found = np.vstack([numbers(result["parameters"], "k", "c"), *own])
    assert found == pytest.approx(np.c_[values, np.diag(covariance) ** 0.5], rel=1e-4)
    assert result["parameters"]["A"]["value"] == pytest.approx(np.median(values[2:]))


def test_group_constants_overrule_the_score(fit):
    keys = "group=run", "group_constants=[A, k, c]"
    result = fit("A*exp(-k*t) + c", *keys, run=LABELS, t=T, y=Y)
    alone = optimize.curve_fit(lambda t, A, k, c: A * np.exp(-k * t) + c, T[:12], Y[:12])[0]
    found = numbers(result["groups"]["d"]["parameters"], "A", "k", "c")[:, 0]
    assert found == pytest.approx(alone, rel=1e-5)


def test_groups_that_agree_share_every_constant(fit):
    result = fit("a + b*t", "group=run", run=LABELS, t=T, y=1 + 2 * T + 0.1 * NOISE)
    assert result["varying"] == []
    assert "No constant varies by run." in result["notes"]


def test_waves_of_other_frequencies_and_phases_are_found_in_each_group(fit):
    t, run = np.tile(np.linspace(0, 8, 40), 4), np.repeat(np.arange(4), 40)
    w, phase = np.array([1.1, 1.7, 2.4, 3.1]), np.array([0.3, 2.0, -1.0, 1.2])
    y = 2 * np.cos(w[run] * t + phase[run]) + np.random.default_rng(0).normal(0, 0.05, len(t))
    result = fit("A*cos(w*t + p)", "group=run", run=run, t=t, y=y)
    assert result["varying"] == ["w", "p"]
    found = [abs(group["parameters"]["w"]["value"]) for group in result["groups"].values()]
    assert found == pytest.approx(w, abs=0.02)


def maximum(nats, start):
    """Values and standard errors, from the curvature of minus the log likelihood."""
    best = optimize.minimize(nats, start, method="Nelder-Mead", tol=1e-12).x
    steps = 1e-4 * np.eye(len(best))
    curvature = [
        [sum(s * r * nats(best + s * a + r * b) for s in (1, -1) for r in (1, -1)) for a in steps]
        for b in steps
    ]
    return np.c_[best, np.diag(np.linalg.inv(np.array(curvature) / 4e-8)) ** 0.5]


@pytest.mark.parametrize("formula", ["1/(1 + exp(-a - b*t))", "a + b*t"])
def test_binomial_counts_give_logistic_regression(fit, formula):
    n = 20 + 10 * RUN
    k = np.random.default_rng(1).binomial(n, special.expit(2 * T - 5))
    result = fit(formula, "loss=binomial", "trials=n", t=T, n=n, k=k)

    def nats(v):
        return -stats.binom.logpmf(k, n, special.expit(v[0] + v[1] * T)).sum()

    expected = maximum(nats, [-5, 2])
    assert numbers(result["parameters"], "a", "b") == pytest.approx(expected, rel=1e-4)
    deviance = 2 * (nats(expected[:, 0]) + stats.binom.logpmf(k, n, k / n).sum())
    assert result["noise"]["deviance"] == pytest.approx(deviance)
    assert any("log-odds" in note for note in result["notes"]) == (formula == "a + b*t")


@pytest.mark.parametrize("keys", [("loss=poisson",), ("loss=f - y*log(f)",)])
def test_poisson_counts_by_name_and_by_formula(fit, keys):
    k = np.random.default_rng(2).poisson(np.exp(3 - 0.8 * T))
    result = fit("exp(a + b*t)", *keys, t=T, k=k)
    expected = maximum(lambda v: -stats.poisson.logpmf(k, np.exp(v[0] + v[1] * T)).sum(), [3, -1])
    assert numbers(result["parameters"], "a", "b") == pytest.approx(expected, rel=1e-4)


def test_a_rate_with_no_link_stays_in_range_far_from_the_rows(fit, command, write_table):
    hours = 1.5 + RUN
    k = np.random.default_rng(3).poisson(hours * (30 - 5 * T))
    result = fit("a + b*t", "loss=poisson", "exposure=hours", t=T, hours=hours, k=k)
    expected = maximum(
        lambda v: -stats.poisson.logpmf(k, hours * (v[0] + v[1] * T)).sum(), [30, -5]
    )
    assert numbers(result["parameters"], "a", "b")[:, 0] == pytest.approx(expected[:, 0], rel=1e-5)
    shown = command("predict", "run", write_table("far.csv", t=[0, 1, 100]))
    predictions = [float(line.split(",")[1]) for line in shown.out.splitlines()[1:]]
    assert predictions == pytest.approx([expected[0, 0], expected[:, 0].sum(), 0], rel=1e-5)


def test_an_absolute_loss_gives_the_median_line(fit):
    y = 1 + 2 * T + 0.3 * NOISE + 30 * (np.arange(len(T)) % 7 == 0)
    result = fit("a + b*t", "loss=abs(y - f)", t=T, y=y)
    a, b = numbers(result["parameters"], "a", "b")[:, 0]
    least = optimize.minimize(lambda v: np.abs(y - v[0] - v[1] * T).sum(), [1, 2], method="Powell")
    assert np.abs(y - a - b * T).sum() < least.fun + 1e-3


@pytest.mark.parametrize("grouping", [(), ("group=run", "group_constants=[A]")])
def test_bounds_hold_and_a_constant_at_one_is_named(fit, grouping):
    keys = "bounds={k: [0, 0.4], A: [0, inf]}", *grouping
    result = fit("A*exp(-k*t) + c", *keys, run=LABELS, t=T, y=Y)
    index = RUN * bool(grouping)
    best = optimize.least_squares(
        lambda v: v[2:][index] * np.exp(-v[0] * T) + v[1] - Y,
        [0.2, 0, *[1] * (index.max() + 1)],
        bounds=([0] + [-9] * (index.max() + 2), [0.4] + [99] * (index.max() + 2)),
    )
    assert numbers(result["parameters"], "k", "c")[:, 0] == pytest.approx(best.x[:2], rel=1e-4)
    assert any("k sits at its upper bound, 0.4" in note for note in result["notes"])


@pytest.mark.parametrize(("bounds", "can_swap"), [("{}", True), ("{ke: [0, 1]}", False)])
def test_constants_that_can_swap_are_named(fit, bounds, can_swap):
    y = 4 * (np.exp(-0.3 * T) - np.exp(-2.5 * T)) + 0.02 * NOISE
    result = fit("A*(exp(-ke*t) - exp(-ka*t))", f"bounds={bounds}", t=T, y=y)
    assert any("can swap" in note and "ke and ka" in note for note in result["notes"]) == can_swap


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (["group=odd", "group_constants=[a, b, c]"], "The group 'lone' has 1 row, too few for 3"),
        (["group=run", "group_constants=[q]"], "group_constants names 'q'"),
        (["group_constants=[a]"], "group_constants needs group="),
        (["group=id"], "has one row"),
        (["group=t"], "chosen twice"),
        (["loss=poisson", "target=signed"], "cannot be negative"),
        (["loss=poisson", "target=signed", "exposure=n"], "cannot be negative"),
        (["loss=poisson"], "A count is a whole number"),
        (["loss=binomial", "target=id"], "trials="),
        (["loss=binomial", "target=id", "trials=n"], "cannot exceed its trials"),
        (["trials=n"], "trials is for loss=binomial"),
        (["loss=abs(y - g)"], "also uses 'g'"),
        (["loss=y**2"], "must use both"),
        (["loss=__import__('os').getcwd()"], "Cannot read the formula"),
        (["bounds={a: [2, 1]}"], "a lower and a higher number"),
        (["bounds={q: [0, 1]}"], "bounds names 'q'"),
        (["bounds={a: [0, 1]}", "start={a: 2}"], "outside its bounds"),
    ],
)
def test_an_impossible_request_gets_one_message(command, write_table, keys, cause):
    odd, rows = ["lone", *LABELS[1:]], np.arange(len(T))
    data = write_table(run=LABELS, odd=odd, id=rows, n=5 + RUN, signed=RUN - 1, t=T, y=Y)
    shown = command("fit", data, "a*exp(-b*t) + c", *keys, status=2)
    assert cause in shown.err
    assert len(shown.err.splitlines()) == 1


def test_a_rate_that_is_held_back_by_zero_is_remarked_on(fit):
    x = np.linspace(0, 3, 40)
    counts = np.random.default_rng(0).poisson(np.maximum(4 * x - 1, 0))
    notes = fit("a + b*x", "loss=poisson", x=x, y=counts)["notes"]
    assert any("at the end of its range" in note for note in notes)
