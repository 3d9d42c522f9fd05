"""The prior on the catalogue's entries, and the names that they go by, given a table's context.

It is a mixture. One part knows nothing of the columns, so a misleading header costs a true law
little. The other goes to the entries that suit them.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import permutations
from typing import NamedTuple

from udsr_cli import tuning
from udsr_cli.catalogue.context import Context, mention
from udsr_cli.catalogue.entries import Catalogue, CatalogueEntry
from udsr_cli.expression import algebra
from udsr_cli.expression.formula import variable
from udsr_cli.models.curve import Curve

# What speaks for an entry: a word of its field, a column that is what it takes, and a target that
# may be anything. From the sum `_SUITS` on, it is favoured.
_WORD, _COLUMN, _ANY_TARGET = 2.0, 1.0, 0.5
_SUITS = 1.0


class Candidate(NamedTuple):
    """An entry in some of a table's inputs."""

    entry: CatalogueEntry
    inputs: tuple[int, ...]  # that stand for x, z and w
    model: Curve  # in those, with its price and with the names that the context gives it
    field: str  # that it is named for. Empty if it goes by a general name
    is_favoured: bool  # by the context


def candidates(
    catalogue: Catalogue, context: Context, inputs: Sequence[int], n_inputs: int
) -> list[Candidate]:
    """Every entry in each choice among `inputs`, of a table with `n_inputs`, likeliest first.

    A field's entry is left out where the context is not its own, if it then has no general name or
    is the same as a general shape.
    """
    placings = [
        (entry, order)
        for entry in catalogue.entries.values()
        for order in _orders(entry, tuple(inputs))
    ]
    supports = {placing: _support(*placing, context) for placing in placings}
    evidence = {placing: own.total for placing, own in supports.items()}
    named = _named(supports)
    best = max(evidence.values(), default=0.0)
    # Users list what they expect, so theirs suit the table unless they say what they are for.
    evidence |= {(e, order): best for e, order in placings if e.is_own and not any(e.inputs)}
    plain = defaultdict[_Placing, float](float)  # the odds that know nothing of the columns
    suited = defaultdict[_Placing, float](float)
    for (entry, order), support in evidence.items():
        shown = entry, order
        if entry.field and shown not in named and not entry.is_own:
            if entry.same_as:
                shown = catalogue.entries[entry.same_as], order
            if shown not in evidence or not (entry.same_as or entry.general_name):
                continue
        choices = math.comb(n_inputs, len(order)) * len(_distinct_orders(entry))
        plain[shown] += _plain_odds(entry) / choices
        if support >= _SUITS:
            staple = tuning.STAPLE_ODDS if entry.is_staple else 1.0
            suited[shown] += staple * tuning.CONTEXT_ODDS**support
    share = 1 - tuning.CONTEXT_DOUBT**best if suited else 0.0
    total_plain = sum(map(_plain_odds, catalogue.entries.values()))
    total_suited = sum(suited.values()) or 1.0
    chances = {
        placing: (1 - share) * odds / total_plain + share * suited[placing] / total_suited
        for placing, odds in plain.items()
    }
    found = []
    for (entry, order), chance in chances.items():
        if entry.same_as:  # only the likelier spelling of a curve counts, so it has both chances
            chance += chances.get((catalogue.entries[entry.same_as], order), 0.0)
        formula = entry.model.formula.substitute(list(map(variable, order)))
        model = replace(entry.model, formula=formula, nats=-math.log(chance))
        is_named = (entry, order) in named
        if entry.general_name and not is_named:
            model = replace(model, title=entry.general_name, names=(), meanings=())
        field = entry.field if is_named else ""
        is_favoured = suited[entry, order] > 0
        if is_named and (column := context.assumed_kelvin(entry, order)) is not None:
            entry = replace(entry, assumed_kelvin=column)
        found.append(Candidate(entry, order, model, field, is_favoured))
    return sorted(found, key=lambda each: (each.model.nats, not each.entry.is_own))


_Placing = tuple[CatalogueEntry, tuple[int, ...]]


class _Support(NamedTuple):
    total: float
    has_word: bool = False  # whether a word names its field, and no column is against it
    has_columns: bool = False  # whether every column is known to be what it takes


def _plain_odds(entry: CatalogueEntry) -> float:
    if entry.field and not entry.is_own:
        return 0.0 if entry.same_as else tuning.FOREIGN_ODDS
    return tuning.STAPLE_ODDS if entry.is_staple else 1.0


def _support(entry: CatalogueEntry, order: tuple[int, ...], context: Context) -> _Support:
    """How well the context suits the entry. An input of another kind rules it out."""

    def match(taken: frozenset[str], column: frozenset[str]) -> float:
        if not (taken and column):
            return 0.0
        return -_COLUMN if taken.isdisjoint(column) else _COLUMN

    if not context.columns:
        return _Support(0.0)
    pairs = zip(entry.inputs, order, strict=True)
    inputs = [match(taken, context.columns[i]) for taken, i in pairs]
    if min(inputs) < 0:
        return _Support(0.0)
    target = match(entry.target, context.columns[-1]) if entry.target else _ANY_TARGET
    takes_all = target > 0 and (min(inputs) > 0 or not any(entry.inputs))
    # A header's word may be there by chance, as "blood" is in "blood pressure".
    has_word = mention([context.about, *(context.headers if takes_all else ())], entry.about)
    total = (_WORD if has_word else 0.0) + sum(inputs) / len(inputs) + target
    return _Support(total, has_word and target >= 0, min(*inputs, target) == _COLUMN)


def _named(supports: dict[_Placing, _Support]) -> set[_Placing]:
    """The entries that keep their field's name: a word names it, or it alone takes the columns."""
    fitting = {placing for placing, own in supports.items() if own.has_columns and placing[0].field}
    named = {placing for placing, own in supports.items() if own.has_word and placing[0].field}
    fields = {entry.field for entry, _ in named} or {entry.field for entry, _ in fitting}
    return named | {p for p in fitting if p[0].field in fields and (named or len(fields) == 1)}


def _orders(entry: CatalogueEntry, inputs: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """The ways to put some of the `inputs` into the entry that each make it another model."""
    if not entry.inputs:
        return
    for order in permutations(inputs, len(entry.inputs)):
        if tuple(map(sorted(order).index, order)) in _distinct_orders(entry):
            yield order


@cache
def _distinct_orders(entry: CatalogueEntry) -> set[tuple[int, ...]]:
    """The orders of the entry's inputs that give different models. a*x + b*z has only one."""
    if len(entry.inputs) == 1:
        return {(0,)}
    alike = entry.model.with_values([math.e] * entry.model.count).formula
    orders = reversed(list(permutations(range(len(entry.inputs)))))
    shapes = {algebra.tidy(alike.substitute(list(map(variable, each)))): each for each in orders}
    return set(shapes.values())
