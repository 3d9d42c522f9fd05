"""Checks of a fit: lack of fit against replicates, a pattern in the residuals, and outliers."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.likelihoods.neighbours import Neighbours, leading_inputs

SIGNIFICANCE = 0.05
MOST_ROWS = 10_000  # that the tests take. Outliers are sought among all
_MOST_OUTLIERS = 50
_MOST_HIDDEN = 3  # outliers that may pass the test until the next is out


class Residuals(NamedTuple):
    """The residuals of a fit, with an entry for each measurement."""

    z: Floats  # in units of its noise
    weights: Floats  # the reciprocal of that noise
    influences: Floats  # rows × directions, whose products within a group make the hat matrix
    X: Floats  # rows × inputs: where it was made
    groups: np.ndarray  # the curve that it belongs to
    lines: np.ndarray  # in the file, or 0 if it stands on none of its own


@np.errstate(all="ignore")
def checks(residuals: Residuals, fitted: float, is_scale_known: bool) -> dict[str, Any]:
    """The field `checks` of result.json. `fitted` counts the model's numbers."""
    is_finite = np.isfinite(residuals.z + residuals.weights)
    residuals = Residuals(*(part[is_finite] for part in residuals))
    if len(residuals.z) < fitted + 2:
        return {}
    # Replicates that the file has sorted by their value would seem to hold a pattern.
    order = np.random.default_rng(0).permutation(len(residuals.z))[:MOST_ROWS]
    sample = Residuals(*(part[order] for part in residuals))
    return {
        "lack_of_fit": _lack_of_fit(sample, fitted),
        "pattern": _pattern(sample),
        "outliers": _outliers(residuals, fitted, is_scale_known),
    }


def _lack_of_fit(residuals: Residuals, fitted: float) -> dict[str, float] | None:
    """The F test of the replicates' means against their scatter. None if there are too few."""
    from scipy.special import fdtrc

    z, weights = residuals.z, residuals.weights / residuals.weights.max()
    settings = np.column_stack([residuals.X, residuals.groups])
    cells = np.unique(settings, axis=0, return_inverse=True)[1].ravel()
    means = np.bincount(cells, weights * z) / np.bincount(cells, weights**2)
    pure = float(np.square(z - weights * means[cells]).sum())
    between, within = len(means) - fitted, len(z) - len(means)
    if between < 1 or within < 1 or not pure > 1e-12 * (z @ z):
        return None
    F = float(z @ z - pure) / between / (pure / within)
    return {"F": F, "df": between, "df_replicates": within, "p": float(fdtrc(between, within, F))}


def _pattern(residuals: Residuals) -> dict[str, float]:
    """Whether neighbouring rows have like residuals, in any of the orders that are tried."""
    from scipy.special import ndtr

    neighbours = Neighbours(leading_inputs(residuals.X, residuals.z), residuals.groups)
    correlation = neighbours.plain_correlation(residuals.z)
    p = len(neighbours) * ndtr(-correlation * math.sqrt(len(residuals.z)))
    return {"correlation": correlation, "p": min(float(p), 1.0)}


def _outliers(residuals: Residuals, fitted: float, is_scale_known: bool) -> list[int]:
    """The outliers' lines, by Bonferroni's test of the studentised residuals.

    As in Rosner's (1983), the worst rows are taken out in turn, so that none can hide another.
    """
    from scipy.special import stdtrit

    z = residuals.z.copy()
    influences, count = residuals.influences, len(z)
    spare = 1 - np.square(influences).sum(axis=1).clip(0, 0.99)
    removed: list[int] = []
    found = 0  # how many of those are outliers
    for _ in range(min(1 + int(count - fitted) // 10, _MOST_OUTLIERS)):
        row = int((z**2 / spare).argmax())
        square = z[row] ** 2 / spare[row]
        degrees = count - fitted - 1 - len(removed)
        # The fit springs back once the row is out.
        is_near = residuals.groups == residuals.groups[row]
        z += is_near * (influences @ influences[row]) * z[row] / spare[row]
        removed.append(row)
        z[removed] = 0
        variance = float(z @ z) / degrees
        if is_scale_known:
            variance, degrees = max(variance, 1.0), math.inf
        if square > stdtrit(degrees, 1 - SIGNIFICANCE / (2 * count)) ** 2 * variance:
            found = len(removed)
        elif len(removed) > found + _MOST_HIDDEN:
            break
    return sorted(set(residuals.lines[removed[:found]].tolist()) - {0})
