"""Proving shape constraints by interval branch and bound.

Boxes are split until each is decided, or a point refutes the shape. A proof is for a family of
curves. Each box belongs to one, whose constants are its last columns.
"""

from collections.abc import Callable, Iterator

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression import operators as op
from udsr_cli.expression.derivatives import derivative
from udsr_cli.expression.domain import Domain
from udsr_cli.expression.family import CurveFamily
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.intervals import enclose_each
from udsr_cli.expression.shape_settings import Shape
from udsr_cli.expression.subtrees import Subtrees

# True if proved, False if refuted, and None if neither.
Finding = bool | None

_ROUNDS = 8  # the most rounds of splitting
_BOXES = 512  # the most that stay open
_BOXES_FOR_A_CURVE = 4  # where that comes to more
_LONGEST = 1500  # tokens of a derivative
# Not a half, so that a pole at a round number lies inside a box and not between two.
_CUT = 0.4903
# A derivative that errs by less than this share of its typical size may owe that to rounding.
_ROUNDING = 1e-9
_FAR = 1e30  # stands for an infinite end, where a value is needed


def prove_defined(family: CurveFamily, domain: Domain) -> Finding:
    """Whether each curve has a value all over the domain, and no pole."""
    formula = family.formula

    def least_slack(lows: Floats, highs: Floats) -> Floats:
        low, high, broken = enclose_each(formula, lows, highs)
        is_endless = np.isinf(highs - lows)[:, sorted(formula.variables)].any(axis=1)
        # Towards an infinite end, it may overflow.
        may_overflow = is_endless | np.isinf(formula.evaluate(highs) + formula.evaluate(lows))
        may_overflow &= np.isinf(domain.highs - domain.lows).any()
        return np.where(~broken & (may_overflow | np.isfinite(high - low)), 0.0, -np.inf)

    def refutes(lows: Floats, middles: Floats, highs: Floats) -> np.ndarray:
        return np.isnan(formula.evaluate(middles))

    return _subdivide(domain, family, least_slack, refutes)


def prove_shape(family: CurveFamily, shape: Shape, domain: Domain, is_defined: bool) -> Finding:
    """Unless `is_defined` is proved, this can only refute, and it looks for poles too."""
    if shape.order and shape.column not in family.formula.variables:
        return True
    formula = family.formula.written_out()
    lowest = np.concatenate([domain.lows, family.constants.min(axis=0)])
    positive = frozenset(np.flatnonzero(lowest >= 0).tolist())
    kinks = [kink for kink in _kinks(formula, shape.order) if shape.column in kink.variables]
    derived = formula
    for _ in range(shape.order):
        if len(derived.tokens) > _LONGEST:
            return None
        try:
            derived = algebra.tidy(derivative(derived, shape.column), positive)
        except ValueError:
            return None
    size = np.median(np.abs(family.evaluate(domain.quantiles)))
    tolerance = 0.0
    if shape.order:
        tolerance = _ROUNDING * size / domain.widths[shape.column] ** shape.order

    def prove_side(sign: float, bound: float) -> Finding:
        # Terms that cancel widen an interval, and as one product they often vanish.
        excess = sign * (derived - bound)
        spellings = dict.fromkeys([excess, algebra.as_product(excess, positive)])

        def least_slack(lows: Floats, highs: Floats) -> Floats:
            least = np.max([enclose_each(each, lows, highs).low for each in spellings], axis=0)
            for low, high, _ in (enclose_each(kink, lows, highs) for kink in kinks):
                least[(low <= 0) & (high >= 0)] = -np.inf
            if not is_defined:
                least[enclose_each(formula, lows, highs).broken] = -np.inf
            return least

        def refutes(lows: Floats, middles: Floats, highs: Floats) -> np.ndarray:
            at_middle = np.all([each.evaluate(middles) < -tolerance for each in spellings], axis=0)
            if not shape.order:
                return at_middle
            # The derivative shows no jump, and no fall through a pole. The values either side do.
            ends = np.array([lows, middles, highs])[:, :, shape.column]
            points = np.repeat(middles[None], 3, axis=0)
            points[:, :, shape.column] = ends
            f = np.array([formula.evaluate(each) for each in points])
            share = (ends[1] - ends[0]) / (ends[2] - ends[0])
            change = f[2] - f[0] if shape.order == 1 else (1 - share) * f[0] + share * f[2] - f[1]
            return at_middle | (sign * change < -_ROUNDING * (np.abs(f[1]) + size))

        return _subdivide(domain, family, least_slack, refutes)

    findings = [prove_side(*side) for side in shape.sides]
    if False in findings:
        return False
    return None if None in findings else True


def _kinks(formula: Formula, order: int) -> Iterator[Formula]:
    """The parts at whose zeros the formula, or a derivative below that order, may jump."""
    tree = Subtrees(formula)
    for node, token in enumerate(formula.tokens):
        if (order and token in (op.STEP, op.SIGN)) or (order == 2 and token == op.ABS):
            yield tree[node + 1]
        elif order == 2 and token in (op.MIN, op.MAX):
            first, second = tree.arguments(node)
            yield tree[first] - tree[second]


@np.errstate(all="ignore")
def _subdivide(
    domain: Domain,
    family: CurveFamily,
    least_slack: Callable[[Floats, Floats], Floats],
    refutes: Callable[[Floats, Floats, Floats], np.ndarray],
) -> Finding:
    """A box is decided once its `least_slack` is not negative. Boxes are kept in the unit cube.

    `refutes` gets the lowest corners of the other boxes, their middles and their highest corners.
    """
    is_used = np.isin(np.arange(len(domain.lows)), list(family.formula.variables))
    is_cut = is_used & (domain.lows < domain.highs)
    constants = family.constants  # of each box
    most = max(_BOXES, _BOXES_FOR_A_CURVE * len(constants))
    lows = np.zeros((len(constants), len(is_cut)))
    highs = np.ones_like(lows)
    is_whole = True
    for _ in range(_ROUNDS):
        ends = np.array(
            [np.hstack([domain.at(each, to_infinity=True), constants]) for each in (lows, highs)]
        )
        slacks = least_slack(*ends)
        open_ = np.argsort(slacks, kind="stable")[: np.count_nonzero(slacks < 0)]
        if not len(open_):
            return True if is_whole else None
        first, last = np.nan_to_num(ends[:, open_], posinf=_FAR, neginf=-_FAR)
        middles = np.hstack([domain.at((lows[open_] + highs[open_]) / 2), constants[open_]])
        if refutes(first, middles, last).any():
            return False
        if len(open_) > most:  # there will be no proof, but the worst boxes may yet refute it
            open_ = open_[: _BOXES // 16]
            is_whole = False
            most = _BOXES
        lows, highs, constants = lows[open_], highs[open_], constants[open_]
        while len(lows) <= most:
            each = np.arange(len(lows))
            side = ((highs - lows) * is_cut).argmax(axis=1)
            above, below = lows.copy(), highs.copy()
            cut = lows[each, side] + _CUT * (highs - lows)[each, side]
            above[each, side] = below[each, side] = cut
            lows, highs = np.vstack([lows, above]), np.vstack([below, highs])
            constants = np.vstack([constants, constants])
    return None
