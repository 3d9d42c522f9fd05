"""Intervals and suggestions with `time`, against SciPy's sensitivities and exact solutions."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import least_squares

from udsr_cli import load
from udsr_cli.dynamics.system import System
from udsr_cli.dynamics.trajectory import Trajectory
from udsr_cli.expression.parsing import parse
from udsr_cli.models.model import NewRows

LOTKA = "x' = a*x - b*x*y; y' = c*x*y - d*y"


def frame_of(output):
    return pd.read_csv(io.StringIO(output.out))


def jacobian(function, values):
    steps = 1e-6 * np.eye(len(values))
    return np.array([(function(values + h) - function(values - h)) / 2e-6 for h in steps]).T


def test_intervals_are_those_of_the_delta_method(command, write_table, predators, integrate):
    t, *states = predators
    x, y = noisy = states + np.random.default_rng(0).normal(0, 0.1, (2, len(t)))
    command("fit", write_table(t=t, x=x, y=y), LOTKA, "time=t", "out=run")
    noise = json.loads(Path("run/result.json").read_text())["noise"]
    sigma = np.array([[each["absolute"]] for each in noise["states"].values()])

    def path(p, times):
        def rates(_, s):
            return [s[0] * (p[0] - p[1] * s[1]), s[1] * (p[2] * s[0] - p[3])]

        return integrate(rates, p[4:], times)

    best = least_squares(
        lambda p: ((path(p, t) - noisy) / sigma).ravel(), [1.1, 0.5, 0.3, 0.8, 5, 1.5]
    )
    covariance, later = np.linalg.inv(best.jac.T @ best.jac), np.linspace(0, 40, 9)

    def check(values, covariance, **first_row):
        slopes = jacobian(lambda p: path(p, later).ravel(), values)
        doubt = np.einsum("ij,jk,ik->i", slopes, covariance, slopes).reshape(2, -1)
        expected = stats.t.ppf(0.95, noisy.size - 6) * np.sqrt(doubt + sigma**2)
        starts = {name: [value] + [""] * 8 for name, value in first_row.items()}
        rows = frame_of(
            command("predict", "run", write_table("new.csv", t=later, **starts), "interval=0.9")
        )
        reach = [rows[f"upper_{s}"] - rows[f"prediction_{s}"] for s in "xy"]
        assert np.array(reach) == pytest.approx(expected, rel=0.03)

    check(best.x, covariance)  # from the fitted start
    covariance[4:], covariance[:, 4:] = 0, 0
    covariance[4:, 4:] = np.diag(sigma[:, 0] ** 2)
    check(np.append(best.x[:4], [2, 3]), covariance, x=2, y=3)  # from a measured one


def test_process_noise_adds_up_as_in_ornstein_and_uhlenbecks_process():
    system = System(System.of([parse("-0.7*x", ["x", "t"])]).equations, np.array([[2.0]]))
    zero = np.zeros(1)
    noise = Trajectory(
        loss="absolute", states=("x",), absolute=zero, relative=zero, drift=zero + 0.3
    )
    t = np.linspace(0, 5, 6)
    rows = NewRows(np.column_stack([np.full(6, np.nan), t]), np.zeros(6, int))
    changes = system.linearised(rows, np.zeros((1, 2, 2)), noise)[1]
    expected = 0.3**2 / 1.4 * (1 - np.exp(-1.4 * t))
    assert np.square(changes).sum(axis=0)[:, 0] == pytest.approx(expected, rel=0.02)


def test_a_start_that_is_fitted_to_later_rows_has_their_errors(command, write_table):
    rng, t = np.random.default_rng(0), np.linspace(0, 12, 80)
    table = write_table(t=t, x=np.cos(1.3 * t) + rng.normal(0, 0.02, 80))
    command("fit", table, "x'' = -k*x", "time=t", "out=run")
    model, t, scores = load("run"), np.array([0, 0.1, 0.2, 3]), []
    truth = 0.5 * np.cos(1.3 * t) + np.sin(1.3 * t)
    for _ in range(60):
        x = truth + rng.normal(0, 0.02, 4)
        f, deviation = model.predict(
            pd.DataFrame({"t": t + 20, "x": [*x[:3], np.nan]}), return_std=True
        )
        scores.append((x[3] - f[3, 0]) / deviation[3, 0])
    assert deviation[3, 0] > 3 * 0.02 and np.std(scores) == pytest.approx(1, abs=0.25)


def test_suggestions_are_times_on_the_runs_trajectories_or_new_starts(command, write_table):
    t = np.tile(np.linspace(0, 0.5, 12), 2)
    x = np.repeat([1.0, 5.0], 12) * np.exp(-0.4 * t) + np.random.default_rng(0).normal(0, 0.02, 24)
    table = write_table(run=["low"] * 12 + ["high"] * 12, t=t, x=x)
    command("fit", table, "x' = -k*x", "time=t", "group=run", "out=run")
    first = frame_of(command("suggest", "run", "domain={t: [0, 20]}")).iloc[0]
    # A decay says most of its rate after about one lifetime, and more the higher it starts.
    assert (first.run, first.state) == ("high", "x") and first.t == pytest.approx(2.5, abs=0.6)
    first = frame_of(command("suggest", "run", "domain={t: [0, 20], x: [0, 50]}")).iloc[0]
    assert first["x at start"] > 40
    assert first.prediction == pytest.approx(first["x at start"] * np.exp(-0.4 * first.t), rel=0.2)
