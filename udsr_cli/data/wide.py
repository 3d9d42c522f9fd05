"""Tables whose last column is no target: replicates side by side, or a mean with its SD and N."""

import re
from collections.abc import Sequence
from itertools import combinations, takewhile
from typing import NamedTuple

import numpy as np

from udsr_cli.data.columns import Column, header_of
from udsr_cli.expression.formula import Floats
from udsr_cli.wording import listed


def _word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W\d_])(?:{pattern})(?![^\W\d_])", re.IGNORECASE)


_MEAN = _word(r"mean|average|avg|median")
# Se is selenium. `error` and `sigma` alone may well be what was measured.
_SPREAD = _word(
    r"s\.?d|s\.?e\.?m|(?-i:SE|se|S\.E)|std|std?\.?[ _]?(?:dev|err(?:or)?)"
    r"|standard[ _](?:deviation|error)"
)
_ERROR = _word(r"err|error|unc|uncertainty|sigma|σ")
_BESIDE_A_MEAN = _word(r"n|count|cv|ci|lower|upper|min|max|var|variance|err|error|sigma|σ")
_REPLICATE = _word(r"rep|repl|replicate|repeat|trial")
_NAMELESS = re.compile(r"|Unnamed: \d+")
_NUMBERING = re.compile(r"\d+|(?<=[ _.-])(?:[A-Za-z]|I+)$")
# The share of their variance that replicates have in common: the intraclass correlation.
_ALIKE = 0.5
_NEARLY_EQUAL = 0.9
_SIGNIFICANCE = 1e-3
_ROWS = 2000  # that are compared


class Wide(NamedTuple):
    columns: list[Column]  # a measurement, and those that repeat or describe it
    cause: str  # in a sentence or two


def wide_layout(
    columns: Sequence[Column], free: list[Column], given: list[Column], errors: Column | None = None
) -> Wide | None:
    """What the last of the `free` columns belongs to, if it is plainly no quantity of its own.

    Those are columns of numbers, in the table's order. The `given` ones are known to be inputs.
    `errors` is a column among the free ones that is known to hold errors or weights.
    """
    candidates = free if given else free[1:]  # one column must be an input
    measured = [column for column in candidates if column is not errors]
    if len(measured) < 2:
        return None
    if (found := _summary(candidates)) and found[0] is not measured[-1]:
        cause = "seem to give the scatter or the number of its measurements: {}."
    elif found := _replicates(measured, [c for c in (*given, *free) if c is not errors]):
        cause = (
            "look like replicates of it: {}. To use them all, put them below one another in one "
            "column, and repeat the rest of each row."
        )
    else:
        return None
    value, *others = (header_of(column, columns) for column in found)
    return Wide(found, f"The columns after {value!r} {cause.format(listed(others, 5))}")


def _summary(columns: list[Column]) -> list[Column]:
    """The last columns, if they are a value and then nothing but statistics of it."""

    def describes(column: Column, value: Column) -> bool:
        subject, is_error = _ERROR.subn("", column.header)
        is_its_error = is_error and _stem(subject) == _stem(value.header)
        is_spread = is_its_error or _SPREAD.search(column.header)
        return bool(is_spread) and not (column.numbers < 0).any()

    for place in reversed(range(len(columns) - 1)):
        value, rest = columns[place], columns[place + 1 :]
        if _SPREAD.search(value.header) or _BESIDE_A_MEAN.fullmatch(value.header):
            continue
        is_summary = _MEAN.search(value.header) or any(describes(each, value) for each in rest)
        if is_summary and all(
            describes(each, value) or _BESIDE_A_MEAN.fullmatch(_stem(each.header)) for each in rest
        ):
            return columns[place:]
    return []


def _replicates(columns: list[Column], every: list[Column]) -> list[Column]:
    """The last columns, if they are replicates. The less their names say, the more values must."""
    last, backwards = columns[-1], columns[::-1]
    nameless = list(takewhile(lambda column: _NAMELESS.fullmatch(column.header), backwards))
    if 0 < len(nameless) < len(columns):  # one header was merged over them
        return columns[-len(nameless) - 1 :]

    namesakes = list(takewhile(lambda c: _stem(c.header) == _stem(last.header), backwards))[::-1]
    is_family = len(namesakes) > 1 and any(_stem(c.header) != _stem(last.header) for c in every)
    if is_family and _REPLICATE.search(last.header):
        return namesakes
    if is_family and len(namesakes) > 2 and _all_agree(namesakes, _ALIKE):
        return namesakes

    equals = list(takewhile(lambda c: _all_agree([c, last], _NEARLY_EQUAL), backwards))[::-1]
    others = [column for column in every if column not in equals and column.numeric]
    if len(equals) >= (2 if is_family else 3) and _differ_by_chance(equals, others):
        return equals
    return []


def _stem(header: str) -> str:
    """The header without its number or letter, and without punctuation."""
    return re.sub(r"[\W_]+", "", _NUMBERING.sub("", header))


def _whole_rows(columns: Sequence[Column]) -> Floats:
    """Rows × columns, from all over the table."""
    step = len(columns[0].numbers) // _ROWS + 1
    values = np.column_stack([column.numbers[::step] for column in columns])
    return values[np.isfinite(values).all(axis=1)]


@np.errstate(all="ignore")
def _all_agree(columns: Sequence[Column], least: float) -> bool:
    for pair in combinations(columns[-6:], 2):
        values = _whole_rows(pair)
        if len(values) < 3:
            return False
        within = np.square(values[:, 0] - values[:, 1]).mean() / 2
        if not within < (1 - least) * values.var():
            return False
    return True


@np.errstate(all="ignore")
def _differ_by_chance(equals: Sequence[Column], others: Sequence[Column]) -> bool:
    """Whether neither the level nor the other columns explain how the last two differ: an F test.

    A final speed may be close to the initial one, but the rest of the table says by how much.
    """
    from scipy.special import fdtrc

    values = _whole_rows([*equals[-2:], *others])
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
        if fdtrc(count, spare, ratio) > _SIGNIFICANCE:
            return True
    return False
