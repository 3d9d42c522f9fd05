"""A paragraph on how a result was found, for the methods of a paper."""

from collections.abc import Iterator
from importlib import metadata

import numpy as np

from udsr_cli.data.series import Series
from udsr_cli.data.table import Table
from udsr_cli.runs.graph import CATALOGUE
from udsr_cli.runs.result import Result
from udsr_cli.runs.settings import Settings
from udsr_cli.wording import chance, counted


def methods(result: Result, data: Table | Series, settings: Settings, version: str | None) -> str:
    """`version` is that of the udsr which made the run."""
    program = f"udsr {version or metadata.version('udsr')}"
    model = _model(result, data, settings, program)
    return " ".join([*model, *_fitting(result, data), *_uncertainty(result, data)])


def _model(result: Result, data: Table | Series, settings: Settings, program: str) -> Iterator[str]:
    answer, variables = result.best, result.variables
    equations = "; ".join(variables.form_lines(answer)) if isinstance(data, Series) else ""
    equations = equations or f"{variables.left_sides[0]} = {answer.form}"
    model = f"{equations} ({answer.name})" if answer.name else equations
    count = np.isfinite(data.values).sum() if isinstance(data, Series) else len(data.y)
    yield f"We fitted {model} to {counted(int(count), 'measurement')} with {program}."
    if result.model is not None:
        return
    source = "the models that we listed" if settings.model else "a symbolic search"
    if CATALOGUE.enabled(settings):
        source += " and a catalogue of standard models"
    yield (
        f"The form was chosen from {source} by its posterior probability in Laplace's "
        f"approximation, which was {chance(answer.probability or 0)}."
    )


def _fitting(result: Result, data: Table | Series) -> Iterator[str]:
    answer = result.best
    if answer.exact:
        yield "The fit was exact to the rounding of the data."
        return
    method = "maximum likelihood"
    if isinstance(data, Series):
        method += " with multiple shooting, together with the initial states"
    elif answer.model.has_population:
        method += " in a nonlinear mixed-effects model (Lindstrom and Bates, 1990)"
    elif data.input_errors is not None:
        method = "orthogonal distance regression"
    elif answer.likelihood.is_reweighted:
        method = "iteratively reweighted least squares"
    yield f"The parameters were estimated by {method}."
    yield f"The noise was modelled thus: {answer.likelihood.describe()}."
    if isinstance(data, Table) and data.censoring is not None:
        limits = counted(int((data.censoring != 0).sum()), "value")
        yield f"The likelihood took {limits} beyond a limit of measurement as censored."
    if varying := [each.name for each in answer.parameters if each.varies]:
        drawn = ", drawn from a normal population" if answer.model.has_population else ""
        yield f"Each {result.variables.group} had its own {', '.join(varying)}{drawn}."
    if answer.likelihood.is_discrete and answer.likelihood.scale != 1:
        yield f"Errors and tests allowed for a dispersion of {answer.likelihood.scale**2:.3g}."
    if result.differences:
        yield (
            "Each parameter was tested for a difference between the groups by the likelihood ratio "
            "of the fits in which it varies and in which it is shared."
        )


def _uncertainty(result: Result, data: Table | Series) -> Iterator[str]:
    answer = result.best
    if answer.is_certain or not answer.parameters:
        return
    method = "profile likelihood" if result.variables.surface(answer, data) else "Wald's method"
    yield f"Values are given ± one standard error, with 95% confidence intervals by {method}."
    if result.derived and len(result.posterior().fits) > 1:
        yield "Features of the curve were averaged over the rival forms by their probabilities."
