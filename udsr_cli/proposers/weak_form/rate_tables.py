"""A site's weak form as a plain table, so that every proposer can work on it.

Each row is one compact test function: the weights of a local polynomial's derivative. It is applied
to the data less the integral of the present fit's rates, and the fit's own value is added back. So
the width of the test function blurs only what the fit still lacks, and the rows sharpen with it.
"""

import math

import numpy as np

from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.outline import EquationSite
from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.problem import LEAST_TOLERANCE, Problem
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.weak_form.linearisation import WeakForm

_NARROWEST = 7  # nodes under a test function
_WIDER = 1.5
# Test functions widen until noise is at most this share of the rate's spread.
_NOISE = 0.15
_MOST_ROWS = 1000
_FEWEST_ROWS = 5


def pose(
    weak: WeakForm, site: EquationSite, rng: np.random.Generator, inputs: list[int] | None = None
) -> Problem | None:
    """The table whose target is the site's formula, in those `inputs` of the site, or in all.

    None if too few rows remain. A hole with several calls is posed through its first.
    """
    grid = weak.grid
    use, own = weak.uses(site)[0], weak.outline.formula(weak.fit.model, site)
    nodes, missing, errors = _missing_rates(weak, use.state)
    X, slopes = use.arguments[: len(grid)][nodes], use.slopes[nodes]
    y, weights = own.evaluate(X) + missing / slopes, np.abs(slopes) / errors
    X = X if inputs is None else X[:, inputs]
    rows = rng.permutation(np.flatnonzero(np.isfinite(y + weights + X.sum(axis=1)) & (weights > 0)))
    if len(rows) < _FEWEST_ROWS:
        return None
    weights = np.maximum(weights[rows] / weights[rows].max(), 1e-300)
    return Problem.derived(Rows(X[rows], y[rows], weights), LEAST_TOLERANCE, may_be_relative=False)


def _missing_rates(weak: WeakForm, state: int) -> tuple[np.ndarray, Floats, Floats]:
    """Nodes, what the state's equation lacks at each, and the standard error of that."""
    grid, fit = weak.grid, weak.fit
    lacking, noise = _lacking(weak, state), fit.point.variances.noise(grid)[:, state]
    rates = weak.values([fit.model.formulas[state]])[0, : len(grid)]
    seen = np.flatnonzero(grid.seen[:, state] & np.r_[True, np.diff(grid.times) != 0])
    parts = np.split(seen, np.searchsorted(seen, np.flatnonzero(grid.first)[1:]))
    parts = [part for part in parts if len(part) > grid.order]
    width = _NARROWEST
    while True:
        degree = 6 if width == _NARROWEST else grid.order + 2
        stride = max(width // 5, math.ceil(len(seen) / _MOST_ROWS))
        found = [_local(grid, part, lacking, noise, width, degree, stride) for part in parts]
        nodes, missing, errors, blur = map(np.concatenate, zip(*found, strict=True))
        is_clear = np.median(errors) < _NOISE * np.std(rates[nodes] + missing)
        if is_clear or 5 * width > max(map(len, parts)):
            errors = np.hypot(errors, blur)
            return nodes, missing, np.hypot(errors, np.median(errors)) + 1e-300
        width = int(width * _WIDER) | 1


def _lacking(weak: WeakForm, state: int) -> Floats:
    """The data, less the integral of the fit's rates along its path."""
    grid, gaps = weak.grid, weak.innovations
    steps = gaps[:, state]
    if grid.order == 2:
        pushes = gaps[:, grid.equations + state]
        steps = steps + (np.cumsum(pushes) - pushes / 2) * grid.spans
    return np.cumsum(steps) - steps + (grid.observed - weak.fit.point.path)[:, state]


def _local(
    grid: Grid,
    nodes: np.ndarray,
    values: Floats,
    noise: Floats,
    width: int,
    degree: int,
    stride: int,
) -> tuple[np.ndarray, Floats, Floats, Floats]:
    """Centres, the derivative at each, its noise, and what a lower degree would change of it."""
    width, order = min(width, len(nodes)), grid.order
    degree, centres = min(degree, width - 1), np.arange(0, len(nodes), stride)
    firsts = np.clip(centres - width // 2, 0, len(nodes) - width)
    windows = nodes[firsts[:, None] + np.arange(width)]
    offsets = grid.times[windows] - grid.times[nodes[centres], None]
    reach = np.abs(offsets).max(axis=1, keepdims=True)
    powers = (offsets / reach)[:, :, None] ** np.arange(degree + 1)
    tests, lower = (
        np.linalg.pinv(powers[:, :, : max(each, order) + 1])[:, order]
        * (math.factorial(order) / reach**order)
        for each in (degree, degree - 1)
    )
    slopes, blur = ((each * values[windows]).sum(axis=1) for each in (tests, tests - lower))
    return nodes[centres], slopes, np.sqrt((tests**2 * noise[windows]).sum(axis=1)), blur
