"""The one spelling of a formula that the small transformer learns, so that it need not guess one.

A skeleton has no coefficients and no signs: the fitter gives each summand and each function's
argument a factor of its own. `const` is left only for offsets, exponents and the 1 of 1/x.
"""

from udsr_cli.expression import normal_form as nf
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula

Spelling = tuple[int, ...]


def skeleton(formula: Formula, positive: frozenset[int]) -> Spelling | None:
    """None if the formula comes down to a number."""
    try:
        return _sum(nf.Normaliser(positive)(formula), offset=False)
    except (ArithmeticError, ValueError):
        return None


def _chain(token: int, parts: list[Spelling]) -> Spelling:
    *others, last = parts
    return (*(entry for part in others for entry in (token, *part)), *last)


def _first_input(part: Spelling) -> int:
    return min(token for token in part if token >= op.VARIABLE)


def _sum(a: nf.Sum, offset: bool = True) -> Spelling:
    terms = sorted({_product(p) for p, _ in a if p}, key=lambda t: (_first_input(t), len(t), t))
    if not terms:
        raise ValueError("a number")
    return _chain(op.ADD, [(op.CONST,)] * (offset and not a[0][0]) + terms)


def _product(product: nf.Product) -> Spelling:
    """Inputs and their powers come first, in the order of the columns."""
    factors = [(atom[0] < op.VARIABLE, _atom(atom), power) for atom, power in product]
    above: list[Spelling] = []
    below: list[Spelling] = []
    for _, base, power in sorted(factors, key=lambda f: (f[0], _first_input(f[1]), f[1])):
        spelled = {1: base, 2: (op.SQUARE, *base), 0.5: (op.SQRT, *base)}
        (above if power > 0 else below).append(spelled.get(abs(power), (op.POW, *base, op.CONST)))
    numerator = _chain(op.MUL, above) if above else (op.CONST,)
    return (op.DIV, *numerator, *_chain(op.MUL, below)) if below else numerator


def _atom(atom: nf.Atom) -> Spelling:
    token, arguments = atom
    if token >= op.VARIABLE:
        return (token,)
    inside = _sum(arguments[0], offset=token != op.EXP)
    return inside if token == op.ADD else (token, *inside)
