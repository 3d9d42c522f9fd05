"""Detecting a target in wide format: replicates side by side, or a mean with its SD and N."""

import re
from collections.abc import Callable, Sequence
from itertools import combinations, takewhile
from typing import NamedTuple

import numpy as np

from udsr_cli.data.cells import split_value
from udsr_cli.data.columns import Column, header_of
from udsr_cli.expression.formula import Floats
from udsr_cli.wording import listed


def _word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W\d_])(?:{pattern})(?![^\W\d_])", re.IGNORECASE)


_MEAN = _word(r"mean|average|avg|median")
# Se is selenium. `error` and `sigma` alone may well be what was measured.
_SEM = _word(r"s\.?e\.?m|(?-i:SE|se|S\.E)|std?\.?[ _]?err(?:or)?|standard[ _]error")
_SD = _word(r"s\.?d|std|std?\.?[ _]?dev|standard[ _]deviation")
_ERROR = _word(r"err|error|unc|uncertainty|sigma|σ")
_BESIDE_A_MEAN = _word(r"n|count|cv|ci|lower|upper|min|max|var|variance|err|error|sigma|σ")
# Prism calls them Y1, Y2 and so on, after the data set.
_REPLICATE = re.compile(
    r"(?:(?<![^\W\d_])(?:rep|repl|replicate|repeat|trial)[ _.#-]*|(?-i:(?<= )([A-Z]:)?Y|(?<=:)Y))"
    r"(?:\d+|(?<=[ _.-])[a-z]|(?-i:[A-Z]|I+))(?![^\W_])",
    re.IGNORECASE,
)
_WELL = re.compile(r"[A-P][0-2]?\d")
_NAMELESS = re.compile(r"|Unnamed: \d+")
_NUMBERING = re.compile(r"\d+|(?<=[ _.-])(?:[A-Za-z]|I+)$")
_LAST_NUMBER = re.compile(r"(?:\d+|(?<=[ _.-])(?:[A-Za-z]|I+))(?=\s*(?:[(\[].*)?$)")
# The share of their variance that replicates have in common: the intraclass correlation.
_ALIKE = 0.5
_NEARLY_EQUAL = 0.9
# Columns may be replicates if a test of their differences gives the first, and are at the second.
_POSSIBLE, _PLAIN = 1e-3, 0.02
_ROWS = 2000  # that are compared


class DataSet(NamedTuple):
    name: str  # empty if its headers only number the replicates
    columns: list[Column]  # replicates, or a mean, its SD or SEM, and N
    is_summary: bool = False


class Wide(NamedTuple):
    sets: list[DataSet]
    columns: list[Column]  # in the table's order, with any statistics that the sets do without
    is_plain: bool  # whether the sets can be read so, without asking
    cause: str  # in a sentence


def wide_layout(
    columns: Sequence[Column],
    free: list[Column],
    given: list[Column],
    errors: Column | None = None,
    has_input: bool = False,
) -> Wide | None:
    """What the last of the `free` columns belongs to, if it seems to be no quantity of its own.

    Those are columns of numbers, in the table's order. The `given` ones are known to be inputs.
    Otherwise the first is one, unless the table `has_input` of another kind. `errors` is a column
    among the free ones that is known to hold errors or weights.
    """
    candidates = free if given or has_input else free[1:]
    measured = [column for column in candidates if column is not errors]
    if len(measured) < 2:
        return None
    # Beside dates, `mean dose` and `count` may well be an input and the target.
    last = _summary(candidates if given or any(map(_is_spread, free)) else free[1:])
    if last and last[0] is not measured[-1]:
        cause = "seem to give the scatter or the number of its measurements"
        found, sets = _summary_sets(candidates, columns)
        is_plain = errors not in found and all(len(each.columns) == 3 for each in sets)
    else:
        cause = "look like replicates of it"
        found = []
        every = [column for column in (*given, *free) if column is not errors]
        while own := _replicates(measured[: len(measured) - len(found)], every, has_input):
            found = own + found
        if not found:
            return None
        sets = _replicate_sets(found, columns)
        is_plain = all(_are_replicates(each.columns) for each in sets)
    others = [column for column in free if column not in found and column is not errors]
    is_plain &= not _may_be_data_sets(others if given else others[1:], sets)
    # Each group needs a name of its own, and in x1, x2, x3 the target has none.
    names = {each.name for each in sets} - {set_name(c.header) for c in (*given, *others)} - {""}
    is_plain &= len(names) == len(sets) or [each.name for each in sets] == [""]
    first = sets[0].columns[0]
    headers = listed([header_of(column, columns) for column in found if column is not first], 5)
    cause = f"The columns beside {header_of(first, columns)!r} {cause}: {headers}."
    return Wide(sets, found, is_plain, cause)


