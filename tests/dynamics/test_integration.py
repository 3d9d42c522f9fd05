"""The kernels and the weak form, against SciPy and dense linear algebra."""

import numpy as np
import pytest
from scipy.integrate import odeint
from scipy.stats import multivariate_normal

from udsr_cli.data.series import Series
from udsr_cli.dynamics.flow import Flow
from udsr_cli.dynamics.grid import Grid, sample_rows
from udsr_cli.dynamics.judge import SystemJudge
from udsr_cli.dynamics.kalman import Filter
from udsr_cli.dynamics.outline import Outline
from udsr_cli.dynamics.system import System
from udsr_cli.expression.parsing import parse
from udsr_cli.proposers.weak_form import rate_tables
from udsr_cli.proposers.weak_form.linearisation import WeakForm


def series_of(t, *states):
    values = np.column_stack(states)
    return Series(t, values, values[:, :0], np.zeros(len(t), int), tuple("xyz"[: len(states)]))


def system_of(series, *texts):
    return System.of(parse(text, series.symbols) for text in texts)


def test_each_intervals_end_and_slopes_match_scipy(integrate):
    rng = np.random.default_rng(0)
    t, path = np.cumsum(rng.uniform(0.2, 0.22, 40)), rng.uniform(0.5, 2, (40, 2))
    series = series_of(t, *path.T)
    system = system_of(series, "1.37*sin(y) - 0.61*x*y + cos(t)", "0.61*x*y - y**1.23")
    ends = Flow(system, Grid.of(series)).across(system.joint.values, path, 1e-11 + 0 * path, 999)

    def end(k, x, y, a, b, n):
        def rates(t, s):
            return [a * np.sin(s[1]) - b * s[0] * s[1] + np.cos(t), b * s[0] * s[1] - s[1] ** n]

        return integrate(rates, [x, y], t[k : k + 2])[:, -1]

    for k in (0, 31, 38):
        at = np.array([*path[k], 1.37, 0.61, 1.23])
        slopes = [(end(k, *at + step) - end(k, *at - step)) / 2e-5 for step in 1e-5 * np.eye(5)]
        assert ends[k] == pytest.approx(np.column_stack([end(k, *at), *slopes]), abs=1e-7)


def test_the_filter_gives_the_dense_likelihood_and_posterior_mean():
    rng, nodes, n = np.random.default_rng(1), 7, 2
    phi, pushes = rng.normal(size=(nodes, n, n)), rng.normal(size=(nodes, n))
    first, seen = np.isin(range(nodes), (0, 4)), rng.random((nodes, n)) < 0.7
    noise, opening = rng.uniform(0.1, 1, (2, nodes, n))
    spans, drift, misses = rng.uniform(0.1, 1, nodes), np.array([0.3, 0.8]), rng.normal(size=(7, n))

    means, loads = np.zeros((nodes, n)), np.zeros((nodes, n, nodes, n))
    for k in range(nodes):
        if first[k]:
            loads[k, :, k] = np.diag(opening[k] ** 0.5)
        else:
            means[k] = phi[k - 1] @ means[k - 1] + pushes[k - 1]
            loads[k] = np.tensordot(phi[k - 1], loads[k - 1], 1)
            loads[k, :, k] = (phi[k - 1] + np.eye(n)) / 2 * (drift * spans[k - 1]) ** 0.5
    prior, rows = (flat := loads.reshape(nodes * n, -1)) @ flat.T, seen.ravel()
    covariance = prior[rows][:, rows] + np.diag(noise[seen])

    made = Filter(phi, first, seen, spans, noise, drift, opening)
    whitened = made.whiten(pushes[:, :, None], misses)[:, :, 0]
    nats = (
        np.log(made.deviations).sum() + (np.sum(whitened**2) + rows.sum() * np.log(2 * np.pi)) / 2
    )
    assert -nats == pytest.approx(multivariate_normal(means[seen], covariance).logpdf(misses[seen]))
    posterior = means.ravel() + prior[:, rows] @ np.linalg.solve(covariance, (misses - means)[seen])
    assert made.smooth(pushes, misses).change.ravel() == pytest.approx(posterior)


@pytest.mark.parametrize("rate", ["9123.4*x**3", "-912345.6*(x - 2.345)"])
def test_a_candidate_that_blows_up_or_is_stiff_is_given_up_at_once(predators, rate):
    series = series_of(*predators[:2])
    judge = SystemJudge(Grid.of(series))
    assert judge.fit(system_of(series, rate), judge.at_rest(), "test") is None
    assert judge.spent() == 1


def test_the_proposers_table_sharpens_as_the_fit_improves(predators):
    series = series_of(*predators)
    judge, rng = SystemJudge(Grid.of(series)), np.random.default_rng(0)
    outline, rest = Outline((None, None), 3), judge.at_rest()
    near = system_of(series, "1.1*x - 0.5123*x*y**1.01", "0.31*x*y - 0.81*y")
    errors = []
    for fit in (rest, judge.fit(near, rest, "test")):
        rows = rate_tables.pose(WeakForm.about(judge, outline, fit), outline.sites[0], rng).train
        errors.append(np.median(np.abs(rows.y - rows.X[:, 0] * (1.13 - 0.47 * rows.X[:, 1]))))
    assert errors[1] < 1e-6 < errors[0] < 1e-2


def test_a_long_chaotic_series_keeps_the_smoother_stable():
    def rates(_, s):
        return [10 * (s[1] - s[0]), s[0] * (28 - s[2]) - s[1], s[0] * s[1] - 8 / 3 * s[2]]

    t = np.arange(2000) / 20
    path = odeint(rates, [-8, 7, 27], t, tfirst=True, rtol=1e-10, atol=1e-10).T
    series = series_of(t, *path + np.random.default_rng(0).normal(0, 0.1, path.shape))
    judge = SystemJudge(Grid.of(series))
    system = system_of(series, "9.71*(y - x)", "27.31*x - y - x*z", "x*y - 2.61*z")
    fit = judge.fit(system, judge.at_rest(), "test")
    assert not fit.has_process_noise and fit.point.values == pytest.approx(
        [10, 28, 8 / 3], rel=2e-3
    )


def test_a_long_series_is_thinned_only_where_it_turns_slowly():
    t = np.arange(20_000.0)
    (slow,) = sample_rows(series_of(t, np.sin(t / 1000)), 1000)
    assert len(slow) == 1000 and slow[-1] > 19_900
    fast = sample_rows(series_of(t, np.sin(t / 3)), 1000)
    assert sum(map(len, fast)) <= 1000 and fast[-1][-1] > 19_900
    assert all((np.diff(rows) == 1).all() for rows in fast)


@pytest.mark.parametrize(
    ("likelier", "other"),
    [
        # A flow from one state to the other, and the same coefficient by chance.
        (("-0.371*x*y", "0.371*x*y - 0.823*y"), ("-0.823*x*y", "0.371*x*y - 0.823*y")),
        # A loss that would go on when nothing is left.
        (("-0.371*x", "0.823*x"), ("-0.371*y", "0.823*x")),
        (("-0.371*x/(1.234 + x)", "0.823*x"), ("-0.371*x/(1.234 - x)", "0.823*x")),
        (("-0.371*x**3", "0.823*x"), ("-0.371*sin(x)", "0.823*x")),
    ],
)
def test_the_prior_prefers_what_rates_usually_are(predators, likelier, other):
    series = series_of(*predators)
    grid = Grid.of(series)
    nats = SystemJudge(grid).prior.nats
    assert nats(system_of(series, *likelier), grid) < nats(system_of(series, *other), grid) - 2
