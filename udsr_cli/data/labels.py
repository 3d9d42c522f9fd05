"""Group labels: cleaning, combining and matching them, and `Groups`, which indexes the rows."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from udsr_cli.data.cells import MISSING
from udsr_cli.data.columns import Column
from udsr_cli.data.settings import LABEL_JOINER
from udsr_cli.errors import UsageError

MAX_GROUPS = 2_000
# With no exponent, since 1E2 and 2E1 may be wells of a plate. 1,000 is not 1.
_NUMBER = re.compile(r"(-?)0*([0-9]+)(?:(?:\.|,(?!...$))([0-9]*?)0*)?")
_MIDNIGHT = re.compile(r"(?<=-\d\d)[ T]00:00:00(\.0+)?(?=$| \| )")
_IDENTIFIER = re.compile(
    r"(?<![a-z])(id|subject|patient|participant|animal|plant|tree|seed|site|plot|group|batch|run"
    r"|replicate|sample|series|experiment)(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Groups:
    header: str
    labels: tuple[str, ...]  # as they were written, in the order of their first rows
    index: NDArray[np.intp]  # each row's place among them

    @staticmethod
    def of(header: str, labels: Sequence[str] | NDArray) -> Groups:
        places: dict[str, int] = {}
        index = np.array([places.setdefault(label, len(places)) for label in labels], np.intp)
        if len(places) > MAX_GROUPS:
            raise UsageError(
                f"{header!r} has {len(places):,} labels, and the limit is {MAX_GROUPS:,} groups."
            )
        return Groups(header, tuple(places), index)


def labels_of(column: Column) -> NDArray:
    """Each row's label, or an empty text. The column must have been read with its text."""
    return clean_labels(column.cells.tolist())


def joined_labels(parts: Sequence[tuple[str, NDArray]]) -> tuple[str, NDArray]:
    """One header and its labels, from those of several columns. A row needs a label in each."""
    if len(parts) == 1:
        return parts[0]
    for header, labels in parts:
        if LABEL_JOINER in header or (np.strings.find(labels, LABEL_JOINER) >= 0).any():
            raise UsageError(
                f"{header!r} holds {LABEL_JOINER!r}, which is put between the labels of several "
                "columns. Replace it."
            )
    headers, columns = zip(*parts, strict=True)
    rows = zip(*(labels.tolist() for labels in columns), strict=True)
    joined = [LABEL_JOINER.join(row) if all(row) else "" for row in rows]
    return LABEL_JOINER.join(headers), np.array(joined, np.dtypes.StringDType())


def check_not_merged(column: Column, rows: np.ndarray) -> None:
    """Refuse labels that stand once for several of these `rows`, as merged cells leave them."""
    cells = np.strings.strip(column.cells)[rows]
    labelled = cells != ""
    alone = labelled[:-1] & ~labelled[1:]
    if alone.sum() > labelled.sum() / 2:
        raise UsageError(
            f"In {column.header!r}, labels such as {cells[alone.argmax()][:40]!r} stand on one row "
            "with empty cells below, as merged cells leave them. Fill each label down, so that "
            "every row of its group has it."
        )


def clean_labels(cells: Sequence[object]) -> NDArray:
    """The cells as labels, with spaces and Unicode normalised. A missing one is empty."""
    texts = ("" if cell is None else " ".join(str(cell).split()) for cell in cells)
    # Workbooks and data frames add a time to every date.
    labels = (unicodedata.normalize("NFC", _MIDNIGHT.sub("", text)) for text in texts)
    return np.array(["" if t in MISSING else t for t in labels], np.dtypes.StringDType())


def places_of(labels: Sequence[str] | NDArray, known: Sequence[str]) -> NDArray[np.intp]:
    """Each label's place among the known ones, or -1. Another file may spell 1 as 1.0."""
    places = {label: place for place, label in enumerate(known)}
    alike: dict[str, int] = {}
    for label, place in places.items():
        alike[_meaning(label)] = -1 if _meaning(label) in alike else place
    found = {label: places.get(label, alike.get(_meaning(label), -1)) for label in set(labels)}
    return np.array([found[label] for label in labels], np.intp)


def lookalikes(groups: Groups) -> list[str]:
    """A note for the first two labels that may be one group, typed in two ways."""
    seen: dict[str, str] = {}
    for label in groups.labels:
        plain = _meaning(unicodedata.normalize("NFKC", label)).casefold().rstrip(".")
        if (other := seen.setdefault(plain, label)) != label:
            return [f"{other!r} and {label!r} in {groups.header!r} are taken as two groups."]
    return []


def _meaning(label: str) -> str:
    """A key under which spellings of one label agree: 1 and 1.0, or TRUE and True.

    The Python that export/groups.py writes has a copy.
    """
    if LABEL_JOINER in label:
        return LABEL_JOINER.join(map(_meaning, label.split(LABEL_JOINER)))
    if len(label) < 40 and (number := _NUMBER.fullmatch(label)):
        return ".".join(number.groups(""))
    return label.lower() if label.lower() in ("true", "false") else label


def group_hint(columns: Sequence[Column]) -> list[str]:
    """A note that suggests group=, for the first column that looks like labels."""

    def labels_rows(column: Column) -> bool:
        if column.stray:
            return column.repeats
        values = column.values()
        is_few = 1 < len(np.unique(values)) <= len(values) / 2
        return bool(_IDENTIFIER.search(column.header) and is_few and (values % 1 == 0).all())

    header = next((column.header for column in columns if labels_rows(column)), None)
    return [f"If {header!r} labels subjects or runs, try group={header}."] if header else []
