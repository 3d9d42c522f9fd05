"""What a result says of a new measurement: the noise, the constants' errors and the rivals."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats
from udsr_cli.likelihoods.continuous import STUDENT_DEGREES
from udsr_cli.likelihoods.counts import COUNTS
from udsr_cli.runs.result import Member, Rival

# Slopes are by central differences, over a step of a standard error times at most this. A runaway
# constant has an error many times its size, so the step moves none by more than that share either.
_NUDGE, _MOST_CHANGE, _LEAST_NUDGE = 1e-4, 1e-5, 1e-11
_MOST_GROUPS = 200  # whose curves give the spread
_NEGLIGIBLE = 1e-4  # a rival's probability
_BLOCK_ROWS, _CELLS, _STEPS, _PRECISION = 8192, 1024, 40, 1e-3
_STUDENT_DEVIATION = math.sqrt(STUDENT_DEGREES / (STUDENT_DEGREES - 2))  # for a scale of 1


class NewRows(NamedTuple):
    X: Floats
    groups: np.ndarray | None = None  # as `Member.predict` takes them
    weights: Floats | None = None  # as the table's: 1/σ, or the root of the trials or exposure

    def take(self, index: slice | np.ndarray) -> NewRows:
        return NewRows(self.X[index], *(None if part is None else part[index] for part in self[1:]))


class Belief:
    """One rival, to first order in its parameters."""

    def __init__(self, rival: Rival, place: int) -> None:
        assert rival.covariance is not None
        self.member, self.noise, self.place = rival.member, rival.noise or {}, place
        self.probability = 1.0 if rival.probability is None else rival.probability
        self._nudged = list(_nudged(rival))
        groups = len(self.member.by_group)
        self._sampled = np.arange(0, groups, 1 + groups // _MOST_GROUPS)
        self._widening = _STUDENT_DEVIATION if self.noise["model"] == "student" else 1.0

    def curve(self, rows: NewRows) -> tuple[Floats, Floats]:
        """The prediction, and its change for a standard error along each independent direction.

        A row of no known group has the typical curve, the errors of the group that is nearest to
        it there, and the spread of the groups' curves as one more direction.
        """
        f, groups, is_new = (
            self.member.predict(rows.X, rows.groups),
            rows.groups,
            self._is_new(rows),
        )
        spread = []
        if is_new.any():
            groups = np.zeros(len(f), np.intp) if groups is None else groups.copy()
            misses = self._group_curves(rows.X[is_new]) - f[is_new]
            is_known = np.isfinite(misses)
            nearest = np.where(is_known, np.abs(misses), np.inf).argmin(axis=0)
            groups[is_new] = self._sampled[nearest]
            count = np.maximum(is_known.sum(axis=0), 2)
            variance = np.square(misses).sum(axis=0, where=is_known) / (count - 1)
            spread = [np.zeros(len(f))]
            spread[0][is_new] = np.sqrt(variance * (1 + 1 / count))
        changes = [
            (up.predict(rows.X, groups) - down.predict(rows.X, groups)) / (2 * step)
            for up, down, step in self._nudged
        ]
        return f, np.nan_to_num(np.reshape(changes + spread, (-1, len(f))))

    def _is_new(self, rows: NewRows) -> np.ndarray:
        """For each row, whether it gets the typical curve in the place of a group's."""
        if rows.groups is None or not self.member.by_group:
            return np.full(len(rows.X), bool(self.member.by_group))
        return rows.groups < 0

    def _group_curves(self, X: Floats) -> Floats:
        return np.array([self.member.by_group[group].evaluate(X) for group in self._sampled])

    def scatter(self, f: Floats, changes: Floats, weights: Floats | None) -> Floats:
        """The standard deviation of a measurement about what `curve` gave."""
        noise = self.noise
        if noise["model"] in COUNTS:
            unit = noise["scale"] * self._count_deviation(f, np.linalg.norm(changes, axis=0))
        elif noise["model"] in ("relative", "log", "mixed"):
            unit = np.hypot(noise["scale"] * f, noise.get("floor", 0.0))
        elif noise["model"] == "shot":
            unit = np.hypot(noise["scale"] * np.sqrt(np.abs(f)), noise.get("floor", 0.0))
        elif noise["model"] == "own":  # which has no scale
            return np.full(len(f), self.member.rmse)
        else:
            unit = np.full(len(f), noise["scale"] * self._widening)
        return unit / (noise.get("weight", 1.0) if weights is None else weights)

    def ends(self, rows: NewRows, level: float) -> Floats:
        """The prediction, and the lower and the upper end of this rival's own interval."""
        (f, changes), model = self.curve(rows), self.noise["model"]
        doubt, tail = np.linalg.norm(changes, axis=0), (1 + level) / 2
        sides = np.array([[0.0], [-1.0], [1.0]])
        is_stated = model == "given" or (model in COUNTS and self.noise["scale"] == 1)
        degrees = math.inf if is_stated else self.noise.get("degrees", math.inf)
        if model in COUNTS:
            return self._count_ends(f, doubt, rows.weights, sides * special.stdtrit(degrees, tail))
        of_noise = min(degrees, STUDENT_DEGREES) if model == "student" else degrees
        noise = (
            self.scatter(f, changes, rows.weights)
            / self._widening
            * special.stdtrit(of_noise, tail)
        )
        if model == "log":
            noise = f * np.expm1(sides * noise / f)
        ends = f + sides * np.hypot(noise, doubt * special.stdtrit(degrees, tail))
        if (is_new := self._is_new(rows)).any():
            # A new group's curve keeps a sign that all the groups' curves have.
            curves = self._group_curves(rows.X[is_new])
            reach = np.abs(np.broadcast_to(noise, ends.shape))[:, is_new]
            low, high = np.fmin.reduce(curves), np.fmax.reduce(curves)
            floor = np.where(low > 0, np.minimum(low - reach[1], 0), -np.inf)
            ceiling = np.where(high < 0, np.maximum(high + reach[2], 0), np.inf)
            ends[1:, is_new] = ends[1:, is_new].clip(floor, ceiling)
        return ends

    def _count_deviation(self, f: Floats, doubt: Floats) -> Floats:
        """Of one trial or unit. It would vanish at an end of the range, where `f` is in doubt."""
        variance = f * (1 - f) if self.noise["model"] == "binomial" else f
        return np.sqrt(np.maximum(variance, doubt / 4) + 1e-300)

    def _count_ends(self, f: Floats, doubt: Floats, weights: Floats | None, z: Floats) -> Floats:
        """On the scale where a count's variance is even, so that the ends stay in range."""
        doubt = doubt / self._count_deviation(f, doubt) / 2
        is_rate = self.noise["model"] == "poisson"
        # Of one trial the interval would be 0 to 1, so with no trials it is the probability's.
        one = float(is_rate) if weights is None else 1 / weights**2
        one = one * self.noise["scale"] ** 2  # the dispersion
        reach = z * np.sqrt(one / 4 + doubt**2)
        # That scale overstates the skew by this much, by Cornish and Fisher's expansion.
        excess = (z != 0) * (z**2 + 2) / 12 * one
        if is_rate:
            return np.maximum(np.maximum(np.sqrt(f) + reach, 0) ** 2 - excess, 0)
        ends = np.sin(np.clip(np.arcsin(np.sqrt(f)) + reach, 0, np.pi / 2)) ** 2
        return np.clip(ends - excess * (1 - 2 * f), 0, 1)


