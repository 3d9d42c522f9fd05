"""The prior on systems, in nats. An equation is priced as a formula, or as a sum of terms.

Terms that equations share are cheaper, and so are equations that repeat another.
"""

import math
from collections.abc import Hashable, Iterator
from functools import lru_cache
from typing import NamedTuple

from udsr_cli.dynamics import tuning
from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.symmetry import twins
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
    if atom[0] not in (op.SIN, op.COS):
        return False
    terms = ((nf.lone_atom(product), c) for product, c in nf.argument(atom))
    return all(abs(c) == 1 and x is not None and nf.is_input(x) for x, c in terms)


def _is_plain(atom: nf.Atom, power: float) -> bool:
    return power > 0 and power.is_integer() and (nf.is_input(atom) or _is_angle(atom))


class Saturation(NamedTuple):
    """A factor 1/(K + x**n), its limit 1/x, or a logistic function of x."""

    inside: tuple[nf.Atom, float]  # the factor that would make it rise, as x**n does
    nats: float  # beyond those of choosing x
    is_held: bool  # whether K is a simple number


def saturation_of(atom: nf.Atom, power: float) -> Saturation | None:
    if nf.is_input(atom) and power == -1:
        return Saturation((atom, 1.0), tuning.SATURATION_NATS, False)
    if atom[0] != op.ADD or power != -1 or len(terms := nf.argument(atom)) != 2:
        return None
    (nothing, half), (product, slope) = terms
    if nothing or half * slope < 0 or len(product) != 1:
        return None
    (token, arguments), n = product[0]
    steep = tuning.SATURATION_NATS + tuning.STEEPNESS_NATS
    if token == op.EXP:
        slopes = [(p, c) for p, c in arguments[0] if p]
        is_logistic = len(slopes) == 1 and _degree(slopes[0][0]) == 1
        return Saturation(product[0], steep, not is_fitted(slopes[0][1])) if is_logistic else None
    if token < op.VARIABLE or n < 0:
        return None
    nats = tuning.SATURATION_NATS if n == 1 else steep
    nats += 0 if is_fitted(n, True) or n in (1, 2) else simple_nats(n)
    is_held = not (is_fitted(half) or is_fitted(slope))
    return Saturation(product[0], nats + (simple_nats(half / slope) if is_held else 0), is_held)


def _degree(product: nf.Product) -> int | None:
    """The degree of a monomial, or None for any other product."""
    is_monomial = all(nf.is_input(x) and _is_plain(x, power) for x, power in product)
    return int(sum(power for _, power in product)) if is_monomial else None


def _held(terms: nf.Sum) -> int:
    """How many coefficients and half-saturation constants are simple numbers."""
    saturations = (saturation_of(*factor) for product, _ in terms for factor in product)
    inner = sum(each.is_held for each in saturations if each)
    return inner + sum(not is_fitted(c) for _, c in terms)


class _Symmetry(NamedTuple):
    """What leaves a whole system as it is. Its terms are then chosen among fewer."""

    periodic: frozenset[int] = frozenset()  # the states to which a whole turn may be added
    is_odd: bool = False  # all states may change sign

    @staticmethod
    def of(products: list[nf.Product]) -> "_Symmetry":
        factors = [factor for product in products for factor in product]
        angles = _variables(tuple(each for each in factors if _is_angle(each[0])))
        others = _variables(tuple(each for each in factors if not _is_angle(each[0])))
        degrees = [_degree(product) or 0 for product in products]
        is_odd = all(degree % 2 for degree in degrees) and max(degrees, default=0) > 1
        return _Symmetry(frozenset(angles - others), is_odd)

    @property
    def nats(self) -> float:
        first = len(self.periodic) * (tuning.ANGLE_NATS - tuning.PERIODIC_NATS)
        return first + (tuning.ODD_NATS if self.is_odd else 0.0)


def _variables(product: nf.Product) -> set[int]:
    own = {token - op.VARIABLE for (token, _), _ in product if token >= op.VARIABLE}
    return own.union(*(_variables(p) for (_, sums), _ in product for a in sums for p, _ in a))


def _free(system: System) -> list[Formula]:
    """The equations that the search wrote whole: those with no template and no guess."""
    return [each.formula for each in system.equations if each.nats is None]


