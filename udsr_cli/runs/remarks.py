"""What a user should be told of an answer, beyond its numbers."""

from collections.abc import Iterator, Mapping
from itertools import compress
from typing import Any

import numpy as np

from udsr_cli.data.table import Table
from udsr_cli.likelihoods.counts import Count, Outcome
from udsr_cli.posterior.separation import stopping_rows
from udsr_cli.runs.groups import listed
from udsr_cli.runs.result import Rival
from udsr_cli.selection.judge import CurveFit, Judge
from udsr_cli.wording import counted

_MOST_PLACES = 4


def remarks(fit: CurveFit, answer: Rival, judge: Judge, table: Table) -> Iterator[str]:
    """Notes on a fit from `reported`, which `answer` describes."""
    model, names, frame = fit.model, list(answer.parameters), judge.problem.frame
    values = model.table(len(judge.full.blocks))
    for side, ends in zip(("lower", "upper"), model.box, strict=True):
        for k in np.flatnonzero((values == ends).any(axis=0)):
            count = (values[:, k] == ends[k]).sum()
            where = f" in {count} of the groups" if k in model.varying else ""
            yield (
                f"{names[k]} sits at its {side} bound, {ends[k]:g}{where}. "
                "It has no standard error there, and the others are for it held so."
            )
    if fit.is_degenerate and fit.separated is None and not model.at_bounds.any():
        is_vague = (np.abs(model.values) < fit.deviations) & np.isfinite(fit.deviations)
        if vague := [names[k] for k in model.shared if is_vague[k]]:
            yield (
                f"The data do not determine even the size of {', '.join(vague)}. They show only a "
                "limit of this formula."
            )
    if model.linked and frame and not (frame.is_blank and model.holes):
        scale = "log-odds" if fit.noise.name == "binomial" else "logarithm of the rate"
        yield f"The formula was taken as the {scale}, since it fits far better so."
    if table.groups is not None and not model.varying:
        yield f"No constant varies by {table.groups.header}."
    if table.groups is not None and model.varying and fit.group_deviations is not None:
        is_loose = np.isinf(fit.group_deviations) & ~model.at_bounds[:, model.varying]
        if loose := list(compress(table.groups.labels, is_loose.any(axis=1))):
            yield f"In these groups the rows do not determine every constant: {listed(loose)}."
    if isinstance(fit.noise, Count):
        yield from _separation(fit, fit.noise, names, judge, table)
        yield from _impossible_rows(fit, fit.noise, judge, table)
        is_plain = not model.varying and fit.separated is None
        if is_plain and stopping_rows(fit, fit.noise, judge).any():
            yield (
                "On some row the formula is at the end of its range, which may hold the fit back. "
                "To let it stop there, write it inside max(..., 0) or min(..., 1)."
            )
    if isinstance(fit.noise, Outcome) and fit.scale != 1 and not fit.exact:
        note = (
            f"The rows scatter {'more' if fit.scale > 1 else 'less'} than the loss says. The "
            f"standard errors and intervals allow for that, by a factor of {fit.scale:.3g}."
        )
        if fit.found_by != "fit" and not isinstance(fit.noise, Count):
            note += " For the choice of the form to do so too, divide the loss by its scale."
        yield note
    yield from _about_noise(answer.noise or {})


def _about_noise(noise: Mapping[str, Any]) -> Iterator[str]:
    if "chi2" in noise and noise["scale"] > 1.005:
        yield (
            "The rows scatter more than their errors allow, so those were multiplied by "
            f"{noise['scale']:.3g}."
        )
    if "pattern" in noise:
        yield (
            f"The residuals hold a pattern, of {100 * noise['pattern']:.2g}% of the target's "
            "spread. The standard errors allow for it."
        )


def undetermined(parameters: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """One remark, if any has no standard error."""
    loose = ", ".join(name for name, each in parameters.items() if each["standard_error"] is None)
    return [f"The data do not determine {loose}: other values fit as well."] if loose else []


def _separation(
    fit: CurveFit, noise: Count, names: list[str], judge: Judge, table: Table
) -> Iterator[str]:
    is_parted = (judge.rows.y == (judge.predict(fit.model) > 0.5)).all()
    if noise.name == "binomial" and fit.formula.variables and is_parted:
        yield "The formula parts the two outcomes with no overlap, so a steeper curve fits as well."
    if fit.separated is None:
        return
    model, labels = fit.model, table.groups.labels if table.groups else ()
    remedy = "With half a count of the other outcome added, the values shown are only limits"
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


def _impossible_rows(fit: CurveFit, noise: Count, judge: Judge, table: Table) -> Iterator[str]:
    rows, f = judge.rows, judge.predict(fit.model)
    if not len(found := np.flatnonzero(noise.is_impossible(rows, f))):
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


def loss_hint(table: Table) -> Iterator[str]:
    """For `loss=auto`, which weighs only continuous noises."""
    y = table.y
    if y.min() < 0 or (y % 1).any() or y.min() == y.max():
        return
    if y.max() == 1:
        yield f"{table.target!r} is 0 or 1. For the probability of a 1, try loss=binomial."
    elif y.min() <= 1 and len(np.unique(y)) <= len(y) / 2:
        yield f"{table.target!r} looks like a count. If it is one, try loss=poisson."
