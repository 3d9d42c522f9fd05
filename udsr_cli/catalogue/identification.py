"""Finding the standard model or composite that an answer is a case of, however it was found."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from udsr_cli.catalogue.cases import is_a_case, is_a_sum_of
from udsr_cli.catalogue.composite import Part, bare_sum
from udsr_cli.catalogue.odds import Candidate
from udsr_cli.catalogue.part_kinds import PartKinds
from udsr_cli.catalogue.parts import PartFitter, in_order
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.terms import signed_terms
from udsr_cli.fitting.starts import Multistart
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.judge import Judge

_ROWS = 96
_EFFORT = 8
_SAME_CURVE = 1e-7  # the error of a part on a term, or of a sum on the answer


@np.errstate(all="ignore")
def identify(
    fit: CurveFit, candidates: Sequence[Candidate], judge: Judge, rng: np.random.Generator
) -> CurveFit:
    """The fit, with the title of the simplest candidate that has the same curve, if there is one.

    Where the candidate has as many parameters and keeps the limits, its form replaces the fit's.
    """
    rows, inputs = judge.rows.take(slice(_ROWS)), fit.formula.variables
    on_curve = Rows(rows.X, fit.formula.evaluate(rows.X), rows.weights)
    starts = Multistart(on_curve, inputs, rng)
    most = min(len(fit.formula.constants) + 2, rows.most_parameters)
    for entry, order, model, *_ in sorted(candidates, key=lambda each: each.model.count):
        is_alike = set(order) == inputs and _functions(model.formula) == _functions(fit.formula)
        if not (is_alike and fit.model.count <= model.count <= most):
            continue
        model, error = starts.best(model, _EFFORT, positive=entry.positive)
        match = judge.assess(model, fit.found_by, final=True) if error < 1e-11 else None
        if not (match and is_a_case(entry, match, judge.rows.X, order[0])):
            continue
        if np.abs(model.values / match.covariance.errors).min() > 1e-4:
            if model.count == fit.model.count and not fit.exact and fit.model.nats is None:
                is_short = match.size <= judge.limits.max_size
                return match if is_short and judge.limits.keeps_shapes(match.formula) else fit
            return replace(fit, model=fit.model.titled_as(model))
    return fit


@np.errstate(all="ignore")
def identify_sum(
    fit: CurveFit, kinds: PartKinds, judge: Judge, rng: np.random.Generator
) -> CurveFit:
    """The fit as a composite with the same curve and as many parameters, if its terms make one.

    Any search may add the last term, as when the budget ends before the composites' own does.
    """
    X, along = judge.rows.X, kinds.along

    def fitter_on(formula: Formula) -> PartFitter:
        return PartFitter(Rows(X, formula.evaluate(X), np.ones(len(X))), along, rng)

    parts: list[Part] = []
    for sign, term in signed_terms(fit.formula):
        count = Curve.of(term).count
        for entry in (each for each in kinds.prices if each.model.count == count):
            found, error = fitter_on(sign * term).with_another([], entry)
            if error < _SAME_CURVE:
                parts += found
                break
    if not parts:
        return fit
    whole, spare = fitter_on(fit.formula), fit.model.count - bare_sum(parts).count
    parts += [whole.blank(each) for each in kinds.backgrounds if each.model.count == spare][:1]
    parts, error = whole.fit(parts)
    if len(parts) < 2 or not error < _SAME_CURVE:
        return fit
    model = kinds.priced(parts := in_order(parts))
    match = judge.assess(model, fit.found_by, final=True)
    if match and model.count == fit.model.count and is_a_sum_of(parts, match, X, along):
        return match if judge.keeps_shapes(model) else fit
    return fit


def _functions(formula: Formula) -> set[int]:
    return {op.SIN if t == op.COS else t for t in formula.tokens if op.EXP <= t < op.CONST}
