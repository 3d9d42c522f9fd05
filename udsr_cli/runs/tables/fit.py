"""Fitting a given formula to a table: the user's in `udsr fit`, or a stored result's again."""

from dataclasses import replace

import numpy as np

from udsr_cli.catalogue.entries import read_catalogue
from udsr_cli.catalogue.recipes import Recipe
from udsr_cli.data.columns import Column
from udsr_cli.data.reading import select_table
from udsr_cli.data.symbols import symbols_for
from udsr_cli.data.table import Table
from udsr_cli.errors import UsageError
from udsr_cli.expression.definitions import read_definitions
from udsr_cli.expression.limits import NO_LIMITS
from udsr_cli.expression.parsing import as_parsed
from udsr_cli.expression.shapes import ShapeConstraints
from udsr_cli.fitting.starts import COMPARED_ROWS
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import MAX_PARAMETERS, Curve
from udsr_cli.models.specification import bounded
from udsr_cli.posterior.differences import differences
from udsr_cli.posterior.estimates import reported
from udsr_cli.posterior.pooling import pooled
from udsr_cli.posterior.swaps import mirror_images, swappable
from udsr_cli.runs.fitted import Fitted
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.remarks import undetermined
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.runs.settings import FitSettings, Settings
from udsr_cli.runs.tables.describing import describe
from udsr_cli.runs.tables.posing import check_constants, pose
from udsr_cli.runs.tables.remarks import remarks
from udsr_cli.runs.tables.variables import TableVariables
from udsr_cli.selection.curve_fit import CurveFit, best_of
from udsr_cli.selection.grouping import GroupFitter
from udsr_cli.selection.judge import Judge
from udsr_cli.selection.orthogonal_judge import final_judge
from udsr_cli.selection.shaping import fit_with_shapes
from udsr_cli.selection.specified import fit_written


