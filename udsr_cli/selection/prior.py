"""The prior on forms: the chance of each token of the normal form, given its parent and sibling.

The counts in prior.json come from a corpus of formulas of science (scripts/learn_prior.py).
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from udsr_cli.expression import normal_form as nf
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply
from udsr_cli.expression.numbers import as_simple_number
from udsr_cli.models.curve import is_fitted
from udsr_cli.tuning import CONSTANT_RANGE, JUMP_NATS, PRIOR_WEIGHT, SINUSOID_NATS, UNITS_NATS

COUNTS = Path(__file__).with_name("prior.json")
# What is being chosen, its parent, its elder sibling, and the choice.
Event = tuple[str, str, str, str]

# A function that is not here is one that the user asked for, and is as cheap as exp.
_KINDS = {op.ADD: "bracket", op.POW: "pow", op.LOG: "log", op.SIN: "sinusoid", op.COS: "sinusoid"}
# Unlike that of exp, their arguments may have units. So like a divisor they may need no factor.
_UNSCALED = frozenset({op.STEP, op.SIGN, op.GAMMA, *range(op.MIN, op.CONST)})
_SURCHARGES = {op.SIN: SINUSOID_NATS, op.COS: SINUSOID_NATS, op.STEP: JUMP_NATS, op.SIGN: JUMP_NATS}
_PLAIN_POWERS = (1, -1, 2, -2, 0.5, -0.5, 3, -3, 1.5, -1.5, 4)


class Derivation:
    """A form as the sequence of choices (`events`) that writes it, and the `nats` of all else."""

    def __init__(self, formula: Formula, positive: frozenset[int]) -> None:
        self.nats = 0.0
        self.inputs = 0  # how often an input stands in it
        self._fitted: set[float] = set()
        self.events = list(self._sum(nf.Normaliser(positive)(formula), "root"))

    def _sum(self, a: nf.Sum, parent: str, is_scaled: bool = True) -> Iterator[Event]:
        kinds = [_term_kind(product) for product, _ in a]
        self._tally(kinds)
        sibling = ""
        for place, (kind, (product, c)) in enumerate(sorted(zip(kinds, a, strict=True))):
            yield "term", parent, sibling, kind
            number = self._number(c, False)
            yield "coefficient", parent if is_scaled else "/()", kind + "+" * min(place, 1), number
            if kind == "product":
                yield from self._product(product, parent)
            sibling = kind + "+" * min(place, 2)
        yield "term", parent, sibling, "end"

    def _product(self, product: nf.Product, parent: str) -> Iterator[Event]:
        factors = sorted((_kind(x[0]), -p, x) for x, p in product)
        sibling = ""
        for kind, negated, (token, arguments) in factors:
            power = -negated
            number = self._number(power, True)
            yield "factor", parent, sibling, kind
            yield "power", kind, parent, number
            inner = kind
            if kind == "bracket":
                inner = "/()" if power < 0 else "()"
                if abs(power) != 1:
                    inner += "^"
            for argument in arguments:
                yield from self._sum(argument, inner, token not in _UNSCALED)
            self.nats += _SURCHARGES.get(token, 0.0)
            sibling = kind
        self._tally([kind for kind, _, _ in factors])
        yield "factor", parent, sibling, "end"

    def _number(self, value: float, exponent: bool) -> str:
        """The number's kind. A simple one adds its own price to `nats`."""
        if exponent and value in _PLAIN_POWERS:
            return f"{value:g}"
        if abs(value) == 1:
            return "1"
        if not is_fitted(value, exponent):
            self.nats += simple_nats(value)
            return "simple"
        tied = abs(value) in self._fitted
        self._fitted.add(abs(value))
        return "tied" if tied else "fitted"

    def _tally(self, kinds: list[str]) -> None:
        """Count the inputs among terms or factors, and allow for any order of those alike."""
        self.inputs += kinds.count("input")
        if len(kinds) > 1:
            self.nats -= sum(math.lgamma(count + 1) for count in Counter(kinds).values())


def _kind(token: int) -> str:
    return "input" if token >= op.VARIABLE else _KINDS.get(token, "exp")


def _term_kind(product: nf.Product) -> str:
    if not product:
        return "constant"
    x = nf.lone_atom(product)
    return "input" if x and nf.is_input(x) else "product"


def simple_nats(value: float) -> float:
    """The price of a simple number, and 0 for any other."""
    simple = as_simple_number(value)
    return PRIOR_WEIGHT * simple.nats if simple else 0.0


def form_nats(formula: Formula, positive: frozenset[int], n_inputs: int) -> float:
    """Minus the log of the form's chance, on a table with that many inputs."""
    if not formula.variables:  # "no effect" is in no corpus of laws, and is always a fair guess
        return 1.0
    nats = _plain_nats(formula, positive, n_inputs)
    if op.LOG in formula.tokens:  # the target may be a law's logarithm, which is a unit of sorts
        nats = min(nats, UNITS_NATS + _plain_nats(apply(op.EXP, formula), positive, n_inputs))
    return nats


def _plain_nats(formula: Formula, positive: frozenset[int], n_inputs: int) -> float:
    try:
        derivation = Derivation(formula, positive)
    except (ArithmeticError, ValueError):
        return token_nats(formula)
    if not derivation.inputs:  # a coefficient has underflowed, and taken the form with it
        return token_nats(formula)
    used = len(formula.variables)
    repeats = max(derivation.inputs - used, 0)
    choice = math.log(math.perm(n_inputs, used)) + repeats * math.log(used or 1)
    return PRIOR_WEIGHT * sum(map(event_nats, derivation.events)) + derivation.nats + choice


def token_nats(formula: Formula) -> float:
    """A rough price of the form, from its tokens alone."""
    return float(token_prices()[np.minimum(formula.tokens, op.VARIABLE)].sum())


@cache
def token_prices() -> Floats:
    """For the fast bound: about what each token adds to the score, with any input as VARIABLE."""
    prices = np.full(op.VARIABLE + 1, _stored()["nats_per_token"])
    for token in (op.POW, op.SQRT, *range(op.EXP, op.CONST)):
        nats = event_nats(("factor", "root", "", _kind(token)))
        prices[token] += nats / 2 if token < op.EXP else nats
    prices *= PRIOR_WEIGHT
    prices[op.CONST] += math.log(CONSTANT_RANGE)
    return prices


@cache
def event_nats(event: Event) -> float:
    """Witten-Bell smoothing: a context with few examples leans on the one that is less exact."""
    chance = 1e-3
    for depth in (1, 2, 3):
        if counts := _counts().get(event[:depth]):
            chance = (counts[event[3]] + len(counts) * chance) / (counts.total() + len(counts))
    return -math.log(chance)


@cache
def _stored() -> dict:
    return dict(json.loads(COUNTS.read_bytes()))


@cache
def _counts() -> dict[tuple[str, ...], Counter[str]]:
    counts: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for context, choices in _stored()["counts"].items():
        for depth in (1, 2, 3):
            counts[tuple(context.split("|")[:depth])].update(choices)
    return dict(counts)


def either(nats: float, other: float | None) -> float:
    """The price of a form that may also have come another way, as from the catalogue."""
    return nats if other is None else -float(np.logaddexp(-nats, -other))
