"""Fitting inside a frame: the user's own formula, or the template with formulas in its holes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from udsr_cli.fitting.starts import COMPARED_ROWS, THOROUGH, Starts
from udsr_cli.models.curve import Curve
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.grouping import Grouper
from udsr_cli.selection.judge import Judge

_SWEEPS = 4


class SpecifiedFitter:
    def __init__(self, judge: Judge, rng: np.random.Generator) -> None:
        assert judge.problem.specification is not None
        self.judge, self.rng, self.frame = judge, rng, judge.problem.specification
        self.grouper = None if judge.rows.groups is None else Grouper(judge, rng)

    def fit(
        self, model: Curve, found_by: str, bar: float = math.inf, fixed: Sequence[int] = ()
    ) -> CurveFit | None:
        """From values near the best. Parameters in `fixed` are the same for all groups."""
        if self.grouper is None:
            model = self.judge.settle(model)
            return self.judge.assess(model, found_by) if self.judge.nll(model) < bar else None
        free, forced = self.choices(model)
        return self.grouper.best(model, found_by, [k for k in free if k not in fixed], forced, bar)

    def choices(self, model: Curve) -> tuple[list[int], list[int]]:
        """The parameters that may vary by group, and those that must."""
        if self.frame.varying is None:
            return list(range(model.count)), []
        return [], [k for k, name in enumerate(model.names) if name in self.frame.varying]

    def written(self, model: Curve, found_by: str, given: Mapping[int, float]) -> CurveFit | None:
        """The user's formula, which is worth a thorough search: as it is, or inside the link."""
        fits = []
        for linked in self.frame.linkings:
            whole = model
            if linked and self.frame.link:
                first = self.judge.problem.n_inputs
                formula = self.frame.link[0].substitute([model.symbolic(first)])
                inside = Curve.bind(formula, first, model.values.tolist())
                nats = (model.nats or 0) + self.frame.link_nats(True, is_written=True)
                whole = replace(
                    inside, names=model.names, bounds=model.bounds, nats=nats, linked=True
                )
            whole = replace(whole, nats=whole.nats or 0.0)
            found = (self.fit(start, found_by) for start in self.starts(whole, THOROUGH, given))
            if best := min(filter(None, found), key=lambda fit: fit.rank, default=None):
                fits.append(self._searched(best, given))
        # The link must earn its place by the fit, and not by cheaper constants for the groups.
        if len(fits) > 1 and not self._plain_misfit(fits[1]) < self._plain_misfit(fits[0]):
            return fits[0]
        return min(fits, key=lambda fit: fit.rank, default=None)

    def _plain_misfit(self, fit: CurveFit) -> float:
        """With no allowance for overdispersion, which would excuse a poor fit."""
        return fit.likelihood.evaluate(self.judge.rows, self.judge.predict(fit.model), 0, 0.0).nll

    def _searched(self, fit: CurveFit, given: Mapping[int, float]) -> CurveFit:
        """Search in each group and refit the shared parameters in turn, while that gains."""
        if self.grouper is None:
            return fit
        free, forced = self.choices(fit.model)
        for _ in range(_SWEEPS):
            if self.judge.is_hurried:
                break
            model = self.grouper.searched(fit.model, sorted(free + forced), given)
            better = None if model is None else self.fit(model, fit.found_by)
            if better is None or not better.rank < fit.rank:
                break
            fit = better
        return fit

    def starts(self, model: Curve, effort: int, given: Mapping[int, float]) -> Iterator[Curve]:
        """The best by least squares on all groups as one, and on the largest group alone."""
        rows = self.judge.problem.train
        samples = [rows]
        if self.grouper and (blocks := self.judge.full.blocks).sizes.max() >= model.count:
            samples.append(rows.take(blocks.rows_of(int(blocks.sizes.argmax()))))
        for sample in samples:
            sample = replace(sample.take(slice(COMPARED_ROWS)), groups=None)
            search = Starts(sample, sorted(model.formula.variables), self.rng)
            if effort >= THOROUGH:
                yield self._in_range(search.written(model, given)[0])
            else:
                yield self._in_range(search.slowest(*search.best(model, effort, given), given)[0])

    def _in_range(self, model: Curve) -> Curve:
        """Least squares may predict a negative rate. Then aim at a flatter target instead."""
        fitter = self.judge.quick
        for share in (0.8, 0.4, 0.0) * (not math.isfinite(self.judge.nll(model))):
            train = self.judge.problem.train
            fitter.aim(train.centre + share * (train.y - train.centre), train.weights)
            if math.isfinite(self.judge.nll(model := fitter.fit(model)[0])):
                break
        return model


def fit_written(
    judge: Judge, model: Curve, found_by: str, rng: np.random.Generator, given: Mapping[int, float]
) -> CurveFit | None:
    """The best fit of a formula that the user wrote, in the problem's frame if it has one."""
    if judge.problem.specification is None:
        return judge.assess(fit_from_no_start(judge, model, rng, given), found_by, final=True)
    fit = SpecifiedFitter(judge, rng).written(model, found_by, given)
    return fit and (judge.assess(judge.settle(fit.model, 50, 1e-13), found_by, final=True) or fit)


def fit_from_no_start(
    judge: Judge, model: Curve, rng: np.random.Generator, given: Mapping[int, float]
) -> Curve:
    """Of a formula that the user wrote, on all rows and under the likeliest noise."""
    rows = judge.problem.train.take(slice(COMPARED_ROWS))
    model = Starts(rows, sorted(model.formula.variables), rng).written(model, given)[0]
    return judge.settle(judge.sketch(model)[0], 50, 1e-14)
