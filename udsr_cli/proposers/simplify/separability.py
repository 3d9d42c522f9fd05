"""Separability: y = g(u) + h(v) or g(u)·h(v), perhaps after a transform of y.

The test compares y with slices of the surrogate through an anchor. Either part's target rests on a
surrogate of the other, so it carries that one's error.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from udsr_cli.expression.formula import Floats, Formula, variable
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.simplify.proposal import PartProposal, Proposal, derive
from udsr_cli.proposers.simplify.surrogate import FittedSurrogate
from udsr_cli.proposers.transforms import IDENTITY, TRANSFORMS, Transform

_TEST_ROWS = slice(150)
_MAX_PARTITIONS = 130
_PART_ROWS = 3000
# The parts leave out the rows that the surrogates fit worst.
_SHARE_KEPT = 0.85
# Over a narrow range a transform imitates the plain target, so it must do this much better.
_TRANSFORM_HANDICAP = 3.0
_BACKFITTING_ROUNDS = 2
_TRIED = ("square", "sqrt", "reciprocal", "exp", "log", "sin", "cos", "tan", "asin", "acos", "atan")

Predictor = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Separation:
    fitted: FittedSurrogate
    first: np.ndarray  # for each input, whether it is in u
    additive: bool
    transform: Transform
    anchor: Floats
    error: float = np.inf

    def by_slices(self) -> Proposal | None:
        """AI Feynman's parts: the targets are f(u, v̄), and f(ū, v) less or over f(ū, v̄)."""
        X = self.fitted.problem.train.X[:_PART_ROWS]
        slices = [self.slice_of(side, X) for side in (0, 1)]
        whole = self.transform.forward(self.fitted.surrogate.predict(X))
        parts = []
        for side in (0, 1):
            rows = Rows(X[:, self._mask(side)], slices[side], np.ones(len(X)))
            parts.append(self._part(side, rows, self._without(whole, slices[1 - side])))
        return self._proposal(parts, self.error)

    def by_backfitting(self, fit: Callable[[Problem], FittedSurrogate]) -> Proposal | None:
        """Fit each part in turn to the real target without the other.

        Surrogates in fewer dimensions are sharper. And what is left of one part's error is plain
        noise to the other, which no long formula can chase.
        """
        whole, held = self.fitted.problem, self.fitted.held
        problem = replace(whole, train=whole.train.take(slice(_PART_ROWS)))
        models: list[Predictor] = [partial(self.slice_of, side) for side in (0, 1)]
        for side in (0, 1) * _BACKFITTING_ROUNDS:
            if (rest := self._rest(problem, side, models[1 - side])) is None:
                return None
            models[side] = partial(_on_columns, fit(rest).surrogate.predict, self._mask(side))
        parts = []
        for side in (0, 1):
            if (rest := self._rest(problem, side, models[1 - side])) is None:
                return None
            X = np.zeros((len(rest.train), whole.n_inputs))
            X[:, self._mask(side)] = rest.train.X
            parts.append(self._part(side, rest.train, models[side](X)))
        error = self.fitted.error_of(self.joined(*(model(held.X) for model in models)))
        return self._proposal(parts, error)

    def slice_of(self, side: int, X: Floats) -> Floats:
        points = np.r_[np.where(self._mask(side), X, self.anchor), self.anchor[None]]
        values = self.transform.forward(self.fitted.surrogate.predict(points))
        return self._without(values[:-1], values[-1:]) if side else values[:-1]

    def joined(self, g: Floats, h: Floats) -> Floats:
        return self.transform.undo(g + h if self.additive else g * h)

    def error_from(self, slices: Sequence[Floats]) -> float:
        """The error on the test's rows, given f(u, v̄), f(ū, v) and f(ū, v̄) there."""
        a, b, c = map(self.transform.forward, slices)
        return self.fitted.error_of(self.joined(a, self._without(b, c)), _TEST_ROWS)

    def _without(self, whole: Floats, part: Floats) -> Floats:
        return whole - part if self.additive else whole / part

    def _mask(self, side: int) -> np.ndarray:
        return ~self.first if side else self.first

    def _inputs(self, side: int) -> tuple[Formula, ...]:
        return tuple(map(variable, np.flatnonzero(self._mask(side)).tolist()))

    def _rest(self, problem: Problem, side: int, other: Predictor) -> Problem | None:
        """That side's problem: the real target without the other side's prediction."""
        values = other(problem.train.X)
        y = self._without(self.transform.forward(problem.train.y), values)
        return derive(problem, self._inputs(side), y, None if self.additive else values)

    def _part(self, side: int, rows: Rows, estimate: Floats) -> PartProposal | None:
        """How far a second `estimate` of the target lies from it gives the part's tolerance."""
        residuals = rows.y - estimate
        order = np.argsort(np.abs(residuals * rows.weights), kind="stable")
        kept = np.sort(order[: int(_SHARE_KEPT * len(rows))])
        if not np.isfinite(residuals[kept]).all():
            return None
        rows = rows.take(kept)
        tolerance = max(
            1.5 * rows.loss(residuals[kept]) / rows.spread, self.fitted.problem.tolerance
        )
        return PartProposal(Problem(rows, tolerance), self._inputs(side), approximate=True)

    def _proposal(self, parts: list[PartProposal | None], error: float) -> Proposal | None:
        if None in parts:
            return None
        g, h = variable(len(self.first)), variable(len(self.first) + 1)
        template = self.transform.inverse.substitute([g + h if self.additive else g * h])
        test = "additive" if self.additive else "multiplicative"
        return Proposal(test, template, tuple(filter(None, parts)), error)


