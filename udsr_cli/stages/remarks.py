"""What a user should be told of an answer, beyond its numbers."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from udsr_cli.data.table import Table
from udsr_cli.inference.judge import Fit, Judge
from udsr_cli.inference.outcomes import Count, Outcome
from udsr_cli.stages.groups import listed
from udsr_cli.stages.result import Rival


def remarks(fit: Fit, answer: Rival, judge: Judge, table: Table) -> Iterator[str]:
    model, names, frame = fit.model, list(answer.parameters), judge.problem.frame
    values = model.table(len(judge.full.blocks))
    for side, ends in zip(("lower", "upper"), model.box, strict=True):
        for k in np.flatnonzero((values == ends).any(axis=0)):
            where = f" in {(values[:, k] == ends[k]).sum()} of the groups" * (k in model.varying)
            yield (
                f"{names[k]} sits at its {side} bound, {ends[k]:g}{where}. "
                "The standard errors ignore that."
            )
    if model.linked and frame and not (frame.is_blank and model.holes):
        scale = "log-odds" if fit.noise.name == "binomial" else "logarithm of the rate"
        yield f"The formula was taken as the {scale}, since it fits far better so."
    if table.groups is not None and not model.varying:
        yield f"No constant varies by {table.groups.header}."
    loose = [
        label
        for label, own in (answer.groups or {}).items()
        if any(own["parameters"][name]["standard_error"] is None for name in answer.varying)
    ]
    if loose:
        yield f"In these groups the rows do not determine every constant: {listed(loose)}."
    if isinstance(fit.noise, Count) and table.groups is not None and model.varying:
        means = np.bincount(table.groups.index, table.y) / np.bincount(table.groups.index)
        if len(flat := np.flatnonzero((means == 0) | (means == fit.noise.highest))):
            yield (
                "In these groups every count is at one end of its range, so their constants are "
                f"only limits: {listed([table.groups.labels[g] for g in flat])}."
            )
    if isinstance(fit.noise, Count) and not model.varying and _is_stopped(fit, fit.noise, judge):
        yield (
            "On some row the formula is at the end of its range, which holds the fit back. The "
            "standard errors are too small. Try a formula that stays in range."
        )
    if fit.noise.name == "binomial" and fit.formula.variables and _separates(fit, judge):
        yield (
            "The formula parts the two outcomes with no overlap. A steeper curve would fit better "
            "still, so its constants are only limits, and their errors say little."
        )
    elif isinstance(fit.noise, Outcome):
        yield from _dispersion(fit, judge)


def undetermined(parameters: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """One remark, if any has no standard error."""
    loose = ", ".join(name for name, each in parameters.items() if each["standard_error"] is None)
    return [f"The data do not determine {loose}: other values fit as well."] * bool(loose)


def _is_stopped(fit: Fit, noise: Count, judge: Judge) -> bool:
    """Whether a standard error's change in some parameter would take a row out of the range."""
    model, steps = fit.model, np.diag(np.nan_to_num(fit.deviations, posinf=0))
    moved = (model.with_values(model.values + step) for step in (*steps, *-steps))
    f = np.array([judge.predict(each) for each in moved])
    return bool(((f < 0) | (f > noise.highest)).any())


def _separates(fit: Fit, judge: Judge) -> bool:
    return bool((judge.rows.y == (judge.predict(fit.model) > 0.5)).all())


def _dispersion(fit: Fit, judge: Judge) -> Iterator[str]:
    """An outcome has no scale to fit, so the rows may not scatter as it says."""
    rows, f = judge.rows, judge.predict(fit.model)
    scatter, spare = fit.noise.scatter(rows, f, 0, 0.0), max(len(rows) - fit.model.fitted, 1)
    ratio = float(np.square((scatter.target - f) * scatter.weights).sum()) / spare
    if ratio > max(1.5, 1 + 3 * math.sqrt(2 / spare)):
        yield (
            f"The rows' variance is {ratio:.2g} times what the loss allows, so the standard errors "
            "are too small, and the form may follow the noise."
        )
    elif ratio < 0.1 and fit.noise.name == "own" and not fit.exact:
        yield (
            f"The rows' variance is {ratio:.2g} of what the loss allows, so the standard errors "
            "are too large, and the form may be too plain. Divide the loss by the noise's scale."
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
