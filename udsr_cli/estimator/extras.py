"""Group labels, trials and exposure, which come as arguments or as named columns of X."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from udsr_cli.data.counts import check_counts
from udsr_cli.data.labels import clean_labels, joined_labels
from udsr_cli.data.settings import LABEL_JOINER, as_list
from udsr_cli.data.symbols import unused_name
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats

# For each key that names a column, the argument that gives its values.
ARGUMENTS = {"group": "groups", "trials": "trials", "exposure": "exposure"}


@dataclass
class Extras:
    """The header and the values of each, by its key: `group`, `trials` or `exposure`."""

    headers: dict[str, str] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)

    def labels(self, rows: int) -> NDArray | None:
        """Empty where one is missing."""
        if "group" not in self.values:
            return None
        labels = np.asarray(self.values["group"], dtype=object)
        check_length(labels, "groups", rows)
        return clean_labels(labels.tolist())

    def sizes(self, counts: Floats, target: str) -> Floats | None:
        """What the counts are to be divided by."""
        key = next((key for key in ("trials", "exposure") if key in self.values), None)
        if key is None:
            return None
        check_length(np.asarray(self.values[key]), key, len(counts))
        sizes = check_array(self.values[key], ensure_2d=False, dtype=np.float64, input_name=key)
        check_counts(counts, sizes, target, self.headers[key], key == "trials")
        return np.asarray(sizes)


def split_off(X: Any, settings: Mapping[str, Any], **given: Any) -> tuple[Any, Extras]:
    """X without the columns that `settings` names, and those with the arguments `given`."""
    extras = Extras()
    columns = list(getattr(X, "columns", ()))
    for key, argument in ARGUMENTS.items():
        header, values = settings.get(key), given.get(key)
        if header is not None and values is not None:
            raise UsageError(f"Give {argument}= to `fit` or the key {key!r} in settings, not both.")
        if header not in (None, []):
            names = as_list(header) if key == "group" else [header]
            if missing := [name for name in names if name not in columns]:
                name = missing[0]
                raise UsageError(
                    f"The key {key!r} names the column {name!r}, but X is no DataFrame with such "
                    f"a column. `fit` also takes the values, as {argument}=."
                )
            header, values = _joined(X, names)
            X = X[[column for column in X.columns if column not in names]]
        elif values is not None:
            # A later DataFrame may bring the column by this name, so it must be no input's.
            own = getattr(values, "name", None)
            header = unused_name(own if isinstance(own, str) else key, columns)
        if values is not None:
            extras.headers[key], extras.values[key] = str(header), values
    return X, extras


def extras_after_fit(X: Any, headers: Mapping[str, str], **given: Any) -> Extras:
    """After a fit: the arguments `given`, or else the columns that have the fit's `headers`."""
    extras = Extras(dict(headers))
    for key, values in given.items():
        if values is not None and key not in headers:
            raise UsageError(f"The model was fitted without {ARGUMENTS[key]}, so leave that out.")
        if values is None and key in headers:
            for names in (headers[key].split(LABEL_JOINER), [headers[key]]):
                if set(names) <= set(getattr(X, "columns", ())):
                    _, values = _joined(X, names)
        if values is not None:
            extras.values[key] = values
    return extras


def _joined(X: Any, names: list[str]) -> tuple[str, Any]:
    """The header and values of one column, or the combined labels of several."""
    if len(names) == 1:
        return names[0], X[names[0]]
    return joined_labels([(name, clean_labels(list(X[name]))) for name in names])


def check_length(values: NDArray, name: str, rows: int) -> None:
    if values.shape != (rows,):
        raise UsageError(f"{name} has the shape {values.shape}, but X has {rows} rows.")
