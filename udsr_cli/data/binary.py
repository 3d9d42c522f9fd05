"""Coding a target of two words, such as yes and no, as 1 and 0."""

import numpy as np

from udsr_cli.data.cells import is_gap
from udsr_cli.data.columns import Column
from udsr_cli.data.labels import labels_of
from udsr_cli.errors import UsageError
from udsr_cli.wording import listed


def _words(column: Column) -> dict[str, str]:
    """The column's distinct words in alphabetical order: casefolded → as written."""
    words = {word.casefold(): word for word in sorted(set(labels_of(column).tolist()) - {""})}
    if len(words) > 2:  # beside a +, a - is no gap
        words = {key: word for key, word in words.items() if not is_gap(word)}
    return dict(sorted(words.items()))


def check_default_outcome(target: Column, columns: list[Column]) -> None:
    """Refuse a default `target` that is not 0 or 1 if some column holds two words.

    That column is not taken unasked, since it may as well hold the sex as the outcome.
    """
    if np.isin(target.numbers[np.isfinite(target.numbers)], (0, 1)).all():
        return
    for column in reversed(columns):
        if column.stray and not column.numeric and len(_words(column)) == 2:
            raise UsageError(
                f"The default target, {target.header!r}, is not 0 or 1. If {column.header!r} holds "
                f"the outcome, add target={column.header}. For counts, add trials=."
            )


def as_numbers(column: Column, is_binary: bool, notes: list[str]) -> Column:
    """The target, with its words coded if it `is_binary`.

    The later word in the alphabet is 1, as in R and scikit-learn: yes, true, dead, success.
    """
    if column.numeric or not column.stray:
        return column
    if not is_binary:
        if column.repeats and not column.quantities:
            raise UsageError(
                f"The target {column.header!r} holds words, such as {column.stray[1][:40]!r} on "
                f"line {column.stray[0]}. For two outcomes, use loss=binomial without trials."
            )
        return column
    words = _words(column)
    if len(words) != 2:
        raise UsageError(
            f"loss=binomial needs two outcomes, but {column.header!r} has {len(words):,}: "
            f"{listed([word[:40] for word in words.values()], 5)}."
        )
    notes.append(which_is_one(column.header, *words.values()))
    codes = {word: float(code) for code, word in enumerate(words)}
    coded = Column(column.written)
    coded.add_numbers(np.array([codes.get(w.casefold(), np.nan) for w in labels_of(column)]), ())
    return coded


def which_is_one(target: str, zero: str, one: str) -> str:
    return (
        f"In {target!r}, {one!r} is 1 and {zero!r} is 0: the formula gives the chance of {one!r}."
    )