class Forecast:
    """The first rival gives the prediction, and all of them its uncertainty."""

    def __init__(self, rivals: Sequence[Rival]) -> None:
        self.beliefs = [
            Belief(rival, place)
            for place, rival in enumerate(rivals, 1)
            if place == 1
            or (rival.covariance is not None and (rival.probability or 0) > _NEGLIGIBLE)
        ]
        odds = np.array([belief.probability for belief in self.beliefs]) + 1e-300
        self.odds = odds / odds.sum()

    @property
    def inputs(self) -> list[int]:
        return sorted({i for belief in self.beliefs for i in belief.member.formula.variables})

    @np.errstate(all="ignore")
    def deviation(self, rows: NewRows) -> Floats:
        """The root mean square by which a measurement will miss the prediction."""
        self._check_noise_is_known()
        squares, first = [], self.beliefs[0].member.predict(rows.X, rows.groups)
        for belief in self.beliefs:
            f, changes = belief.curve(rows)
            own = np.square(changes).sum(axis=0) + belief.scatter(f, changes, rows.weights) ** 2
            squares.append(own + (f - first) ** 2)
        odds = self.odds[:, None] * np.isfinite(squares)
        return np.sqrt((odds * np.nan_to_num(squares)).sum(axis=0) / odds.sum(axis=0))

    @np.errstate(all="ignore")
    def interval(self, rows: NewRows, level: float) -> tuple[Floats, Floats]:
        """NaN where the prediction is undefined. A rival that is undefined on a row has no say."""
        if not 0 < level < 1:
            raise UsageError(f"interval is a probability such as 0.95, not {level:g}.")
        self._check_noise_is_known()
        is_curve = len(self.inputs) == 1 and rows.groups is None and rows.weights is None
        if is_curve and len(rows.X) > 8 * _CELLS and self.beliefs[0].noise["model"] not in COUNTS:
            found = self._interpolated(rows.X, level)
            rest = np.flatnonzero(np.isnan(found[0]))
            found[:, rest] = self._ends(rows.take(rest), level)
        else:
            found = self._ends(rows, level)
        return found[0], found[1]

    def _interpolated(self, X: Floats, level: float) -> Floats:
        """Along one input, from a grid. NaN in cells whose middle shows that to be too coarse."""
        answer, x = self.beliefs[0].member, X[:, self.inputs[0]]
        low, high = np.fmin.reduce(x), np.fmax.reduce(x)
        grid = np.tile(np.linspace(low, high, 2 * _CELLS + 1)[:, None], X.shape[1])
        reach = self._ends(NewRows(grid), level) - answer.predict(grid)
        left, middle, right = reach[:, :-1:2], reach[:, 1::2], reach[:, 2::2]
        is_fine = np.abs((left + right) / 2 - middle) <= _PRECISION * (middle[1] - middle[0])
        slopes, found = np.where(is_fine.all(axis=0), right - left, np.nan), np.empty((2, len(x)))
        for block in _blocks(len(x)):
            place, f = (x[block] - low) * (_CELLS / (high - low)), answer.predict(X[block])
            cell = place.astype(np.intp).clip(0, _CELLS - 1)
            found[:, block] = f + left.take(cell, 1) + (place - cell) * slopes.take(cell, 1)
        return found

    def _ends(self, rows: NewRows, level: float) -> Floats:
        found = np.empty((2, len(rows.X)))
        for block in _blocks(len(rows.X)):
            ends = np.array([belief.ends(rows.take(block), level) for belief in self.beliefs])
            f, odds = ends[:, 0], self.odds[:, None] * np.isfinite(ends).all(axis=1)
            for side, sign in enumerate((-1, 1)):
                end = _quantile(sign * f, sign * ends[:, 1 + side], odds, (1 + level) / 2)
                end = self._whole(end, rows.take(block))
                found[side, block] = sign * np.maximum(end, sign * f[0])
        return found

    def _whole(self, end: Floats, rows: NewRows) -> Floats:
        """An end just above zero would leave out a count of zero, however likely that is."""
        model = self.beliefs[0].noise["model"]
        if model not in COUNTS or (model == "binomial" and rows.weights is None):
            return end
        sizes = 1.0 if rows.weights is None else rows.weights**2
        # The weights are roots, so a whole number of trials needs its last digit back.
        sizes = np.where(np.isclose(sizes, np.round(sizes), 1e-12, 0), np.round(sizes), sizes)
        return np.round(end * sizes) / sizes

    @property
    def knows_noise(self) -> bool:
        noise = self.beliefs[0].noise
        return noise.get("degrees") != 0 or noise["model"] in ("given", *COUNTS)

    def _check_noise_is_known(self) -> None:
        if not self.knows_noise:
            raise UsageError("With as many parameters as rows, the fit says nothing of the noise.")