def subcolumns(column: Column, columns: Sequence[Column], free: list[Column]) -> list[Column]:
    """Its replicates among the `free` columns, over which its header was merged."""
    after = takewhile(_is_nameless, columns[columns.index(column) + 1 :])
    under = [each for each in after if each in free]
    return under if not _is_nameless(column) and _all_agree([column, *under], 0) else []


def set_name(header: str) -> str:
    """The header of a replicate without its number: `rate` for `rate_2` and for `rate rep B`."""
    name, is_marked = _REPLICATE.subn("", header, count=1)
    return _tidied(name if is_marked else _LAST_NUMBER.sub("", header, count=1))


def is_standard_error(spread: Column) -> bool:
    return _SEM.search(spread.header) is not None


def _tidied(name: str) -> str:
    return " ".join(re.sub(r"\(\)|\[\]", "", name).split()).strip(" _.:,#-")


def _is_nameless(column: Column) -> bool:
    return _NAMELESS.fullmatch(column.header) is not None


def _is_spread(column: Column) -> bool:
    return is_standard_error(column) or _SD.search(column.header) is not None


def _count_columns(columns: list[Column], value: Column) -> list[Column]:
    """Those that count the measurements of the `value`: `N`, or `Control N` for `Control Mean`."""

    def own_words(column: Column) -> list[str]:
        words, shared = (re.findall(r"[^\W_]+", each.header.lower()) for each in (column, value))
        return [word for word in words if word not in shared] or words

    return [column for column in columns if own_words(column) in (["n"], ["count"])]


def _summary(columns: list[Column]) -> list[Column]:
    """The last columns, if they are a value and then nothing but statistics of it."""

    def describes(column: Column, value: Column) -> bool:
        subject, is_error = _ERROR.subn("", column.header)
        is_its_error = is_error and _stem(subject) == _stem(value.header)
        return bool(is_its_error or _is_spread(column)) and not (column.numbers < 0).any()

    def is_beside(column: Column, value: Column) -> bool:
        return bool(
            _BESIDE_A_MEAN.fullmatch(_stem(column.header)) or _count_columns([column], value)
        )

    for place, value in enumerate(columns[:-1]):
        rest = columns[place + 1 :]
        has_errors = value.stray is not None and len(split_value(value.stray[1])[1]) > 1
        if (_is_spread(value) and not has_errors) or _BESIDE_A_MEAN.fullmatch(value.header):
            continue
        if all(describes(each, value) or is_beside(each, value) for each in rest) and (
            has_errors or _MEAN.search(value.header) or any(describes(c, value) for c in rest)
        ):
            return columns[place:]
    return []


def _summary_sets(
    candidates: list[Column], columns: Sequence[Column]
) -> tuple[list[Column], list[DataSet]]:
    """The last `candidates` that make up summaries, and those. A lone one goes by its header."""
    found: list[Column] = []
    sets: list[DataSet] = []
    while own := _summary(rest := candidates[: len(candidates) - len(found)]):
        if len(rest) > len(own) and not _count_columns(own, own[0]):  # N may stand before the mean
            own += _count_columns([rest[-len(own) - 1]], own[0])
        found = rest[-len(own) :] + found
        sets.insert(0, _summary_set(own))
    if len(sets) == 1:
        sets = [sets[0]._replace(name=header_of(sets[0].columns[0], columns))]
    return found, sets


def _summary_set(columns: list[Column]) -> DataSet:
    """From a value and its statistics: the mean, SD or else SEM, and N, or only the value."""
    value, *rest = columns
    spreads = sorted(filter(_is_spread, rest), key=is_standard_error)
    numbers = _count_columns(rest, value)
    # With two SDs, one may be an input's. A median's are not those of least squares.
    is_whole = spreads and len(set(map(is_standard_error, spreads))) == len(spreads)
    is_whole = is_whole and len(numbers) == 1 and "median" not in value.header.lower()
    own = [value, spreads[0], *numbers] if is_whole else [value]
    return DataSet(_tidied(_MEAN.sub("", value.header)), own, is_summary=True)


