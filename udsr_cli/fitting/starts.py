"""Multistart least squares: a model's best fit with no starting values, at any scale of the data.

The linear parameters are solved for, so only the others are searched. They are drawn from the
inputs' own values, scales and frequencies. The best fits are then tried again with a few redrawn.
"""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.blocks import BlockFitter
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.fitting.origins import from_middle
from udsr_cli.fitting.thresholds import jumps
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.aliases import lower_aliases
from udsr_cli.models.curve import Curve

COMPARED_ROWS = 256  # which are enough to tell starts apart
THOROUGH = 128  # the effort for a formula that the user wrote
_ITERATIONS = 6  # from each start
_PARENTS = 6  # the best fits, from which the next round's starts are made
_STOCK = 2048  # values to draw from, for each role
_UNIT_STARTS = 96
_MOST_CONTINUATIONS = 12
_EXACT = 1e-9  # an error that no other start can better
_PHASES = 8  # starts for each phase of a sinusoid whose frequency is known
_EQUAL = 1e-4  # the share by which the errors of one curve may differ


class Multistart:
    """Fits models in these `inputs` of the rows by least squares, from many random starts."""

    def __init__(self, rows: Rows, inputs: Iterable[int], rng: np.random.Generator) -> None:
        inputs = sorted(inputs)
        self._fitter, self._rng = BlockFitter(rows), rng
        self._stock = _stock(rows.X[:, inputs] if inputs else np.ones((1, 1)), rows.y, rng)

    def best(
        self,
        model: Curve,
        effort: int,
        given: Mapping[int, float] | None = None,
        positive: Sequence[int] = (),
    ) -> tuple[Curve, float]:
        """The fit and its error. `effort` is the starts of a round, for each nonlinear parameter.

        Parameters in `given` begin there, so the fit ends in the valley that the user means.
        Those in `positive` must end above zero.
        """
        rng, given = self._rng, given or {}
        linear, roles = model.linear, model.roles
        free = [k for k in range(model.count) if k not in linear and k not in given]
        count = effort * len(free) or 1
        breaks = [k for k in jumps(model) if k in free] if effort >= THOROUGH else []

        def draw() -> Floats:
            drawn = np.ones((count, model.count))
            for k in free:
                drawn[:, k] = self._stock[roles[k]][rng.integers(_STOCK, size=count)]
            drawn[:, positive] = np.abs(drawn[:, positive])
            drawn[:, breaks] *= 1 + 1e-12  # a row that lies on a break belongs to neither piece
            if model.bounds:
                low, high = model.box
                anywhere = low + rng.random(drawn.shape) * (high - low)
                inside = np.where(low > -np.inf, low + np.abs(drawn), high - np.abs(drawn))
                inside = np.where(np.isfinite(high - low), anywhere, inside)
                drawn = np.where((low <= drawn) & (drawn <= high), drawn, inside)
            drawn[:, list(given)] = list(given.values())
            return drawn

        def fitted(starts: Floats, iterations: int) -> tuple[Floats, Floats]:
            values, errors = self._fitter.fit_each(model, starts, iterations)
            return values, np.where((values[:, positive] > 0).all(axis=1), errors, np.inf)

        starts = draw()
        values, errors = np.empty((0, model.count)), np.empty(0)
        least = math.inf
        idle = 0  # rounds without a gain
        while idle <= len(free) * (1 + effort // THOROUGH) // 2:
            new, new_errors = fitted(starts, _ITERATIONS)
            values, errors = np.vstack([values, new]), np.append(errors, new_errors)
            kept = _valleys(values, errors, free)[:_PARENTS]
            values, errors = fitted(values[kept], 5 * _ITERATIONS)
            if breaks:  # which only a whole fit moves
                for k in np.flatnonzero(np.isfinite(errors)):
                    moved, errors[k] = self._fitter.fit(model.with_values(values[k]))
                    values[k] = moved.values
            gained = errors.min() + 1e-12 < 0.99 * least
            least = min(least, errors.min() + 1e-12)
            idle = 0 if gained and free else idle + 1
            parents = values[rng.integers(len(values), size=count)]
            parents[::2, breaks] = rng.permuted(parents[::2, breaks], axis=1)
            anew = (rng.random(starts.shape) < 2 / (len(free) + 1)) | ~np.isfinite(parents)
            starts = np.where(anew, draw(), parents)
        values, errors = fitted(values, 200)
        best = values[_valleys(values, errors, free)[0]]
        return _plainest(model, best, self._fitter), float(errors.min())

    def continued(self, model: Curve, known: float = math.inf) -> tuple[Curve, float]:
        """As `best`, for a long formula whose inner constants are of the order of 1.

        It tries until it reaches its least error a second time, or the error of a `known` fit.
        """
        best, least = model, math.inf
        for _ in range(_MOST_CONTINUATIONS):
            found, error = self._continuation(model)
            is_repeat = any(math.isclose(error, each, rel_tol=_EQUAL) for each in (least, known))
            if error < least:
                best, least = found, error
            if least < _EXACT or (is_repeat and math.isfinite(error)):
                break
        return best, least

    def _continuation(self, model: Curve) -> tuple[Curve, float]:
        """Fit the rows that the inner constants move least, and then ever more rows.

        A fast phase, a pole or a steep exponential leaves narrow valleys, but not on such rows.
        """
        rng, rows = self._rng, self._fitter.rows
        free = [k for k in range(model.count) if k not in model.linear]

        def draw(count: int) -> Floats:
            shape = count, model.count
            sizes = np.where(rng.random(shape) < 0.6, 1, 10 ** rng.uniform(-0.6, 1.1, shape))
            return np.where(rng.random(shape) < 0.35, -sizes, sizes)

        if not free:
            return self._fitter.fit(model)
        # Most signs leave some root or logarithm undefined, which a few rows show.
        starts = np.vstack([model.values, np.ones(model.count), draw(8 * _UNIT_STARTS)])
        errors = Fitter(rows.take(slice(64))).fit_each(model, starts, 0)[1]
        starts = starts[np.argsort(np.isinf(errors), kind="stable")[:_UNIT_STARTS]]
        if np.isfinite(errors).sum() < _PARENTS:
            starts[-2 * _PARENTS :] = self._widened(model, starts)
            starts = starts[::-1]
        order = np.argsort(self._sensitivities(model, starts[:_PARENTS], free))
        count = 2 * model.count + 8
        fitter = Fitter(rows.take(order[:count]))
        values, errors = fitter.fit_each(model, starts, 10)
        for _ in range(2):
            parents = values[np.argsort(errors)[rng.integers(4, size=_UNIT_STARTS)]]
            anew = rng.random(parents.shape) < 2 / (len(free) + 1)
            new, new_errors = fitter.fit_each(model, np.where(anew, draw(len(anew)), parents), 10)
            values, errors = np.vstack([values, new]), np.append(errors, new_errors)
        while count < 2 * min(len(rows), COMPARED_ROWS):
            kept = values[_valleys(values, errors, free)[:_PARENTS]]
            values, errors = Fitter(rows.take(order[:count])).fit_each(model, kept, 30)
            count *= 2
        # Where the few rows mislead, the plain starts may not.
        whole = Fitter(rows.take(slice(COMPARED_ROWS)))
        values, errors = whole.fit_each(model, np.vstack([values, starts[: len(starts) // 3]]), 8)
        values, errors = whole.fit_each(model, values[_valleys(values, errors, free)[:4]], 40)
        return self._fitter.fit(model.with_values(values[errors.argmin()]))

    def _widened(self, model: Curve, starts: Floats) -> Floats:
        """The starts that are defined on most rows, each fitted to those until it gains no more."""
        rows, found = self._fitter.rows.take(slice(COMPARED_ROWS)), []

        def defined(values: Floats) -> np.ndarray:
            return np.isfinite(model.with_values(values).on_rows(rows))

        for values in sorted(starts, key=lambda each: -defined(each).sum())[: 2 * _PARENTS]:
            known = model.count
            while (is_defined := defined(values)).sum() > known:
                known = int(is_defined.sum())
                values = Fitter(rows.take(is_defined)).fit_each(model, values[None], 20)[0][0]
            found.append(values)
        return np.array(found)

    def _sensitivities(self, model: Curve, starts: Floats, free: list[int]) -> Floats:
        """For each row, how much more than other rows the `free` parameters move it."""
        total = np.zeros(len(self._fitter.rows))
        for values in starts:
            slopes = np.abs(self._fitter.trace(model.with_values(values)).jacobian[free])
            usual = np.median(slopes, axis=1, keepdims=True) + 1e-300
            total += np.log1p(np.nan_to_num(slopes / usual).max(axis=0))
        return total

    def written(self, model: Curve, given: Mapping[int, float]) -> tuple[Curve, float]:
        """As `best`, for a formula that the user wrote, which is worth a thorough search."""
        best, least = self.best(model, THOROUGH, given)
        if other := from_middle(model, self._fitter.rows.X, set(given)):
            values = other.restored(self.best(other.model, THOROUGH, given)[0].values)
            found, error = self._fitter.fit(model.with_values(values))
            if error < (1 - _EQUAL) * least:
                best, least = found, error
        if not (given or model.bounds or least < _EXACT):
            found, error = self.continued(model, least)
            if error < least / 2:
                best, least = _plainest(model, found.values, self._fitter), error
        return self.slowest(best, least, given)

    def slowest(
        self, model: Curve, error: float, given: Mapping[int, float]
    ) -> tuple[Curve, float]:
        """The fit with the lowest frequencies that have this error. Those in `given` stay."""
        for k, role in enumerate(model.roles):
            if role != "frequency" or k in given or not math.isfinite(error):
                continue
            held = {j: v for j, v in enumerate(model.values) if model.roles[j] != "phase"}
            for value in lower_aliases(model, k, self._fitter.rows.X):
                found, after = self.best(model, _PHASES, held | {k: value})
                is_alias = math.isclose(abs(found.values[k]), abs(value), rel_tol=0.01)
                if is_alias and after <= (1 + _EQUAL) * error + 1e-10:
                    model, error = found, after
                    break
        return model, error


def _valleys(values: Floats, errors: Floats, free: list[int]) -> np.ndarray:
    """One fit of each valley, the best first, so that a wide one does not take every place.

    Of equal fits, such as sin(w*t) and -sin(-w*t), people expect the small, positive values.
    """
    depths = np.round(np.log(np.maximum(errors, 1e-12)), 3)
    order = np.lexsort((np.abs(values[:, free]).sum(axis=1), (values < 0).sum(axis=1), depths))
    return order[np.unique(depths[order], return_index=True)[1]]


def _plainest(model: Curve, values: Floats, fitter: Fitter) -> Curve:
    """The same curve with as few negative values as flipping one or two signs leaves."""
    error = fitter.fit(model.with_values(values), 0)[1]
    negative = np.diag(values < 0)[values < 0]
    for flipped in [*negative, *(a | b for a in negative for b in np.eye(len(values), dtype=bool))]:
        trial, after = fitter.fit(model.with_values(np.where(flipped, -values, values)), 0)
        if after <= error * (1 + 1e-9) + 1e-14 and sum(trial.values < 0) < sum(values < 0):
            values = trial.values
    return model.with_values(values)


def _stock(X: Floats, y: Floats, rng: np.random.Generator) -> dict[str, Floats]:
    """Values to draw from, for each role that a parameter can have."""

    def some(table: Floats) -> Floats:
        return rng.choice(table.ravel(), _STOCK)

    def scale(table: Floats) -> Floats:
        size = np.where(rng.random(_STOCK) < 0.25, some(table), some(np.ptp(table, 0)))
        return np.abs(size) * 10 ** rng.uniform(-1.7, 0.7, _STOCK)

    def mixed(*kinds: Floats, negative: float = 0.25) -> Floats:
        values = np.choose(rng.integers(len(kinds), size=_STOCK), kinds)
        values = np.where(np.isfinite(values) & (values != 0), values, 1.0)
        return np.where(rng.random(_STOCK) < negative, -values, values)

    x, y, plain = scale(X), scale(y[:, None]), 10 ** rng.uniform(-0.7, 0.7, _STOCK)
    period = some(np.ptp(X, 0)) / (min(len(X) / 2, 100) * rng.random(_STOCK) * rng.random(_STOCK))
    rare = mixed(x**2, x**-2, x / scale(X), y, 1 / y, y / x, x / y, y**2 / x, negative=0)
    wild = 10 ** rng.uniform(-30, 30, _STOCK)
    stock = {
        "exponent": mixed(plain),
        "place": mixed(some(X), some(X), some(X), mixed(x, x, 10 * x, negative=0.4), negative=0.1),
        "frequency": mixed(math.tau / period, 1 / period, period, period / math.tau, negative=0),
        "any": mixed(*[x, 1 / x] * 3, plain, plain, some(X), rare, rare, mixed(wild, 30 * x)),
    }
    return stock | {"phase": stock["exponent"], "rate": stock["any"]}