def _blocks(count: int) -> Iterator[slice]:
    return (slice(start, start + _BLOCK_ROWS) for start in range(0, count, _BLOCK_ROWS))


def _quantile(centres: Floats, ends: Floats, odds: Floats, share: float) -> Floats:
    """Of a mixture of normal distributions, each with its own such quantile at `ends`."""
    if len(centres) == 1:
        return ends[0]
    low, high = (np.where(odds > 0, ends, np.nan) for _ in range(2))
    low, high, odds = np.fmin.reduce(low), np.fmax.reduce(high), odds / odds.sum(axis=0)
    centres, ends = np.nan_to_num(centres), np.nan_to_num(ends)
    widths = np.maximum(ends - centres, 0) / special.ndtri(share) + 1e-300
    found = np.clip(ends[0], low, high)
    rows = np.flatnonzero(high - low > _PRECISION * widths[0])
    for _ in range(_STEPS):
        at, width = found[rows], widths[:, rows]
        z = (at - centres[:, rows]) / width
        miss = (odds[:, rows] * special.ndtr(z)).sum(axis=0) - share
        density = (odds[:, rows] * np.exp(-z * z / 2) / width).sum(axis=0) / math.sqrt(math.tau)
        low[rows], high[rows] = (
            np.where(miss < 0, at, low[rows]),
            np.where(miss < 0, high[rows], at),
        )
        # Newton's step, or else the middle of what is left, by ratios where a rival has run away.
        newton, a, b = at - miss / density, low[rows], high[rows]
        middle = a + np.sinh(np.arcsinh((b - a) / width[0]) / 2) * width[0]
        middle = np.where(np.isfinite(middle), np.minimum(middle, (a + b) / 2), (a + b) / 2)
        is_inside = (a <= newton) & (newton <= b)
        found[rows] = np.where(is_inside, newton, middle)
        step = np.abs(found[rows] - at) / width[0]  # Newton's leaves about its square
        if not (rows := rows[np.where(is_inside, 4 * step**2, step) > _PRECISION]).size:
            break
    return found


