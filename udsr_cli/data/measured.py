"""Reading censored values such as <0.05, and values with errors such as 1.2 ± 0.1."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from udsr_cli.data.cells import is_gap, plain_number, split_value
from udsr_cli.data.columns import Column
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats
from udsr_cli.wording import counted


class Readings(NamedTuple):
    values: Floats  # not finite where one is missing
    sides: NDArray[np.int8]  # -1 if the truth lies below the value, 1 if above it, and else 0
    errors: Floats  # NaN where none is stated

    @staticmethod
    def plain(values: Floats) -> "Readings":
        return Readings(values, np.zeros(len(values), np.int8), np.full(len(values), np.nan))


def read_measured(column: Column, limits: bool = True) -> Readings:
    """The column's values, limits and errors.

    Raises UsageError for any other text, and for a limit unless `limits`.
    """
    if column.stray is None:
        return Readings.plain(column.numbers)
    found = Readings.plain(column.numbers.copy())
    cells = column.cells
    for row in np.flatnonzero(np.isnan(column.numbers)):
        if is_gap(cell := cells[row]):
            continue
        side, parts = split_value(cell)
        numbers = [plain_number(part, column.decimal) for part in parts]
        if None in numbers or (side and not limits):
            raise column.not_a_number(column.lines[row], cell.strip())
        value, *error = (float(str(number)) for number in numbers)
        found.values[row], found.sides[row] = value, side
        found.errors[row] = error[0] if error else np.nan
    return found


def measured_values(column: Column) -> Floats:
    """The values without their errors. NaN where a cell is a gap or only a limit."""
    found = read_measured(column)
    return np.where(np.isfinite(found.values) & (found.sides == 0), found.values, np.nan)


def stated_errors(target: Readings, name: str, lines: np.ndarray) -> Floats | None:
    """The errors in the target's own cells, if it has any. Then each measured value needs one."""
    if np.isnan(target.errors).all():
        return None
    lacking = np.isfinite(target.values) & (target.sides == 0) & ~(target.errors > 0)
    if lacking.any():
        raise UsageError(
            f"Cells of {name!r} have errors, as in 1.2 ± 0.1, but line {lines[lacking.argmax()]} "
            "has none above 0. Give each value its error, or none of them."
        )
    return target.errors


def with_errors_of_limits(errors: Floats, target: Readings, notes: list[str]) -> Floats:
    """The target's `errors`. A limit that has none gets that of the nearest measured value."""
    lacking = (target.sides != 0) & np.isnan(errors)
    known = np.isfinite(errors) & np.isfinite(target.values)
    if not (lacking.any() and known.any()):
        return errors
    errors = errors.copy()
    limits, place = np.unique(target.values[lacking], return_inverse=True)
    values = target.values[known]
    nearest = [np.abs(values - limit).argmin() for limit in limits]
    errors[lacking] = errors[known][nearest][place]
    notes.append("A limit with no error has that of the nearest measured value.")
    return errors


def limits_note(sides: np.ndarray, name: str) -> str:
    counts = {"upper limit": int((sides < 0).sum()), "lower limit": int((sides > 0).sum())}
    limits = " and ".join(counted(count, kind) for kind, count in counts.items() if count)
    return f"{name!r} is censored: its {len(sides):,} values include {limits}."
