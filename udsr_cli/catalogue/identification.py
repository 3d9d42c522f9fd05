"""Finding the standard model that an answer is a case of, however it was found."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from udsr_cli.catalogue.cases import is_a_case
from udsr_cli.catalogue.odds import Candidate
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.fitting.starts import Multistart
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.judge import Judge

_ROWS = 96
_EFFORT = 8


@np.errstate(all="ignore")
def identify(
    fit: CurveFit, candidates: Sequence[Candidate], judge: Judge, rng: np.random.Generator
) -> CurveFit:
    """The fit, with the title of the simplest candidate that has the same curve, if there is one.

    Where the candidate has as many parameters and keeps the limits, its form replaces the fit's.
    """
    rows, inputs = judge.rows.take(slice(_ROWS)), fit.formula.variables
    on_curve = Rows(rows.X, fit.formula.evaluate(rows.X), rows.weights)
    starts = Multistart(on_curve, sorted(inputs), rng)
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
            return replace(fit, model=replace(fit.model, title=model.title, id=model.id))
    return fit


def _functions(formula: Formula) -> set[int]:
    return {op.SIN if t == op.COS else t for t in formula.tokens if op.EXP <= t < op.CONST}
