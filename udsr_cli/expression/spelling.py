"""From the normal form back to a formula, with its terms, signs and constants as is customary."""

import math
from collections import defaultdict
from functools import reduce

from udsr_cli.expression import normal_form as nf
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, constant, variable
from udsr_cli.expression.numbers import as_simple_number

_LARGEST_OFFSET = 30  # in an exponent, that may become a factor


def spell(a: nf.Sum) -> Formula:
    """The sum as a formula: its terms by falling degree, led by one that is positive."""
    if not a:
        return constant(0.0)
    terms = []
    for term in a:
        term = _without_redundant_constants(*term)
        term = _without_negative_brackets(*term)
        terms.append(_with_sign_in_logarithm(*term))
    if len(terms) == 1:
        terms = [_with_sign_in_denominator(*terms[0])]
    terms.sort(key=lambda term: (not term[0], -sum(power for _, power in term[0])))
    first = next((i for i, (_, c) in enumerate(terms) if c > 0), 0)
    total = _spell_term(*terms.pop(first))
    for product, c in terms:
        total = apply(op.ADD if c > 0 else op.SUB, total, _spell_term(product, abs(c)))
    return total


def is_unit(value: float) -> bool:
    """Whether it is 1 or -1, to within rounding."""
    return abs(_clean(value)) == 1


def commonest_coefficient(a: nf.Sum) -> float:
    """The absolute value that most of the coefficients have. Of equally common ones, the last."""
    sizes = [abs(c) for _, c in reversed(a)]
    return max(sizes, key=lambda c: sum(math.isclose(c, other, rel_tol=1e-9) for other in sizes))


def _without_redundant_constants(product: nf.Product, c: float) -> nf.Term:
    """c·x·(a·y + b) and c·exp(a·y + b) each have a constant too many, which no fit can pin down."""
    if not product:
        return product, c
    scales = sum(_has_own_scale(x) for x, _ in product)
    if not is_unit(c):
        scales += 1
    if scales < 2:
        return product, c
    factors = []
    for x, power in product:
        token, arguments = x
        if token == op.EXP and _has_own_scale(x):
            (_, offset), *rest = arguments[0]
            c *= math.exp(offset)
            x = op.EXP, (tuple(rest),)
        elif _has_own_scale(x):
            divisor = _scale_of(arguments[0])
            c *= divisor**power
            x = token, tuple(nf.divide(a, divisor) for a in arguments)
        factors.append((x, power))
    return tuple(factors), c


def _has_own_scale(x: nf.Atom) -> bool:
    """Whether a change of its constants can multiply it by any positive number."""
    token, arguments = x
    if token == op.EXP:
        product, offset = arguments[0][0]
        return not product and abs(offset) < _LARGEST_OFFSET
    is_homogeneous = token in (op.ADD, op.MIN, op.MAX)
    return is_homogeneous and not any(is_unit(c) for a in arguments for _, c in a)


def _scale_of(bracket: nf.Sum) -> float:
    """What to divide it by: 1 + c·exp(x) is how a sigmoid is written, and x + c any other."""
    offset = dict(bracket).get((), 0)
    if offset and any(token == op.EXP for product, _ in bracket for (token, _), _ in product):
        return abs(offset)
    return commonest_coefficient(bracket)


def _without_negative_brackets(product: nf.Product, c: float) -> nf.Term:
    """2/(-x - 1) is -2/(x + 1). Under a root the sign has to stay."""
    for index, (x, power) in enumerate(product):
        if nf.is_bracket(x) and power.is_integer() and all(k < 0 for _, k in nf.argument(x)):
            product, c = _with_bracket_negated(product, c, index)
    return product, c


def _with_sign_in_logarithm(product: nf.Product, c: float) -> nf.Term:
    """-log(x/y) is log(y/x)."""
    if c != -1:
        return product, c
    for index, ((token, arguments), power) in enumerate(product):
        if token == op.LOG and power == 1 and len(arguments[0]) == 1:
            ratio, k = arguments[0][0]
            if k == 1 and any(p < 0 for _, p in ratio):
                inverse = op.LOG, (nf.term(nf.inverse(ratio), 1.0),)
                return _with_atom(product, index, inverse), 1.0
    return product, c


def _with_sign_in_denominator(product: nf.Product, c: float) -> nf.Term:
    """-x/(1 - y) is x/(y - 1). In a sum the minus is no burden: z - x/(1 - y) stays."""
    if c >= 0:
        return product, c
    for index, ((token, arguments), power) in enumerate(product):
        if token == op.ADD and power == -1 and any(k < 0 for _, k in arguments[0]):
            return _with_bracket_negated(product, c, index)
    return product, c


def _with_bracket_negated(product: nf.Product, c: float, index: int) -> nf.Term:
    """The same term, with the other sign inside that factor: a bracket to a whole power."""
    (_, (inside,)), power = product[index]
    negated = nf.bracket(nf.scale(inside, -1.0))
    return _with_atom(product, index, negated), -c if power % 2 else c


def _with_atom(product: nf.Product, index: int, x: nf.Atom) -> nf.Product:
    """With x as the base of that factor."""
    _, power = product[index]
    return (*product[:index], (x, power), *product[index + 1 :])


def _spell_term(product: nf.Product, c: float) -> Formula:
    """As one fraction, with the inputs before any other factors."""
    above: list[Formula] = []
    below: list[Formula] = []
    roots: dict[float, list[tuple[nf.Atom, float]]] = defaultdict(list)
    for x, power in sorted(product, key=lambda factor: not nf.is_input(factor[0])):
        power = _clean(power)
        if power.is_integer():
            (above if power > 0 else below).append(_raised(_spell_atom(x), abs(power)))
        else:
            roots[abs(power)].append((x, math.copysign(1, power)))
    for power, factors in roots.items():  # sqrt(x/y), rather than sqrt(x)/sqrt(y)
        if all(sign < 0 for _, sign in factors):
            below.append(_raised(_spell_term(nf.inverse(factors), 1.0), power))
        else:
            above.append(_raised(_spell_term(tuple(factors), 1.0), power))
    c = _clean(c)
    if abs(c) != 1 or not above:
        above.insert(0, constant(c))
    elif c < 0:
        above[0] = -above[0]
    numerator = reduce(Formula.__mul__, above)
    return numerator / reduce(Formula.__mul__, below) if below else numerator


def _spell_atom(x: nf.Atom) -> Formula:
    token, arguments = x
    if token >= op.VARIABLE:
        return variable(token - op.VARIABLE)
    return spell(arguments[0]) if token == op.ADD else apply(token, *map(spell, arguments))


def _raised(base: Formula, power: float) -> Formula:
    if power in (2, 0.5):
        return apply(op.SQUARE if power == 2 else op.SQRT, base)
    return base if power == 1 else base**power


def _clean(value: float) -> float:
    """Undo the rounding that folding leaves in a simple number."""
    if not math.isfinite(value):
        raise OverflowError
    if value.is_integer():
        return value
    simple = as_simple_number(value, slack=4e-15)
    return value if simple is None else simple.value
