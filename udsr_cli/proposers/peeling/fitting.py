"""Fitting a nest to rows that it only partly explains.

What a nest lacks may have poles, or span decades. So the misfit is the mean logarithm of the
residuals, softened below their envelope: it rewards each row that is fitted closely, and no row can
rule it. Steps are Gauss-Newton's, on a Cauchy likelihood whose scale is that envelope.
The kernel's Levenberg-Marquardt cannot take them: it has fixed weights, tangents where these steps
need secants, and no links that go on beyond their domains.
"""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.regression import unit_rows
from udsr_cli.proposers.peeling.links import HOMOGENEOUS, LINKS
from udsr_cli.proposers.peeling.nest import Nest
from udsr_cli.proposers.peeling.sample import NODE_PRICE, Sample

# Between nests, a node costs this much more: a short one is likelier to be a part of the law.
SURCHARGE = 0.04


class Fitted:
    """A nest with its values on a sample, and what each sum would have to be to fit the target."""

    def __init__(self, nest: Nest, sample: Sample, like: Fitted | None = None) -> None:
        """`like` is a fit of the same form, whose terms need no evaluating."""
        self.nest, self.sample = nest, sample
        self.terms: Floats = like.terms if like else sample.evaluate(nest.powers)
        self.cost: float = like.cost if like else sample.cost(nest.powers, nest.calls).sum()
        count, c = len(nest.links), nest.coefficients
        self.sums, self.calls = np.ones((2, count, len(sample.y)))
        for j in reversed(range(count)):
            inside = nest.members[j]
            self.sums[j] = c[inside] @ (self.terms[inside] * self.calls[nest.calls[inside]])
            if j:
                self.calls[j] = LINKS[nest.links[j]].value(self.sums[j])
        self.residuals = sample.y - self.sums[0]
        self._invert()

        steepness = np.log(np.abs(self.slopes[-1]) + 1e-300) if count > 1 else None
        self.weights = sample.weights(self.residuals, sample.floor, steepness)
        misfit = -np.log(self.weights).sum() / len(self.weights)
        self.misfit = float(misfit) if math.isfinite(misfit) else math.inf
        self.score = self.misfit + NODE_PRICE * self.cost
        self.merit = self.score + SURCHARGE * self.cost

    def _invert(self) -> None:
        """Each sum's target, and the slope of the whole in that sum.

        On the way to the newest sum the slopes are secants, from the value to the target. A step
        then solves the inverted problem, which is linear, however far off it starts.
        """
        nest = self.nest
        self.targets, self.slopes = np.ones((2, *self.sums.shape))
        self.targets[0], path = self.sample.y, [len(nest.links) - 1]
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

    def beats(self, other: Fitted) -> bool:
        """Whether it is clearly shorter or better."""
        return self.cost < 0.9 * other.cost or self.score < other.score - 0.05

    @property
    def exact(self) -> bool:
        return bool(np.mean(np.abs(self.residuals) < 100 * self.sample.floor) > 0.8)

    @cached_property
    def columns(self) -> Floats:
        """The weighted Jacobian."""
        nest = self.nest
        return self.terms * self.calls[nest.calls] * (self.slopes * self.weights)[nest.homes]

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
        """About what dropping each term would add to the misfit."""
        nest, losses = self.nest, np.full(len(self.terms), np.inf)
        squares = nest.coefficients[self.free] ** 2 / np.diag(self.covariance(self.free))
        losses[self.free] = np.log1p(np.abs(squares) * 3 / len(self.weights)) / 2
        return losses

    def step(self, free: np.ndarray) -> Floats:
        step = np.zeros(len(free))
        step[free] = self.covariance(free) @ (self.columns[free] @ (self.weights * self.residuals))
        return step

    def moved(self, step: Floats) -> Fitted:
        return Fitted(self.nest.with_coefficients(self.nest.coefficients + step), self.sample, self)

    def improved(self, steps: int, free: np.ndarray | None = None) -> Fitted:
        """With better values of the `free` coefficients. It goes on longer while it gains fast."""
        fit, free = self, self.free if free is None else free
        inner = free & (self.nest.homes == max(len(self.nest.links) - 1, 1))
        while steps > 0 and fit.misfit < math.inf:
            step = fit.step(free)
            after = fit.moved(step)
            if not after.misfit < fit.misfit and after.misfit < math.inf and inner.any():
                # The newest sum can follow the others round a bend, as it enters linearly.
                after = after.moved(after.step(inner))
            if not after.misfit < fit.misfit:
                after = fit.moved(0.3 * step)
            if not after.misfit < fit.misfit:
                break
            gain, fit = fit.misfit - after.misfit, after
            steps -= 0 if gain > 0.1 else 1 if gain > 0.003 else steps
        return fit
