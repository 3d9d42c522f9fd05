"""Separability: y = g(u) + h(v) or g(u)·h(v), perhaps after a transform of y.

The parts' targets are slices of the surrogate through an anchor, so they carry its error.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats, variable
from udsr_cli.fitting.problem import Problem, Rows
from udsr_cli.simplify.proposal import Part, Proposal
from udsr_cli.simplify.survey import Survey
from udsr_cli.simplify.transforms import IDENTITY, Transform

_TEST_ROWS = slice(150)
_MAX_PARTITIONS = 130
_PART_ROWS = 2000
# The parts leave out the rows on which the surrogate is least separable: it is wrong there.
_SHARE_KEPT = 0.8
# A transform must do this much better than the plain target, which it imitates over a narrow range.
_TRANSFORM_HANDICAP = 3.0


class _Cut(NamedTuple):
    first: np.ndarray  # for each input, whether it is in u
    test: str
    transform: Transform


def separability(survey: Survey, transforms: Sequence[Transform]) -> Iterator[Proposal]:
    """The best of all cuts of the inputs in two."""
    X, anchor = survey.held.X[_TEST_ROWS], _anchor(survey)
    trials = []
    for first in itertools.islice(_partitions(X.shape[1]), _MAX_PARTITIONS):
        slices = _slices(survey, X, anchor, first)
        for transform in (IDENTITY, *transforms):
            for test in ("additive", "multiplicative"):
                cut = _Cut(first, test, transform)
                error = survey.error_of(_joined(cut, *_targets(cut, slices)), _TEST_ROWS)
                handicap = 1 if transform is IDENTITY else _TRANSFORM_HANDICAP
                trials.append((error * handicap, error, cut))
    _, error, cut = min(trials, key=lambda trial: trial[0])
    if parts := _parts(survey, anchor, cut):
        g, h = variable(X.shape[1]), variable(X.shape[1] + 1)
        template = cut.transform.inverse.substitute([g + h if cut.test == "additive" else g * h])
        yield Proposal(cut.test, template, parts, error)


def _anchor(survey: Survey) -> Floats:
    """The real row nearest to the medians, of those where the target is not near zero."""
    X, y = survey.X, np.abs(survey.problem.train.y[: len(survey.X)])
    ranks = X.argsort(axis=0, kind="stable").argsort(axis=0) / len(X)
    return X[np.argmin(((ranks - 0.5) ** 2).sum(axis=1) + 1e3 * (y < np.quantile(y, 0.4)))]


def _partitions(count: int) -> Iterator[np.ndarray]:
    for size in range(1, count // 2 + 1):
        for chosen in itertools.combinations(range(count), size):
            if 2 * size < count or 0 in chosen:
                yield np.isin(np.arange(count), chosen)


def _slices(survey: Survey, X: Floats, anchor: Floats, first: np.ndarray) -> list[Floats]:
    """f(u, v̄), f(ū, v) and f(ū, v̄)."""
    points = np.where(first, X, anchor), np.where(first, anchor, X), anchor[None]
    return [survey.surrogate.predict(rows) for rows in points]


def _targets(cut: _Cut, slices: list[Floats]) -> tuple[Floats, Floats]:
    a, b, c = map(cut.transform.apply, slices)
    return a, b - c if cut.test == "additive" else b / c


def _joined(cut: _Cut, g: Floats, h: Floats) -> Floats:
    return cut.transform.undo(g + h if cut.test == "additive" else g * h)


def _parts(survey: Survey, anchor: Floats, cut: _Cut) -> tuple[Part, ...]:
    X = survey.problem.train.X[:_PART_ROWS]
    g, h = _targets(cut, _slices(survey, X, anchor, cut.first))
    whole = cut.transform.apply(survey.surrogate.predict(X))
    # What each part would be if it alone made up for the difference from the whole.
    others = (whole - h, whole - g) if cut.test == "additive" else (whole / h, whole / g)
    parts = []
    for side, target, other in zip((cut.first, ~cut.first), (g, h), others, strict=True):
        misfit = np.nan_to_num(np.abs(target - other), nan=np.inf, posinf=np.inf)
        kept = np.sort(np.argsort(misfit, kind="stable")[: int(_SHARE_KEPT * len(X))])
        if not np.isfinite(misfit[kept]).all():
            return ()
        rows = Rows(X[kept][:, side], target[kept], np.ones(len(kept)))
        tolerance = max(3 * rows.loss(misfit[kept]) / rows.spread, survey.problem.tolerance)
        inputs = tuple(map(variable, np.flatnonzero(side)))
        parts.append(Part(Problem(rows, None, tolerance), inputs, approximate=True))
    return tuple(parts)
