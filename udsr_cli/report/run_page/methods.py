"""A paragraph on how a result was found, for the methods of a paper."""

from collections.abc import Iterator
from importlib import metadata

import numpy as np

from udsr_cli.data.series import Series
from udsr_cli.data.table import Table
from udsr_cli.runs.graph import CATALOGUE
from udsr_cli.runs.result import Result
from udsr_cli.runs.settings import Settings
from udsr_cli.runs.tables.remarks import HALF_COUNT
from udsr_cli.wording import chance, counted


def methods(
    result: Result,
    data: Table | Series,
    settings: Settings,
    version: str | None,
    fitted: int | None,
    is_answer: bool,
) -> str:
    """`version` is that of the udsr which made the run, and `fitted` counts a table's fitted rows.

    Unless `is_answer`, the user has put another formula in the answer's place.
    """
    program = f"udsr {version or metadata.version('udsr')}"
    model = _model(result, data, fitted, program)
    choice = [_choice(result, settings, is_answer)] if result.model is None else []
    return " ".join([model, *choice, *_fitting(result, data), *_uncertainty(result, data)])


def _model(result: Result, data: Table | Series, fitted: int | None, program: str) -> str:
    answer, variables = result.best, result.variables
    equations = "; ".join(variables.form_lines(answer)) if isinstance(data, Series) else ""
    equations = equations or f"{variables.left_sides[0]} = {answer.form}"
    model = f"{equations} ({answer.name})" if answer.name else equations
    count = np.isfinite(data.values).sum() if isinstance(data, Series) else len(data.y)
    sample = f"a random {fitted:,} of " if fitted and fitted < count else ""
    fitting = f"We fitted {model} to {sample}{counted(int(count), 'measurement')} with {program}."
    legend = [*variables.legend(answer.model.inputs), *answer.definition_lines]
    return f"{fitting} Here {'; '.join(legend)}." if legend else fitting


def _choice(result: Result, settings: Settings, is_answer: bool) -> str:
    source = "the models that we listed" if settings.model else "a symbolic search"
    if CATALOGUE.enabled(settings):
        source += " and a catalogue of standard models"
    if not is_answer:
        return f"We took the form from {source}, although another had a higher probability."
    return (
        f"The form was chosen from {source} by its posterior probability in Laplace's "
        f"approximation, which was {chance(result.best.probability or 0)}."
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
        method = "penalised quasi-likelihood" if answer.likelihood.is_discrete else method
        method += " in a nonlinear mixed-effects model (Lindstrom and Bates, 1990)"
    elif data.input_errors is not None:
        method = "orthogonal distance regression"
    elif answer.likelihood.is_reweighted:
        method = "iteratively reweighted least squares"
    yield f"The parameters were estimated by {method}."
    if any(HALF_COUNT in note for note in result.notes):
        yield "Where counts all had one outcome, half a count of the other was added."
    yield f"The noise was modelled thus: {answer.likelihood.describe()}."
    if isinstance(data, Table) and data.weights is not None and not result.variables.per:
        yield f"Each row was weighted by its stated {'error' if data.has_errors else 'weight'}."
    if "pattern" in answer.likelihood.statistics:
        yield "Errors and intervals were widened for a pattern in the residuals."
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
    if answer.is_certain or not answer.parameters or not answer.likelihood.scale_degrees:
        return
    method = "profile likelihood" if result.variables.surface(answer, data) else "Wald's method"
    yield f"Values are given ± one standard error, with 95% confidence intervals by {method}."
    if result.derived and len(result.posterior().fits) > 1:
        yield "Features of the curve were averaged over the rival forms by their probabilities."
