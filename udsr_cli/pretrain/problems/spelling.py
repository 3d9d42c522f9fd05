"""A formula with constants as tokens for a network to write, under `generator=laws` and `hard`.

The controller's trees are `signed`, since its search fits no inner coefficients. The transformer's
skeletons have no signs: its fitter gives each summand and each function's argument a factor.
"""

from udsr_cli.expression import normal_form as nf
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula

Spelling = tuple[int, ...]  # tokens in prefix order


def spelled(formula: Formula, X: Floats, signed: bool) -> Spelling | None:
    """Without coefficients. None if a constant part is undefined, or a skeleton is a number.

    `X` shows which inputs are positive. Offsets are ONE in a signed tree, and CONST in a skeleton.
    """
    try:
        terms = nf.Normaliser(nf.positive_inputs(X))(formula)
        return _signed_sum(terms) if signed else _sum(_without_offset(terms))
    except (ArithmeticError, ValueError):
        return None


def chain(token: int, parts: list[Spelling]) -> Spelling:
    """a·(b·c), or likewise for another token."""
    *others, last = parts
    return (*(entry for part in others for entry in (token, *part)), *last)


def first_input(part: Spelling) -> int:
    return min((token for token in part if token >= op.VARIABLE), default=0)


def _without_offset(a: nf.Sum) -> nf.Sum:
    return tuple((product, factor) for product, factor in a if product)


def _sum(a: nf.Sum) -> Spelling:
    if not _without_offset(a):
        raise ValueError("a number")
    terms = {_product(product, signed=False) for product, _ in a}
    return chain(op.ADD, sorted(terms, key=lambda term: (first_input(term), len(term), term)))


def _signed_sum(a: nf.Sum) -> Spelling:
    added = [_product(product, signed=True) for product, factor in a if factor >= 0]
    taken = [_product(product, signed=True) for product, factor in a if factor < 0]
    if not added:
        return chain(op.ADD, [(op.MUL, op.CONST, *term) for term in taken] or [(op.ONE,)])
    return (op.SUB, *chain(op.ADD, added), *chain(op.ADD, taken)) if taken else chain(op.ADD, added)


def _product(product: nf.Product, signed: bool) -> Spelling:
    """Inputs and their powers come first, in the order of the columns."""
    factors = [(atom[0] < op.VARIABLE, _atom(atom, signed), power) for atom, power in product]
    above: list[Spelling] = []
    below: list[Spelling] = []
    for _, base, power in sorted(factors, key=lambda f: (f[0], first_input(f[1]), f[1])):
        simple = {1: base, 2: (op.SQUARE, *base), 0.5: (op.SQRT, *base)}.get(abs(power))
        is_above = power > 0 or (signed and not simple)  # whose exponent has the sign
        (above if is_above else below).append(simple or (op.POW, *base, op.CONST))
    numerator = chain(op.MUL, above or [(op.ONE if signed else op.CONST,)])
    return (op.DIV, *numerator, *chain(op.MUL, below)) if below else numerator


def _atom(atom: nf.Atom, signed: bool) -> Spelling:
    token, arguments = atom
    if token >= op.VARIABLE:
        return (token,)
    # An offset in an exponent is only a factor.
    terms = _without_offset(arguments[0]) if token == op.EXP else arguments[0]
    inside = _signed_sum(terms) if signed else _sum(terms)
    return inside if token == op.ADD else (token, *inside)
