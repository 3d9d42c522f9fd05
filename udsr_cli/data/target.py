"""Choosing the target's columns: those that the user names, or those that the layout shows."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from udsr_cli.data.binary import check_default_outcome
from udsr_cli.data.cells import is_nondetect
from udsr_cli.data.columns import Column, header_of, numeric_columns, symbols_of
from udsr_cli.data.days import holds_dates
from udsr_cli.data.symbols import unused_name
from udsr_cli.data.wide import DataSet, Wide, set_name, subcolumns, wide_layout
from udsr_cli.errors import UsageError
from udsr_cli.wording import listed

BOTH_SIDES = (
    "The target cannot stand on both sides of the formula. Solve the equation for it, or for "
    "another column, and name that with target=."
)
_WITH_UNIT = re.compile(r"[+-]?\d[\d.,]*[^\W\d]\D*")


class TargetColumns(NamedTuple):
    sets: list[DataSet]  # if there are several, each is a group
    # Columns that are no inputs, even if it does without them: statistics, and other data sets.
    related: Sequence[Column] = ()

    @property
    def columns(self) -> list[Column]:
        return [column for each in self.sets for column in each.columns]

    def name(self, columns: list[Column]) -> str:
        """The words that the names of its data sets share, or else `y`."""
        first, *others = (each.name for each in self.sets)
        if others:
            words = [re.split(r"[ _]+", name) for name in (first, *others)]
            first = " ".join(word for word in words[0] if all(word in each for each in words))
        taken = {column.header for column in columns if column not in self.columns}
        return unused_name(first or "y", taken)

    def notes(self, columns: list[Column]) -> list[str]:
        """How its columns are read, unless it is just one."""
        notes = []
        first = self.sets[0]
        headers = listed([header_of(column, columns) for column in first.columns], 6)
        likewise = ", and likewise the other groups" if len(self.sets) > 1 else ""
        if likewise:
            names = listed([each.name for each in self.sets])
            notes.append(f"The data sets side by side are groups: {names}.")
        if first.is_summary:
            notes.append(
                f"Read {headers} as a mean with its scatter and number{likewise}. Each row stands "
                "as that many made-up replicates with exactly that mean and SD. Under Gaussian "
                "noise they give the fit, errors and degrees of freedom of the real ones."
            )
        elif len(first.columns) > 1:
            notes.append(f"Read {headers} as replicates{likewise}.")
        if unused := [header_of(c, columns) for c in self.related if c not in self.columns]:
            notes.append(f"Left out {listed(unused)}, as other statistics or data sets.")
        return notes


def choose_target(
    columns: list[Column],
    free: list[Column],
    inputs: list[Column],
    named: list[Column],
    weight_column: Column | None,
    by_header: bool,
    is_binary: bool,
) -> TargetColumns:
    """`free` columns have no role yet. The user gave the `inputs`, and `named` the target's.

    With `by_header`, each column that is named or found is a data set of its own.
    """
    named = named or [column for column in free if column.header == "target"]
    usable = numeric_columns(free, columns)
    last = named[-1] if named else _last_measurement(free, usable, inputs)
    numbers = [column for column in columns if column in usable or column is weight_column]
    # Dates before the numbers may be the input, and so may a first column with no name.
    is_dated = any(map(holds_dates, takewhile(lambda column: column not in usable, free)))
    has_input = is_dated or not (columns[0].header or columns[0] in usable)
    wide = (
        None
        if named and inputs
        else wide_layout(columns, numbers, inputs, weight_column, has_input)
    )
    if named:
        return _named_target(named, columns, usable, wide, by_header)
    if wide and wide.is_plain and (len(wide.sets) > 1 or not by_header):
        return TargetColumns(wide.sets, wide.columns)
    if by_header and not (wide and wide.sets[0].is_summary):
        rest = usable if inputs or is_dated else usable[1:]
        under = {each for column in rest for each in subcolumns(column, columns, usable)}
        if heads := [column for column in rest if column not in under]:
            return _named_target(heads, columns, usable, None, by_header)
    if wide:
        raise _ask_for_keys(wide, columns, usable, inputs)
    if is_binary:
        check_default_outcome(last, free)
    return TargetColumns([DataSet(header_of(last, columns), [last])])


def _named_target(
    named: list[Column],
    columns: list[Column],
    usable: list[Column],
    wide: Wide | None,
    by_header: bool,
) -> TargetColumns:
    """The `named` columns, each with those under its merged header, or with its SD and N."""
    unnamed = [column for column in usable if column not in named]
    sets = [DataSet(header_of(c, columns), [c, *subcolumns(c, columns, unnamed)]) for c in named]
    related: list[Column] = []
    if wide and wide.is_plain and set(named) <= set(wide.columns):
        summaries = {each.columns[0]: each for each in wide.sets if each.is_summary}
        if set(named) <= set(summaries) and (by_header or len(named) == 1):
            sets = [summaries[column] for column in named]
        if len(wide.sets) > 1 or sets[0].is_summary:
            related = wide.columns
    if len(sets) > 1 and not by_header:
        names = {set_name(each.name) for each in sets if each.columns[0].header}
        sets = [DataSet(names.pop() if len(names) == 1 else "", TargetColumns(sets).columns)]
    return TargetColumns(sets, related)


def _last_measurement(free: list[Column], usable: list[Column], inputs: list[Column]) -> Column:
    """The default target: the last of the `usable` columns.

    Raises UsageError if a later column holds mistyped numbers, since that may be the target.
    """
    for column in free[free.index(usable[-1]) + 1 :] if usable else free:
        if column.stray and (column.quantities or _WITH_UNIT.fullmatch(column.stray[1])):
            if is_nondetect(column.stray[1]):
                raise column.not_a_number(*column.stray)
            raise UsageError(
                f"Line {column.stray[0]} has {column.stray[1][:40]!r} in the column "
                f"{column.header!r}. If that is the target, correct or empty such cells. "
                "If not, name the target with target=."
            )
    if not usable:
        reason = "The table has no column of numbers left to be the target"
        raise UsageError(f"{reason}: each is an input. {BOTH_SIDES}" if inputs else f"{reason}.")
    return usable[-1]


def _ask_for_keys(
    wide: Wide, columns: list[Column], usable: list[Column], inputs: list[Column]
) -> UsageError:
    own = [column for column in wide.columns if column in usable]
    others = [column for column in usable if column not in own]
    if wide.sets[0].is_summary:
        if replicates := wide_layout(columns, others, inputs):  # of which it is the mean
            others = [column for column in others if column not in replicates.columns]
        value = wide.sets[0].columns[0]
        keys = f"target={symbols_of([value], columns)}"
        if others and not inputs:
            keys += f' "inputs=[{symbols_of(others, columns)}]"'
        advice = (
            f"For {header_of(value, columns)!r}, add {keys}, and errors=COLUMN if one holds its "
            "standard error. An SD or SEM needs a column N to be read without keys."
        )
    else:
        advice = (
            f'If they are, add "target=[{symbols_of(own, columns)}]". If each is a group of its '
            "own, add group=header too."
        )
    last = symbols_of(usable[-1:], columns)
    return UsageError(f"{wide.cause} {advice} If the last column is the target, add target={last}.")
