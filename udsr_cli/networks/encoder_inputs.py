"""What the controller's encoder sees of a table: bounded numbers, whatever the data's scale.

All functions take a batch of tables, as problems × columns × rows: MAX_INPUTS inputs, padded with
zeros, and then the target.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from udsr_cli.expression.formula import Floats
from udsr_cli.networks.settings import MAX_INPUTS, NetworkSettings

_PAIRS = np.triu_indices(MAX_INPUTS)
_TERMS = 2 * MAX_INPUTS + len(_PAIRS[0])  # each input, each product of two, and each cube
_COLUMNS = MAX_INPUTS + 1
_RIDGE = 1e-7

ROW_FEATURES = 3 * _COLUMNS
STATISTICS = 5 * _COLUMNS + 2 * 2 * (MAX_INPUTS + 2 * _TERMS + 2) + 2 * MAX_INPUTS


class EncoderInputs(NamedTuple):
    rows: NDArray[np.float32]  # problems × rows × ROW_FEATURES
    statistics: NDArray[np.float32]  # problems × STATISTICS


def input_order(tables: Floats, n_inputs: np.ndarray) -> np.ndarray:
    """The inputs by falling exponent in the best power law, with the padding last.

    The network sees them in this order, and so need not learn each law in 720 arrangements.
    """
    logs, _, spread = _standardised(_logarithms(_rescaled(tables)[0]))
    slopes = _solve(logs @ logs.mT / logs.shape[2], MAX_INPUTS, slice(-1, None))[0][..., 0]
    exponents = slopes / spread[:, :-1]
    exponents[np.arange(MAX_INPUTS) >= n_inputs[:, None]] = -np.inf
    return np.argsort(-exponents, axis=1, kind="stable")


def encoder_inputs(tables: Floats, settings: NetworkSettings) -> EncoderInputs:
    """None of it depends on the order of the rows."""
    scaled, scale = _rescaled(tables)
    values, centre, spread = _standardised(scaled)
    logs, _, log_spread = _standardised(_logarithms(scaled))

    # Attention costs the most, so it gets rows that are evenly spaced in the target's rank.
    ranks = (np.arange(settings.attended_rows) + 0.5) * tables.shape[2] / settings.attended_rows
    order = np.lexsort(tables.transpose(1, 0, 2))  # the inputs break ties
    chosen = np.arange(len(tables))[:, None], slice(None), order[:, ranks.astype(int)]
    rows = np.concatenate([np.arcsinh(values[chosen]), logs[chosen], scaled[chosen]], axis=2)
    if not settings.statistics_width:
        return EncoderInputs(rows.astype(np.float32), np.zeros((len(tables), 0), np.float32))

    parts = [
        scaled.any(axis=2),
        np.arcsinh(np.log10(scale)).clip(-2.5, 2.5),
        np.arcsinh(centre / spread).clip(-5, 5) / 2,
        (tables < 0).mean(axis=2),
        np.tanh(log_spread),
    ]
    targets = np.stack([values[:, -1], logs[:, -1]], axis=1)
    for inputs in (values[:, :-1], logs[:, :-1]):
        products = inputs[:, _PAIRS[0]] * inputs[:, _PAIRS[1]]
        terms = np.concatenate([inputs, products, inputs * inputs * inputs, targets], axis=1)
        means = terms.mean(axis=2, keepdims=True)
        moments = terms @ terms.mT / terms.shape[2] - means * means.mT
        slopes, plane_error = _solve(moments, MAX_INPUTS, slice(-2, None))
        curves, curve_error = _solve(moments, _TERMS, slice(-2, None))
        parts += [np.tanh(slopes), np.tanh(4 * curves), _magnitude(curves)]
        parts += [_magnitude(plane_error), _magnitude(curve_error)]
    # The last fits were of logarithms on logarithms, so their slopes are exponents.
    for fit in (slopes, curves):
        exponents = fit[:, :MAX_INPUTS, 1] * log_spread[:, -1:] / log_spread[:, :-1]
        parts.append(np.arcsinh(exponents).clip(-3, 3))
    statistics = np.concatenate([part.reshape(len(tables), -1) for part in parts], axis=1)
    return EncoderInputs(rows.astype(np.float32), statistics.astype(np.float32))


def _rescaled(tables: Floats) -> tuple[Floats, Floats]:
    """Each column over its largest size, and that size."""
    scale = np.abs(tables).max(axis=2)
    scale[scale == 0] = 1.0
    return tables / scale[..., None], scale


def _logarithms(scaled: Floats) -> Floats:
    return np.log(np.maximum(np.abs(scaled), 1e-12))


def _standardised(columns: Floats) -> tuple[Floats, Floats, Floats]:
    centre = columns.mean(axis=2)
    centred = columns - centre[..., None]
    spread = np.sqrt(np.vecdot(centred, centred) / columns.shape[2])
    spread[spread < 1e-12] = 1.0
    return centred / spread[..., None], centre, spread


def _solve(moments: Floats, terms: int, targets: slice) -> tuple[Floats, Floats]:
    """Least squares on the leading terms: the coefficients, and each target's residual error."""
    right = moments[:, :terms, targets]
    left = moments[:, :terms, :terms] + _RIDGE * np.eye(terms)
    coefficients = np.asarray(np.linalg.solve(left, right), dtype=np.float64)
    return coefficients, np.sqrt(np.abs(1 - (coefficients * right).sum(axis=1)))


def _magnitude(values: Floats) -> Floats:
    """0 for nothing, and about 1 for 1. Which terms vanish says more than the size of the rest."""
    return np.log1p(np.abs(values) * 1e3) / 7
