"""Cheap rewriting: the tidy and the shortest spelling of a formula, and its size."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from udsr_cli.expression import normal_form as nf
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, constant, variable
from udsr_cli.expression.numbers import as_simple_number

_MAX_EXPANDED_TERMS = 48


def tidy(formula: Formula, positive: frozenset[int] = frozenset()) -> Formula:
    """Fold constants, and collect like terms and powers. The inputs in `positive` are ≥ 0."""
    try:
        return spell(nf.Normaliser(positive)(formula))
    except (ArithmeticError, ValueError):
        return formula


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
    return min(spellings(formula, positive), key=size)


def about_vertices(formula: Formula) -> Formula:
    """With each parabola as a·(x + m)² + c, if it has any."""
    terms = _expand(nf.Normaliser(frozenset())(formula))
    completed = _complete_squares(terms)
    return formula if completed == terms else spell(completed)


def under_roots(formula: Formula, positive: frozenset[int]) -> Formula:
    """With inputs moved under a root that holds them too: sqrt(x**2 - y)/x is sqrt(1 - y/x**2)."""
    try:
        terms = nf.Normaliser(positive)(formula)
        return spell(nf.add(*(_under_root(product, c, positive) for product, c in terms)))
    except (ArithmeticError, ValueError):
        return formula


def as_product(formula: Formula, positive: frozenset[int]) -> Formula:
    """Over one denominator, with common factors taken out: 1 - x/(x + 2) is 2/(x + 2)."""
    try:
        terms = nf.Normaliser(positive)(formula)
        products = [dict(product) for product, _ in terms]
        atoms = {x for product in products for x in product if x[0] != op.EXP}
        common = [(x, min(product.get(x, 0.0) for product in products)) for x in sorted(atoms)]
        inverse = tuple((x, -power) for x, power in common)
        rest = _expand(nf.add(*(nf.term(product + inverse, c) for product, c in terms)))
        return spell(nf.multiply(nf.term(common, 1.0), rest))
    except (ArithmeticError, ValueError):
        return formula


def size(formula: Formula) -> int:
    """The nodes that SymPy's tree of a tidy formula has, with every constant counted as one."""
    return formula.fold(lambda _: _Skeleton(1.0, ((1, 1.0),)), _Skeleton, _skeleton).nodes


class _Skeleton(NamedTuple):
    """A product, as its coefficient and each factor's nodes and exponent; or a sum of products."""

    coefficient: float
    factors: tuple[tuple[int, float], ...] = ()
    terms: tuple["_Skeleton", ...] = ()

    @property
    def is_number(self) -> bool:
        return not self.factors and not self.terms

    @property
    def nodes(self) -> int:
        if self.terms:
            return 1 + sum(term.nodes for term in self.terms)
        parts = [nodes + 2 * (power != 1) for nodes, power in self.factors]
        if self.coefficient != 1 or not parts:
            parts.append(1)
        return sum(parts) + (len(parts) > 1)

    def times(self, other: "_Skeleton") -> "_Skeleton":
        for a, b in ((self, other), (other, self)):
            if a.terms and b.is_number:  # SymPy multiplies a number into a bracket
                return _Skeleton(1.0, terms=tuple(term.times(b) for term in a.terms))
        a, b = (x.to_the(1.0) if x.terms else x for x in (self, other))
        plain = abs(a.coefficient) == abs(b.coefficient) == 1
        return _Skeleton(a.coefficient * b.coefficient if plain else 2.0, a.factors + b.factors)

    def to_the(self, power: float) -> "_Skeleton":
        if self.terms or not power.is_integer():
            return _Skeleton(1.0, ((self.nodes, power),))
        # All that matters of a coefficient is whether it is 1 or -1.
        coefficient = self.coefficient**power if abs(self.coefficient) == 1 else 2.0
        return _Skeleton(coefficient, tuple((nodes, p * power) for nodes, p in self.factors))


def _skeleton(token: int, a: _Skeleton, b: _Skeleton = _Skeleton(0.0)) -> _Skeleton:  # noqa: B008
    match token:
        case op.ADD | op.SUB:
            b = b if token == op.ADD else b.times(_Skeleton(-1.0))
            return _Skeleton(1.0, terms=(a.terms or (a,)) + (b.terms or (b,)))
        case op.MUL:
            return a.times(b)
        case op.DIV:
            return a.times(b.to_the(-1.0))
        case op.NEG:
            return a.times(_Skeleton(-1.0))
        case op.SQUARE | op.SQRT | op.RECIPROCAL:
            return a.to_the({op.SQUARE: 2.0, op.SQRT: 0.5, op.RECIPROCAL: -1.0}[token])
        case op.POW if b.is_number:
            return a.to_the(b.coefficient)
    return _Skeleton(1.0, ((1 + a.nodes + (b.nodes if op.arity(token) == 2 else 0), 1.0),))


