"""Starting values, at whatever scale the data call for.

The linear parameters are solved for, so only the others are searched: thousands of trials at once,
drawn from the inputs' own values, scales and frequencies, and improved by crossing them.
"""

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.inference.parametric.model import Model
from udsr_cli.inference.problem import Rows

SAMPLE_ROWS = 64
TRIALS = 2048
ROUNDS = 6
# Trials compete only within their own group, so that one wide valley does not take them all.
GROUPS = 16


def starts(model: Model, rows: Rows, rng: np.random.Generator) -> Floats:
    """Promising values of all parameters, a row each, the best first. There may be none."""
    sample = rows.take(slice(max(SAMPLE_ROWS, 4 * model.n_parameters)))
    shape = (TRIALS, model.n_parameters)
    trials, losses = solve_linear(model, sample, _draw(model, rows, shape, rng))
    group = np.arange(TRIALS).reshape(GROUPS, -1)
    for _ in range(ROUNDS):
        ranked = np.take_along_axis(group, np.argsort(losses[group], axis=1), axis=1)
        parents = ranked[:, rng.integers(8, size=(2, group.shape[1]))]
        first, second = trials[parents[:, 0].ravel()], trials[parents[:, 1].ravel()]
        step = rng.normal(size=shape) * 10 ** rng.uniform(-3, 0, shape)
        children = np.where(rng.random(shape) < 0.3, second, first) * (1 + step)
        anew = rng.random(shape) < 1 / (1 + len(model.nonlinear))
        children, new_losses = solve_linear(
            model, sample, np.where(anew, _draw(model, rows, shape, rng), children)
        )
        better = new_losses < losses
        trials[better], losses[better] = children[better], new_losses[better]
    best = group[np.arange(GROUPS), np.argmin(losses[group], axis=1)]
    best = best[np.argsort(losses[best])]
    return trials[best[np.isfinite(losses[best])]]


def solve_linear(model: Model, rows: Rows, trials: Floats) -> tuple[Floats, Floats]:
    """Each trial with the best values of its linear parameters, and its loss."""
    trials = trials.copy()
    trials[:, model.linear] = 0
    offset, basis = model.linearise(rows.X, trials, model.linear)
    with np.errstate(all="ignore"):
        target = ((rows.y - offset) * rows.weights)[..., None]
        basis *= rows.weights[:, None]
        scales = np.abs(basis).max(axis=1, keepdims=True)
        scales[scales == 0] = 1
        basis /= scales
        defined = np.isfinite(basis).all(axis=(1, 2)) & np.isfinite(target).all(axis=(1, 2))
        basis[~defined], target[~defined] = 0, 0
        solution = np.linalg.pinv(basis, rtol=1e-15) @ target
        trials[:, model.linear] = solution[..., 0] / scales[:, 0]
        residuals = np.abs(target - basis @ solution)[..., 0] / rows.spread
        losses = residuals.mean(axis=1) if rows.robust else np.square(residuals).mean(axis=1)
    return trials, np.where(defined & np.isfinite(trials).all(axis=1), losses, np.inf)


def _draw(model: Model, rows: Rows, shape: tuple[int, int], rng: np.random.Generator) -> Floats:
    inputs = rows.X[:, [i for i in sorted(model.formula.variables) if i < model.n_inputs]]
    spans = np.ptp(inputs, axis=0)

    def some_value(table: Floats) -> Floats:
        return rng.choice(table.ravel(), shape)

    def some_scale(table: Floats) -> Floats:
        scale = np.where(rng.random(shape) < 0.5, some_value(table), some_value(np.ptp(table, 0)))
        return np.abs(scale) * 10 ** rng.uniform(-1.5, 1, shape)

    with np.errstate(all="ignore"):
        x, other, y = some_scale(inputs), some_scale(inputs), some_scale(rows.y[:, None])
        cycles = rng.uniform(0, min(len(rows) / 2, 100), shape) * rng.random(shape)
        period = some_value(spans) / cycles
        ordinary = 10 ** rng.uniform(-1, 0.8, shape)
        kinds = [
            *(ordinary, ordinary, ordinary, rng.integers(1, 5, shape)),
            *(x, x, 1 / x, 1 / x, x**2, x**-2, x / other),
            *(some_value(inputs), some_value(inputs), period, 1 / period, 2 * np.pi / period),
            *(y, 1 / y, y / x, x / y, y**2 / x, 10 ** rng.uniform(-30, 30, shape)),
        ]
        values = np.choose(rng.integers(len(kinds), size=shape), kinds)
    values = np.where(np.isfinite(values), values, 1.0)
    return np.where(rng.random(shape) < 0.25, -values, values)
