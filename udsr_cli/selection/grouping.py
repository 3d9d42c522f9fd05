"""Fitting a curve to groups: stepwise selection of the parameters that vary, and their values."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.blocks import BlockFitter
from udsr_cli.fitting.starts import COMPARED_ROWS, Multistart
from udsr_cli.fitting.thresholds import placed
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.selection.curve_fit import CurveFit, best_of
from udsr_cli.selection.judge import Judge
from udsr_cli.tuning import CLOSE_NATS, SPARE_ROWS

_FEW_ROWS = 2  # for each parameter. With fewer, a group cannot be fitted alone
_MANY_ROWS = 3  # with more, the fit of all groups as one is no better a start
_CHI2_TO_VARY = 1.2  # for each group. Above it, a shared parameter may vary
_CHI2_TO_SHARE = 12.0  # below it, a varying one may be shared
_TRIALS = 2  # of each kind, at each step
_STARTS = 4  # for each nonlinear parameter, and six times as many with a frequency to find
_ITERATIONS = 8
_SWEEPS = 4  # over all groups
_TOLERANCE = 0.1  # nats, that a rough fit may leave to gain
_LEAST_GAIN = 1e-3  # nats, in one group. The shared parameters may gain far more by following it
_STUCK = 10.0  # nats: a group that gains more was in another local minimum, and not just noisy
_PATIENCE = 8  # groups in a row that may turn out not to be stuck


class GroupFitter:
    """Fits curves under a problem's specification, whether or not its rows are in groups."""

    def __init__(self, judge: Judge, rng: np.random.Generator) -> None:
        assert judge.problem.specification is not None
        self.judge, self.rng = judge, rng
        self.specification = judge.problem.specification
        self._blocks = judge.full.blocks

    @cached_property
    def _group_rows(self) -> list[Rows]:
        rows = replace(self.judge.problem.train, groups=None)
        return [rows.take(self._blocks.rows_of(g)) for g in range(len(self._blocks))]

    @cached_property
    def _fitters(self) -> list[BlockFitter]:
        return list(map(BlockFitter, self._group_rows))

    def fit(
        self, model: Curve, found_by: str, bar: float = math.inf, fixed: Sequence[int] = ()
    ) -> CurveFit | None:
        """The best fit from values near it, in which the parameters `fixed` are shared.

        None if the negative log-likelihood stays above `bar` even with all the others varying.
        """
        judge = self.judge
        if judge.rows.groups is None:
            model = judge.settle(model)
            return judge.assess(model, found_by) if judge.nll(model) < bar else None
        free, forced = self._choices(model)
        free = [k for k in free if k not in fixed]
        every = sorted(free + forced)
        rows = np.median(self._blocks.sizes)
        fits: list[CurveFit | None] = []
        if every and (rows >= _FEW_ROWS * len(every) or not free):
            apart = self._rough_fit(self._separately(model, every), every)
            if not judge.nll(apart) < bar:
                return None
            fits.append(judge.assess(apart, found_by))
        if not every or (free and (rows < _MANY_ROWS * len(every) or not any(fits))):
            fits.append(self._refitted(judge.settle(model, 1), forced, found_by))
        best = best_optimum(self._stepwise(fit, free) for fit in fits if fit)
        if best and best.nll < bar and not judge.is_hurried:
            best = judge.assess(judge.settle(best.model, 2), found_by) or best
        return best

    def search_groups(self, fit: CurveFit, given: Mapping[int, float]) -> CurveFit:
        """The fit after searches in each group and refits of the shared parameters, in turn."""
        free, forced = self._choices(fit.model)
        for _ in range(_SWEEPS):
            if self.judge.rows.groups is None or self.judge.is_hurried:
                break
            model = self._swept(fit.model, sorted(free + forced), given)
            better = model and self.fit(model, fit.found_by)
            if not better or best_optimum([fit, better]) is fit:
                break
            fit = better
        return fit

    def close_rivals(self, fit: CurveFit) -> list[CurveFit]:
        """For each parameter that the score let vary, the best fit that shares it, if it is close.

        Others may vary in its place, as a midpoint can for a plateau.
        """
        found = {}
        bar = fit.nll + fit.occam + CLOSE_NATS
        for k in sorted(set(fit.model.varying) & set(self._choices(fit.model)[0])):
            if fit.exact or self.judge.is_hurried:
                break
            other = self.fit(self._sharing(fit, k), fit.found_by, bar, fixed=[k])
            if other and other.behind(fit) < CLOSE_NATS and self.judge.keeps_shapes(other.model):
                found[other.model.varying] = other
        return list(found.values())

    def samples(self, fewest: int, most: int = COMPARED_ROWS) -> list[Rows]:
        """Rows on which to look for starts: all groups as one, and the largest if long enough."""
        samples = [replace(self.judge.problem.train, groups=None)]
        if self.judge.rows.groups is not None and self._blocks.sizes.max() >= fewest:
            samples.append(self._group_rows[self._blocks.sizes.argmax()])
        return [rows.take(slice(most)) for rows in samples]

    def _choices(self, model: Curve) -> tuple[list[int], list[int]]:
        """The parameters that may vary by group, and those that must."""
        if (names := self.specification.varying) is None:
            return list(range(model.count)), []
        return [], [k for k, name in enumerate(model.names) if name in names]

    def _stepwise(self, fit: CurveFit, free: list[int]) -> CurveFit:
        """The fit after letting parameters in `free` vary or be shared, while that pays."""
        tried = {fit.model.varying}
        while not self.judge.is_hurried:
            varying = set(fit.model.varying)
            best = fit
            for k in _worth_switching(fit, free):
                chosen = tuple(sorted(varying ^ {k}))
                if chosen in tried:
                    continue
                tried.add(chosen)
                start = self._sharing(fit, k) if k in varying else fit.model
                other = self._refitted(start, list(chosen), fit.found_by)
                if other and other.rank < best.rank:
                    best = other
                    if k in varying:  # the first gain by sharing is taken at once
                        break
            if best is fit:
                break
            fit = best
        return fit

    def _sharing(self, fit: CurveFit, k: int) -> Curve:
        """With parameter k at its median, and each group's others making up for that."""
        model, rows = fit.model, self.judge.rows
        own = list(model.varying)
        table = model.table()
        roots = fit.covariance.group_roots
        covariances = np.einsum("gij,gj->gi", roots[:, own], roots[:, k])
        values = table[:, own]
        middle = np.median(table[:, k])
        moves = covariances * ((middle - table[:, k]) / covariances[:, own.index(k)])[:, None]
        starts = []
        for moved in (values, values + moves, values * np.exp(moves / values)):
            table[:, own] = np.where(np.isfinite(moved), moved, values)
            table[:, k] = middle
            starts.append(model.with_table(table, own))
        return min(starts, key=lambda start: rows.loss(rows.y - self.judge.predict(start)))

    def _refitted(self, model: Curve, varying: list[int], found_by: str) -> CurveFit | None:
        """The fit in which these vary, or None if the rows are too few for that."""
        fitted = model.count + (len(self._blocks) - 1) * len(varying)
        if fitted + (SPARE_ROWS if varying else 0) > len(self.judge.rows):
            return None
        return self.judge.assess(self._rough_fit(model, varying), found_by)

    def _rough_fit(self, model: Curve, varying: list[int]) -> Curve:
        """With these varying, and fitted roughly: under the noise that suits it as it was."""
        judge = self.judge
        moved = model.with_table(model.table(len(self._blocks)), varying)
        if not judge.problem.plainest.has_scale:
            return judge.settle(moved, 2, _TOLERANCE)
        judge.aim(model)
        return judge.full.fit(moved, _ITERATIONS, _TOLERANCE)[0]

    def _fit_alone(self, own: Curve, starts: Floats, iterations: int) -> tuple[Floats, Floats]:
        """Each group's values and error, when it is fitted from its row of `starts`."""
        pairs = zip(self._fitters, starts, strict=True)
        found = [fitter.fit_each(own, start[None], iterations) for fitter, start in pairs]
        return np.vstack([v for v, _ in found]), np.concatenate([e for _, e in found])

    def _separately(self, model: Curve, varying: list[int]) -> Curve:
        """Each group fitted on its own rows, from the model's values and from others near them."""
        if self.judge.is_hurried:
            return model
        own = _with_only(model, varying)
        table = model.table(len(self._blocks))
        values, errors = self._fit_alone(own, table[:, varying], 2 * _ITERATIONS)
        if len(own.linear) < own.count:
            self._borrow_starts(own, values, errors)
        moved = table.copy()
        moved[:, varying] = values
        is_better = np.isfinite(errors)
        if not (likelihood := self.judge.problem.plainest).has_scale:
            # Least squares may make a step of a few counts, or leave their range.
            curves = (self.judge.predict(model.with_table(t, varying)) for t in (table, moved))
            row_nll = np.array([likelihood.row_nll(self.judge.rows, f) for f in curves])
            before, after = self._blocks.sums(row_nll).T
            is_better &= (after < before) | ~np.isfinite(before)
        return model.with_table(np.where(is_better[:, None], moved, table), varying)

    def _borrow_starts(self, own: Curve, values: Floats, errors: Floats) -> None:
        """Refit the poor groups from near a good group's values. Updates `values` and `errors`.

        This is cheap enough for every form. `search_groups` runs a `Multistart` in each group.
        """
        roles, linear = own.roles, own.linear
        nonlinear = [role for k, role in enumerate(roles) if k not in linear]
        is_periodic = "frequency" in nonlinear or "phase" in nonlinear
        count = len(nonlinear) * (6 * _STARTS if "frequency" in roles else _STARTS)
        scales = np.where(np.array(roles) == "phase", 1e3, np.abs(own.values) + 1e-300)
        losses = errors * [rows.spread for rows in self._group_rows]
        is_worse = (errors > 1.5 * errors.min()) & (losses > 1.5 * losses.min())
        for g in np.flatnonzero(is_worse | is_periodic | ~np.isfinite(errors)):
            if self.judge.is_hurried:
                break
            good = self.rng.permutation(np.argsort(errors)[:4])[0]
            starts = self._perturbed(values[good], roles, count)
            new, new_errors = self._fitters[g].fit_each(own, starts, _ITERATIONS)
            starts = np.vstack([values[g], new[np.argsort(new_errors)[:6]]])
            new, new_errors = self._fitters[g].fit_each(own, starts, 2 * _ITERATIONS)
            # Of equal fits, such as a sine turned over and shifted, the one most like the model.
            is_equal = new_errors <= new_errors.min() * (1 + 1e-3) + 1e-12
            distances = (np.abs(new - own.values) / scales).sum(axis=1)
            nearest = np.where(is_equal, np.nan_to_num(distances), np.inf).argmin()
            values[g], errors[g] = new[nearest], new_errors[nearest]

    def _swept(self, model: Curve, varying: list[int], given: Mapping[int, float]) -> Curve | None:
        """With each group's values searched for from no start, and the shared jumps placed anew.

        The worst groups go first, until the search stops gaining. None if it gains nothing.
        """
        table = model.table(len(self._blocks))
        own = _with_only(model, varying)
        starts = {place: given[k] for place, k in enumerate(varying) if k in given}
        has_gained = False
        failures = 0
        if len(own.linear) < own.count:
            errors = self._fit_alone(own, table[:, varying], 30)[1]
            for g in np.argsort(-(errors**2) * [rows.spread for rows in self._group_rows]):
                is_done = failures >= _PATIENCE and "frequency" not in own.roles
                if is_done or self.judge.is_hurried:
                    break
                start = own.with_values(table[g, varying])
                found, nats = self._search_group(g, start, starts, failures < _PATIENCE)
                failures = 0 if nats > _STUCK else failures + 1
                if found:
                    table[g, varying] = found.values
                    has_gained = True
        moved = model.with_table(table, varying) if has_gained else model
        fitter = self.judge.full
        self.judge.aim(moved)

        def fit_each(start: Curve, values: Floats) -> tuple[Floats, Floats]:
            return values, np.array([fitter.fit(start.with_values(v), 3)[1] for v in values])

        error = fitter.fit(moved, 3)[1]
        moved, after = placed(moved, error, fitter.rows.X, fit_each)
        return moved if has_gained or after < (1 - 1e-6) * error else None

    def _search_group(
        self, group: int, own: Curve, given: Mapping[int, float], anew: bool
    ) -> tuple[Curve | None, float]:
        """A better fit to one group, or an equal one with lower frequencies, and its gain in nats.

        Only lower frequencies are looked for, unless `anew`.
        """
        rows = self._group_rows[group].take(slice(COMPARED_ROWS))
        search = Multistart(rows, own.formula.variables, self.rng)
        (values,), (error,) = BlockFitter(rows).fit_each(own, own.values[None], 30)
        if anew:
            found, after = search.written(own, given)
            nats = len(rows) * np.log((error + 1e-10) / (after + 1e-10))
            if not (likelihood := self.judge.problem.plainest).has_scale:
                old, new = own.formula.evaluate(rows.X), found.formula.evaluate(rows.X)
                nats = (likelihood.row_nll(rows, old) - likelihood.row_nll(rows, new)).sum()
            if nats > _LEAST_GAIN:
                return found, float(nats)
        nearest = own.with_values(values)
        slower = search.slowest(nearest, error, given)[0]
        return None if slower is nearest else slower, 0.0

    def _perturbed(self, values: Floats, roles: list[str], count: int) -> Floats:
        """Starts in which each value stays or is drawn anew, as is plausible for its role."""
        rng, shape = self.rng, (count, len(values))
        drawn = values * np.exp(rng.normal(0, 0.8, shape))
        turned = values + rng.uniform(-np.pi, np.pi, shape)
        drawn = np.where(np.array(roles) == "phase", turned, drawn)
        return np.where(rng.random(shape) < 0.7, drawn, values)


