"""Where the table lies among a file's lines: below the titles, and above the totals and notes."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from udsr_cli.data.cells import is_gap, is_nearly_number, is_number
from udsr_cli.data.settings import check_size
from udsr_cli.errors import UsageError

Row = tuple[int, list[str]]  # a line's number, and its cells

SAMPLE_LINES = 400
_FOOTER_LINES = 20
_COMMENT = re.compile(r"\s*(?:#+|%|!|//)")
_TOTAL = re.compile(r"\s*(?:grand )?(?:totals?|sum|mean|average):?\s*", re.IGNORECASE)
_UNIT = re.compile(r"\s*(?:\[.*\]|\(.*\)|-?)\s*")


class NoTable(UsageError):
    """There are no rows of numbers."""


def find_table(
    rows: Iterable[Row], header: int | None, notes: list[str], row_names: bool = False
) -> tuple[list[str], Iterator[Row]]:
    """The names (empty where a column has none), and the rows below, each with a cell a name.

    With `row_names`, the header may leave out the first column, as R and pandas print it.
    What is skipped is added to `notes` as the rows are read.
    """
    rows = iter(rows)
    sample = list(islice(rows, SAMPLE_LINES + (header or 0)))
    # In a column of labels such as #1 and #2, the mark starts no comment.
    marked = [_is_comment(cells) for _, cells in sample if any(map(is_number, cells[1:]))]
    comments = not (marked and all(marked))
    data = [
        (line, cells)
        for line, cells in sample
        if line > (header or 0) and not (comments and _is_comment(cells))
        if any(map(is_nearly_number, cells))
    ]
    if not data:
        raise NoTable("It has no rows of numbers.")
    width = usual_width(cells for _, cells in data)
    check_size(0, width)
    if header is None:
        names, start = _find_header(sample, data, width, row_names)
    else:
        named = [_names(cells, width, row_names) for line, cells in sample if line == header]
        if header and not any(named):
            raise UsageError(f"Line {header} does not name {width} columns, so it is no header.")
        names, start = (named[0], header + 1) if header else (None, data[0][0])
    if names is None:
        notes.append("There is no header, so the columns are named x1, x2, ... from the left.")
        names = [f"x{i + 1}" for i in range(width)]
    body = chain((row for row in sample if row[0] >= start), rows)
    return names, _rectangular(_without_footer(body, width, notes), width, comments, notes)


def usual_width(rows: Iterable[list[str]]) -> int:
    """The commonest number of cells. A tie goes to the later rows, since titles come first."""
    return Counter(reversed([len(cells) for cells in rows])).most_common(1)[0][0]


def _find_header(
    sample: list[Row], data: list[Row], width: int, row_names: bool
) -> tuple[list[str] | None, int]:
    """The names, if a line has them, and the line where the data start."""
    full = [row for row in data if len(row[1]) == width]
    late = [cells for _, cells in full[-20:]]
    numeric = [i for i in range(width) if 2 * sum(is_number(c[i]) for c in late) >= len(late)]
    whole = (r for r in full if all(is_nearly_number(r[1][i]) or is_gap(r[1][i]) for i in numeric))
    start, first = next(whole, full[-1])
    above = [row for row in sample if row[0] < start and _filled(row[1])]
    # The first rows may be damaged ones, or gaps. They belong to the table all the same.
    while len(above) > 1 and _is_data(above[-1][1]):
        start = above.pop()[0]
    if not above:
        # pandas numbers the columns that have no names.
        numbered = [c for c in first if c] == [str(i) for i in range(_filled(first))]
        if numbered and width > 1 and len(full) > 1 and "." in full[1][1][numeric[0]]:
            return first, start + 1
        return None, start

    line, cells = above[-1]
    plain = [row for row in above if not _is_comment(row[1])]
    if plain and _is_comment(cells) and _names(plain[-1][1], width, row_names):
        line, cells = plain[-1]
    names = _names(cells, width, row_names)
    if names is None and _is_comment(cells):
        return None, start
    if names is None:
        raise UsageError(
            f"Line {line} has {_filled(cells)} names, but line {full[0][0]} has {width} values. "
            "Give each column one name (in quotes, if it has spaces or commas), or add header=0 "
            "if there is no header."
        )
    upper = dict(plain).get(line - 1)
    upper = upper and _names(upper, width, False)
    if upper and all(map(_UNIT.fullmatch, names)):
        names = [f"{a} {b}".strip(" -") for a, b in zip(upper, names, strict=True)]
    elif upper and _filled(upper) >= max(_filled(names), 2) and not _is_label(upper):
        raise UsageError(
            f"Lines {line - 1} and {line} could each be the header. Add header={line} if the names "
            f"are on line {line}, or delete that line if it holds units."
        )
    # Rows of gaps right below the header are rows too.
    return names, line + 1


def _names(cells: list[str], width: int, row_names: bool) -> list[str] | None:
    names = [" ".join(cell.split()) for cell in cells]
    if names and _is_comment(names) and (names[0] != "#" or len(names) > width or row_names):
        names[0] = names[0].removeprefix("//").lstrip("#").strip()
        if len(names) > width and names[0] in ("", "%", "!"):
            del names[0]
        elif row_names and not names[0]:
            return None
    elif row_names and len(names) == width - 1:
        names.insert(0, "")
    if _filled(names[width:]) or len(names) < width - 1 or not _filled(names):
        return None
    return names[:width] + [""] * (width - len(names))


def _without_footer(rows: Iterable[Row], width: int, notes: list[str]) -> Iterator[Row]:
    tail: deque[Row] = deque()
    for row in rows:
        tail.append(row)
        if len(tail) > _FOOTER_LINES:
            yield tail.popleft()
    for end in reversed(range(len(tail))):
        line, cells = tail[end]
        if not cells:
            del tail[end]
        elif any(map(_TOTAL.fullmatch, cells[:2])) or (width > 1 and _is_remark(cells, width)):
            notes.append(f"Skipped line {line}, below the table: {' '.join(cells).strip()[:40]!r}.")
            del tail[end]
        elif _filled(cells):
            break
    yield from tail


def _rectangular(
    rows: Iterable[Row], width: int, comments: bool, notes: list[str]
) -> Iterator[Row]:
    skipped = 0
    for line, cells in rows:
        if comments and _is_comment(cells):
            skipped += 1
        elif len(cells) == width:
            yield line, cells
        elif (len(cells) > width and not _filled(cells[width:])) or (width == 1 and not cells):
            yield line, cells[:width] or [""]
        elif _filled(cells):
            raise UsageError(
                f"Line {line} has {len(cells)} values where the others have {width}: "
                f"{' | '.join(cells)[:80]!r}."
            )
    if skipped:
        notes.append(f"Skipped {skipped:,} comment line{'s' * (skipped > 1)} among the rows.")


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _is_comment(cells: list[str]) -> bool:
    return bool(cells) and _COMMENT.match(cells[0]) is not None and not is_gap(cells[0])


def _is_data(cells: list[str]) -> bool:
    return not _is_comment(cells) and (all(map(is_gap, cells)) or any(map(is_number, cells)))


def _is_label(cells: list[str]) -> bool:
    """Such as `Date: | 3 May` or `Rate | 100`, above the header."""
    return cells[0].endswith(":") or any(map(is_number, cells))


def _is_remark(cells: list[str], width: int) -> bool:
    if all(map(is_gap, cells)) or is_number(cells[0]):
        return False
    # A name with nothing after it may be a row of gaps. A remark has several words.
    return len(cells) != width or (_filled(cells) == 1 and len(cells[0].split()) > 2)
