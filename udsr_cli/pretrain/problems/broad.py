"""The problems that `generator=broad` adds: long trees, remainders of fits, and short tables."""

from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, constant
from udsr_cli.pretrain.problems.builder import Builder, Difficulty
from udsr_cli.pretrain.problems.forms import INPUT, OFFSET, Form, prior_form, random_tree
from udsr_cli.pretrain.problems.measurement import NoiseOdds, noisy
from udsr_cli.pretrain.problems.pieces import Dice, Drawn, Piece, stretch_to_ranges

_WILD = Difficulty(imbalance=5, fast=0.3, singular=0.55, dimensionless=0.4)
_WILD_RANGES = {"signed": 48, "positive": 30, "from zero": 17, "decades": 5}
_WILD_NOISE = NoiseOdds(0.25, 0.4, (-3.5, -1.3))
_OVERSAMPLING = 3  # of the rows, since a formula may be defined on only some
_REPEATS = {0: 4, 1: 14, 2: 22, 3: 22, 4: 17, 5: 11, 6: 6, 7: 4}  # leaves beyond one an input
_SUMMANDS = {1: 55, 2: 22, 3: 15, 4: 8}  # trees that are added, as separate effects are
_MISSING_LEAVES = {1: 14, 2: 32, 3: 28, 4: 17, 5: 9}
_LEAST_CORRELATION = 0.55  # of a remainder with what is missing

_LAB_RANGES = {"positive": 48, "from zero": 22, "decades": 22, "signed": 8}
_LAB_NOISE = NoiseOdds(0.95, 0.5, (-2.6, -0.9))
# Of the forms with no function and no bracket, so many are kept. The closed forms find those.
_PLAIN_SHARE = 0.15


def draw_tree(d: int, points: int, rng: np.random.Generator) -> Drawn:
    """A long random tree, whose inputs are used several times and are often signed."""
    dice = Dice(rng)
    inputs = dice.used_inputs(d, spare=0.1)
    leaves = max(len(inputs) + dice.pick(_REPEATS), 2)
    cuts = sorted(dice.random.sample(range(1, leaves), min(dice.pick(_SUMMANDS), leaves) - 1))

    def attempt() -> Drawn:
        builder = _wild_builder(d, points, dice, rng)
        wrapping = dice.between(0.15, 0.4)
        parts = (random_tree(b - a, wrapping, dice) for a, b in pairwise([0, *cuts, leaves]))
        law = builder.law((op.ADD, *parts), inputs)
        builder.spread(law)  # raises if the law is constant
        X, (y,) = builder.table(law)
        return law.formula, X, noisy(y, rng, _WILD_NOISE)

    return _first_success(attempt)


