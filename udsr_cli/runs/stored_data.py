"""A table or a series as a run folder holds it: names in run.json, and arrays in rows.npz."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from udsr_cli.data.labels import Groups
from udsr_cli.data.series import Series
from udsr_cli.data.table import Table

_SERIES_ARRAYS = ("times", "values", "drives", "trajectory")
_SERIES_NAMES = ("states", "inputs", "time", "order", "labels", "group", "calendar")


def stored_form(data: Table | Series) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Its names and its arrays."""
    if isinstance(data, Series):
        names: dict[str, Any] = {"series": {name: getattr(data, name) for name in _SERIES_NAMES}}
        if data.initial:  # the names are part of the digest by which a stored run goes on
            names["series"]["initial"] = data.initial
        return names, {name: getattr(data, name) for name in _SERIES_ARRAYS}
    rows: dict[str, np.ndarray] = {"X": data.X, "y": data.y}
    if data.weights is not None:
        rows["weights"] = data.weights
    names = {"headers": data.headers, "symbols": data.symbols, "target": data.target}
    if data.groups is not None:
        rows["groups"] = data.groups.index
        names |= {"group": data.groups.header, "labels": data.groups.labels}
    return names, rows


def restored_data(run: Mapping[str, Any], rows: Mapping[str, np.ndarray]) -> Table | Series:
    """The inverse of `stored_form`. Raises LookupError or ValueError if the two are damaged."""
    return _series(run, rows) if "series" in run else _table(run, rows)


def _table(run: Mapping[str, Any], rows: Mapping[str, np.ndarray]) -> Table:
    if rows["X"].shape != (len(rows["y"]), len(run["symbols"])):
        raise ValueError("the rows do not match the columns")
    groups = None
    if "group" in run:
        groups = Groups(run["group"], tuple(map(str, run["labels"])), rows["groups"])
        if set(groups.index.tolist()) != set(range(len(groups.labels))):
            raise ValueError("the rows do not match the labels")
    names = tuple(run["headers"]), tuple(run["symbols"]), run["target"]
    return Table(rows["X"], rows["y"], rows.get("weights"), *names, tuple(run["notes"]), groups)


def _series(run: Mapping[str, Any], rows: Mapping[str, np.ndarray]) -> Series:
    given = {name: run["series"][name] for name in _SERIES_NAMES}
    parts: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in given.items()}
    parts |= {name: rows[name] for name in _SERIES_ARRAYS}
    series = Series(**parts, notes=tuple(run["notes"]), initial=run["series"].get("initial", {}))
    count = len(series.times)
    shapes = (count,), (count, len(series.states)), (count, len(series.inputs)), (count,)
    if tuple(rows[name].shape for name in _SERIES_ARRAYS) != shapes or series.order not in (1, 2):
        raise ValueError("the rows do not match the columns")
    steps, jumps = np.diff(series.times), np.diff(series.trajectory, prepend=0)
    if not np.isin(jumps, (0, 1)).all() or jumps[0] or not (steps[jumps[1:] == 0] >= 0).all():
        raise ValueError("the rows are not in order of time")
    return series
