"""A formula as a tree of the controller's search, which `label` then gives its constants.

Unlike the transformer's skeletons it keeps signs, since the search fits no inner coefficients.
"""

from udsr_cli.expression import normal_form as nf
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.pretrain.problems.labels import Tree


def search_tree(formula: Formula, positive: frozenset[int]) -> Tree | None:
    """With its signs, and with ONE for each offset. None if a constant part is undefined."""
    try:
        return _sum(nf.Normaliser(positive)(formula))
    except (ArithmeticError, ValueError):
        return None


def _chain(token: int, parts: list[Tree]) -> Tree:
    return (*[token] * (len(parts) - 1), *(entry for part in parts for entry in part))


def _sum(a: nf.Sum) -> Tree:
    added, taken = ([_product(p) for p, c in a if (c < 0) == side] for side in (False, True))
    if not added:
        return _chain(op.ADD, [(op.MUL, op.CONST, *term) for term in taken] or [(op.ONE,)])
    return (
        (op.SUB, *_chain(op.ADD, added), *_chain(op.ADD, taken)) if taken else _chain(op.ADD, added)
    )


def _product(product: nf.Product) -> Tree:
    above: list[Tree] = []
    below: list[Tree] = []
    for atom, power in product:
        base = _atom(atom)
        spelled = {1: base, 2: (op.SQUARE, *base), 0.5: (op.SQRT, *base)}
        if abs(power) in spelled:
            (above if power > 0 else below).append(spelled[abs(power)])
        else:
            above.append((op.POW, *base, op.CONST))
    numerator = _chain(op.MUL, above or [(op.ONE,)])
    return (op.DIV, *numerator, *_chain(op.MUL, below)) if below else numerator


def _atom(atom: nf.Atom) -> Tree:
    token, arguments = atom
    if token >= op.VARIABLE:
        return (token,)
    # An offset in an exponent is only a factor.
    inside = _sum(tuple(term for term in arguments[0] if term[0] or token != op.EXP))
    return inside if token == op.ADD else (token, *inside)