def draw_remainder(d: int, points: int, rng: np.random.Generator) -> Drawn:
    """The missing part of the law `kept terms + factor · missing`, and what a fit leaves of it.

    The fit has the kept terms and the factor, whose constants may be a little off, and simple
    stand-ins for the missing part. The target is the law less the fitted terms, over the factor.
    """
    dice = Dice(rng)
    leaves = dice.pick(_MISSING_LEAVES)
    has_factor = dice.chance(0.45)
    n_kept = dice.random.randint(0 if has_factor else 1, 2)

    def attempt() -> Drawn:
        builder = _wild_builder(d, points, dice, rng)
        inputs = dice.random.sample(range(d), min(d, dice.random.randint(leaves // 2, leaves) or 1))
        missing = builder.law(random_tree(leaves, 0.4, dice), inputs)
        factor = Piece(constant(1), np.ones_like(missing.values))
        if has_factor:
            factor = _short_part(builder, d, dice)
            if factor.values[builder.rows].min() <= 0:  # as a search does, avoid its zeros
                builder.keep_rows(np.abs(factor.values) > 0.05 * builder.spread(factor))
        kept = [_short_part(builder, d, dice) for _ in range(n_kept)]
        size = builder.spread(Piece(missing.formula, factor.values * missing.values))
        sizes = [size * dice.between(0.5, 20) / builder.spread(term) for term in kept]
        X, values = builder.table(missing, factor, *kept)
        y = noisy(values[0] * values[1] + np.array(sizes) @ values[2:], rng, _WILD_NOISE)
        known = values[1:]
        if dice.chance(0.4):  # other units for the inputs are other constants for these parts
            off = X * rng.normal(1, dice.between(0.001, 0.05), d)
            known = np.array([part.formula.evaluate(off) for part in (factor, *kept)])
        rest = _left_by_fit(X[:, inputs], y, known[0], known[1:], dice)
        a, b = rest - rest.mean(), values[0] - values[0].mean()
        if not a @ b > _LEAST_CORRELATION * np.sqrt((a @ a) * (b @ b)):
            raise FloatingPointError
        return missing.formula, X, rest

    return _first_success(attempt)


def draw_short(d: int, points: int, rng: np.random.Generator) -> Drawn:
    """A form from the judge's prior, with free constants, on noisy and often designed rows."""
    dice = Dice(rng)
    inputs = dice.used_inputs(d, spare=0.1)

    def attempt() -> Drawn:
        form = prior_form(len(inputs), dice)
        while _is_plain(form) and not dice.chance(_PLAIN_SHARE):
            form = prior_form(len(inputs), dice)
        columns = rng.random((d, points))
        if dice.chance(0.5):  # evenly spaced levels, perhaps with replicates
            levels = max(points // dice.random.randint(1, 4), 5)
            columns = columns.argsort(axis=1) % levels / (levels - 1)
        stretch_to_ranges(columns, _LAB_RANGES, dice)
        builder = Builder(columns, points, Difficulty(), dice)
        law = builder.law(form, inputs)
        builder.spread(law)  # raises if the law is constant
        X, (y,) = builder.table(law)
        return law.formula, X, noisy(y, rng, _LAB_NOISE)

    return _first_success(attempt)


@np.errstate(all="ignore")
def _first_success(attempt: Callable[[], Drawn]) -> Drawn:
    while True:
        with suppress(ArithmeticError, np.linalg.LinAlgError):
            return attempt()


def _wild_builder(d: int, points: int, dice: Dice, rng: np.random.Generator) -> Builder:
    columns = rng.random((d, _OVERSAMPLING * points))
    stretch_to_ranges(columns, _WILD_RANGES, dice)
    return Builder(columns, points, _WILD, dice)


def _short_part(builder: Builder, d: int, dice: Dice) -> Piece:
    return builder.law(random_tree(dice.random.randint(1, 2), 0.25, dice), range(d))


def _left_by_fit(X: Floats, y: Floats, factor: Floats, kept: Floats, dice: Dice) -> Floats:
    """`y` less the `kept` terms as least squares fits them beside stand-ins, over `factor`."""
    stand_ins = [factor]
    for _ in range(dice.random.randint(0, 3)):
        column = X[:, dice.random.randrange(X.shape[1])]
        stand_ins.append(dice.random.choice(stand_ins) * column)
    terms = np.vstack([kept, *stand_ins])
    weights = 1 / (np.abs(y) + np.abs(y).mean())  # so that a pole does not decide the fit
    design = terms * weights
    lengths = np.sqrt((design * design).sum(axis=1))
    design /= lengths[:, None]
    gram = design @ design.T + 1e-10 * np.eye(len(terms))
    coefficients = np.linalg.solve(gram, design @ (y * weights)) / lengths
    # Mostly the stand-ins are dropped again. The factor's own term always is.
    coefficients[len(kept)] = 0
    if dice.chance(0.7):
        coefficients[len(kept) :] = 0
    return (y - coefficients @ terms) / factor


def _is_plain(form: Form) -> bool:
    """Whether it is a sum of power products."""
    factors = (factor for term in form[1:] if term not in (INPUT, OFFSET) for factor in term[1:])
    return all(factor == INPUT or factor[:2] == (op.POW, INPUT) for factor in factors)
