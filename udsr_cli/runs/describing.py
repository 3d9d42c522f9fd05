"""A fit as a result lists it: named parameters with their errors, the noise, groups and holes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from udsr_cli.data.table import Table
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.printing import to_numpy_text, to_text
from udsr_cli.fitting.problem import Problem, Rows
from udsr_cli.likelihoods.continuous import Proportional
from udsr_cli.likelihoods.counts import Count, Outcome
from udsr_cli.models.curve import Curve
from udsr_cli.models.readable import named
from udsr_cli.models.template import Template
from udsr_cli.runs.posing import ModelSettings
from udsr_cli.runs.result import Member, Rival
from udsr_cli.selection.judge import CurveFit


@np.errstate(all="ignore")
def describe(
    fit: CurveFit,
    member: Member,
    probability: float,
    table: Table,
    problem: Problem,
    settings: ModelSettings,
    pattern: float = 0.0,
) -> Rival:
    """`pattern` is the size of any that the residuals hold, as a share of the target's spread."""
    model, deviations = named(fit.model, table.symbols), fit.deviations
    groups: dict[str, dict[str, Any]] | None = None
    holes, frame = None, problem.frame
    if table.groups is not None:
        labels = table.groups.labels
        errors = np.tile(deviations, (len(labels), 1))
        errors[:, model.varying] = fit.group_deviations if model.varying else 0
        formulas = member.by_group or [member.formula] * len(labels)
        groups = {
            label: {
                "expression": to_numpy_text(formula, table.symbols),
                "parameters": parameters_of(model.names, *own),
            }
            for label, formula, *own in zip(
                labels, formulas, model.table(len(labels)), errors, strict=True
            )
        }
        if fit.group_covariances is not None and model.varying:
            for own, rows in zip(groups.values(), fit.group_covariances, strict=True):
                own["covariance"] = _finite(rows)
        if fit.group_correlation_roots is not None and model.varying:
            for own, rows in zip(groups.values(), fit.group_correlation_roots, strict=True):
                own["correlation_root"] = _finite(rows)
    if frame and model.holes and not frame.is_blank:
        holes = holes_of(frame.template, model, table.symbols)
    noise = _noise(fit, member, table, settings)
    noise["degrees"] = max(len(problem.train) - model.fitted, 0)
    if pattern:
        noise["pattern"] = pattern
    return Rival(
        member,
        model.form(table.symbols),
        parameters_of(model.names, model.values, deviations),
        probability,
        model.title,
        noise,
        {name: text for name, text in zip(model.names, model.meanings, strict=False) if text},
        tuple(model.names[k] for k in model.varying),
        groups,
        holes,
        _finite(fit.covariance),
        model.slots,
        None if fit.correlation_root is None else _finite(fit.correlation_root),
    )


def _finite(matrix: Floats) -> list[list[float]]:
    return np.nan_to_num(matrix, posinf=1e300, neginf=-1e300).tolist()


def parameters_of(
    names: Sequence[str], values: Floats, errors: Floats
) -> dict[str, dict[str, Any]]:
    return {
        name: {"value": value, "standard_error": error if math.isfinite(error) else None}
        for name, value, error in zip(names, values.tolist(), errors.tolist(), strict=True)
    }


def _noise(fit: CurveFit, member: Member, table: Table, settings: ModelSettings) -> dict[str, Any]:
    weights = np.ones(len(table.y)) if table.weights is None else table.weights
    unit = 1.0 if isinstance(fit.noise, Outcome) else float(weights.max())
    noise: dict[str, Any] = {"model": fit.noise.name, "scale": fit.scale * unit}
    if isinstance(fit.noise, Proportional) and fit.noise.knee:
        noise["floor"] = fit.noise.floor * noise["scale"]
    if table.weights is not None and not isinstance(fit.noise, Outcome):
        noise["weight"] = float(np.median(weights))
    if per := settings.trials or settings.exposure:
        noise["per"] = per
    is_count, spare = isinstance(fit.noise, Count), len(table.y) - fit.model.fitted
    if (is_count or settings.errors is not None) and spare > 0:
        f = member.predict(table.X, table.group_index)
        if is_count:
            rows = Rows(table.X, table.y, weights / weights.max())
            noise["deviance"] = min(2 * fit.noise.scatter(rows, f, 0, 0.0).nll, 1e300)
        else:
            noise["chi2"] = min(float(np.square((table.y - f) * weights).sum()), 1e300)
        noise["dof"] = spare
    return noise


def holes_of(template: Template, model: Curve, symbols: Sequence[str]) -> dict[str, str]:
    """Each in the names of its first call's arguments, where those are plain inputs."""
    found, starts = {}, template.starts(model.holes)
    for k, hole in enumerate(model.holes):
        inputs = [a.tokens[0] - op.VARIABLE for a in template.calls_of(k)[0].arguments]
        is_plain = len(set(inputs) & set(range(len(symbols)))) == len(inputs)
        names = [symbols[i] if is_plain else f"u_{place}" for place, i in enumerate(inputs, 1)]
        own = [*names, *model.names[starts[k] : starts[k + 1]]]
        found[f"{template.holes[k]}({', '.join(names)})"] = to_text(hole.symbolic(len(names)), own)
    return found
