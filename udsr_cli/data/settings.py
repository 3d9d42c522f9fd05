"""What to read from a table file, and how large it may be."""

from dataclasses import dataclass, field

from udsr_cli.errors import UsageError

MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 30_000_000
MAX_BYTES = 1_000_000_000  # after decompression
MIN_ROWS = 3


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
    # The column to explain. By default the one named `target`, else the last with numbers.
    target: str | None = None
    # The columns to explain it with. By default all others with numbers.
    inputs: list[str] | None = None
    # A column of weights for the squared residuals: 2 counts its row twice, and 0 drops it.
    weights: str | None = None
    # A column of the target's measurement errors, as standard deviations.
    errors: str | None = None
    # A column of labels. The groups share one form, and each has constants of its own.
    group: str | None = None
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
        for key in ("inputs", "states"):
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
    def needs_text(self) -> bool:
        """Whether some column is wanted as it was written."""
        return self.is_binary or self.group is not None or self.time is not None


def check_size(rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise UsageError(f"A table may have at most {limit:,} {what}. Save a part of this one.")