def _nudged(rival: Rival) -> Iterator[tuple[Member, Member, float]]:
    """The member moved up and down each column of the covariance's root, and by what share."""
    member, count = rival.member, len(rival.parameters)
    roots = _covariance_roots(rival)
    slots = np.zeros(len(member.formula.constants), int)  # those of a stop at 0 or 1 come last
    slots[: len(rival.slots)] = rival.slots
    moves = np.concatenate([np.zeros((len(roots), 1, count)), roots], axis=1)[:, np.abs(slots)]
    moves *= np.sign(slots)[:, None]
    constants = np.array([each.constants for each in member.by_group or [member.formula]])

    def moved(by: Floats) -> Member:
        formulas = tuple(map(member.formula.with_constants, constants + by))
        return replace(member, formula=formulas[0], by_group=formulas if member.by_group else ())

    for move in moves.transpose(2, 0, 1):
        change = np.abs(np.divide(move, constants, np.zeros_like(move), where=constants != 0)).max()
        step = max(_MOST_CHANGE / max(change, _MOST_CHANGE / _NUDGE), _LEAST_NUDGE)
        yield moved(step * move), moved(-step * move), step


def _covariance_roots(rival: Rival) -> Floats:
    """A square root of the parameters' covariance in each group, or just one if none varies."""
    names = list(rival.parameters)
    own = [names.index(name) for name in rival.varying]
    groups = list(rival.groups.values()) if own and rival.groups else []

    def stacked(key: str) -> Floats:
        """The rival's matrix, with each group's own rows in it."""
        shared = np.array(getattr(rival, key), dtype=np.float64).reshape(len(names), len(names))
        stack = np.tile(shared, (len(groups) or 1, 1, 1))
        if groups:
            stack[:, own] = [group[key] for group in groups]
        return stack

    def errors(parameters: Mapping[str, Any]) -> list[float | None]:
        return [parameters[name]["standard_error"] for name in names]

    covariances = stacked("covariance")
    scales = np.sqrt(np.einsum("gii->gi", covariances))
    if rival.correlation_root is not None:
        each = [group["parameters"] for group in groups] or [rival.parameters]
        stated = np.array(list(map(errors, each)), dtype=np.float64)
        return np.where(np.isnan(stated), scales, stated)[:, :, None] * stacked("correlation_root")
    covariances[:, :, own] = covariances[:, own].transpose(0, 2, 1)
    scales += 1e-300
    sizes, axes = np.linalg.eigh(covariances / scales[:, :, None] / scales[:, None])
    return np.asarray(scales[:, :, None] * axes * np.sqrt(np.maximum(sizes, 0))[:, None])
