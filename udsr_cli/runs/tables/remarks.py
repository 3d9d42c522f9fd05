"""Notes on a table's answer: bounds, separation, overdispersion and the like."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from udsr_cli.data.table import Table
from udsr_cli.posterior.separation import stopping_rows
from udsr_cli.runs.remarks import at_bounds
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.judge import Judge
from udsr_cli.wording import counted, listed

HALF_COUNT = "With half a count of the other outcome added"
_MOST_PLACES = 4


def remarks(fit: CurveFit, answer: ReportedFit, judge: Judge, table: Table) -> Iterator[str]:
    """Notes on a fit from `reported`, which `answer` describes."""
    model, likelihood, errors = fit.model, answer.likelihood, fit.covariance.errors
    names = [each.name for each in answer.parameters]
    known = judge.problem.specification
    yield from at_bounds(answer.parameters)
    if fit.is_degenerate and fit.separated is None and not model.at_bounds.any():
        is_vague = (np.abs(model.values) < errors) & np.isfinite(errors)
        if vague := [names[k] for k in model.shared if is_vague[k]]:
            yield (
                f"The data do not determine even the size of {', '.join(vague)}. They show only a "
                "limit of this formula."
            )
    if model.linked and known and not (known.is_blank and model.holes):
        scale = fit.likelihood.link_name
        yield f"The formula was taken as the {scale}, since it fits far better so."
    if table.group and not model.varying:
        yield f"No constant varies by {table.group}."
    is_loose = np.isinf(fit.covariance.group_errors) & ~model.at_bounds
    if loose := list(compress(table.labels, is_loose[:, model.varying].any(axis=1))):
        yield f"In these groups the rows do not determine every constant: {listed(loose)}."
    yield from _separation(fit, names, judge, table)
    yield from _impossible_rows(fit, judge, table)
    if fit.separated is None and stopping_rows(fit, judge).any():
        yield (
            "On some row the formula is at the end of its range, which may hold the fit back. "
            "To let it stop there, write it inside max(..., 0) or min(..., 1)."
        )
    if not fit.likelihood.has_scale and likelihood.scale != 1 and not fit.exact:
        note = (
            f"The rows scatter {'more' if likelihood.scale > 1 else 'less'} than the loss says. "
            "The standard errors and intervals allow for that, by a factor of "
            f"{likelihood.scale:.3g}."
        )
        if fit.found_by != "fit" and not likelihood.is_discrete:
            note += " For the choice of the form to do so too, divide the loss by its scale."
        yield note
    if "chi2" in likelihood.statistics and likelihood.scale > 1.005:
        yield (
            "The rows scatter more than their errors allow, so those were multiplied by "
            f"{likelihood.scale:.3g}."
        )
    if pattern := likelihood.statistics.get("pattern"):
        yield (
            f"The residuals hold a pattern, of {100 * pattern:.2g}% of the target's spread. "
            "The standard errors allow for it."
        )


def _separation(fit: CurveFit, names: list[str], judge: Judge, table: Table) -> Iterator[str]:
    is_parted = (judge.rows.y == (judge.predict(fit.model) > 0.5)).all()
    if fit.likelihood.support == (0, 1) and fit.formula.variables and is_parted:
        yield "The formula parts the two outcomes with no overlap, so a steeper curve fits as well."
    if fit.separated is None:
        return
    model, labels = fit.model, table.labels
    remedy = f"{HALF_COUNT}, the values shown are only limits"
    if groups := list(compress(labels, map(any, fit.separated[:, model.varying]))):
        yield (
            "In some groups the counts that set a constant all have one outcome. "
            f"{remedy}: {listed(groups)}."
        )
    if shared := [k for k in model.shared if fit.separated[:, k].any()]:
        shared = [k for k in shared if model.roles[k] != "place"] or shared
        verb = "has" if len(shared) == 1 else "have"
        what = "no finite value"
        if set(shared) <= set(model.linear):
            what = "a best value at the end of the range"
        yield (
            f"{' and '.join(names[k] for k in shared)} {verb} {what}, since the counts that set "
            f"{'it' if len(shared) == 1 else 'them'} all have one outcome. {remedy}."
        )


def _impossible_rows(fit: CurveFit, judge: Judge, table: Table) -> Iterator[str]:
    rows = judge.rows
    f = judge.predict(fit.model)
    if not len(found := np.flatnonzero(fit.likelihood.impossible(rows, f))):
        return
    used = sorted(fit.formula.variables)
    places = [
        " and ".join(f"{table.headers[i]} = {x[i]:g}" for i in used)
        for x in np.unique(rows.X[found], axis=0)
    ]
    places = list(dict.fromkeys(places))
    if len(places) > _MOST_PLACES:
        places[_MOST_PLACES:] = ["..."]
    where = f", at {'; '.join(places)}" if used else ""
    yield (
        f"The formula calls the counts of {counted(len(found), 'row')} impossible{where}: it is at "
        f"an end of its range there, and {table.target!r} is not. They swell the deviance and "
        "move no constant. Give the formula a background level, or leave those rows out."
    )


def loss_hint(table: Table) -> str | None:
    """A note if the target looks discrete, since `loss=auto` weighs only continuous noises."""
    y = table.y
    if y.min() < 0 or (y % 1).any() or y.min() == y.max():
        return None
    if y.max() == 1:
        return f"{table.target!r} is 0 or 1. For the probability of a 1, try loss=binomial."
    if y.min() <= 1 and len(np.unique(y)) <= len(y) / 2:
        return f"{table.target!r} looks like a count. If it is one, try loss=poisson."
    return None
