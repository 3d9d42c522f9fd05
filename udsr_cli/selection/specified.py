"""Fitting with no starting values: the user's own formula, or a template with its holes filled.

`fitting/starts.py` finds starts by least squares. Here they are taken on to the greatest
likelihood, in groups and inside a link too.
"""

import math
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from udsr_cli.fitting.starts import COMPARED_ROWS, THOROUGH, Multistart
from udsr_cli.models.curve import Curve
from udsr_cli.selection.curve_fit import CurveFit, best_of
from udsr_cli.selection.grouping import GroupFitter, best_optimum
from udsr_cli.selection.judge import Judge

_STARTED_ROWS = 2048


class SpecifiedFitter(GroupFitter):
    """A `GroupFitter` that can find its own starts. Parameters in `given` begin at those values."""

    def written(self, model: Curve, found_by: str, given: Mapping[int, float]) -> CurveFit | None:
        """The best fit of the user's formula after a thorough search: plain, or inside the link."""
        versions = [replace(model, nats=model.nats or 0.0)]
        # A standard model is one of the prediction itself, unless it is only a regression.
        if self.specification.link and (not model.title or len(model.linear) == model.count):
            versions.append(self.specification.linked(model))
        fits = []
        for version in versions:
            starts = self.starts(version, THOROUGH, given)
            if best := best_optimum(self.fit(start, found_by) for start in starts):
                fits.append(self.search_groups(best, given))
        # The link must earn its place by the fit, and not by cheaper constants for the groups.
        if len(fits) > 1 and not self._plain_nll(fits[1]) < self._plain_nll(fits[0]):
            return fits[0]
        return best_of(fits)

    def standard(self, model: Curve, found_by: str) -> CurveFit | None:
        """The fit of a standard model, from values near it, as the whole of a blank template."""
        filled = self.specification.fill([model], (), False)
        assert filled is not None
        whole = replace(filled, nats=model.nats, title=model.title, id=model.id)
        return self.fit(self._in_range(whole), found_by)

    def starts(self, model: Curve, effort: int, given: Mapping[int, float]) -> Iterator[Curve]:
        """The best by least squares on each of the `samples`. See `Multistart.best`."""
        most = _sample_size(model, given if effort >= THOROUGH else {})
        for sample in self.samples(model.count, most):
            search = Multistart(sample, model.formula.variables, self.rng)
            if effort >= THOROUGH:
                start, _ = search.written(model, given)
            else:
                start, error = search.best(model, effort, given)
                start, _ = search.slowest(start, error, given)
            yield self._in_range(start)

    def _plain_nll(self, fit: CurveFit) -> float:
        """With no allowance for overdispersion, which would excuse a poor fit."""
        return fit.likelihood.evaluate(self.judge.rows, self.judge.predict(fit.model), 0, 0.0).nll

    def _in_range(self, model: Curve) -> Curve:
        """Least squares may predict a negative rate. Then aim at a flatter target instead."""
        fitter, train = self.judge.quick, self.judge.problem.train
        for share in (0.8, 0.4, 0.0):
            if math.isfinite(self.judge.nll(model)):
                break
            fitter.aim(train.centre + share * (train.y - train.centre), train.weights)
            model = fitter.fit(model)[0]
        return model


def fit_written(
    judge: Judge, model: Curve, found_by: str, rng: np.random.Generator, given: Mapping[int, float]
) -> CurveFit | None:
    """The best fit of a formula that the user wrote, under the problem's specification if any."""
    if judge.problem.specification is None:
        return judge.assess(fit_from_no_start(judge, model, rng, given), found_by, final=True)
    fit = SpecifiedFitter(judge, rng).written(model, found_by, given)
    if fit is None:
        return None
    return judge.assess(judge.settle(fit.model, 50, 1e-13), found_by, final=True) or fit


def fit_from_no_start(
    judge: Judge, model: Curve, rng: np.random.Generator, given: Mapping[int, float]
) -> Curve:
    """The model at its greatest likelihood on a plain problem, after a thorough search."""
    rows = judge.problem.train.take(slice(_sample_size(model, given)))
    model = Multistart(rows, model.formula.variables, rng).written(model, given)[0]
    return judge.settle(min(judge.sketch(model)[0], model, key=judge.nll), 50, 1e-14)


def _sample_size(model: Curve, given: Mapping[int, float]) -> int:
    """How many rows a start is fitted to. A few may miss the narrow peak that `given` points at."""
    if not given:
        return COMPARED_ROWS
    return sys.maxsize if len({*given, *model.linear}) == model.count else _STARTED_ROWS
