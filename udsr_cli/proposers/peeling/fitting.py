"""Fitting a nest to rows that it only partly explains.

What a nest lacks may have poles, or span decades. So it is fitted by a Cauchy likelihood whose
scale is the envelope of the residuals: that rewards each row that is fitted closely, and no row can
rule it. `nll` is its negative logarithm, for one row. The kernel cannot take these steps: it has
fixed weights, tangents where they need secants, and no links that go on beyond their domains.
"""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.interpreter import Ints
from udsr_cli.fitting.marquardt import Damping, minimise
from udsr_cli.fitting.regression import unit_rows
from udsr_cli.proposers.peeling.library import NODE_PRICE, Library
from udsr_cli.proposers.peeling.links import HOMOGENEOUS, LINKS
from udsr_cli.proposers.peeling.nest import Nest

# Between nests, a node costs this much more: a short one is likelier to be a part of the law.
SURCHARGE = 0.04


class NestFit:
    """A nest with its values on the rows, and what each sum would have to be to fit the target."""

    def __init__(self, nest: Nest, library: Library, like: NestFit | None = None) -> None:
        """`like` is a fit of the same form, whose terms need no evaluating."""
        self.nest, self.library = nest, library
        self.terms: Floats = like.terms if like else library.evaluate(nest.powers)
        self.cost: float = like.cost if like else library.cost(nest.powers, nest.calls).sum()
        count, c = len(nest.links), nest.coefficients
        self.sums, self.calls = np.ones((2, count, len(library.y)))
        for j in reversed(range(count)):
            inside = nest.members[j]
            self.sums[j] = c[inside] @ (self.terms[inside] * self.calls[nest.calls[inside]])
            if j:
                self.calls[j] = LINKS[nest.links[j]].value(self.sums[j])
        self.residuals = library.y - self.sums[0]
        self._invert()

        steepness = np.log(np.abs(self.slopes[-1]) + 1e-300) if count > 1 else None
        self.weights = library.weights(self.residuals, library.floor, steepness)
        nll = -np.log(self.weights).sum() / len(self.weights)
        self.nll = float(nll) if math.isfinite(nll) else math.inf
        self.score = self.nll + NODE_PRICE * self.cost
        self.merit = self.score + SURCHARGE * self.cost

    def _invert(self) -> None:
        """Each sum's target, and the slope of the whole in that sum.

        On the way to the newest sum the slopes are secants, from the value to the target. A step
        then solves the inverted problem, which is linear, however far off it starts.
        """
        nest = self.nest
        self.targets, self.slopes = np.ones((2, *self.sums.shape))
        self.targets[0], path = self.library.y, [len(nest.links) - 1]
        while path[-1]:
            path.append(nest.parent(path[-1]))
        for j in range(1, len(nest.links)):
            link, above, h, v = LINKS[nest.links[j]], nest.parent(j), self.sums[j], self.calls[j]
            factor = nest.coefficients[nest.callers[j]] @ self.terms[nest.callers[j]]
            change = (self.targets[above] - self.sums[above]) / factor
            target, slope = link.inverse(v + change, h), link.slope(h, v)
            known = np.abs(target) < 1e100
            self.targets[j] = np.where(known, target, h + change / slope)
            if j in path:
                far = known & (np.abs(target - h) > 1e-6 * np.abs(h))
                slope = np.where(far, change / (target - h), slope)
            slope = self.slopes[above] * factor * slope
            self.slopes[j] = np.where(np.isfinite(slope), slope, 0)

    def beats(self, other: NestFit) -> bool:
        """Whether it is clearly shorter or better."""
        return self.cost < 0.9 * other.cost or self.score < other.score - 0.05

    @property
    def exact(self) -> bool:
        return bool(np.mean(np.abs(self.residuals) < 100 * self.library.floor) > 0.8)

    @cached_property
    def columns(self) -> Floats:
        """The weighted Jacobian."""
        nest = self.nest
        return self.terms * self.calls[nest.calls] * (self.slopes * self.weights)[nest.homes]

    def columns_of(self, homes: Ints | int, calls: Ints | int, powers: Floats) -> Floats:
        """What further terms would add to it."""
        return self.weights * self.slopes[homes] * self.calls[calls] * self.library.evaluate(powers)

    @cached_property
    def free(self) -> np.ndarray:
        """The terms whose coefficients are fitted: not those that others can stand in for."""
        nest, free = self.nest, np.ones(len(self.terms), bool)
        for j, link in list(enumerate(nest.links))[1:]:
            callers = nest.callers[j]
            sizes = np.abs(self.columns[callers]).sum(axis=1) * np.abs(nest.coefficients[callers])
            main = callers[sizes.argmax()]
            if link in HOMOGENEOUS or (link == op.EXP and len(nest.find(j, 0 * nest.powers[0]))):
                free[main] = False
            elif link == op.LOG:
                free[nest.find(nest.parent(j), nest.powers[main])] = False
        return free

    def covariance(self, free: np.ndarray) -> Floats:
        columns, lengths = unit_rows(self.columns[free])
        gram = columns @ columns.T + 1e-13 * np.eye(len(columns))
        return np.linalg.inv(gram) / lengths / lengths[:, None]

    @cached_property
    def losses(self) -> Floats:
        """About what dropping each term would add to `nll`."""
        nest, losses = self.nest, np.full(len(self.terms), np.inf)
        squares = nest.coefficients[self.free] ** 2 / np.diag(self.covariance(self.free))
        losses[self.free] = np.log1p(np.abs(squares) * 3 / len(self.weights)) / 2
        return losses

    def step(self, free: np.ndarray) -> Floats:
        step = np.zeros(len(free))
        step[free] = self.covariance(free) @ (self.columns[free] @ (self.weights * self.residuals))
        return step

    def moved(self, step: Floats) -> NestFit:
        return NestFit(
            self.nest.with_coefficients(self.nest.coefficients + step), self.library, self
        )

    def improved(self, steps: int, free: np.ndarray | None = None) -> NestFit:
        """With better values of the `free` coefficients. It goes on longer while it gains fast."""
        chosen = self.free if free is None else free
        inner = chosen & (self.nest.homes == max(len(self.nest.links) - 1, 1))

        def trial(fit: NestFit, _: float) -> NestFit:
            """The step comes from secants, so it is shortened where others are damped."""
            step = fit.step(chosen)
            after = fit.moved(step)
            if fit.nll <= after.nll < math.inf and inner.any():
                # The newest sum can follow the others round a bend, as it enters linearly.
                after = after.moved(after.step(inner))
            return after if after.nll < fit.nll else fit.moved(0.3 * step)

        return minimise(
            self,
            trial,
            lambda fit, after: fit.nll - after.nll,
            steps if self.nll < math.inf else 0,
            Damping(retry=math.inf, most=1.0),  # so that a failure ends it
            until=lambda fit, after, _: fit.nll - after.nll <= 0.003,
            fast_gain=0.1,
        )
