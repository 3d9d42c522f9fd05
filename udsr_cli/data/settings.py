"""The keys that say how to read a data file, and the limits on its size."""

from dataclasses import dataclass, field
from typing import Any

from udsr_cli.errors import UsageError

MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 30_000_000
MAX_BYTES = 1_000_000_000  # after decompression
MIN_ROWS = 3
BY_HEADER = "header"  # as a group: the target's columns
LABEL_JOINER = " | "  # between the labels of several columns, and between their headers

# One column's name, a list of names, or None. OmegaConf has no type for that.
Names = Any


@dataclass
class FileSettings:
    # The worksheet of an xlsx file, by name. By default the first with a table.
    sheet: str | None = None
    # The line that names the columns, counted from 1, or 0 if none does. By default it is found.
    header: int | None = None
    # `point` or `comma`. Needed only where every number could be read both ways, as 1,234 can.
    decimal: str | None = None

    def __post_init__(self) -> None:
        if self.header is not None and not 0 <= self.header <= MAX_ROWS:
            raise UsageError("header is a line number from 1, or 0 for a table with no header.")
        if self.decimal not in (None, "point", "comma"):
            raise UsageError(f"decimal must be point or comma, not {self.decimal!r}.")


@dataclass
class TableSettings(FileSettings):
    # The column to explain, or a list of columns that are its replicates. By default the one named
    # `target`, else the last with numbers.
    target: Names = None
    # The columns to explain it with. By default all others with numbers.
    inputs: list[str] | None = None
    # A column of weights for the squared residuals: 2 counts its row twice, and 0 drops it.
    weights: str | None = None
    # A column of the target's measurement errors, as standard deviations.
    errors: str | None = None
    # For inputs, the columns of their errors, as standard deviations: `{x: dx}`.
    input_errors: dict[str, str] = field(default_factory=dict)
    # A column of labels, or a list of columns whose labels combine. The groups share one form, and
    # each has constants of its own. With `header`, each of the target's columns is a group.
    group: Names = None
    # A column with the n of each count, under `loss=binomial`. Rows where it is 0 are dropped.
    trials: str | None = None
    # A column with the factor on each rate, under `loss=poisson`. Rows where it is 0 are dropped.
    exposure: str | None = None
    # The independent variable. With it the answer is differential equations, and `inputs` are
    # measured drives.
    time: str | None = None
    # With `time`: the columns that get an equation. By default all others with numbers.
    states: list[str] | None = None
    # With `time`: the order of the equations, 1 or 2.
    order: int = 1
    # With `time`: the exact values of some states at each trajectory's first time: `{S: 898}`.
    initial: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        FileSettings.__post_init__(self)
        if self.weights is not None and self.errors is not None:
            raise UsageError("Give weights or errors, not both.")
        self.target, self.group = _as_text(self.target, "target"), _as_text(self.group, "group")
        for key in ("inputs", "states", "target", "group"):
            if getattr(self, key) == []:
                raise UsageError(f"{key} is empty: name at least one column.")
        if self.order not in (1, 2):
            raise UsageError(f"order must be 1 or 2, not {self.order}.")
        if self.time is None and (self.states is not None or self.order != 1):
            raise UsageError("states and order are for differential equations: give time= too.")
        if self.time is None and self.initial:
            raise UsageError("initial is for differential equations: give time= too.")

    @property
    def is_binary(self) -> bool:
        """Whether the target is one of two outcomes, which may be words."""
        return False

    @property
    def per(self) -> str | None:
        """The column of trials or exposure, by which counts are divided."""
        return self.trials or self.exposure

    def is_group_column(self, name: str) -> bool:
        """Whether `group` has this name, alone or in a combined header."""
        joined = LABEL_JOINER.join(as_list(self.group))
        return name == joined or name in joined.strip("[]").split(LABEL_JOINER)

    @property
    def needs_text(self) -> bool:
        """Whether some column is wanted as it was written."""
        return self.is_binary or self.group is not None or self.time is not None


def as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _as_text(names: Names, key: str) -> Names:
    """The names as strings, since YAML reads one such as 2024 as a number."""
    if isinstance(names, dict):
        raise UsageError(f"{key} must be a column, or a list of them as in [a, b], not {names!r}.")
    if isinstance(names, list | tuple):
        return list(map(str, names))
    return None if names is None else str(names)


def check_size(rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise UsageError(f"A table may have at most {limit:,} {what}. Save a part of this one.")
