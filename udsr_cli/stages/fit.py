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
from udsr_cli.expression.limits import NO_LIMITS
from udsr_cli.inference.judge import Judge
from udsr_cli.inference.model import Model
from udsr_cli.inference.problem import make_problem
from udsr_cli.inference.starts import best_fit
from udsr_cli.stages.folder import RunFolder
from udsr_cli.stages.result import Result
from udsr_cli.stages.scoring import describe, score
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

    def to_json(self) -> dict[str, Any]:
        return {**super().to_json(), "model": self.model}


@np.errstate(all="ignore")
def fit(data: Path | str, text: str, settings: FitSettings, folder: Path) -> FitResult:
    """Every row is fitted and none held out, so the values are those of any other fitting tool."""
    started = time.monotonic()
    stored = Settings(**{key: value for key, value in asdict(settings).items() if key != "start"})
    table, model = _pose(data, text, settings)
    names = model.names
    start = {unicodedata.normalize("NFKC", name): value for name, value in settings.start.items()}
    for name in start.keys() - names:
        raise UsageError(f"start names {name!r}, but the parameters are {', '.join(names)}.")

    rng = np.random.default_rng(settings.seed)
    split = rng.permutation(len(table.y)), np.empty(0, dtype=int)
    loss = "absolute" if settings.loss == "auto" else settings.loss
    problem = make_problem(table.X, table.y, split, table.weights, loss)
    judge, given = Judge(problem, NO_LIMITS), {names.index(n): start[n] for n in start}
    found = judge.assess(best_fit(judge, model, rng, given), "fit", final=True)
    member = found and score(found.formula, "fit", table, split, problem)
    if not found or not member:
        raise UsageError(
            f"The formula {text!r} is undefined on some rows for all the values that were tried. "
            "Check its roots, logarithms and divisions, or give values: start={name: 1.5}."
        )

    if len(names) == len(table.y):
        found = replace(found, deviations=np.full(len(names), np.inf))
    answer = describe(found, member, 1.0, table, settings.errors is not None)
    notes = list(table.notes)
    loose = [name for name, each in answer.parameters.items() if each["standard_error"] is None]
    if len(names) == len(table.y):
        notes.append("With as many parameters as rows, the fit says nothing of their errors.")
    elif loose:
        notes.append(f"The data do not determine {', '.join(loose)}: other values fit as well.")
    if answer.noise and "chi2" in answer.noise:
        notes.append(
            f"χ² per degree of freedom is {answer.noise['chi2'] / answer.noise['dof']:.3g}."
        )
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
        rivals=(answer,),
    )
    command = f"fit {text}" + f" start={start}" * bool(start)
    with RunFolder(folder).claim(table, stored, split, command) as run:
        run.write_result(result)
    return result


def _pose(data: Path | str, text: str, settings: FitSettings) -> tuple[Table, Model]:
    """The inputs are the columns that the formula names, so gaps in others cost no rows."""
    columns, notes = read_columns(data, settings)
    headers = [column.header for column in columns if column.header]
    symbols = symbols_for(headers)
    model = Model.parse(text, symbols)
    used, names = sorted(model.formula.variables), model.names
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
    return table, Model.parse(text, [symbols[i] for i in used])
