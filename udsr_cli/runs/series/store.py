"""A series and its search in the run folder."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from udsr_cli.data.series import Series
from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.judge import SystemFit
from udsr_cli.dynamics.shooting import Point
from udsr_cli.dynamics.system import System
from udsr_cli.dynamics.variances import Variances
from udsr_cli.expression.operators import VARIABLE
from udsr_cli.runs.folder import ROWS, RUN, RunFolder
from udsr_cli.runs.settings import Settings

SYSTEMS = "systems.npz"
_ARRAYS = ("times", "values", "drives", "trajectory")
_NAMES = ("states", "inputs", "time", "order", "labels", "group", "calendar")


def claim(
    folder: RunFolder, series: Series, settings: Settings, command: str = "solve"
) -> AbstractContextManager[RunFolder]:
    names = {"series": {name: getattr(series, name) for name in _NAMES}}
    rows = {name: getattr(series, name) for name in _ARRAYS}
    return folder.claim_rows(rows, {}, names, series.notes, settings, command)


def read_series(folder: RunFolder) -> Series:
    run, (_, rows) = folder.read_json(RUN), folder.read_arrays(ROWS)
    with folder.reading(f"{RUN} or {ROWS}"):
        given = {name: run["series"][name] for name in _NAMES}
        names: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in given.items()
        }
        names |= {name: rows[name] for name in _ARRAYS}
        series = Series(**names, notes=tuple(run["notes"]))
        count = len(series.times)
        shapes = (count,), (count, len(series.states)), (count, len(series.inputs)), (count,)
        if tuple(rows[name].shape for name in _ARRAYS) != shapes or series.order not in (1, 2):
            raise ValueError("the rows do not match the columns")
        steps, jumps = np.diff(series.times), np.diff(series.trajectory, prepend=0)
        if not np.isin(jumps, (0, 1)).all() or jumps[0] or not (steps[jumps[1:] == 0] >= 0).all():
            raise ValueError("the rows are not in order of time")
        return series


def write_systems(folder: RunFolder, fits: Sequence[SystemFit], progress: dict[str, Any]) -> None:
    """Each with its path and noise, from which it is fitted again at once."""
    systems = [{"equations": fit.system.to_json(), "found_by": fit.found_by} for fit in fits]
    arrays = {
        "paths": np.array([fit.point.path for fit in fits]),
        "variances": np.array([fit.point.variances for fit in fits]),
    }
    folder.write_arrays(SYSTEMS, progress | {"systems": systems}, arrays)


def read_systems(folder: RunFolder, grid: Grid) -> tuple[list[tuple[System, Point, str]], dict]:
    header, arrays = folder.read_arrays(SYSTEMS)

    def stored() -> Iterator[tuple[System, Point, str]]:
        parts = header["systems"], arrays["paths"], arrays["variances"]
        for entry, path, variances in zip(*parts, strict=True):
            system = System.from_json(entry["equations"])
            is_ours = max(system.joint.formula.tokens) - VARIABLE < grid.n_inputs
            is_ours &= len(system.equations) == grid.equations
            if not is_ours or (path.shape, variances.shape) != (grid.rough.shape, (3, grid.width)):
                raise ValueError("the systems do not match the series")
            point = Point(
                system.joint.values, path.astype(float), Variances(*variances.astype(float))
            )
            yield system, point, str(entry["found_by"])

    with folder.reading(SYSTEMS):
        return list(stored()), header
