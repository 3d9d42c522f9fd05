"""Finding the table in a file's rows: its header, and the titles, comments and totals to skip."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from udsr_cli.data.cells import MISSING, is_gap, is_nearly_number, is_number
from udsr_cli.data.dates import is_date
from udsr_cli.data.settings import TableSettings, check_size
from udsr_cli.errors import UsageError
from udsr_cli.wording import counted

Row = tuple[int, list[str]]  # a line's number, and its cells

SAMPLE_LINES = 400
_FOOTER_LINES = 20
_COMMENT = re.compile(r"\s*(?:#+|%|!|//)")
_TOTAL = re.compile(r"\s*(?:grand )?(?:totals?|sum|mean|average):?\s*", re.IGNORECASE)
_SUMMARY = re.compile(
    _TOTAL.pattern + r"|\s*(?:median|min|max|count|s\.?d\.?|sem|std|std?\.? ?dev\.?):?\s*",
    re.IGNORECASE,
)
_UNIT = re.compile(r"\s*(?:\[.*\]|\(.*\)|-?)\s*")
_SUBCOLUMN = re.compile(r"\s*(?:mean|sd|sem|n|(?:[a-z]:)?y\d+|rep[a-z]* ?\d+|)\s*", re.IGNORECASE)


class NoTable(UsageError):
    """There are no rows of numbers."""


class _RowShape(NamedTuple):
    width: int
    unnamed: int | None  # the column that the header may leave out
    spaced: bool  # cells are set apart by spaces


def find_table(
    rows: Iterable[Row],
    settings: TableSettings,
    notes: list[str],
    every_row: bool,
    delimiter: str,
    lines: int,
) -> tuple[list[str], Iterator[Row]]:
    """The names (empty where a column has none), and the rows below, each with a cell a name.

    What is skipped is added to `notes` as the rows are read. With `every_row`, no label is a
    reason to skip a row. `lines` is the file's length, or 0 if that is not known.
    """
    rows = iter(rows)
    sample = []
    header = settings.header
    for row in islice(rows, SAMPLE_LINES + (header or 0)):
        check_size(0, len(row[1]))
        sample.append(row)
    # In a column of labels such as #1 and #2, the mark starts no comment.
    marked = [_is_comment(cells) for _, cells in sample if any(map(is_number, cells[1:]))]
    comments = not (marked and all(marked))
    body = [r for r in sample if r[0] > (header or 0) and not (comments and _is_comment(r[1]))]
    data = [row for row in body if any(map(is_nearly_number, row[1]))]
    if not data and every_row:  # dates alone will do to predict from
        data = [row for row in body if any(map(is_date, row[1]))]
    if not data:
        raise NoTable("It has no rows of numbers.")
    shape = _shape(data, delimiter)
    width = shape.width
    if header is None:
        names, start = _find_header(sample, data, shape)
    elif header == 0:
        names = None
        start = next(line for line, cells in data if len(cells) == width)
    else:
        names, start = _given_header(sample, data, header, shape)
    if names is None:
        notes.append("There is no header, so the columns are named x1, x2, ... from the left.")
        names = [f"x{i + 1}" for i in range(width)]
    check_size(lines + 1 - start, width)

    def is_comment(cells: list[str]) -> bool:
        bare = shape.spaced and cells and _COMMENT.fullmatch(cells[0])
        if every_row and len(cells) == width and not bare:
            return _is_comment(cells) and not any(is_number(c) or is_gap(c) for c in cells[1:])
        return comments and _is_comment(cells)

    below = chain((row for row in sample if row[0] >= start), rows)
    kept = _without_footer(below, width, every_row, settings.group is not None, notes)
    return names, _rectangular(kept, width, is_comment, notes)


def usual_width(rows: Iterable[list[str]]) -> int:
    """The commonest number of cells. A tie goes to the later rows, since titles come first."""
    return Counter(reversed([len(cells) for cells in rows])).most_common(1)[0][0]


def _given_header(
    sample: list[Row], data: list[Row], line: int, shape: _RowShape
) -> tuple[list[str] | None, int]:
    lines = dict(sample)
    width = shape.width
    names = _names(lines.get(line, []), shape)
    if names is None:
        raise UsageError(f"Line {line} does not name {width} columns, so it is no header.")
    below = lines.get(line + 1, [])
    full = [row for row in data if len(row[1]) == width]
    is_row = _is_data(below) or _is_spoilt_row(below, full)
    if len(below) == width and not is_row and not _is_comment(below):
        return _with_units(names, below), line + 2
    return names, line + 1


def _with_units(names: list[str], units: list[str]) -> list[str]:
    bare = [unit.strip().removeprefix("[").removesuffix("]") for unit in units]
    bare = [unit[1:-1] if unit[:1] + unit[-1:] == "()" else unit for unit in bare]
    return [a if is_gap(b) else f"{a.strip()} ({b})" for a, b in zip(names, bare, strict=True)]


def _with_titles(titles: list[str], names: list[str]) -> list[str] | None:
    """One header from Prism's two lines: data sets above, and Y1, Y2 or Mean, SD, N below each.

    None unless the lower line lacks a name or repeats one, so that it cannot stand alone.
    """
    start = max(
        (i + 1 for i, name in enumerate(names) if not _SUBCOLUMN.fullmatch(name)), default=0
    )
    start = next((i for i in range(start, len(names)) if names[i].strip()), len(names))
    if start == len(names) or len(titles) != len(names) or not titles[start].strip():
        return None
    left = [name.strip() or title for name, title in zip(names[:start], titles, strict=False)]
    below = [name.strip() for name in names[start:] if name.strip()]
    if _filled(left) == _filled(names[:start]) and len(set(below)) == len(below):
        return None
    merged = list(titles[start:])
    for place in range(1, len(merged)):
        merged[place] = merged[place].strip() or merged[place - 1]
    pairs = zip(merged, names[start:], strict=True)
    return left + [f"{title} {name}" if name.strip() else "" for title, name in pairs]


def _find_header(
    sample: list[Row], data: list[Row], shape: _RowShape
) -> tuple[list[str] | None, int]:
    """The names, if a line has them, and the line where the data start."""
    width = shape.width
    full = [row for row in data if len(row[1]) == width]
    numeric = _numeric_places(full)
    whole = (r for r in full if all(is_nearly_number(r[1][i]) or is_gap(r[1][i]) for i in numeric))
    start, first = next(whole, full[-1])
    above = [row for row in sample if row[0] < start and _filled(row[1])]
    above = [row for row in above if not _is_comment(row[1]) or not _mostly_numbers(row[1])]
    # The first rows may be damaged ones, or gaps. They belong to the table all the same.
    while len(above) > 1:
        cells = above[-1][1]
        gaps = len(cells) == width and numeric and all(is_gap(cells[i]) for i in numeric)
        is_emptier = gaps and _filled(above[-2][1]) > _filled(cells)
        if not (_is_data(cells) or is_emptier or _is_spoilt_row(cells, full)):
            break
        start = above.pop()[0]
    if not above:
        # pandas numbers the columns that have no names.
        numbered = [c for c in first if c] == [str(i) for i in range(_filled(first))]
        if numbered and width > 1 and len(full) > 1 and "." in "".join(full[1][1]):
            return first, start + 1
        if len(full) > 1 and _are_years(first) and not _are_years(full[1][1]):
            raise _header_or_data(start)
        return None, start

    line, cells = above[-1]
    plain = [row for row in above if not _is_comment(row[1])]
    nameless = not _names(cells, shape) or any(map(is_number, cells))
    if plain and _is_comment(cells) and nameless and _names(plain[-1][1], shape):
        line, cells = plain[-1]
    names = _names(cells, shape)
    if names is None and _is_comment(cells):
        return None, start
    if names is None:
        raise UsageError(
            f"Line {line} has {_filled(cells)} names, but line {full[0][0]} has {width} values. "
            "Give each column one name (in quotes, if it has spaces or commas), or add header=0 "
            "if there is no header."
        )
    if _mostly_numbers(names):
        raise _header_or_data(line)
    if joined := _with_titles(dict(above).get(line - 1, []), names):
        return joined, line + 1
    # A mark does not tell a comment from a header, so any line above a marked one may be it.
    for rival, upper in above if _is_comment(cells) else plain:
        near = rival == line - 1 or (rival < line and _is_comment(cells))
        if not near or not (others := _names(upper, shape)):
            continue
        if all(map(_UNIT.fullmatch, names)):
            names = _with_units(others, names) if rival == line - 1 else names
        elif _filled(others) >= max(_filled(names), 2) and not _is_label(others):
            raise UsageError(
                f"Lines {rival} and {line} could each be the header. Add header={rival} if line "
                f"{line} holds units or a comment, or header={line} if it holds the names."
            )
    # Rows of gaps right below the header are rows too.
    return names, line + 1


def _numeric_places(full: list[Row]) -> list[int]:
    """The columns that mostly hold numbers, in rows of one width."""
    late = [cells for _, cells in full[-20:]]
    return [i for i in range(len(late[0])) if 2 * sum(is_number(c[i]) for c in late) >= len(late)]


def _is_spoilt_row(cells: list[str], full: list[Row]) -> bool:
    """Whether a line with no numbers is a row like the `full` ones, and not names or units."""
    numeric = _numeric_places(full)
    if len(cells) != len(full[0][1]) or not numeric:
        return False
    # Units do not come again further down, as labels and the patterns of dates do.
    words = [i for i in range(len(cells)) if i not in numeric and not is_gap(cells[i])]
    alike = [i for i in words if any(_pattern(cells[i]) == _pattern(c[i]) for _, c in full[:20])]
    if all(is_gap(cells[i]) for i in numeric):
        return bool(alike) or any(cells[i].strip() in MISSING for i in numeric)
    return any(cells[i].strip()[0].isdigit() for i in alike)


def _pattern(cell: str) -> str:
    """A date or a numbered label without its digits and letters. Any other cell as it is."""
    if not re.search(r"\d", cell):
        return cell
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "0", cell.strip()))


def _header_or_data(line: int) -> UsageError:
    return UsageError(
        f"Line {line} could be the header or a row of data. Add header={line} if it names the "
        "columns, or header=0 if nothing does."
    )


def _shape(data: list[Row], delimiter: str) -> _RowShape:
    width = usual_width(cells for _, cells in data)
    late = [cells for _, cells in data if len(cells) == width][-20:]
    labels = [cells[0] for cells in late]
    numbered = all(map(str.isdecimal, labels)) and len(set(labels)) == len(labels)
    unnamed = None
    if not any(cells[-1].strip() for cells in late):
        unnamed = width - 1  # each row ends in a delimiter
    elif delimiter in (" ", "\t") and (numbered or not any(map(is_number, labels))):
        unnamed = 0  # row names, as R and pandas print them
    return _RowShape(width, unnamed, delimiter == " ")


def _names(cells: list[str], shape: _RowShape) -> list[str] | None:
    """The names in a line, if it can be the header. NumPy and gnuplot write that as a comment."""
    names = list(cells)
    if _is_comment(names) and shape.spaced and _COMMENT.fullmatch(names[0]):
        del names[0]
    elif _is_comment(names):
        names[0] = names[0].lstrip("# ") or names[0]
    elif len(names) == shape.width - 1 and shape.unnamed is not None:
        names.insert(shape.unnamed, "")
    fits = len(names) >= shape.width and _filled(names) and not _filled(names[shape.width :])
    return names[: shape.width] if fits else None


def _without_footer(
    rows: Iterable[Row], width: int, every_row: bool, grouped: bool, notes: list[str]
) -> Iterator[Row]:
    """The rows without totals and remarks at the end.

    If `grouped`, a label that several of the last rows share is a group's, even Total.
    """
    tail: deque[Row] = deque()
    for row in rows:
        tail.append(row)
        if len(tail) > _FOOTER_LINES:
            yield tail.popleft()
    # Max and SD may be names. Below a total or a mean, they are not.
    seen = Counter(cell for _, cells in tail for cell in cells[:2])
    alone = {cell for cell, times in seen.items() if times == 1 or not grouped}
    summaries = set(filter(_SUMMARY.fullmatch, alone if any(map(_TOTAL.fullmatch, alone)) else ()))
    for end in reversed(range(len(tail))):
        line, cells = tail[end]
        if not cells:
            del tail[end]
        elif every_row and len(cells) == width:
            break
        elif summaries.intersection(cells[:2]) or _is_remark(cells, width):
            notes.append(f"Skipped line {line}, below the table: {' '.join(cells).strip()[:40]!r}.")
            del tail[end]
        elif _filled(cells):
            break
    yield from tail


def _rectangular(
    rows: Iterable[Row], width: int, is_comment: Callable[[list[str]], bool], notes: list[str]
) -> Iterator[Row]:
    skipped = 0
    for line, cells in rows:
        if is_comment(cells):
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
        notes.append(f"Skipped {counted(skipped, 'comment line')} among the rows.")


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _is_comment(cells: list[str]) -> bool:
    return bool(cells) and _COMMENT.match(cells[0]) is not None and not is_gap(cells[0])


def _is_data(cells: list[str]) -> bool:
    return not _is_comment(cells) and (all(map(is_gap, cells)) or any(map(is_number, cells)))


def _mostly_numbers(cells: list[str]) -> bool:
    return 2 * sum(is_number(cell.lstrip("#")) for cell in cells) > _filled(cells)


def _are_years(cells: list[str]) -> bool:
    years = [cell.strip() for cell in cells if is_number(cell)]
    return len(years) > 1 and all(re.fullmatch(r"(19|20)\d\d", year) for year in years)


def _is_label(cells: list[str]) -> bool:
    """Such as `Date: | 3 May` or `Rate | 100`, above the header."""
    return cells[0].rstrip().endswith(":") or any(map(is_number, cells))


def _is_remark(cells: list[str], width: int) -> bool:
    """Whether a line below the table is a note, and no row of data."""
    if width == 1 or all(map(is_gap, cells)) or is_number(cells[0]):
        return False
    # A name with nothing after it may be a row of gaps. A remark has several words.
    return len(cells) != width or (_filled(cells) == 1 and len(cells[0].split()) > 2)
