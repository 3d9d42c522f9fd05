"""The prior on systems: that on formulas, or a sum of terms, which equations may share."""

import math
from collections.abc import Hashable, Iterator
from functools import lru_cache

from udsr_cli.dynamics import tuning
from udsr_cli.dynamics.system import System
from udsr_cli.expression import algebra
from udsr_cli.expression import normal_form as nf
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.models.curve import is_fitted
from udsr_cli.selection.prior import either, form_nats, simple_nats
from udsr_cli.tuning import UNITS_NATS

_REMEMBERED = 1024
_ANY = 1.234567  # stands for a fitted constant


@lru_cache(_REMEMBERED)
def shape(a: nf.Sum) -> Hashable:
    """What stays of a sum when its fitted constants change, even in sign."""
    return frozenset((_product_shape(p), _ANY if is_fitted(c) else c) for p, c in a)


@lru_cache(_REMEMBERED)
def _product_shape(product: nf.Product) -> Hashable:
    return frozenset(
        (token, tuple(map(shape, arguments)), _ANY if is_fitted(power, True) else power)
        for (token, arguments), power in product
    )


def _is_angle(atom: nf.Atom) -> bool:
    """Whether it is a sine or cosine of states as they are, with no frequency to fit."""
    return atom[0] in (op.SIN, op.COS) and all(
        abs(c) == 1 and len(product) == 1 and product[0][0][0] >= op.VARIABLE and product[0][1] == 1
        for product, c in atom[1][0]
    )


def _is_plain(atom: nf.Atom, power: float) -> bool:
    return power > 0 and power.is_integer() and (atom[0] >= op.VARIABLE or _is_angle(atom))


def _saturating(atom: nf.Atom, power: float) -> tuple[nf.Atom, float] | None:
    """The x and n of 1/(K + x**n)."""
    if atom[0] != op.ADD or power != -1 or len(terms := atom[1][0]) != 2:
        return None
    (nothing, half), (product, slope) = terms
    if nothing or half * slope < 0 or len(product) != 1:
        return None
    return product[0] if product[0][0][0] >= op.VARIABLE and product[0][1] > 0 else None


def _variables(product: nf.Product) -> set[int]:
    own = {token - op.VARIABLE for (token, _), _ in product if token >= op.VARIABLE}
    return own.union(*(_variables(p) for (_, sums), _ in product for a in sums for p, _ in a))


class SystemPrior:
    """For formulas in `count` inputs, and in `time` if that is a variable too."""

    def __init__(self, positive: frozenset[int], count: int, time: int | None) -> None:
        self._positive, self._time = positive, time
        self._count = max(count, 1)
        self._normal = nf.Normaliser(positive)
        self._prices: dict[Hashable, float] = {}
        self.terms = lru_cache(_REMEMBERED)(self._terms)

    def _terms(self, formula: Formula) -> nf.Sum:
        try:
            return self._normal(formula)
        except (ArithmeticError, ValueError):
            return nf.atom(op.ADD, nf.atom(op.VARIABLE))

    def key(self, system: System) -> Hashable:
        """The same for two fits of one form."""
        shapes = (
            shape(self.terms(each.formula)) if each.nats is None else each.key
            for each in system.equations
        )
        return *shapes, system.joint.count

    def skeleton(self, system: System) -> Hashable:
        """The same for systems with the same terms, whatever their coefficients."""
        return tuple(
            frozenset(_product_shape(product) for product, _ in self.terms(each.formula))
            if each.nats is None
            else each.key
            for each in system.equations
        )

    def nats(self, system: System) -> float:
        """The system's price. Of a template only the holes count, and a guess brings its own."""
        total, held, has_angle = 0.0, 0, False
        written: set[Formula] = set()  # the holes that have been paid for
        known: set[Hashable] = set()
        for state, equation in enumerate(system.equations):
            is_template = equation.nats == 0
            holes = {hole.formula for hole in equation.holes} - written
            written |= holes
            for formula in sorted(holes, key=repr) if is_template else [equation.formula]:
                terms = self.terms(formula)
                whole = self._whole(formula, shape(terms))
                nats = either(whole, sum(self._by_term(terms, known)))
                if self._time in formula.variables and not is_template:
                    nats += tuning.TIME_NATS
                if equation.nats is None:
                    nats += tuning.OVERDRAFT_NATS if self._overdraws(state, terms) else 0.0
                    has_angle |= any(_is_angle(x) for product, _ in terms for x, _ in product)
                known |= {_product_shape(product) for product, _ in terms}
                held += 0 if equation.nats else sum(not is_fitted(c) for _, c in terms)
                total += either(nats, equation.nats or None)
        # Each tie had to choose its partner.
        joint = system.joint
        places = [abs(slot) for slot in joint.slots if slot and not joint.names[abs(slot) - 1]]
        ties = 0 if written else len(places) - len(set(places))
        if held:
            total += UNITS_NATS + tuning.HELD_NATS * held
        if has_angle:
            total += tuning.RADIAN_NATS
        coincidences = sum(len(each) - 1 for each in self.multiplied(system).values())
        return total + ties * math.log(1 + joint.count) + tuning.COINCIDENCE_NATS * coincidences

    def multiplied(self, system: System) -> dict[float, set[Hashable]]:
        """For the size of each fitted coefficient of the free equations, the terms that have it."""
        found: dict[float, set[Hashable]] = {}
        for equation in (each for each in system.equations if each.nats is None):
            for product, c in self.terms(equation.formula):
                if is_fitted(c):
                    found.setdefault(abs(c), set()).add(_product_shape(product))
        return found

    def term_nats(self, term: Formula) -> float:
        """Of one term with a coefficient of its own."""
        nats = sum(self._by_term(self.terms(_ANY * term), set()))
        return nats + tuning.TIME_NATS if self._time in term.variables else nats

    def _by_term(self, terms: nf.Sum, known: set[Hashable]) -> Iterator[float]:
        for product, c in terms:
            key = _product_shape(product)
            others = [factor for factor in product if not _is_plain(*factor)]
            nats = self._plain(tuple(factor for factor in product if factor not in others))
            if others:
                whole = self._whole(algebra.spell(((product, _ANY),)), key)
                if len(others) == 1 and (inside := _saturating(*others[0])):
                    nats += tuning.SATURATION_NATS + (
                        0 if inside[1] == 1 else tuning.STEEPNESS_NATS
                    )
                    nats += 0 if inside in product else math.log(self._count)
                    whole = min(whole, nats)
                nats = whole
            if key in known:
                nats = either(nats, math.log(2 * len(known)))
            yield tuning.TERM_NATS + nats + (0 if is_fitted(c) or abs(c) == 1 else simple_nats(c))

    def _plain(self, product: nf.Product) -> float:
        degree = int(sum(power for _, power in product))
        nats = tuning.DEGREE_NATS[min(degree, 3)] + tuning.HIGHER_NATS * max(degree - 3, 0)
        nats += math.log(math.comb(self._count + degree - 1, degree))
        return nats + sum(tuning.ANGLE_NATS * len(x[1][0]) for x, _ in product if x[1])

    def _overdraws(self, state: int, terms: nf.Sum) -> bool:
        losses = (_variables(product) for product, c in terms if c < 0)
        return any(state not in used and {state, *used} <= self._positive for used in losses)

    def _whole(self, formula: Formula, key: Hashable) -> float:
        if key not in self._prices:
            inputs = max(self._count, len(formula.variables))
            self._prices[key] = form_nats(formula, self._positive, inputs) + tuning.CURVE_NATS
        return self._prices[key]
