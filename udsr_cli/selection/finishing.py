"""The last fits of a table's rivals, and when two of them are one curve."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from udsr_cli.models.curve import Curve
from udsr_cli.models.readable import centred
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.judge import Judge
from udsr_cli.selection.ranking import Finisher

_SAME_CURVE = 3e-3  # in units of the noise


class CurveFinisher(Finisher[CurveFit]):
    def __init__(self, judge: Judge, refit: bool = True) -> None:
        """Without `refit`, the parameters keep their values."""
        self._judge, self._refit = judge, refit

    def contenders(self, fits: list[CurveFit]) -> list[tuple[CurveFit, float]]:
        return [(fit, 0.0) for fit in sorted(fits, key=lambda fit: fit.rank)]

    def finished(self, fits: list[CurveFit]) -> list[CurveFit | None]:
        if fits[0].exact:
            return list(fits)
        return [self._finished(fit, self._refit) for fit in fits]

    def leader(self, fits: list[CurveFit]) -> CurveFit:
        return min(fits, key=lambda fit: fit.rank)

    def sameness(self, leader: CurveFit) -> Callable[[CurveFit, CurveFit], bool]:
        judge = self._judge
        rows = judge.quick.rows
        weights = judge.aim(leader.model).weights[: len(rows)]
        curve = cache(lambda fit: judge.predict(fit.model, rows) * weights)
        return lambda first, second: rows.size(curve(first) - curve(second)) < _SAME_CURVE

    def merged(self, first: CurveFit, second: CurveFit) -> CurveFit:
        """The user's spelling, or else a standard model's, or else the shorter."""
        if second.is_degenerate and not second.is_guess:
            return first
        shown = min(
            first, second, key=lambda fit: (not fit.is_guess, not any(fit.model.names), fit.size)
        )
        if not shown.is_guess and (first.model.title or shown.model.count != first.model.count):
            shown = first
        if shown.model.title or shown.is_degenerate:
            return shown
        standard = first.model if first.model.title else second.model
        return replace(shown, model=shown.model.titled_as(standard)) if standard.title else shown

    def _finished(self, fit: CurveFit, refit: bool) -> CurveFit:
        """Fitted to the last digit, and spelled for reading."""
        judge = self._judge
        model = judge.settle(fit.model, 20, 1e-10) if refit else fit.model
        if model.nats is None:
            model = Curve.of(centred(model.formula, judge.rows.X))
        done = judge.assess(model, fit.found_by, final=True)
        if done and not judge.keeps_shapes(done.model):  # the refit ignores the shapes
            return self._finished(fit, False) if refit else fit
        if done and done.size <= judge.limits_of(model).max_size and done.nll < fit.nll + 2:
            # A spelling changes nothing of a form's standing.
            fit = replace(done, occam=fit.occam, prior=fit.prior)
        if fit.is_degenerate and not fit.is_guess:
            return replace(fit, model=replace(fit.model, title=None, meanings=()))
        return fit
