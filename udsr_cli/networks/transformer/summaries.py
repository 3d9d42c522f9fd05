"""What the small transformer sees of a table: the coefficients of a few least-squares fits.

To infer curvature and interaction from raw points, a network needs many millions of problems. Here
four versions of the target are each fitted, in the inputs and in their logarithms, by a polynomial
in each input plus a product of each pair. Nothing depends on the units of any column.
"""

from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats

_DEGREE = 7  # of each input's polynomial, at most
_FITS = 8  # four targets, in the inputs and in their logarithms
_RIDGE = 3e-5
_TINY = 1e-300

TABLE_FEATURES = 3 * _FITS + 6
INPUT_FEATURES = 3 * _FITS * _DEGREE + _FITS + 16
PAIR_FEATURES = 5 * _FITS


class Summaries(NamedTuple):
    table: np.ndarray  # tables × TABLE_FEATURES
    inputs: np.ndarray  # tables × inputs × INPUT_FEATURES
    pairs: np.ndarray  # tables × pairs, in the order of triu_indices × PAIR_FEATURES


@np.errstate(all="ignore")
def summarise(X: Floats, y: Floats) -> Summaries:
    """`X` is tables × points × inputs, and `y` is tables × points."""
    x, (count, points, d) = _unit(np.ascontiguousarray(X.transpose(0, 2, 1))), X.shape
    y = _unit(y) * np.where(np.mean(y < 0, axis=-1, keepdims=True) > 0.5, -1, 1)
    log_x, log_y = _log_size(x), _log_size(y)
    positive = x.min(axis=-1, keepdims=True) > 0

    # Dividing out the nearest power product leaves what else there is to explain.
    centred = log_x - log_x.mean(axis=-1, keepdims=True)
    gram = centred @ centred.transpose(0, 2, 1) + 1e-6 * np.eye(d)
    powers = np.linalg.solve(gram, centred @ log_y[..., None]).clip(-8, 8)
    whole = (np.round(powers) * positive).transpose(0, 2, 1)
    rest = _unit(y * np.exp(-(whole @ centred)[:, 0].clip(-50, 50)))
    one_sign = y.min(axis=-1, keepdims=True) > 0
    typical = np.exp(log_y.mean(axis=-1, keepdims=True))
    last = np.where(one_sign, _unit(1 / (np.abs(rest) + 1e-30)), np.arcsinh(y / typical))
    targets = _standardised(np.stack([y, log_y, rest, last], axis=1))

    own, paired, residuals = _fit(np.stack([x, log_x], axis=1), targets)
    first, second = np.triu_indices(d, 1)
    slopes, bends = own[..., 0], own[..., 1]
    # A product of two functions, or a function of a sum, fixes one of these ratios.
    by_slopes = paired * slopes[:, first] * slopes[:, second]
    by_slopes /= (slopes[:, first] * slopes[:, second]) ** 2 + 1e-6
    by_bends = paired / (np.sqrt(np.abs(bends[:, first] * bends[:, second])) + 1e-3)
    pairs = [*_scales(paired), np.arcsinh(2 * by_slopes) / 2, np.arcsinh(by_bends / 2)]

    strongest = np.zeros((count, d, d, _FITS))
    strongest[:, first, second] = strongest[:, second, first] = np.abs(paired)
    turns = 2 * np.pi * powers
    # The curvature of log y in log x, in their own units.
    spans = np.ptp(log_x, axis=-1, keepdims=True) + 1e-3
    bend = bends[..., 5:6] * log_y.std(axis=-1)[:, None, None] * 12 / spans**2
    inputs = [
        *_scales(own.reshape(count, d, -1)),
        _magnitude(strongest.max(axis=2)),
        *(powers / 2, np.tanh(4 * powers), _magnitude(powers), _magnitude(np.sin(turns))),
        *(np.cos(turns), np.sin(turns), np.cos(turns / 2), np.sin(turns / 2)),
        _magnitude(np.sin(turns / 2)),
        *(np.arcsinh(4 * bend) / 2, np.log(spans), positive),
        *(x.min(axis=-1, keepdims=True), x.max(axis=-1, keepdims=True)),
        *(x.mean(axis=-1, keepdims=True), 3 * x.std(axis=-1, keepdims=True)),
    ]
    table = [
        _magnitude(residuals.reshape(count, -1)),
        one_sign,
        2 * np.mean(y < 0, axis=-1, keepdims=True),
        _magnitude(log_y.std(axis=-1, keepdims=True)),
        np.arcsinh(np.mean(targets[:, 0] ** 3, axis=-1, keepdims=True)),
        np.full((count, 2), (np.log(points / 100), d / 4)),
    ]
    parts = (np.concatenate(part, axis=-1, dtype=np.float32) for part in (table, inputs, pairs))
    return Summaries(*(np.nan_to_num(part, copy=False).clip(-6, 6) for part in parts))


