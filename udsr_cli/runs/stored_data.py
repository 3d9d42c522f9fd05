"""A table or a series as a run folder holds it: names in run.json, and arrays in rows.npz."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from udsr_cli.data.labels import Groups
from udsr_cli.data.series import Series
from udsr_cli.data.table import Table

_SERIES_ARRAYS = ("times", "values", "drives", "trajectory")
_SERIES_NAMES = ("states", "inputs", "time", "order", "labels", "group", "calendar")
# A table has these only if it needs them.
_TABLE_ARRAYS, _TABLE_NAMES = ("censoring", "input_errors", "lines"), ("origins", "date_orders")
# These only say how the file was written, so a run goes on with the same data saved in another way.
_NOT_DATA = ("lines", "date_orders", "has_errors")


def stored_form(data: Table | Series) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Its names and its arrays."""
    if isinstance(data, Series):
        names: dict[str, Any] = {"series": {name: getattr(data, name) for name in _SERIES_NAMES}}
        if data.initial:  # the names are part of the digest by which a stored run goes on
            names["series"]["initial"] = data.initial
        return names, _arrays(data, *_SERIES_ARRAYS, "lines")
    rows = _arrays(data, "X", "y", "weights")
    names = {"headers": data.headers, "symbols": data.symbols, "target": data.target}
    if data.groups is not None:
        rows["groups"] = data.groups.index
        names |= {"group": data.groups.header, "labels": data.groups.labels}
    names |= {name: dict(getattr(data, name)) for name in _TABLE_NAMES if getattr(data, name)}
    return names | {"has_errors": data.has_errors}, rows | _arrays(data, *_TABLE_ARRAYS)


def data_digest(data: Table | Series) -> str:
    """The SHA-256 of the rows and their names, by which a resumed run knows its data."""
    names, rows = ({k: v for k, v in p.items() if k not in _NOT_DATA} for p in stored_form(data))
    digest = hashlib.sha256(json.dumps(names).encode())
    for array in rows.values():
        digest.update(np.ascontiguousarray(array, dtype="<f8").data)
    return digest.hexdigest()


def _arrays(data: Table | Series, *names: str) -> dict[str, np.ndarray]:
    return {name: getattr(data, name) for name in names if getattr(data, name) is not None}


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
    more: dict[str, Any] = {name: rows[name] for name in _TABLE_ARRAYS if name in rows}
    if any(a.shape != rows["X" if k == "input_errors" else "y"].shape for k, a in more.items()):
        raise ValueError("the rows do not match the columns")
    more |= {name: dict(run.get(name, {})) for name in _TABLE_NAMES}
    more |= {"notes": tuple(run["notes"]), "has_errors": bool(run["has_errors"])}
    return Table(rows["X"], rows["y"], rows.get("weights"), *names, groups=groups, **more)


def _series(run: Mapping[str, Any], rows: Mapping[str, np.ndarray]) -> Series:
    given = {name: run["series"][name] for name in _SERIES_NAMES}
    parts: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in given.items()}
    parts |= {name: rows[name] for name in _SERIES_ARRAYS}
    parts["initial"] = run["series"].get("initial", {})
    series = Series(**parts, notes=tuple(run["notes"]), lines=rows.get("lines"))
    count = len(series.times)
    shapes = (count,), (count, len(series.states)), (count, len(series.inputs)), (count,)
    if tuple(rows[name].shape for name in _SERIES_ARRAYS) != shapes or series.order not in (1, 2):
        raise ValueError("the rows do not match the columns")
    steps, jumps = np.diff(series.times), np.diff(series.trajectory, prepend=0)
    if not np.isin(jumps, (0, 1)).all() or jumps[0] or not (steps[jumps[1:] == 0] >= 0).all():
        raise ValueError("the rows are not in order of time")
    return series
