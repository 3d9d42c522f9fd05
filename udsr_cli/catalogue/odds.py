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
from udsr_cli.catalogue.context import Context
from udsr_cli.catalogue.entries import Catalogue, CatalogueEntry
from udsr_cli.expression import algebra
from udsr_cli.expression.formula import variable
from udsr_cli.models.curve import Curve

# What speaks for an entry: a word of its field, a column that is what it takes, and a target that
# may be anything. From the sum `_SUITS` it is favoured, and from `_NAMED` it has its field's name.
_WORD, _COLUMN, _ANY_TARGET = 2.0, 1.0, 0.5
_SUITS, _NAMED = 1.0, 1.5


class Candidate(NamedTuple):
    """An entry in some of a table's inputs."""

    entry: CatalogueEntry
    inputs: tuple[int, ...]  # that stand for x, z and w
    model: Curve  # in those, with its price and with the names that the context gives it
    field: str  # that it is named for. Empty if it goes by a general name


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
    evidence = {placing: _evidence(*placing, context) for placing in placings}
    named, best = _named(evidence, context), max(evidence.values(), default=0.0)
    # Users list what they expect, so theirs suit the table unless they say what they are for.
    evidence |= {(e, order): best for e, order in placings if e.is_own and not any(e.inputs)}
    plain, suited = (defaultdict[_Placing, float](float) for _ in range(2))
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
        found.append(Candidate(entry, order, model, entry.field if is_named else ""))
    return sorted(found, key=lambda each: (each.model.nats, not each.entry.is_own))


_Placing = tuple[CatalogueEntry, tuple[int, ...]]


def _plain_odds(entry: CatalogueEntry) -> float:
    if entry.field and not entry.is_own:
        return 0.0 if entry.same_as else tuning.FOREIGN_ODDS
    return tuning.STAPLE_ODDS if entry.is_staple else 1.0


def _evidence(entry: CatalogueEntry, order: tuple[int, ...], context: Context) -> float:
    """How well the context suits the entry. An input of another kind rules it out."""

    def match(taken: frozenset[str], column: frozenset[str]) -> float:
        if not (taken and column):
            return 0.0
        return -_COLUMN if taken.isdisjoint(column) else _COLUMN

    if not context.columns:
        return 0.0
    matches = [
        match(taken, context.columns[i]) for taken, i in zip(entry.inputs, order, strict=True)
    ]
    if min(matches) < 0:
        return 0.0
    target = match(entry.target, context.columns[-1]) if entry.target else _ANY_TARGET
    return _WORD * context.mentions(entry.about) + sum(matches) / len(matches) + target


def _named(evidence: dict[_Placing, float], context: Context) -> set[_Placing]:
    """Those whose field is mentioned, or suits the columns best with no rival for that curve."""
    able = {p: support for p, support in evidence.items() if p[0].field and support >= _NAMED}
    best = max(able.values(), default=0.0)
    leading = {entry.field for (entry, _), support in able.items() if support == best}

    def is_disputed(entry: CatalogueEntry, order: tuple[int, ...]) -> bool:
        return bool(entry.same_as) and any(
            (other.same_as, placed) == (entry.same_as, order)
            and other.field != entry.field
            and support >= able[entry, order]
            for (other, placed), support in able.items()
        )

    return {
        (entry, order)
        for entry, order in able
        if context.mentions(entry.about)
        or (entry.field in leading and not is_disputed(entry, order))
    }


def _orders(entry: CatalogueEntry, inputs: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """The ways to put some of the `inputs` into the entry that each make it another model."""
    for order in permutations(inputs, len(entry.inputs)) if entry.inputs else ():
        if tuple(map(sorted(order).index, order)) in _distinct_orders(entry):
            yield order


@cache
def _distinct_orders(entry: CatalogueEntry) -> set[tuple[int, ...]]:
    """Of its own inputs. With its parameters all alike, a*x + b*z and a*z + b*x are one."""
    if len(entry.inputs) == 1:
        return {(0,)}
    alike = entry.model.with_values([math.e] * entry.model.count).formula
    orders = reversed(list(permutations(range(len(entry.inputs)))))
    shapes = {algebra.tidy(alike.substitute(list(map(variable, each)))): each for each in orders}
    return set(shapes.values())