def spell(a: nf.Sum) -> Formula:
    """Terms by falling degree, led by one that is positive."""
    if not a:
        return constant(0.0)
    terms = [_without_spare_sign(*_without_spare_constants(*term)) for term in a]
    if len(terms) == 1 and terms[0][1] < 0:
        terms = [_with_sign_in_denominator(*terms[0])]
    terms.sort(key=lambda term: (not term[0], -sum(power for _, power in term[0])))
    first = terms.pop(next((i for i, (_, c) in enumerate(terms) if c > 0), 0))
    total = _spell_term(*first)
    for product, c in terms:
        total = apply(op.ADD if c > 0 else op.SUB, total, _spell_term(product, abs(c)))
    return total


def _without_spare_constants(product: nf.Product, c: float) -> tuple[nf.Product, float]:
    """c·x·(a·y + b) and c·exp(a·y + b) each have a constant too many, which no fit can pin down."""

    def is_loose(x: nf.Atom) -> bool:
        if x[0] == op.EXP:
            return not x[1][0][0][0] and abs(x[1][0][0][1]) < 30
        is_homogeneous = x[0] in (op.ADD, op.MIN, op.MAX)
        return is_homogeneous and all(abs(_clean(k)) != 1 for a in x[1] for _, k in a)

    if not product or sum(is_loose(x) for x, _ in product) + (abs(_clean(c)) != 1) < 2:
        return product, c
    factors = []
    for x, power in product:
        if is_loose(x) and x[0] == op.EXP:
            c, x = c * math.exp(x[1][0][0][1]), (op.EXP, (x[1][0][1:],))
        elif is_loose(x):
            # 1 + c·exp(x) is how a sigmoid is written, and x + c any other bracket.
            has_exp = any(y[0] == op.EXP for p, _ in x[1][0] for y, _ in p)
            pivot = abs(dict(x[1][0]).get((), 0) * has_exp) or _commonest_coefficient(x[1][0])
            c, x = (
                c * pivot**power,
                (x[0], tuple(tuple((p, k / pivot) for p, k in a) for a in x[1])),
            )
        factors.append((x, power))
    return tuple(factors), c


def _without_spare_sign(product: nf.Product, c: float) -> tuple[nf.Product, float]:
    """-log(x/y) is log(y/x)."""
    for index, ((token, arguments), power) in enumerate(product if c == -1 else ()):
        if token == op.LOG and power == 1 and len(arguments[0]) == 1:
            ratio, k = arguments[0][0]
            if k == 1 and any(p < 0 for _, p in ratio):
                inverse = op.LOG, (nf.term(((x, -p) for x, p in ratio), 1.0),)
                return (*product[:index], (inverse, 1.0), *product[index + 1 :]), 1.0
    return product, c


def _with_sign_in_denominator(product: nf.Product, c: float) -> tuple[nf.Product, float]:
    """-x/(1 - y) is x/(y - 1)."""
    for index, ((token, arguments), power) in enumerate(product):
        if token == op.ADD and power == -1 and any(k < 0 for _, k in arguments[0]):
            turned = op.ADD, (nf.scale(arguments[0], -1.0),)
            return (*product[:index], (turned, power), *product[index + 1 :]), -c
    return product, c


def _commonest_coefficient(a: nf.Sum) -> float:
    sizes = [abs(c) for _, c in reversed(a)]
    return max(sizes, key=lambda c: sum(math.isclose(c, other, rel_tol=1e-9) for other in sizes))


def _spell_term(product: nf.Product, c: float) -> Formula:
    above: list[Formula] = []
    below: list[Formula] = []
    roots: dict[float, list[tuple[nf.Atom, float]]] = defaultdict(list)
    for x, power in sorted(product, key=lambda factor: factor[0][0] < op.VARIABLE):
        power = _clean(power)
        if power.is_integer():
            (above if power > 0 else below).append(_raised(_spell_atom(x), abs(power)))
        else:
            roots[abs(power)].append((x, math.copysign(1, power)))
    for power, factors in roots.items():  # sqrt(x/y), rather than sqrt(x)/sqrt(y)
        inverted = all(sign < 0 for _, sign in factors)
        base = _spell_term(tuple((x, -sign if inverted else sign) for x, sign in factors), 1.0)
        (below if inverted else above).append(_raised(base, power))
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


def _inside(a: nf.Sum, rewrite: Callable[[nf.Sum], nf.Sum]) -> nf.Sum:
    """Apply `rewrite` to every bracket and argument one level down."""

    def rewritten(x: nf.Atom) -> nf.Atom:
        return x[0], tuple(map(rewrite, x[1]))

    return nf.add(*(nf.term(((rewritten(x), p) for x, p in product), c) for product, c in a))


