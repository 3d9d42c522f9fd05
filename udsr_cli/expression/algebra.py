"""Rewriting a formula without SymPy: tidying, multiplying out, factoring and completing squares.

Each rewrite works on the `normal_form`. The inputs in `positive` are known to be ≥ 0.
"""

import math
from collections import Counter
from collections.abc import Callable

from udsr_cli.expression import normal_form as nf
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.sizes import size as size
from udsr_cli.expression.spelling import commonest_coefficient, is_unit
from udsr_cli.expression.spelling import spell as spell

_MAX_EXPANDED_TERMS = 48


def tidy(formula: Formula, positive: frozenset[int] = frozenset()) -> Formula:
    """With constants folded, and like terms and powers collected."""
    return _rewritten(formula, positive, lambda terms: terms)


def spellings(formula: Formula, positive: frozenset[int] = frozenset()) -> list[Formula]:
    """The formula tidied, multiplied out, with squares completed, and with factors taken out."""
    try:
        plain = nf.Normaliser(positive)(formula)
        forms = dict.fromkeys([plain, _expand(plain), _complete_squares(plain)])
        if op.MIN in formula.tokens or op.MAX in formula.tokens:
            forms[nf.add(*(_into_extremes(*term, positive) for term in plain))] = None
        return list(dict.fromkeys(spell(a) for form in forms for a in (form, _factor(form))))
    except (ArithmeticError, ValueError):
        return [formula]


def shortest(formula: Formula, positive: frozenset[int] = frozenset()) -> Formula:
    """The smallest of the `spellings`."""
    return min(spellings(formula, positive), key=size)


def about_vertices(formula: Formula) -> Formula:
    """With each parabola as a·(x + m)² + c, if it has any."""
    terms = _expand(nf.Normaliser(frozenset())(formula))
    completed = _complete_squares(terms)
    return formula if completed == terms else spell(completed)


def under_roots(formula: Formula, positive: frozenset[int]) -> Formula:
    """With inputs moved under a root that holds them too: sqrt(x**2 - y)/x is sqrt(1 - y/x**2)."""

    def moved(terms: nf.Sum) -> nf.Sum:
        return nf.add(*(_under_root(product, c, positive) for product, c in terms))

    return _rewritten(formula, positive, moved)


def as_product(formula: Formula, positive: frozenset[int]) -> Formula:
    """Over one denominator, with common factors taken out: 1 - x/(x + 2) is 2/(x + 2)."""
    return _rewritten(formula, positive, _over_one_denominator)


def _rewritten(
    formula: Formula, positive: frozenset[int], rewrite: Callable[[nf.Sum], nf.Sum]
) -> Formula:
    """The formula as it is, if a constant part of it is undefined."""
    try:
        return spell(rewrite(nf.Normaliser(positive)(formula)))
    except (ArithmeticError, ValueError):
        return formula


def _inside(a: nf.Sum, rewrite: Callable[[nf.Sum], nf.Sum]) -> nf.Sum:
    """Apply `rewrite` to every bracket and argument one level down."""

    def rewritten(x: nf.Atom) -> nf.Atom:
        token, arguments = x
        return token, tuple(map(rewrite, arguments))

    return nf.add(*(nf.term(((rewritten(x), p) for x, p in product), c) for product, c in a))


def _times(a: nf.Sum, factors: nf.Product) -> nf.Sum:
    """With each term multiplied by the factors."""
    return nf.multiply_out(a, ((factors, 1.0),))


def _expand(a: nf.Sum) -> nf.Sum:
    """Multiply out the brackets, where that stays small."""
    sums = []
    for product, c in _inside(a, _expand):
        brackets = [(x, p) for x, p in product if nf.is_bracket(x) and p in (1, 2, 3, 4)]
        if math.prod(len(nf.argument(x)) ** p for x, p in brackets) > _MAX_EXPANDED_TERMS:
            brackets = []
        expanded = nf.term((factor for factor in product if factor not in brackets), c)
        for x, power in brackets:
            for _ in range(int(power)):
                expanded = nf.multiply_out(expanded, nf.argument(x))
        sums.append(expanded)
    return nf.add(*sums)


def _over_one_denominator(a: nf.Sum) -> nf.Sum:
    products = [dict(product) for product, _ in a]
    atoms = sorted({x for product in products for x in product if x[0] != op.EXP})
    lowest = [(x, min(product.get(x, 0.0) for product in products)) for x in atoms]
    return nf.multiply(nf.term(lowest, 1.0), _expand(_times(a, nf.inverse(lowest))))


