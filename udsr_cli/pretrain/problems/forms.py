"""Random forms for `generator=broad`: trees whose constants and inputs are not yet chosen."""

import math
from functools import cache
from typing import Any

from udsr_cli.expression import operators as op
from udsr_cli.pretrain.problems.pieces import Dice
from udsr_cli.selection.prior import event_nats
from udsr_cli.tuning import PRIOR_WEIGHT

# A token and its arguments. ADD and MUL take any number, and POW takes a form and a number.
Form = tuple[Any, ...]
INPUT: Form = (op.VARIABLE,)
OFFSET: Form = (op.CONST,)  # stands only in sums

_DEEPEST = 3  # functions inside functions
_JOINS = {op.ADD: 48, op.MUL: 37, op.DIV: 15}
_FUNCTIONS = {op.SIN: 17, op.COS: 17, op.EXP: 15, op.LOG: 14, op.POW: 36, op.TANH: 1}
_INPUT_POWERS = {2: 55, 0.5: 18, 3: 14, -1: 9, 4: 2, -2: 2}
_POWERS = {0.5: 50, 2: 32, -1: 14, -0.5: 4}
_OFFSET_CHANCE = 0.14

# What the prior chooses among. It has variable exponents too, which no skeleton can spell.
_CHOICES = {
    "term": ("constant", "input", "product", "end"),
    "factor": ("input", "bracket", "exp", "log", "sinusoid", "end"),
    "power": ("1", "-1", "2", "-2", "0.5", "-0.5", "3", "-3", "1.5", "-1.5", "4", "fitted"),
}
_PRIOR_FUNCTIONS = {"exp": (op.EXP,), "log": (op.LOG,), "sinusoid": (op.SIN, op.COS)}


def count_inputs(form: Form) -> int:
    """How many of its leaves are inputs."""
    return (form == INPUT) + sum(count_inputs(part) for part in form[1:] if isinstance(part, tuple))


def random_tree(leaves: int, wrapping: float, dice: Dice, depth: int = 0) -> Form:
    """With so many inputs as leaves. Each node is in a function or a power by chance `wrapping`."""
    if depth < _DEEPEST and dice.chance(wrapping):
        token = dice.pick(_FUNCTIONS)
        inside = random_tree(leaves, wrapping * 0.85, dice, depth + 1)
        if dice.chance(_OFFSET_CHANCE):
            inside = op.ADD, inside, OFFSET
        if token == op.POW:
            return token, inside, dice.pick(_INPUT_POWERS if inside == INPUT else _POWERS)
        return token, inside
    if leaves == 1:
        return INPUT
    join, first = dice.pick(_JOINS), dice.random.randrange(1, leaves)
    left, right = (random_tree(count, wrapping, dice, depth) for count in (first, leaves - first))
    if dice.chance(_OFFSET_CHANCE):
        right = op.ADD, right, OFFSET
    return (op.MUL, left, (op.POW, right, -1)) if join == op.DIV else (join, left, right)


def prior_form(d: int, dice: Dice) -> Form:
    """From the judge's prior, given that it is a form in `d` inputs which uses them all."""
    while True:
        try:
            form = _prior_sum("root", d, dice, 0)
        except _NoForm:
            continue
        if count_inputs(form) >= d:
            return form


class _NoForm(Exception):
    """The prior's events, which are smoothed, came in an order that no normal form has."""


def _prior_sum(parent: str, d: int, dice: Dice, depth: int) -> Form:
    """The events that `selection.prior.Derivation` reads off a sum, drawn in their order."""
    terms: list[Form] = []
    sibling = ""
    while (kind := dice.pick(_odds("term", parent, sibling))) != "end":
        sibling = kind + "+" * min(len(terms), 2)
        if kind == "product":
            terms.append(_prior_product(parent, d, dice, depth))
        else:
            terms.append(INPUT if kind == "input" else OFFSET)
    if terms.count(OFFSET) == len(terms) or terms.count(INPUT) > d:
        raise _NoForm
    return op.ADD, *terms


def _prior_product(parent: str, d: int, dice: Dice, depth: int) -> Form:
    factors: list[Form] = []
    kind, inputs = "", 0
    while (kind := dice.pick(_odds("factor", parent, kind))) != "end":
        number = dice.pick(_odds("power", kind, parent))
        power = dice.between(0.25, 4) if number == "fitted" else float(number)
        if number == "fitted" and dice.chance(0.35):
            power = -power
        if kind == "input":
            base, inputs = INPUT, inputs + 1
        elif depth == _DEEPEST:
            raise _NoForm
        elif kind == "bracket":
            context = ("/()" if power < 0 else "()") + ("" if abs(power) == 1 else "^")
            base = _prior_sum(context, d, dice, depth + 1)
        else:
            base = dice.random.choice(_PRIOR_FUNCTIONS[kind]), _prior_sum(kind, d, dice, depth + 1)
        factors.append(base if power == 1 else (op.POW, base, power))
    if not factors or inputs > d:
        raise _NoForm
    return op.MUL, *factors


@cache
def _odds(chosen: str, parent: str, sibling: str) -> dict[str, float]:
    nats = {choice: event_nats((chosen, parent, sibling, choice)) for choice in _CHOICES[chosen]}
    return {choice: math.exp(-PRIOR_WEIGHT * each) for choice, each in nats.items()}
