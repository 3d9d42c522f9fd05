"""Scoring a curve on rows whose inputs have errors, by orthogonal distance regression."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from udsr_cli.fitting.orthogonal import at_nearest_inputs
from udsr_cli.models.curve import Curve
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.judge import Judge

_ROUNDS = 12
_SCALE_ROUNDS = 3
_SCALES = np.geomspace(1e-3, 2, 60)  # of the target's noise, as shares of all the scatter


class OrthogonalJudge(Judge):
    """It is too slow for a search, and so judges again what a plain judge has kept.

    Its likelihood has the true inputs integrated out, to first order. So a steep curve pays for the
    scatter that it predicts.
    """

    def near(self, model: Curve) -> Judge:
        """A plain judge on the points of the curve that are nearest to the rows."""
        rows = self.rows
        f = self.predict(model)
        likelihood, working, _ = self.likeliest(f, model.fitted)
        shape = 1 / likelihood.weights(rows, f)
        likelihoods = self.problem.likelihoods
        scale = likelihood.least_scale or working.scale
        nearest = at_nearest_inputs(model, rows, scale * shape)
        for _ in range(0 if likelihood.least_scale else _SCALE_ROUNDS):
            # The target's own noise is what brings χ² down to the degrees of freedom.
            scales = working.scale * _SCALES[:, None]
            inflations = (rows.weights / nearest.weights) ** 2  # of the variance, by the inputs
            misses = nearest.misses(model.on_rows(nearest)) / shape
            chi2 = (misses**2 / (scales**2 + scale**2 * (inflations - 1))).sum(axis=1)
            spare = max(rows.measured - model.fitted, 1)
            scale = math.exp(np.interp(-math.log(spare), -np.log(chi2), np.log(scales[:, 0])))
            nearest = at_nearest_inputs(model, rows, scale * shape)
            likelihoods = tuple(replace(each, least_scale=scale) for each in likelihoods)
        if not np.isfinite(nearest.y + np.log(nearest.weights)).all():
            nearest = replace(rows, input_errors=None)
        problem = replace(self.problem, train=nearest, likelihoods=likelihoods, own_weights=None)
        judge = Judge(problem, self.limits)
        judge.budget = self.budget
        return judge

    def settle(self, model: Curve, rounds: int = 4, nats: float = 1e-2) -> Curve:
        if not model.count:
            return model
        for _ in range(min(rounds, _ROUNDS)):
            judge = self.near(model)
            before = judge.nll(model)
            model = judge.settle(model, 1, nats)
            if not abs(before - judge.nll(model)) > max(nats, 1e-8) or self.is_hurried:
                break
        return model

    def assess(self, model: Curve, found_by: str, final: bool = False) -> CurveFit | None:
        fit = self.near(model).assess(model, found_by, final)
        if fit is None or self.problem.plainest.least_scale:
            return fit
        return replace(fit, likelihood=replace(fit.likelihood, least_scale=0.0))

    def rejudged(self, fit: CurveFit) -> CurveFit | None:
        return self.assess(self.settle(fit.model), fit.found_by)


def final_judge(judge: Judge) -> Judge:
    """For the last fits on the problem of a search's `judge`."""
    if judge.rows.input_errors is None:
        return judge
    return OrthogonalJudge(judge.problem, judge.limits)
