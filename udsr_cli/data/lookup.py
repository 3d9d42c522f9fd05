"""Finding the columns that keys name, and reporting those that are named twice or not at all."""

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress

from udsr_cli.data.columns import Column, header_of
from udsr_cli.data.days import holds_dates
from udsr_cli.data.labels import joined_labels, labels_of
from udsr_cli.data.settings import LABEL_JOINER
from udsr_cli.data.symbols import symbols_for
from udsr_cli.errors import UsageError
from udsr_cli.wording import did_you_mean, listed


def column_named(name: str, columns: Sequence[Column]) -> Column:
    """The column with this header, or else with this symbol."""
    headers = [header_of(column, columns) for column in columns]
    canonical = [unicodedata.normalize("NFC", header) for header in headers]
    wanted = unicodedata.normalize("NFC", " ".join(name.split()))
    for names in (canonical, symbols_for(headers)):
        if wanted in names:
            return columns[names.index(wanted)]
    if wanted[:1] + wanted[-1:] == "[]":  # a list of one
        return column_named(wanted[1:-1].strip(" '\""), columns)
    hint = did_you_mean(name, headers) or f"It has {listed(headers, 30)}."
    raise UsageError(f"The table has no column {name!r}. {hint}")


def label_column(names: Sequence[str], columns: Sequence[Column]) -> Column | None:
    """The labels in the columns of these `names`, as one column. None if there are no names."""
    parts = [column_named(name, columns) for name in names]
    if len(parts) < 2:
        return parts[0] if parts else None
    header, labels = joined_labels([(header_of(c, columns), labels_of(c)) for c in parts])
    joined = Column(header, keep_text=True)
    joined.add_cells(parts[0].lines.tolist(), labels.tolist(), "point")
    return joined


def find_labels(header: str | None, columns: Sequence[Column]) -> Column | None:
    """The labels of a run's group `header` in a new table. None if the table lacks them."""
    if not header:
        return None
    for names in ([header], header.split(LABEL_JOINER)):
        with suppress(UsageError):
            return label_column(names, columns)
    return None


def check_chosen_once(used: list[Column | None], columns: Sequence[Column], roles: str) -> None:
    """Refuse a column that is `used` in two roles. `roles` lists them for the message."""
    for column in filter(None, used):
        if used.count(column) > 1:
            name = header_of(column, columns)
            raise UsageError(f"The column {name!r} is chosen twice. It can be only one of {roles}.")


def left_out(unused: Sequence[Column], columns: Sequence[Column]) -> Iterator[str]:
    """A note for each of these columns that has a name or a value."""
    for column in unused:
        name = header_of(column, columns)
        if holds_dates(column):
            yield f"Left out {name!r}, which holds dates. To use them, name them in inputs=."
        elif column.stray is not None:
            yield f"Left out {name!r}, which holds text or dates such as {column.stray[1][:40]!r}."
        elif column.numeric:
            yield f"Left out {name!r}, which numbers the rows."
        elif column.header:
            yield f"Left out {name!r}, which has no values."
