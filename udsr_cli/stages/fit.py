"""Fitting the free names of the user's own formula."""

import time
import unicodedata
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from udsr_cli.data.reading import read_columns, select_table
from udsr_cli.data.settings import TableSettings
from udsr_cli.data.symbols import symbols_for
from udsr_cli.data.table import Table
from udsr_cli.errors import UsageError
from udsr_cli.expression.parsing import parse_with_parameters
from udsr_cli.inference.parametric.least_squares import fit_parameters, standard_errors
from udsr_cli.inference.parametric.model import Model
from udsr_cli.inference.problem import make_problem
from udsr_cli.stages.folder import RunFolder
from udsr_cli.stages.result import Result
from udsr_cli.stages.scoring import score
from udsr_cli.stages.settings import Settings

MAX_PARAMETERS = 50


@dataclass
class FitSettings(TableSettings):
    loss: str = Settings.loss
    seed: int = Settings.seed
    # Starting values by name. The others are searched for.
    start: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class FitResult(Result):
    model: str = ""  # as the user wrote it
    # For each name, its `value` and its `standard_error`, which is None if the data cannot tell.
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return {**super().to_json(), "model": self.model, "parameters": self.parameters}


def fit(data: Path | str, text: str, settings: FitSettings, folder: Path) -> FitResult:
    """Every row is fitted and none held out, so the values are those of any other fitting tool."""
    started = time.monotonic()
    stored = Settings(**{key: value for key, value in asdict(settings).items() if key != "start"})
    table, model, names = _pose(data, text, settings)
    start = {unicodedata.normalize("NFKC", name): value for name, value in settings.start.items()}
    for name in start.keys() - names:
        raise UsageError(f"start names {name!r}, but the parameters are {', '.join(names)}.")

    rng = np.random.default_rng(settings.seed)
    split = rng.permutation(len(table.y)), np.empty(0, dtype=int)
    problem = make_problem(table.X, table.y, split, table.weights, settings.loss)
    values = fit_parameters(model, problem.train, rng, {names.index(n): start[n] for n in start})
    member = None if values is None else score(model.bind(values), "fit", table, split, problem)
    if values is None or member is None:
        raise UsageError(
            f"The formula {text!r} is undefined on some rows for all the values that were tried. "
            "Check its roots, logarithms and divisions, or give values: start={name: 1.5}."
        )

    errors = standard_errors(model, problem.train, values)
    notes = list(table.notes)
    loose = [name for name, error in zip(names, errors, strict=True) if error is None]
    if len(names) == len(table.y):
        notes.append("With as many parameters as rows, the fit says nothing of their errors.")
    elif loose:
        notes.append(f"The data do not determine {', '.join(loose)}: other values fit as well.")
    if settings.errors is not None and table.weights is not None and len(table.y) > len(names):
        misses = (table.y - member.formula.evaluate(table.X)) * table.weights
        reduced = misses @ misses / (len(misses) - len(names))
        notes.append(f"χ² per degree of freedom is {reduced:.3g}.")
    seconds = time.monotonic() - started
    result = FitResult(
        status="exact" if member.error <= problem.tolerance and not loose else "finished",
        target=table.target,
        variables=dict(zip(table.symbols, table.headers, strict=True)),
        front=(member,),
        chosen=0,
        stages={"fit": {"seconds": seconds, "evaluations": 1}},
        seconds=seconds,
        notes=tuple(notes),
        model=text,
        parameters={
            name: {"value": float(value), "standard_error": error}
            for name, value, error in zip(names, values, errors, strict=True)
        },
    )
    command = f"fit {text}" + f" start={start}" * bool(start)
    with RunFolder(folder).claim(table, stored, split, command) as run:
        run.write_result(result)
    return result


def _pose(data: Path | str, text: str, settings: FitSettings) -> tuple[Table, Model, list[str]]:
    """The inputs are the columns that the formula names, so gaps in others cost no rows."""
    columns, notes = read_columns(data, settings)
    headers = [column.header for column in columns if column.header]
    symbols = symbols_for(headers)
    formula, names = parse_with_parameters(text, symbols)
    used = [i for i in sorted(formula.variables) if i < len(symbols)]
    if not used:
        raise UsageError(f"The formula {text!r} uses none of the columns: {', '.join(symbols)}.")
    inputs = [headers[i] for i in used]
    if settings.inputs is not None:
        raise UsageError("fit takes its inputs from the formula, so leave inputs= out.")
    table = select_table(columns, notes, replace(settings, inputs=inputs))
    if len(names) > min(MAX_PARAMETERS, len(table.y)):
        raise UsageError(
            f"The formula has {len(names)} parameters. It may have one for each of the "
            f"{len(table.y):,} rows, and {MAX_PARAMETERS} at most."
        )
    formula, names = parse_with_parameters(text, [symbols[i] for i in used])
    return table, Model(formula, len(used), len(names)), names