def _replicates(columns: list[Column], every: list[Column], has_input: bool) -> list[Column]:
    """The last columns, if they may be replicates. The less names say, the more values must."""
    if len(columns) < 2:
        return []
    last = columns[-1]

    def last_ones(have_it: Callable[[Column], object]) -> list[Column]:
        return list(takewhile(have_it, columns[::-1]))[::-1]

    if 0 < len(nameless := last_ones(_is_nameless)) < len(columns):  # under one merged header
        return columns[-len(nameless) - 1 :]

    # In x1, x2, x3 the numbers only tell the columns apart.
    has_other_names = any(_stem(c.header) != _stem(last.header) for c in every)
    namesakes = last_ones(lambda column: _stem(column.header) == _stem(last.header))
    if has_other_names or has_input:
        if len(marked := last_ones(lambda column: _REPLICATE.search(column.header))) > 1:
            return marked
        wells = last_ones(lambda column: _WELL.fullmatch(column.header))
        if len(wells) > 5 and wells[0].header[0] != last.header[0]:
            return wells
        if len(namesakes) > 2 and _all_agree(namesakes, _ALIKE):
            return namesakes

    equals = last_ones(lambda column: _all_agree([column, last], _NEARLY_EQUAL))
    others = [column for column in every if column not in equals and column.numeric]
    least = 2 if has_other_names and len(namesakes) > 1 else 3
    return equals if len(equals) >= least and _differ_by_chance(equals, others, _POSSIBLE) else []


def _replicate_sets(found: list[Column], columns: Sequence[Column]) -> list[DataSet]:
    """By the header that was merged over them, or else by their headers without the numbers."""
    names = {column: set_name(column.header) for column in found}
    owner = columns[0]
    for column in columns:
        if not _is_nameless(column):
            owner = column
        elif column in found:
            names[column] = names[owner] = owner.header
    sets: dict[str, list[Column]] = {}
    for column in found:
        sets.setdefault(names[column], []).append(column)
    return [DataSet(name, own) for name, own in sets.items()]


def _are_replicates(columns: list[Column]) -> bool:
    """Whether columns of one name are replicates beyond doubt."""
    if all(_REPLICATE.search(column.header) for column in columns):
        return True
    if any(map(_is_nameless, columns)):  # which may also be a mean, its SD and N
        return _all_agree(columns, 0)
    level = _PLAIN / len(columns)
    firsts = (columns[:count] for count in range(2, len(columns) + 1))
    return _all_agree(columns, _ALIKE) and all(_differ_by_chance(f, [], level) for f in firsts)


def _may_be_data_sets(others: list[Column], sets: list[DataSet]) -> bool:
    """Whether columns that would be inputs, or unused, are numbered alike or like the target."""
    is_numbered = len({set_name(column.header) for column in others}) < len(others)
    is_alike = any(_all_agree([column, sets[0].columns[0]], 0) for column in others)
    return is_alike or (is_numbered and sets[0].name != "")


def _stem(header: str) -> str:
    """The header without its number or letter, and without punctuation."""
    return re.sub(r"[\W_]+", "", _NUMBERING.sub("", header))


def _sampled_rows(columns: Sequence[Column]) -> Floats:
    """Rows × columns: an even sample of the rows in which no value is missing."""
    step = len(columns[0].numbers) // _ROWS + 1
    values = np.column_stack([column.numbers[::step] for column in columns])
    return values[np.isfinite(values).all(axis=1)]


@np.errstate(all="ignore")
def _all_agree(columns: Sequence[Column], least: float) -> bool:
    """Whether each pair with rows to compare has that intraclass correlation, and some pair has."""
    pairs = [
        values for values in map(_sampled_rows, combinations(columns[-6:], 2)) if len(values) > 2
    ]
    return bool(pairs) and all(
        np.square(values[:, 0] - values[:, 1]).mean() / 2 < (1 - least) * values.var()
        for values in pairs
    )


@np.errstate(all="ignore")
def _differ_by_chance(equals: Sequence[Column], others: Sequence[Column], least: float) -> bool:
    """Whether neither the level nor the other columns explain how the last two differ: an F test.

    A final speed may be close to the initial one, but the rest of the table says by how much.
    """
    from scipy.special import fdtrc

    values = _sampled_rows([*equals[-2:], *others])
    if len(values) < 2 * (len(others) + 2):  # too few to tell, but three alike are no accident
        return len(equals) > 2
    sizes = np.maximum(np.abs(values).max(axis=0), 1e-300)
    sizes[:2] = sizes[:2].max()
    values = values / sizes
    difference, level = values[:, 1] - values[:, 0], values[:, :2].mean(axis=1)
    design = np.column_stack([np.ones(len(level)), level, values[:, 2:]])
    # Noise often grows with the level, and would then pass for a trend. So rows are weighted too.
    for scale in (np.ones(len(level)), np.abs(level) + 1e-3):
        rows, target = design / scale[:, None], difference / scale
        explained = rows @ np.linalg.lstsq(rows, target, rcond=None)[0]
        count, spare = rows.shape[1], len(rows) - rows.shape[1]
        ratio = (explained @ explained / count) / (np.square(target - explained).sum() / spare)
        if fdtrc(count, spare, ratio) > least:
            return True
    return False
