"""Guesses that a sum is its surest terms, plus a term times a function of a sum yet unknown."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.proposers.peeling.fitting import NestFit
from udsr_cli.proposers.peeling.library import Library
from udsr_cli.proposers.peeling.links import LINKS
from udsr_cli.proposers.peeling.nest import Nest

_MOST_KEPT = 6
_ONE_SIGN = 0.9

# Nests to grow, each with its merit.
Starts = list[tuple[float, Nest]]


class Remainder(NamedTuple):
    """What a sum's target is once some terms are taken off, and it is divided by a term."""

    kept: Nest  # ends with a stand-in for that term
    factor: Floats
    had: float  # the coefficient that the factor had as a term
    quotient: Floats
    slopes: Floats  # of the whole formula in the quotient
    nll: float  # of the whole formula, with a constant for the quotient
    dropped: np.ndarray  # the terms that were not kept

    @property
    def home(self) -> int:
        return int(self.kept.homes[-1])

    @property
    def key(self) -> Hashable:
        return self.without().key, self.home, *self.factor.tolist()

    def without(self, offset: float = 0.0) -> Nest:
        """What is kept, plus this multiple of the factor."""
        kept, count = self.kept, len(self.kept.homes) - (not offset)
        c = np.append(kept.coefficients[:-1], offset)
        return Nest(
            kept.links, kept.homes[:count], kept.calls[:count], kept.powers[:count], c[:count]
        )


class Opening(NamedTuple):
    """A guess that a remainder is offset + scale · link(seed · a sum of listed terms)."""

    rest: Remainder
    link: int
    offset: float
    scale: float
    seed: Floats

    def nest(self, powers: Floats, coefficients: Floats) -> Nest:
        kept, factor = self.rest.kept, self.rest.factor
        nest = self.rest.without(self.offset)
        # What a denominator's terms are all divided by is a factor of the numerator.
        shift = powers.min(axis=0) * (self.link == op.RECIPROCAL)
        nest = nest.calling(self.link, self.rest.home, factor - shift, self.scale)
        for term, coefficient in zip(powers - shift, coefficients, strict=True):
            nest = nest.plus(len(kept.links), term, coefficient)
        return nest


def remainders(fit: NestFit, home: int) -> Iterator[Remainder]:
    """Ways to keep some terms of a sum, and to divide the rest of its target by a term."""
    nest, library = fit.nest, fit.library
    parts = nest.coefficients[:, None] * fit.terms * fit.calls[nest.calls]
    seen = set()
    losses, inputs = fit.losses.copy(), (nest.powers != 0) @ library.inputs
    for j in reversed(range(1, len(nest.links))):
        losses[nest.callers[j]] = np.minimum(losses[nest.callers[j]], losses[nest.members[j]].max())
        inputs[nest.callers[j]] |= inputs[nest.members[j]].any(axis=0)
    terms = nest.members[home][np.argsort(-losses[nest.members[home]], kind="stable")]
    for dropped in _doubtful(terms, inputs):
        rest = fit.targets[home] - fit.sums[home] + parts[dropped].sum(axis=0)
        factors = [np.zeros(library.width), library.nearest_term(rest)]
        if len(dropped):  # the terms of a function's series share its factor
            first = nest.powers[dropped[:3]]
            factors += [first[0], np.median([first.min(0), 0 * first[0], first.max(0)], axis=0)]
        for factor in factors:
            same = nest.find(home, factor)
            gone = np.union1d(dropped, same)
            if (key := (gone.tobytes(), tuple(factor))) in seen:
                continue
            seen.add(key)
            quotient = rest + parts[np.setdiff1d(same, dropped)].sum(axis=0)
            quotient /= library.evaluate(factor)
            if np.isfinite(quotient).all():
                # A stand-in keeps the sum alive, though all of its terms may go.
                left = nest.plus(home, factor, 0.0).only(~np.isin(np.arange(len(parts) + 1), gone))
                had = nest.coefficients[same].sum()
                slopes = fit.slopes[home] * library.evaluate(factor)
                errors = slopes * (quotient - np.median(quotient))
                nll = np.log(np.abs(errors) + library.floor).mean()
                yield Remainder(left, factor, had, quotient, slopes, nll, gone)


def _doubtful(terms: np.ndarray, inputs: np.ndarray) -> Iterator[np.ndarray]:
    """Of terms from the surest down, sets that may only approximate a function.

    These are all the terms in the inputs of the weakest ones, or else just the weakest.
    """
    for count in range(len(terms) - 1, 0, -1):
        weakest = terms[count:]
        other_inputs = ~inputs[weakest].any(axis=0)
        within = terms[~inputs[terms][:, other_inputs].any(axis=1)]
        if len(within) > max(len(weakest), 2):
            yield within
    yield from (terms[count:] for count in range(min(len(terms), _MOST_KEPT) + 1))


def openings(rest: Remainder, library: Library) -> Iterator[Opening]:
    for link, offset, scale in _placements(rest.quotient, rest.had):
        if not library.allows(link):
            continue
        values = (rest.quotient - offset) / scale
        nearest = library.nearest_term(LINKS[link].inverse(values, np.full_like(values, 0.1)))
        # A denominator may belong inside, where its terms are then plain ones.
        inside = np.minimum(rest.factor, 0) * (link == op.RECIPROCAL)
        for seed in dict.fromkeys([tuple(inside), tuple(nearest)]):
            yield Opening(rest, link, offset, scale, np.array(seed))


def reach(values: Floats) -> float:
    """How far the large values stand out."""
    sizes = np.sort(np.abs(values - np.median(values)))
    return float(sizes[len(sizes) * 19 // 20] / sizes[len(sizes) // 2])


def _placements(v: Floats, had: float) -> Iterator[tuple[int, float, float]]:
    """The link, offset and scale for which v may be offset + scale · link(something simple)."""
    low, lower, middle, upper, high = np.sort(v)[np.array([1, 25, 50, 75, 99]) * len(v) // 100]
    if not upper > lower:
        return
    signs = np.sign(v[np.argsort(np.abs(v))[len(v) // 3 :]])  # small values may be mere errors
    sign = 1.0 if signs.sum() > 0 else -1.0
    yield op.RECIPROCAL, 0.0, 1.0
    if had:
        yield op.RECIPROCAL, had, 1.0
    if np.mean(signs == sign) > _ONE_SIGN:
        yield from ((link, 0.0, sign) for link in (op.SQRT, op.EXP, op.SQUARE))
    # A root and an exponential end at their offset, and have their tail on the other side.
    edge, side = (low, 1.0) if high - middle > middle - low else (high, -1.0)
    if abs(edge) > 0.2 * (upper - lower) and abs(edge - middle) < 3 * (upper - lower):
        for margin in (0.1, 0.7):
            yield from ((link, edge - margin * (middle - edge), side) for link in (op.SQRT, op.EXP))
    if high - low < 12 * (upper - lower):
        spread = (upper - lower) / 1.5
        for scale in (-side * spread, side * spread):
            yield op.LOG, middle, scale
        if 0.1 < spread < 10:
            yield op.LOG, middle, 1.0
    if high - low < 10 * (upper - lower) and reach(v) < 5:
        centre, amplitude = (high + low) / 2, (high - low) / 2
        yield from ((op.COS, centre, amplitude), (op.COS, centre, -amplitude))
        yield op.SIN, centre, amplitude