def usable_transforms(y: Floats, limits: Limits) -> list[Transform]:
    """Those that lose nothing of this target, and whose inverse the user's operators can write."""
    return [
        each
        for each in map(TRANSFORMS.__getitem__, _TRIED)
        if np.abs(each.forward(y)).max() < 1e100
        and each.holds(y).all()
        and limits.admits(each.inverse, 2)
    ]


def best_separation(fitted: FittedSurrogate, transforms: Sequence[Transform]) -> Separation:
    """Of all cuts of the inputs in two, that whose slices predict the held-out rows best."""
    X, anchor = fitted.held.X[_TEST_ROWS], _anchor(fitted)
    trials = []
    for first in itertools.islice(_partitions(X.shape[1]), _MAX_PARTITIONS):
        points = np.where(first, X, anchor), np.where(first, anchor, X), anchor[None]
        slices = [fitted.surrogate.predict(rows) for rows in points]
        for transform, additive in itertools.product((IDENTITY, *transforms), (True, False)):
            trial = Separation(fitted, first, additive, transform, anchor)
            trials.append(replace(trial, error=trial.error_from(slices)))
    return min(
        trials, key=lambda t: t.error * (1 if t.transform is IDENTITY else _TRANSFORM_HANDICAP)
    )


def _anchor(fitted: FittedSurrogate) -> Floats:
    """The real row nearest to the medians, of those where the target is not near zero."""
    X, y = fitted.X, np.abs(fitted.problem.train.y[: len(fitted.X)])
    ranks = X.argsort(axis=0, kind="stable").argsort(axis=0) / len(X)
    return X[np.argmin(((ranks - 0.5) ** 2).sum(axis=1) + 1e3 * (y < np.quantile(y, 0.4)))]


def _partitions(count: int) -> Iterator[np.ndarray]:
    for size in range(1, count // 2 + 1):
        for chosen in itertools.combinations(range(count), size):
            if 2 * size < count or 0 in chosen:
                yield np.isin(np.arange(count), chosen)


def _on_columns(predict: Predictor, mask: np.ndarray, X: Floats) -> Floats:
    return predict(X[:, mask])
