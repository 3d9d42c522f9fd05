"""A model with its constants measured from the middle of the inputs, for inputs far from zero.

In 1/(1 + exp(a - b*year)) or 1/(1 + a*exp(-b*year)), hardly any random `a` suits a given `b`. With
year - 2000 in the place of year, an `a` near 1 suits them all.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, constant, variable
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.likelihoods.rows import is_far_from_zero
from udsr_cli.models.curve import Curve


class Centred(NamedTuple):
    model: Curve  # the same curves, with other meanings for some parameters
    # Those parameters, and each one's first meaning as a formula of the inputs and parameters.
    meanings: list[tuple[int, Formula]]
    middle: Floats  # of the inputs

    def restored(self, values: Floats) -> Floats:
        """The first model's values for the curve that has these values here."""
        values = values.copy()
        for k, meaning in reversed(self.meanings):
            values[k] = meaning.evaluate(np.append(self.middle, values)[None])[0]
        return values


def from_middle(model: Curve, X: Floats, kept: set[int]) -> Centred | None:
    """The model, reparametrised about the middle of `X` except for the parameters in `kept`.

    None if the inputs lie near zero, or if no parameter gains.
    """
    is_far = is_far_from_zero(X)
    if not is_far[sorted(model.formula.variables)].any():
        return None
    first, middle = X.shape[1], np.median(X, axis=0)
    at_middle = [*map(constant, middle), *map(variable, range(first, first + model.count))]
    formula, meanings = model.symbolic(first), []
    for k, (role, ends) in enumerate(zip(model.roles, model.box.T, strict=True)):
        is_single = formula.tokens.count(op.VARIABLE + first + k) == 1
        is_free = not (k in kept or k in model.linear or np.isfinite(ends).any())
        if is_single and is_free and role != "phase":
            found = _shifted(formula, first, k, at_middle) or _scaled(formula, first, k, at_middle)
            if found:
                formula = found[0]
                meanings.append((k, found[1]))
    if not meanings:
        return None
    bound = Curve.bind(formula, first, model.values.tolist())
    return Centred(replace(bound, bounds=model.bounds), meanings, middle)


def _shifted(
    formula: Formula, first: int, k: int, at_middle: list[Formula]
) -> tuple[Formula, Formula] | None:
    """If parameter k is a term of a sum: the new formula, and the parameter's first meaning."""
    tree, tokens = Subtrees(formula), formula.tokens
    node, sign = tokens.index(op.VARIABLE + first + k), 1
    while node and tokens[parent := tree.parents[node]] in (op.ADD, op.SUB, op.NEG):
        if tokens[parent] == op.NEG or (tokens[parent] == op.SUB and node > parent + 1):
            sign = -sign
        node = parent
    if not _has_input_and_parameter(tree[node], first, k):
        return None
    without = [*at_middle[: first + k], constant(0), *at_middle[first + k + 1 :]]
    others = tree[node].substitute(without)
    return tree.replaced(node, tree[node] - others), variable(first + k) - sign * others


def _scaled(
    formula: Formula, first: int, k: int, at_middle: list[Formula]
) -> tuple[Formula, Formula] | None:
    """As `_shifted`, if parameter k multiplies an exponential or a power."""
    tree, tokens = Subtrees(formula), formula.tokens
    node = tokens.index(op.VARIABLE + first + k)
    while node and tokens[parent := tree.parents[node]] == op.MUL:
        beside = tree.ends[node] if node == parent + 1 else parent + 1
        if tokens[beside] in (op.EXP, op.POW) and _has_input_and_parameter(tree[beside], first, k):
            size = tree[beside].substitute(at_middle)
            return tree.replaced(beside, tree[beside] / size), variable(first + k) / size
        node = parent
    return None


def _has_input_and_parameter(part: Formula, first: int, k: int) -> bool:
    """Whether the part holds an input, and a parameter other than k."""
    used = part.variables - {first + k}
    return bool(used) and min(used) < first <= max(used)