def _expand(a: nf.Sum) -> nf.Sum:
    """Multiply out the brackets, where that stays small."""
    sums = []
    for product, c in _inside(a, _expand):
        brackets = [(x, p) for x, p in product if x[0] == op.ADD and p in (1, 2, 3, 4)]
        if math.prod(len(x[1][0]) ** p for x, p in brackets) > _MAX_EXPANDED_TERMS:
            brackets = []
        expanded = nf.term((factor for factor in product if factor not in brackets), c)
        for bracket in (x[1][0] for x, p in brackets for _ in range(int(p))):
            expanded = nf.add(*(nf.term(u + v, j * k) for u, j in expanded for v, k in bracket))
        sums.append(expanded)
    return nf.add(*sums)


def _complete_squares(a: nf.Sum) -> nf.Sum:
    """a·x² + b·x is a·(x + m)² and a constant, and x² - 2·x·y + y² is (x - y)²."""
    terms = dict(_binomial_squares(_inside(a, _complete_squares)))
    for product in [
        p for p in terms if len(p) == 1 and p[0][1] == 2 and ((p[0][0], 1.0),) in terms
    ]:
        x = ((product[0][0], 1.0),)
        c, shift = terms.pop(product), terms.pop(x) / 2
        terms[(((op.ADD, (nf.add(nf.number(shift / c), ((x, 1.0),)),)), 2.0),)] = c
        terms[()] = terms.get((), 0.0) - shift**2 / c
    return nf.add(tuple(terms.items()))


def _binomial_squares(a: nf.Sum) -> nf.Sum:
    terms = dict(a)
    for product, b in a:
        if len(product) == 2 and product in terms:
            first, second = (((x, 2 * p),) for x, p in product)
            if math.isclose(b * b, 4 * terms.get(first, 0) * terms.get(second, 0), rel_tol=1e-11):
                c = terms.pop(first)
                del terms[second], terms[product]
                binomial = nf.add((((product[0],), 1.0),), (((product[1],), b / (2 * c)),))
                terms[(((op.ADD, (binomial,)), 2.0),)] = c
    return tuple(terms.items())


def _under_root(product: nf.Product, c: float, positive: frozenset[int]) -> nf.Sum:
    root = next(((x, p) for x, p in product if x[0] == op.ADD and abs(p) == 0.5), None)
    # sqrt(1 - x) is left as it is: that is how a correction is written, even where it is longer.
    if root is None or any(not inner and abs(_clean(k)) == 1 for inner, k in root[0][1][0]):
        return ((product, c),)
    (_, (bracket,)), power = root
    held = {x for inner, _ in _expand(bracket) for x, _ in inner if x[0] - op.VARIABLE in positive}
    moved = tuple((x, p / power) for x, p in product if x in held)
    inside = nf.add(*(nf.term(inner + moved, k) for inner, k in bracket))
    if all(p < 0 for inner, _ in inside for _, p in inner):  # nor does anyone want sqrt(1/x - 1/y)
        return ((product, c),)
    outside = (factor for factor in product if factor != root and factor[0] not in held)
    return nf.term((*outside, ((op.ADD, (inside,)), power)), c)


def _into_extremes(product: nf.Product, c: float, positive: frozenset[int]) -> nf.Sum:
    """x·min(y/x, 1) is min(y, x), if x is positive."""
    for extreme in (x for x, p in product if x[0] in (op.MIN, op.MAX) and p == 1):
        inner = {pair for argument in extreme[1] for factors, _ in argument for pair in factors}
        below = {(x, -p) for x, p in inner if x[0] - op.VARIABLE in positive}
        if moved := tuple((x, p) for x, p in sorted(below) if dict(product).get(x, 0) / p >= 1):
            arguments = (nf.add(*(nf.term(u + moved, k) for u, k in a)) for a in extreme[1])
            rest = nf.term((*product, (extreme, -1.0), *((x, -p) for x, p in moved)), c)
            return nf.multiply(rest, nf.Normaliser(positive).apply(extreme[0], *arguments))
    return ((product, c),)


def _factor(a: nf.Sum) -> nf.Sum:
    return _take_out_factors(_inside(a, _factor))


def _take_out_factors(a: nf.Sum) -> nf.Sum:
    """Greedily bracket the terms that share the commonest factor, while that saves nodes."""
    shared = Counter((x, p > 0) for product, _ in a for x, p in product)
    for (x, above), count in shared.most_common(3):
        if count < 2:
            break
        group = [t for t in a if any(y == x and (p > 0) == above for y, p in t[0])]
        common = _common_factor([dict(product) for product, _ in group])
        pivot = _commonest_coefficient(tuple(group))
        inverse = tuple((y, -p) for y, p in common)
        bracket = nf.add(*(nf.term(product + inverse, c / pivot) for product, c in group))
        factored = nf.multiply(nf.term(common, pivot), _take_out_factors(bracket))
        if size(spell(factored)) < size(spell(tuple(group))):
            return nf.add(factored, _take_out_factors(tuple(t for t in a if t not in group)))
    return a


def _common_factor(products: list[dict[nf.Atom, float]]) -> nf.Product:
    return tuple(
        (x, min((product[x] for product in products), key=abs))
        for x, power in products[0].items()
        if all(product.get(x, 0) * power > 0 for product in products)
    )
