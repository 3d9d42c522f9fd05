"""The tokens that the transformer should write under `generator=broad`.

Formulas that are one family, once their constants are free, get one skeleton. This goes beyond
`spelling.py`, which the other generators must keep:
- Inputs are multiplied into a bracket, and those that all terms share are taken out again.
- Any other bracket is cleared of fractions: 1/(1 + 1/x) is x/(1 + x).
- A sinusoid with a phase is a sine, and the logarithm of a power is that of its base.
- A whole power of a signed input is a product, since no real exponent could be fitted to it.
- Terms that differ only in their constants, such as two decays, both stay.
"""

import math
from typing import NamedTuple

from udsr_cli.expression import normal_form as nf
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.pretrain.problems.spelling import Spelling, chain, first_input

_Powers = dict[int, float]  # the exponent of each input's token
_SPELLED_POWERS = {1: (), 2: (op.SQUARE,), 0.5: (op.SQRT,)}  # these need no constant


class _Product(NamedTuple):
    powers: _Powers
    factors: tuple[tuple[Spelling, float], ...] = ()  # brackets and functions, with exponents

    def times(self, powers: _Powers, exponent: float = 1) -> "_Product":
        total = dict(self.powers)
        for token, power in powers.items():
            total[token] = total.get(token, 0) + exponent * power
        return _Product({token: p for token, p in total.items() if abs(p) > 1e-9}, self.factors)


def skeleton(formula: Formula, X: Floats) -> Spelling | None:
    """Without coefficients or an intercept. `X` shows which inputs are positive.

    None if the formula is a number, has an undefined part, or has a variable exponent.
    """
    positive = nf.positive_inputs(X)
    speller = _Speller(frozenset(op.VARIABLE + index for index in positive))
    try:
        return speller.sum(_varying(speller.terms(nf.Normaliser(positive)(formula))))
    except (ArithmeticError, ValueError):
        return None


def _varying(terms: list[_Product]) -> list[_Product]:
    return [term for term in terms if term.powers or term.factors]


class _Speller:
    def __init__(self, positive: frozenset[int]) -> None:
        self._positive = positive  # tokens

    def terms(self, a: nf.Sum) -> list[_Product]:
        """Multiplied out, where only inputs stand beside a bracket."""
        terms: list[_Product] = []
        for product, _ in a:
            powers = {token: power for (token, _), power in product if token >= op.VARIABLE}
            others = [(atom, power) for atom, power in product if atom[0] < op.VARIABLE]
            if (bracket := nf.lone_atom(tuple(others))) and bracket[0] == op.ADD:
                opened = [term.times(powers) for term in self.terms(nf.argument(bracket))]
            else:
                opened = [self._product(powers, others)]
            terms += [term for term in opened if term.factors or term not in terms]
        return terms

    def sum(self, terms: list[_Product]) -> Spelling:
        """With the inputs that all terms share in front."""
        if not _varying(terms):
            raise ValueError("a number")
        if len(terms) == 1:
            return self._spelled(terms[0])
        shared = {}
        for token in terms[0].powers:
            exponents = [term.powers.get(token, 0) for term in terms]
            least = min(exponents, key=abs)
            if all(p * least > 0 and (p - least) % 1 == 0 for p in exponents):
                shared[token] = least
        parts = [self._spelled(term.times(shared, -1)) for term in terms]
        total = chain(op.ADD, sorted(parts, key=lambda part: (first_input(part), len(part), part)))
        return self._spelled(_Product(shared, ((total, 1),)))

    def _product(self, powers: _Powers, others: list[tuple[nf.Atom, float]]) -> _Product:
        product, factors = _Product(powers), []
        for (token, (argument, *exponent)), power in others:
            if exponent:
                raise ValueError("an operator with two arguments")
            terms = self.terms(argument)
            if token == op.ADD:
                lowest = self._lowest_powers(terms, power)
                product = product.times(lowest, power)
                factors.append((self.sum([term.times(lowest, -1) for term in terms]), power))
            else:
                factors.append((self._call(token, terms, power), power))
        return _Product(product.powers, tuple(factors))

    def _lowest_powers(self, terms: list[_Product], power: float) -> _Powers:
        """What can leave a bracket to this power, without bringing in another constant."""
        if abs(power) not in _SPELLED_POWERS:
            return {}
        lowest = {}
        for token in {token for term in terms for token in term.powers}:
            least = min(term.powers.get(token, 0) for term in terms)
            if abs(least) in _SPELLED_POWERS and (power % 1 == 0 or token in self._positive):
                lowest[token] = least
        return lowest

    def _call(self, token: int, terms: list[_Product], power: float) -> Spelling:
        if token == op.EXP:  # an offset is only a factor
            terms = _varying(terms)
        elif token == op.COS and not all(map(any, terms)):
            token = op.SIN
        elif token == op.LOG and len(terms) == 1 and not terms[0].factors and power % 1 == 0:
            powers = terms[0].powers
            if powers and self._positive.issuperset(powers):
                first = powers[min(powers)]
                unit = math.copysign(min(map(abs, powers.values())), first)
                terms = [_Product({each: p / unit for each, p in powers.items()})]
        return token, *self.sum(terms)

    def _spelled(self, product: _Product) -> Spelling:
        """Inputs come first, in the order of the columns."""
        inputs = [((token,), power) for token, power in sorted(product.powers.items())]
        others = sorted(product.factors, key=lambda factor: (first_input(factor[0]), factor))
        above = [self._raised(base, power) for base, power in inputs + others if power > 0]
        below = [self._raised(base, -power) for base, power in inputs + others if power < 0]
        numerator = chain(op.MUL, above or [(op.CONST,)])
        return (op.DIV, *numerator, *chain(op.MUL, below)) if below else numerator

    def _raised(self, base: Spelling, power: float) -> Spelling:
        if power in _SPELLED_POWERS:
            return *_SPELLED_POWERS[power], *base
        if len(base) > 1 or base[0] in self._positive or power % 1:
            return op.POW, *base, op.CONST
        if power % 2:
            return op.MUL, *base, *self._raised(base, power - 1)
        return op.SQUARE, *self._raised(base, power / 2)
