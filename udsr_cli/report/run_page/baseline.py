"""The baselines of a run's page: a regression and a mean, by group if the formula is."""

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.likelihoods.base import RowLikelihood
from udsr_cli.likelihoods.rows import Rows

_STEPS = 30
_LARGEST_LINK = 25.0  # classes that a plane separates, or a group of zeros, would go on for ever


def means(train: Rows, rows: Rows, weights: Floats, by_group: bool) -> Floats:
    """Predictions for `rows`: the weighted mean of `train`, or that of each row's group."""
    known, new = _groups(train, by_group), _groups(rows, by_group)
    return np.asarray(_averages(train.y, weights, known)[new])


def regression(
    train: Rows, rows: Rows, likelihood: RowLikelihood, intercepts: bool, slopes: bool
) -> Floats:
    """Predictions for `rows` by linear regression, or for counts by a generalised linear model.

    `intercepts` and `slopes` say whether each group has its own.
    """
    known, new = _groups(train, intercepts), _groups(rows, intercepts)
    if slopes:
        prediction = np.empty(len(rows))
        for group in np.unique(new):
            own = train.take(known == group), rows.take(new == group)
            prediction[new == group] = regression(*own, likelihood, False, False)
        return prediction
    centre, span = train.X.mean(axis=0), np.ptp(train.X, axis=0)
    X, later = ((r.X - centre) / np.where(span, span, 1) for r in (train, rows))
    if likelihood.link is None:
        # Ordinary least squares, since the scores that it is shown with are unweighted.
        levels, slope = _solve(X, train.y, np.ones(len(train)), known)
        return np.asarray(levels[new] + later @ slope)

    inverse_link, link = likelihood.link
    sizes = train.weights**2
    start = np.clip(train.centre, 1e-100, (1 - 1e-6) * likelihood.support[1])
    origin = link.evaluate(np.array([[start]]))[0]
    ends = origin - _LARGEST_LINK, origin + _LARGEST_LINK
    linked = link.evaluate((train.y[:, None] + start) / 2)
    for _ in range(_STEPS):  # Fisher's scoring: under these links the slope is the variance
        f = inverse_link.evaluate(linked[:, None])
        variance = likelihood.variance(train, f)
        levels, slope = _solve(X, linked + (train.y - f) / variance, sizes * variance, known)
        before, linked = linked, np.clip(levels[known] + X @ slope, *ends)
        if np.abs(linked - before).max() < 1e-7:
            break
    return inverse_link.evaluate(np.clip(levels[new] + later @ slope, *ends)[:, None])


def _solve(X: Floats, y: Floats, weights: Floats, groups: np.ndarray) -> tuple[Floats, Floats]:
    """Each group's intercept, and the slopes. Centring within groups spares a column for each."""
    both = np.column_stack([X, y])
    centres = np.column_stack([_averages(column, weights, groups) for column in both.T])
    centred = both - centres[groups]
    centred[:, :-1][np.abs(centred[:, :-1]) < 1e-12] = 0  # an input that only the group decides
    centred *= np.sqrt(weights)[:, None]
    slope = np.linalg.lstsq(centred[:, :-1], centred[:, -1])[0]
    return centres[:, -1] - centres[:, :-1] @ slope, slope


def _averages(values: Floats, weights: Floats, groups: np.ndarray) -> Floats:
    return np.asarray(np.bincount(groups, weights * values) / np.bincount(groups, weights))


def _groups(rows: Rows, by_group: bool) -> np.ndarray:
    return rows.group_index if by_group else np.zeros(len(rows), np.intp)
