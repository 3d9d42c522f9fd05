"""The mixed-effects fit for `pooling=partial`, and the choice of its random effects by AIC."""

import math
from collections.abc import Sequence
from dataclasses import replace

from udsr_cli.fitting.mixed_effects import MixedFit, mixed_fit
from udsr_cli.models.curve import Curve
from udsr_cli.posterior.swaps import mirror_images
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.judge import Judge

_MOST_CHOSEN = 8  # parameters, of which each is tried both ways


def pooled(fit: CurveFit, judge: Judge, varying: Sequence[int] | None = None) -> CurveFit | None:
    """The fit in which the parameters `varying`, or else those that AIC picks, are random effects.

    None if the mixed model cannot be fitted, or breaks a shape.
    """
    groups = len(judge.full.blocks)

    def fitted(start: Curve, drawn: set[int]) -> MixedFit | None:
        start = replace(start.with_table(start.table(groups), drawn), population=None)
        return mixed_fit(start, judge.near(start).rows, fit.likelihood)

    def criterion(found: MixedFit | None) -> float:
        if found is None:
            return math.inf
        count = len(found.model.varying)
        return found.nll + count * (count + 1) / 2

    drawn = set(fit.model.varying if varying is None else varying)
    # A group's own values may have run away, and the typical curve may be far from its rows.
    starts = [fit.model, fit.model.in_group(-1)] if fit.model.varying else [fit.model]
    starts += mirror_images(fit, judge.rows, drawn)
    best = min((fitted(start, drawn) for start in starts), key=criterion)
    if best is None:
        return None
    if varying is None and fit.model.count <= _MOST_CHOSEN and not fit.exact:
        for k in range(fit.model.count):
            other = fitted(best.model, set(best.model.varying) ^ {k})
            if other and criterion(other) < criterion(best):
                best = other
    if judge.rows.input_errors is not None:  # whose nearest inputs have moved
        best = fitted(best.model, set(best.model.varying)) or best
    if not (best.model.varying or fit.model.varying):
        return fit
    if not judge.keeps_shapes(best.model):
        return None
    if not best.model.varying:
        return judge.assess(replace(best.model, population=None), fit.found_by, final=True)
    degrees = max(judge.rows.measured - best.fitted, 1)
    likelihood = replace(fit.likelihood, scale=best.scale, degrees=degrees)
    return replace(fit, model=best.model, covariance=best.covariance, likelihood=likelihood)
