"""What a formula's constants do in it, read from its tree: which are linear, and their roles."""

from collections.abc import Sequence

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.subtrees import Subtrees


def nonlinear_slots(formula: Formula, slots: Sequence[int]) -> set[int]:
    """The unsigned `Curve.slots` that must be held for the formula to be affine in the others."""
    places = iter(reversed(range(len(slots))))

    def affine(token: int, a: list[int], b: Sequence[int] = ()) -> list[int]:
        if token == op.MUL:
            return [*max(a, b, key=lambda side: len({abs(slots[i]) for i in side}))]
        if token == op.DIV:
            return a
        return [*a, *b] if token in (op.ADD, op.SUB, op.NEG) else []

    def leaf(_: float) -> list[int]:
        place = next(places)
        return [place] if slots[place] else []

    linear = set(formula.fold(lambda _: [], leaf, affine))
    return {abs(slot) for place, slot in enumerate(slots) if place not in linear}


def roles_at(formula: Formula, nodes: Sequence[int]) -> list[str]:
    """For the constant at each node: place, phase, exponent, frequency, rate or any.

    A place is added to an input, as the centre of a peak is.
    """
    tokens, tree = formula.tokens, Subtrees(formula)

    def role(node: int) -> str:
        while node and tree.parents[node] not in tree.varying:  # as in 2*pi*f or -1/n
            node = tree.parents[node]
        parent = function = tree.parents[node]
        while function > 0 and tokens[function] < op.EXP:
            function = tree.parents[function]
        if node and tokens[parent] in (op.ADD, op.SUB):
            sibling = tree.ends[node] if node == parent + 1 else parent + 1
            if tokens[sibling] >= op.VARIABLE:
                return "place"
            return "phase" if tokens[function] in op.PERIODIC else "any"
        if tokens[parent] == op.POW and node > parent + 1:
            return "exponent"
        if tokens[function] in op.PERIODIC:
            return "frequency"
        return "rate" if tokens[function] == op.EXP else "any"

    return list(map(role, nodes))
