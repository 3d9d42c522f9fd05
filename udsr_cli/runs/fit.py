"""`udsr fit` for either kind of data: fit the user's model, complete the result, and save it."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from udsr_cli.data.columns import Column
from udsr_cli.data.series import Series
from udsr_cli.data.table import Table
from udsr_cli.proposers.warm_up import prepare_kernels
from udsr_cli.runs.completion import check_quantities, completed
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.kinds import kind_of_run
from udsr_cli.runs.result import Result
from udsr_cli.runs.settings import FitSettings
from udsr_cli.selection.ranking import probabilities


def fit(
    columns: list[Column],
    notes: list[str],
    text: str,
    settings: FitSettings,
    folder: Path | None,
    say: Callable[[str], None] = lambda line: None,
) -> tuple[Result, Table | Series]:
    """The fit of the model `text`, which is saved in any `folder`, and the rows that it took.

    `columns` and `notes` are as `read_columns` gives them. `say` is told of any compiling.
    """
    kind = kind_of_run(settings)
    prepare_kernels(kind.kernels, say)
    started = time.monotonic()
    found = kind.fit(columns, notes, text, settings)
    fits = found.answer, *found.rivals
    shares = probabilities([each.behind(found.answer) for each in fits])
    answer, *rivals = (replace(each, probability=p) for each, p in zip(fits, shares, strict=True))
    variables = found.variables
    names = [each.name for each in answer.parameters]
    check_quantities(settings.derive, variables, names)
    result = Result(
        status="exact" if answer.exact else "finished",
        variables=variables,
        rivals=(answer, *rivals),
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
        claim = RunFolder(folder).claim(found.data, found.split, found.settings.stored, command)
        with claim as run:
            run.write_result(result)
    return result, found.data