def best_optimum(fits: Iterable[CurveFit | None]) -> CurveFit | None:
    """The best of several fits of one form. Where the same parameters vary, the likeliest.

    The score only chooses which ones vary. It would prefer a fit that is stuck on a plateau, where
    the data narrow nothing and the Occam factor is least.
    """
    found = list(filter(None, fits))

    def is_likeliest(fit: CurveFit) -> bool:
        alike = (other.nll for other in found if other.model.varying == fit.model.varying)
        return fit.nll <= min(alike) + _TOLERANCE

    return best_of(fit for fit in found if is_likeliest(fit))


def _worth_switching(fit: CurveFit, free: list[int]) -> list[int]:
    """The varying parameters that differ least, and then the shared ones that differ most."""
    varying, chi2 = fit.model.varying, fit.heterogeneity
    ranked = sorted(free, key=chi2.__getitem__)
    to_share = [k for k in ranked if k in varying and chi2[k] < _CHI2_TO_SHARE]
    if fit.exact:
        return to_share[:_TRIALS]
    to_vary = [k for k in reversed(ranked) if k not in varying and chi2[k] > _CHI2_TO_VARY]
    return to_share[:_TRIALS] + to_vary[:_TRIALS]


def _with_only(model: Curve, parameters: list[int]) -> Curve:
    """With the other parameters held."""
    held = model.holding(k for k in range(model.count) if k not in parameters)
    return replace(held, bounds=tuple(model.bounds[k] for k in parameters if model.bounds))