class SystemPrior:
    """Prices systems in `count` inputs, and in the variable `time` if they may use that."""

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

    def nats(self, system: System, grid: Grid) -> float:
        """The system's price. Of a template only the holes count, and a guess brings its own."""
        free = _free(system)
        products = [product for formula in free for product, _ in self.terms(formula)]
        symmetry = _Symmetry.of(products) if len(free) == grid.equations else _Symmetry()
        total = symmetry.nats
        held = 0  # constants at simple numbers
        originals = []  # the equations that repeat no other
        written: set[Formula] = set()  # the holes that have been paid for
        known: set[Hashable] = set()
        for state, equation in enumerate(system.equations):
            is_template = equation.nats == 0
            alike = self._alike(system, state, grid)
            if self.terms(equation.formula) in alike:  # with the same constants too
                total += tuning.TWIN_NATS
                continue
            originals.append(equation)
            holes = {hole.formula for hole in equation.holes} - written
            written |= holes
            for formula in sorted(holes, key=repr) if is_template else [equation.formula]:
                terms, own = self.terms(formula), None if is_template else state
                whole = self._whole(formula, shape(terms))
                nats = either(whole, sum(self._by_term(terms, known, own, symmetry)))
                if self._time in formula.variables and not is_template:
                    nats += tuning.TIME_NATS
                if equation.nats is None and self._overdraws(state, terms):
                    nats += tuning.OVERDRAFT_NATS
                known |= {_product_shape(product) for product, _ in terms}
                held += 0 if equation.nats else _held(terms)
                total += either(nats, tuning.TWIN_NATS if alike else equation.nats or None)
        # Each tie had to choose its partner.
        system = System(tuple(originals))
        joint = system.joint
        places = [abs(slot) for slot in joint.slots if slot and not joint.names[abs(slot) - 1]]
        ties = 0 if written else len(places) - len(set(places)) - self._repeats(system)
        if held:
            total += UNITS_NATS + tuning.HELD_NATS * held
        if any(_is_angle(x) for product in products for x, _ in product):
            total += tuning.RADIAN_NATS
        coincidences = sum(len(each) - 1 for each in self.multiplied(system).values())
        return total + ties * math.log(1 + joint.count) + tuning.COINCIDENCE_NATS * coincidences

    def multiplied(self, system: System) -> dict[float, set[Hashable]]:
        """For the size of each fitted coefficient of the free equations, the terms that have it."""
        found: dict[float, set[Hashable]] = {}
        for formula in _free(system):
            for product, c in self.terms(formula):
                if is_fitted(c):
                    found.setdefault(abs(c), set()).add(_product_shape(product))
        return found

    def term_nats(self, term: Formula) -> float:
        """The price of one term with a coefficient of its own."""
        nats = sum(self._by_term(self.terms(_ANY * term), set(), None, _Symmetry()))
        return nats + tuning.TIME_NATS if self._time in term.variables else nats

    def _alike(self, system: System, state: int, grid: Grid) -> list[nf.Sum]:
        """The earlier free equations that have this one's form, once the states are relabelled."""
        own = system.equations[state]
        if own.nats is not None or not own.formula.variables:
            return []
        terms = self.terms(own.formula)
        relabelled = (
            self.terms(twin)
            for other, each in enumerate(system.equations[:state])
            if each.nats is None and len(self.terms(each.formula)) == len(terms)
            for twin in twins(grid, each.formula, other, state)
        )
        return [each for each in relabelled if shape(each) == shape(terms)]

    def _repeats(self, system: System) -> int:
        """How many fitted Hill exponents stand twice, above and below, which is no tie."""
        products = (product for formula in _free(system) for product, _ in self.terms(formula))
        return sum(
            each.inside in product and is_fitted(each.inside[1], True)
            for product in products
            for factor in product
            if (each := saturation_of(*factor))
        )

    def _by_term(
        self, terms: nf.Sum, known: set[Hashable], state: int | None, symmetry: _Symmetry
    ) -> Iterator[float]:
        """Each term's price in the equation of `state`. `known` has those of earlier equations."""
        for product, c in terms:
            is_own = _degree(product) == 1 and _variables(product) == {state}
            nats = 0.0 if is_own else self._product(product, symmetry)
            if _product_shape(product) in known and not is_own:
                nats = either(nats, math.log(2 * len(known)))
            yield tuning.TERM_NATS + nats + (0 if is_fitted(c) or abs(c) == 1 else simple_nats(c))

    def _product(self, product: nf.Product, symmetry: _Symmetry) -> float:
        if all(_is_plain(*factor) for factor in product):
            return self._plain(product, symmetry)
        nats = self._whole(algebra.spell(((product, _ANY),)), _product_shape(product))
        for factor in product:
            if saturation := saturation_of(*factor):
                rest = tuple(each for each in product if each not in (factor, saturation.inside))
                if all(_is_plain(*each) for each in rest):
                    if saturation.inside in product:  # it rises as x does, however steeply
                        plain = self._plain((*rest, (saturation.inside[0], 1.0)), symmetry)
                    else:
                        plain = self._plain(rest, symmetry) + math.log(self._count)
                    nats = min(nats, plain + saturation.nats)
        return nats

    def _plain(self, product: nf.Product, symmetry: _Symmetry) -> float:
        degree = int(sum(power for _, power in product))
        rank = (degree + 1) // 2 if symmetry.is_odd else degree
        nats = tuning.DEGREE_NATS[min(rank, 3)] + tuning.HIGHER_NATS * max(rank - 3, 0)
        nats += math.log(math.comb(self._count + degree - 1, degree))
        for state in (i for each in product if _is_angle(each[0]) for i in _variables((each,))):
            nats += tuning.PERIODIC_NATS if state in symmetry.periodic else tuning.ANGLE_NATS
        return nats

    def _overdraws(self, state: int, terms: nf.Sum) -> bool:
        """Whether a state that is never negative has a loss that goes on when it is 0."""
        losses = (_variables(product) for product, c in terms if c < 0)
        return any(state not in used and {state, *used} <= self._positive for used in losses)

    def _whole(self, formula: Formula, key: Hashable) -> float:
        if key not in self._prices:
            inputs = max(self._count, len(formula.variables))
            self._prices[key] = form_nats(formula, self._positive, inputs) + tuning.CURVE_NATS
        return self._prices[key]
