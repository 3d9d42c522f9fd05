"""Fitting the free names of the user's own formula, or of their own system."""

import time
from dataclasses import replace
from pathlib import Path

from udsr_cli.data.columns import Column
from udsr_cli.data.series import Series
from udsr_cli.data.table import Table
from udsr_cli.posterior.quantities import QuantityReader
from udsr_cli.runs.completion import completed
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.kinds import kind_of_run
from udsr_cli.runs.result import Result
from udsr_cli.runs.settings import FitSettings


def fit(
    columns: list[Column], notes: list[str], text: str, settings: FitSettings, folder: Path | None
) -> tuple[Result, Table | Series]:
    """The fit of the model `text`, which is saved in any `folder`, and the rows that it took.

    `columns` and `notes` are as `read_columns` gives them.
    """
    started = time.monotonic()
    found = kind_of_run(settings).fit(columns, notes, text, settings)
    answer, variables = replace(found.answer, probability=1.0), found.variables
    names = [each.name for each in answer.parameters]
    for quantity in settings.derive:
        QuantityReader(names, variables.labels, variables.outputs).read(quantity)
    result = Result(
        status="exact" if answer.exact else "finished",
        variables=variables,
        rivals=(answer,),
        front=(answer,),
        stages={},
        seconds=0.0,
        notes=(*found.data.notes, *found.notes),
        model=text,
        differences=found.differences,
    )
    result = completed(result, found.data, settings.derive, settings.catalogue)
    seconds = time.monotonic() - started
    result = replace(
        result, stages={"fit": {"seconds": seconds, "evaluations": 1}}, seconds=seconds
    )
    if folder is not None:
        start = settings.checked_start(names)
        command = f"fit {text} start={start}" if start else f"fit {text}"
        with RunFolder(folder).claim(
            found.data, found.split, found.settings.stored, command
        ) as run:
            run.write_result(result)
    return result, found.data
