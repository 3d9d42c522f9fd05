"""Fitting the free names of the user's own formula, or of their own system."""

import time
from dataclasses import replace
from pathlib import Path

from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.kinds import kind_of_run
from udsr_cli.runs.result import Result
from udsr_cli.runs.settings import FitSettings


def fit(data: Path | str, text: str, settings: FitSettings, folder: Path) -> Result:
    """Fits the model `text` to the file `data`, and saves the result in `folder`."""
    started = time.monotonic()
    found = kind_of_run(settings).fit(data, text, settings)
    answer, seconds = replace(found.answer, probability=1.0), time.monotonic() - started
    result = Result(
        status="exact" if answer.exact else "finished",
        variables=found.variables,
        rivals=(answer,),
        front=(answer,),
        stages={"fit": {"seconds": seconds, "evaluations": 1}},
        seconds=seconds,
        notes=(*found.data.notes, *found.notes),
        model=text,
    )
    start = settings.checked_start([each.name for each in answer.parameters])
    command = f"fit {text} start={start}" if start else f"fit {text}"
    with RunFolder(folder).claim(found.data, found.split, found.settings.stored, command) as run:
        run.write_result(result)
    return result
