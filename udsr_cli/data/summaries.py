"""Detecting rows of totals and means by their numbers, and of statistics by their labels."""

import re
from itertools import takewhile

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats

_MEAN = re.compile(r"\s*(?:mean|average|avg)\.?:?\s*", re.IGNORECASE)
_COUNT = re.compile(r"\s*(?:n|count):?\s*", re.IGNORECASE)
_BELOW_A_MEAN = re.compile(
    r"\s*(?:median|min(?:imum)?|max(?:imum)?|range|count|n|var(?:iance)?|s\.?d|s\.?e(?:\.?m)?|std"
    r"|(?:std?\.?|standard) ?(?:dev(?:iation)?|err(?:or)?)|%? ?(?:cv|rsd) ?(?:%|\(%\))?)\.?:?\s*",
    re.IGNORECASE,
)
_MOST = 30  # summaries, since the search takes a pass over the rows for each
_LONGEST = 100_000  # rows
_MOST_NAMED = 0.6  # of the rows. Beyond it, the statistics are themselves the data
_CHANCE = 0.01  # that a row with so few digits matches by luck
_SCATTER = 0.05  # of the ratios of columns that count as proportional


def statistics_rows(labels: np.ndarray, values: Floats) -> list[int]:
    """The rows in blocks such as Mean, SD, N, and an N that counts the `values` above it.

    Anywhere else, N and SE may be names.
    """
    if len(labels) > _LONGEST:
        return []
    texts = labels.tolist()
    counts_above = np.isfinite(values).cumsum(axis=0) - np.isfinite(values)
    found: list[int] = []
    for row, text in enumerate(texts):
        start = found[-1] + 1 if found else 0
        if _MEAN.fullmatch(text):
            below = (texts[later] for later in range(row + 1, len(texts)))
            count = len(list(takewhile(_BELOW_A_MEAN.fullmatch, below)))
            if count or row - 1 in found[-1:]:
                found += range(row, row + 1 + count)
        elif row > start + 1 and _COUNT.fullmatch(text):
            counts = counts_above[row] - counts_above[start]
            if (values[row] == counts).all():
                found.append(row)
    return found if len(found) <= len(texts) * _MOST_NAMED else []


@np.errstate(all="ignore")
def summary_rows(values: Floats, labelled: bool) -> list[int]:
    """The rows that sum up others. Unless `labelled`, only the first and the last can."""
    if not 3 <= len(values) <= _LONGEST:
        return []
    unit = np.abs(values) * 1e-9  # of each number's last digit
    for digits in range(9, -1, -1):
        unit[values.round(digits) == values] = 10.0**-digits
    spread = np.fmin(np.abs(values), np.fmax.reduce(values) - np.fmin.reduce(values))
    chances = np.fmin(1, unit / spread)
    # Of proportional columns, all add up wherever one does, so they are one piece of evidence.
    luck = chances.max(axis=1) if _are_proportional(values) else chances.prod(axis=1)
    luck[1:-1] *= len(values) if labelled else np.inf
    found: list[int] = []
    for step in (1, 1, 1, -1, -1):  # subtotals, then totals and means, below their rows or above
        rows = np.delete(np.arange(len(values)), found)[::step]
        while (hits := _sums_up(values[rows], unit[rows]) & (luck[rows] < _CHANCE)).any():
            found.append(int(rows[hits.argmax()]))
            rows = rows[hits.argmax() + 1 :]
            if len(found) > _MOST:
                raise UsageError(f"Row {found[0] + 1} and many more are subtotals. Remove them.")
    return sorted(found)


def _are_proportional(values: Floats) -> bool:
    """Whether the columns keep their ratios in three rows of four."""
    ratios = values / values[:, :1]
    ratios = ratios[np.isfinite(ratios).all(axis=1)]
    if not len(ratios):
        return False
    gaps = np.abs(ratios / np.median(ratios, axis=0) - 1).max(axis=1)
    return bool(np.mean(gaps < _SCATTER) >= 0.75)


def _sums_up(values: Floats, unit: Floats) -> np.ndarray:
    """For each row, whether its numbers are the sums or means of the rows before it."""
    count, total = np.isfinite(values).cumsum(axis=0) - 1, np.nancumsum(values, axis=0) - values
    # Decimals may have been rounded after they were added up.
    finest = np.fmin.accumulate(unit)
    slack = np.maximum(unit, np.where(finest == 1, 0, finest) * np.sqrt(count)) / 2
    match = (np.abs(total - values) <= slack) | (np.abs(total / count - values) <= unit / 2)
    # The 3 of 1, 2, 3 is no sum, and a third copy of a row is no mean.
    steps = np.diff(values, axis=0, prepend=np.nan)
    even = np.abs(np.diff(steps, axis=0, prepend=np.nan)) < unit / 1000
    goes_on = even.all(axis=1) | (even & (steps != 0)).any(axis=1)
    return (match & (count > 1)).all(axis=1) & ~goes_on