def _fit(views: Floats, targets: Floats) -> tuple[Floats, Floats, Floats]:
    """Coefficients by input (× fits × degree) and by pair (× fits), and three residuals a fit.

    The residuals are those after the linear terms, after all additive terms, and after the pairs.
    """
    count, _, d, points = views.shape
    low, span = views.min(axis=-1, keepdims=True), np.ptp(views, axis=-1, keepdims=True)
    u = 2 * (views - low) / (span + _TINY) - 1
    first, second = np.triu_indices(d, 1)
    degree = int(np.clip(points // (4 * d), 2, _DEGREE))
    additive = 1 + d * degree
    design = np.ones((count, 2, additive + len(first), points))
    design[:, :, 1 : 1 + d] = u
    previous, current = np.ones_like(u), u
    for k in range(1, degree):  # Legendre's recurrence
        previous, current = current, (2 * k + 1) / (k + 1) * u * current - k / (k + 1) * previous
        design[:, :, 1 + k * d : 1 + (k + 1) * d] = current
    design[:, :, additive:] = u[:, :, first] * u[:, :, second]

    gram, moments = design @ design.mT / points, design @ targets[:, None].mT / points
    terms = np.arange(gram.shape[-1])
    gram[..., terms, terms] += 1e-8 + _RIDGE * (terms > d)
    # Each of the three fits has the leading terms of the next.
    residuals = []
    for n in (1 + d, additive, len(terms)):
        solved = np.linalg.solve(gram[..., :n, :n], moments[..., :n, :])
        residuals.append(1 - (solved * moments[..., :n, :]).sum(axis=2))
    left = np.stack(residuals, axis=2)

    solved = solved.transpose(0, 2, 1, 3).reshape(count, -1, _FITS)
    own = np.zeros((count, d, _FITS, _DEGREE))
    own[..., :degree] = solved[:, 1:additive].reshape(count, degree, d, -1).transpose(0, 2, 3, 1)
    return own, solved[:, additive:], np.sqrt(left.clip(0))


def _unit(values: Floats) -> Floats:
    return values / (np.abs(values).max(axis=-1, keepdims=True) + _TINY)


def _log_size(values: Floats) -> Floats:
    """Of values within ±1, with a floor for those that reach zero."""
    floor = np.where(values.min(axis=-1, keepdims=True) > 0, 0.0, 1e-4)
    return np.log(np.abs(values) + floor)


def _standardised(values: Floats) -> Floats:
    centred = values - values.mean(axis=-1, keepdims=True)
    return centred / (centred.std(axis=-1, keepdims=True) + 1e-12)


def _magnitude(values: Floats) -> Floats:
    return np.log(np.abs(values) + 5e-4) / 2.5 + 1.5


def _scales(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Whether a coefficient is zero says as much as its value does."""
    values = values.astype(np.float32)
    return np.arcsinh(2 * values), np.arcsinh(300 * values) / 4, _magnitude(values)