@np.errstate(all="ignore")
def fit_formula(
    columns: list[Column], notes: list[str], text: str, settings: FitSettings
) -> Fitted:
    """Every row is fitted and none held out, so the values are those of any other fitting tool."""
    fit_model = fit_written
    if settings.model:
        table = select_table(columns, notes, settings)
        catalogue = read_catalogue(settings.stored.catalogue)
        recipe = Recipe(text, catalogue, table.headers, table.target)
        model, fit_model = recipe.model, recipe.fit
    else:
        table, model = _read(columns, notes, text, settings)
    if model.count > min(MAX_PARAMETERS, measured := Rows.of(table).measured):
        raise UsageError(
            f"The formula has {model.count} parameters. It may have one for each of the "
            f"{measured:,} measured rows, and {MAX_PARAMETERS} at most."
        )
    names = model.names
    start = settings.checked_start(model.names)
    rng = np.random.default_rng(settings.seed)
    split = rng.permutation(len(table.y)), np.empty(0, dtype=int)
    check_constants(table, settings, names)
    # With pooling, the groups may have too few rows to be fitted one by one.
    drawn = settings.group_constants if settings.is_pooled else None
    drawn = drawn and list(map(as_parsed, drawn))
    posed = replace(settings, group_constants=None) if drawn else settings
    problem = pose(table, replace(posed, loss=settings.fitted_loss), split)
    model = bounded(model, settings.named_bounds)
    limits = replace(
        NO_LIMITS, shapes=ShapeConstraints.from_settings(settings, table.names, table.X)
    )
    judge = Judge(problem, limits)
    given = {names.index(name): start[name] for name in start}
    found = fit_model(judge, model, "fit", rng, given)
    if found and posed.group_constants and not (given or settings.model):
        mirrors = mirror_images(found, judge.rows, found.model.varying)
        starts = (dict(enumerate(each.values)) for each in mirrors)
        found = best_of([found, *(fit_model(judge, model, "fit", rng, each) for each in starts)])
    found, notes = fit_with_shapes(judge, found, table.symbols)
    others = []
    if found and found.model.varying and not settings.is_pooled:
        others = GroupFitter(judge, rng).close_rivals(found)
    judge = final = final_judge(judge)

    def finished(fit: CurveFit) -> CurveFit | None:
        return final.assess(final.settle(fit.model, 50, 1e-9), "fit", final=True)

    def described(fit: CurveFit) -> ReportedFit | None:
        near = final.near(fit.model)
        return describe(reported(fit, near), near, table, split)

    if found and table.input_errors is not None:
        found = finished(found)
    if found:
        found, *others = sorted([found, *filter(None, map(finished, others))], key=lambda f: f.rank)
    if found and settings.is_pooled:
        found = pooled(found, judge, None if drawn is None else list(map(names.index, drawn)))
        if found is None:
            raise UsageError(
                "The mixed-effects fit failed, or broke a shape. Try other group_constants or "
                "start values, or leave pooling out."
            )
    plain = found
    judge = judge.near(found.model) if found else judge
    found = found and reported(found, judge)
    answer = found and describe(found, judge, table, split)
    if not (plain and found and answer):
        fault = "undefined" if problem.plainest.has_scale else "undefined, or out of range,"
        within = " within the bounds" if model.bounds else ""
        raise UsageError(
            f"The formula {text!r} is {fault} on some rows for all the values that were tried"
            f"{within}. Check its roots, logarithms and divisions, or give values: "
            "start={name: 1.5}."
        )
    if not answer.likelihood.scale_degrees:
        covariance = answer.covariance._replace(errors=np.full(len(names), np.inf))
        answer = replace(answer, covariance=covariance)
    notes += remarks(found, answer, judge, table)
    # A standard model has its own signs and order.
    if not settings.model and (pairs := swappable(found, problem.quick.take(slice(COMPARED_ROWS)))):
        swaps = "; ".join(f"{names[j]} and {names[k]}" for j, k in pairs)
        notes.append(
            f"These constants can swap, for the same curve: {swaps}. Bounds can prevent it."
        )
    notes += _notes_on_errors(answer)
    is_exact = answer.error <= problem.tolerance and not undetermined(answer.parameters)
    answer = replace(answer, exact=is_exact and answer.likelihood.degrees > 0)
    variables = TableVariables.of(table, settings.per)
    tests, rivals = differences(plain, answer, judge), list(filter(None, map(described, others)))
    return Fitted(table, split, settings, variables, answer, notes, tests, rivals)


def _notes_on_errors(answer: ReportedFit) -> list[str]:
    if answer.likelihood.scale_degrees:
        notes = undetermined(answer.parameters)
    else:
        notes = ["With as many parameters as rows, the fit says nothing of their errors."]
    if "chi2" in (statistics := answer.likelihood.statistics):
        notes.append(f"χ² per degree of freedom is {statistics['chi2'] / statistics['dof']:.3g}.")
    return notes


@np.errstate(all="ignore")
def assess_stored(folder: RunFolder, settings: Settings, stored: ReportedFit) -> ReportedFit | None:
    """The stored formula, scored as it is on the folder's rows."""
    table = folder.read_data()
    split = folder.read_split()
    judge = Judge(pose(table, settings, split), NO_LIMITS)
    assert isinstance(stored.model, Curve)
    fit = judge.assess(stored.model, stored.found_by, final=True)
    return describe(fit, judge, table, split) if fit else None


def _read(
    columns: list[Column], notes: list[str], text: str, settings: FitSettings
) -> tuple[Table, Curve]:
    """The table and the formula. Gaps in columns that it does not name cost no rows."""
    headers = [column.header for column in columns if column.header]
    symbols = symbols_for(headers)
    definitions = read_definitions(settings.define)
    model = Curve.parse(text, symbols, definitions)
    used = sorted(model.formula.variables)
    if not used:
        raise UsageError(f"The formula {text!r} uses none of the columns: {', '.join(symbols)}.")
    inputs = [headers[i] for i in used]
    if settings.inputs is not None:
        raise UsageError("fit takes its inputs from the formula, so leave inputs= out.")
    table = select_table(columns, notes, replace(settings, inputs=inputs))
    return table, Curve.parse(text, [symbols[i] for i in used], definitions)
