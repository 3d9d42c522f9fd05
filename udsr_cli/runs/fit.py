"""Fitting the free names of the user's own formula."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from udsr_cli.data.reading import read_columns, select_table
from udsr_cli.data.symbols import symbols_for
from udsr_cli.data.table import Table
from udsr_cli.errors import UsageError
from udsr_cli.expression.definitions import read_definitions
from udsr_cli.expression.limits import NO_LIMITS
from udsr_cli.expression.parsing import as_parsed
from udsr_cli.expression.shape_settings import ShapeSettings
from udsr_cli.expression.shapes import Shapes
from udsr_cli.fitting.starts import COMPARED_ROWS
from udsr_cli.likelihoods.counts import Outcome
from udsr_cli.models.curve import MAX_PARAMETERS, Curve
from udsr_cli.models.specification import bounded
from udsr_cli.posterior.estimates import reported
from udsr_cli.posterior.swaps import swappable
from udsr_cli.runs.describing import describe
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.posing import ModelSettings, check_constants, pose
from udsr_cli.runs.remarks import remarks, undetermined
from udsr_cli.runs.result import Result
from udsr_cli.runs.scoring import score_fit
from udsr_cli.runs.settings import Settings
from udsr_cli.selection.judge import Judge
from udsr_cli.selection.shaping import fit_with_shapes
from udsr_cli.selection.specified import fit_written


@dataclass
class FitSettings(ShapeSettings, ModelSettings):
    # Fixes the random starts.
    seed: int = Settings.seed
    # Starting values by name: `{w: 6.3}`. The others are searched for.
    start: dict[str, float] = field(default_factory=dict)

    @property
    def stored(self) -> Settings:
        """As a run folder keeps them."""
        return Settings(**{key: value for key, value in asdict(self).items() if key != "start"})

    def checked_start(self, names: Sequence[str]) -> dict[str, float]:
        start = {as_parsed(name): value for name, value in self.start.items()}
        for name in start.keys() - names:
            raise UsageError(f"start names {name!r}, but the parameters are {', '.join(names)}.")
        for name, (low, high) in self.named_bounds.items():
            if name in start and not low <= start[name] <= high:
                raise UsageError(
                    f"The start of {name!r}, {start[name]:g}, lies outside its bounds."
                )
        return start


@dataclass(frozen=True)
class FitResult(Result):
    model: str = ""  # as the user wrote it

    def to_json(self) -> dict[str, Any]:
        return {**super().to_json(), "model": self.model}


@np.errstate(all="ignore")
def fit(data: Path | str, text: str, settings: FitSettings, folder: Path) -> FitResult:
    """Every row is fitted and none held out, so the values are those of any other fitting tool."""
    started = time.monotonic()
    stored = settings.stored
    table, model = _pose(data, text, settings)
    names = model.names
    start = settings.checked_start(names)

    rng = np.random.default_rng(settings.seed)
    split = rng.permutation(len(table.y)), np.empty(0, dtype=int)
    loss = "absolute" if settings.loss == "auto" else settings.loss
    check_constants(table, settings, names)
    problem = pose(table, replace(settings, loss=loss), split)
    model = bounded(model, settings.named_bounds)
    limits = replace(NO_LIMITS, shapes=Shapes.from_settings(settings, table.names, table.X))
    judge, given = Judge(problem, limits), {names.index(n): start[n] for n in start}
    found = fit_written(judge, model, "fit", rng, given)
    found, on_shapes = fit_with_shapes(judge, found, table.symbols)
    found = found and reported(found, judge)
    member = found and score_fit(found, table, split, judge)
    if not found or not member:
        fault = "undefined" + ", or out of range," * isinstance(problem.likelihoods[0], Outcome)
        raise UsageError(
            f"The formula {text!r} is {fault} on some rows for all the values that were tried"
            f"{' within the bounds' * bool(model.bounds)}. "
            "Check its roots, logarithms and divisions, or give values: start={name: 1.5}."
        )

    if is_saturated := found.model.fitted >= len(table.y):
        found = replace(found, deviations=np.full(len(names), np.inf))
    answer = describe(found, member, 1.0, table, problem, settings)
    notes = [*table.notes, *on_shapes, *remarks(found, answer, judge, table)]
    if pairs := swappable(found, problem.quick.take(slice(COMPARED_ROWS))):
        listed = "; ".join(f"{names[j]} and {names[k]}" for j, k in pairs)
        notes.append(
            f"These constants can swap, for the same curve: {listed}. Bounds can prevent it."
        )
    is_free = np.asarray(~found.model.at_bounds.all(axis=0))
    loose = undetermined({name: answer.parameters[name] for name in compress(names, is_free)})
    if is_saturated:
        notes.append("With as many parameters as rows, the fit says nothing of their errors.")
    else:
        notes += loose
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
        group=table.group,
        ranges=table.ranges,
        rivals=(answer,),
    )
    command = f"fit {text}" + f" start={start}" * bool(start)
    with RunFolder(folder).claim(table, stored, split, command) as run:
        run.write_result(result)
    return result


def _pose(data: Path | str, text: str, settings: FitSettings) -> tuple[Table, Curve]:
    """The inputs are the columns that the formula names, so gaps in others cost no rows."""
    columns, notes = read_columns(data, settings)
    headers = [column.header for column in columns if column.header]
    symbols = symbols_for(headers)
    definitions = read_definitions(settings.define)
    model = Curve.parse(text, symbols, definitions)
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
    return table, Curve.parse(text, [symbols[i] for i in used], definitions)