def _complete_squares(a: nf.Sum) -> nf.Sum:
    """a·x² + b·x is a·(x + m)² and a constant, and x² - 2·x·y + y² is (x - y)²."""
    terms = dict(_binomial_squares(_inside(a, _complete_squares)))
    for square in [product for product in terms if len(product) == 1]:
        ((x, power),) = square
        linear = ((x, 1.0),)
        if power == 2 and linear in terms:
            c = terms.pop(square)
            shift = terms.pop(linear) / 2
            terms[_squared(nf.add(nf.number(shift / c), ((linear, 1.0),)))] = c
            terms[()] = terms.get((), 0.0) - shift**2 / c
    return nf.add(tuple(terms.items()))


def _binomial_squares(a: nf.Sum) -> nf.Sum:
    terms = dict(a)
    for product, b in a:
        if len(product) != 2 or product not in terms:
            continue
        first, second = (((x, 2 * p),) for x, p in product)
        if first not in terms or second not in terms:
            continue
        # b² = 4·a·c, in ratios, since the squares of the coefficients can leave a float's range.
        if math.isclose((b / terms[first]) * (b / terms[second]), 4, rel_tol=1e-11):
            c = terms.pop(first)
            del terms[second], terms[product]
            binomial = (product[:1], 1.0), (product[1:], b / (2 * c))
            terms[_squared(nf.add(binomial))] = c
    return tuple(terms.items())


def _squared(a: nf.Sum) -> nf.Product:
    return ((nf.bracket(a), 2.0),)


def _under_root(product: nf.Product, c: float, positive: frozenset[int]) -> nf.Sum:
    unchanged = ((product, c),)
    roots = [(x, p) for x, p in product if nf.is_bracket(x) and abs(p) == 0.5]
    if not roots:
        return unchanged
    root, power = roots[0]
    radicand = nf.argument(root)
    # sqrt(1 - x) is left as it is: that is how a correction is written, even where it is longer.
    if is_unit(dict(radicand).get((), 0.0)):
        return unchanged
    inputs = {x for inner, _ in _expand(radicand) for x, _ in inner if nf.is_among(x, positive)}
    inside = _times(radicand, tuple((x, p / power) for x, p in product if x in inputs))
    if all(p < 0 for inner, _ in inside for _, p in inner):  # nor does anyone want sqrt(1/x - 1/y)
        return unchanged
    outside = [(x, p) for x, p in product if x != root and x not in inputs]
    return nf.term([*outside, (nf.bracket(inside), power)], c)


def _into_extremes(product: nf.Product, c: float, positive: frozenset[int]) -> nf.Sum:
    """x·min(y/x, 1) is min(y, x), if x is positive."""
    for extreme, power in product:
        token, arguments = extreme
        if token not in (op.MIN, op.MAX) or power != 1:
            continue
        inner = {factor for a in arguments for factors, _ in a for factor in factors}
        cancelling = sorted((x, -p) for x, p in inner if nf.is_among(x, positive))
        if moved := tuple((x, p) for x, p in cancelling if dict(product).get(x, 0) / p >= 1):
            rest = nf.term((*product, (extreme, -1.0), *nf.inverse(moved)), c)
            scaled = nf.Normaliser(positive).apply(token, *(_times(a, moved) for a in arguments))
            return nf.multiply(rest, scaled)
    return ((product, c),)


def _factor(a: nf.Sum) -> nf.Sum:
    return _take_out_factors(_inside(a, _factor))


def _take_out_factors(a: nf.Sum) -> nf.Sum:
    """Greedily bracket the terms that share the commonest factor, while that saves nodes."""
    shared = Counter((x, p > 0) for product, _ in a for x, p in product)
    for (x, is_above), count in shared.most_common(3):
        if count < 2:
            break
        group = tuple(t for t in a if any(y == x and (p > 0) == is_above for y, p in t[0]))
        common = _common_factor([dict(product) for product, _ in group])
        coefficient = commonest_coefficient(group)
        inside = _times(nf.divide(group, coefficient), nf.inverse(common))
        factored = nf.multiply(nf.term(common, coefficient), _take_out_factors(inside))
        if size(spell(factored)) < size(spell(group)):
            return nf.add(factored, _take_out_factors(tuple(t for t in a if t not in group)))
    return a


def _common_factor(products: list[dict[nf.Atom, float]]) -> nf.Product:
    return tuple(
        (x, min((product[x] for product in products), key=abs))
        for x, power in products[0].items()
        if all(product.get(x, 0) * power > 0 for product in products)
    )
