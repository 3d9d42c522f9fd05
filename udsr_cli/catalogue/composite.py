"""Composites: sums and products of standard models, in which each part keeps its parameters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import accumulate
from typing import NamedTuple

from udsr_cli.catalogue.entries import BACKGROUND, CatalogueEntry
from udsr_cli.data.symbols import unused_name
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, apply, variable
from udsr_cli.models.curve import Curve


class Part(NamedTuple):
    entry: CatalogueEntry
    model: Curve  # in the table's inputs, at this part's values

    @property
    def is_background(self) -> bool:
        return self.entry.part == BACKGROUND

    def at(self, values: Iterable[float]) -> Part:
        return Part(self.entry, self.model.with_values(values))


def joined(token: int, first: Curve, second: Curve) -> Curve:
    """The bare curve of an operator on two, whose parameters follow one another."""
    shifted = (slot and slot + first.count * (1 if slot > 0 else -1) for slot in second.slots)
    return Curve(apply(token, first.formula, second.formula), (*first.slots, *shifted))


def bare_sum(parts: Sequence[Part]) -> Curve:
    return reduce(lambda a, b: joined(op.ADD, a, b), (part.model for part in parts))


def starts_of(parts: Sequence[Part]) -> list[int]:
    """Where each part's parameters begin among the whole's, and where the last one's end."""
    return list(accumulate((part.model.count for part in parts), initial=0))


def with_values(parts: Sequence[Part], values: Floats) -> list[Part]:
    """The parts at the values of the whole's parameters."""
    pairs = zip(parts, starts_of(parts), strict=False)
    return [part.at(values[start : start + part.model.count]) for part, start in pairs]


def summed(parts: Sequence[Part]) -> Curve:
    """Their sum, with a title, and with each parameter named for its part."""
    counts = Counter(part.entry for part in parts).items()
    title = " + ".join(f"{n} × {e.model.title}" if n > 1 else str(e.model.title) for e, n in counts)
    id = " + ".join(f"{n}*{e.id}" if n > 1 else e.id for e, n in counts)
    return replace(labelled(bare_sum(parts), parts), title=title, id=id)


def labelled(whole: Curve, parts: Sequence[Part]) -> Curve:
    """The `whole` with its parts' names and meanings. Parts that share a name are numbered."""
    uses = Counter(name for part in parts for name in part.model.names)
    names: list[str] = []
    meanings: list[str] = []
    number = 0
    for part in parts:
        title, suffix = part.entry.model.title, ""
        if any(uses[name] > 1 for name in part.model.names):
            number += 1
            title, suffix = f"{title} {number}", str(number)
        for name, meaning in zip(part.model.names, part.model.meanings, strict=True):
            new = f"{name}_{suffix}" if suffix and name[-1].isdigit() else name + suffix
            names.append(unused_name(new, [*names, *uses] if suffix else names))
            meanings.append(f"{title}: {meaning}".removesuffix(": "))
    return replace(whole, names=tuple(names), meanings=tuple(meanings))


def tied(model: Curve, leader: int, multiples: Mapping[int, int], n_inputs: int) -> Curve:
    """The curve in which each parameter in `multiples` is so many times the `leader`."""
    kept = [k for k in range(model.count) if k not in multiples]
    stand_ins = {k: variable(n_inputs + place) for place, k in enumerate(kept)}
    for k, multiple in multiples.items():
        stand_ins[k] = stand_ins[leader] if multiple == 1 else multiple * stand_ins[leader]
    inputs = [*map(variable, range(n_inputs)), *(stand_ins[k] for k in range(model.count))]
    formula = model.symbolic(n_inputs).substitute(inputs)
    bound = Curve.bind(formula, n_inputs, model.values[kept].tolist())
    return _with_fewer(model, bound, kept)


def without_amplitude(model: Curve) -> Curve:
    """The curve with its first linear parameter held, as a later factor of a product has it."""
    held = model.linear[0]
    return _with_fewer(model, model.holding([held]), [k for k in range(model.count) if k != held])


def _with_fewer(model: Curve, bare: Curve, kept: list[int]) -> Curve:
    """The model with the formula of `bare`, which has only its parameters `kept`."""
    names, meanings = (tuple(each[k] for k in kept) for each in (model.names, model.meanings))
    return replace(model, formula=bare.formula, slots=bare.slots, names=names, meanings=meanings)
