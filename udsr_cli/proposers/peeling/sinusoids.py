"""The phase of a sinusoid in the residuals, as a sparse sum.

A tone is exp(i·frequency·term). A sinusoid correlates with the product of its phase's tones, and
hardly with fewer. One matrix product tries every tone of one list with every tone of another.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.proposers.bank import LARGEST_PHASE
from udsr_cli.proposers.peeling.fitting import NestFit
from udsr_cli.proposers.peeling.library import Library
from udsr_cli.proposers.peeling.openings import Opening, Remainder, reach, remainders

# For each depth of search. The `reach` of a lone sinusoid is 1.4, and that of Gaussian noise 2.9.
MOST_REACH = (4.0, 2.5, 2.5, 1.8)
_SIGNIFICANT = 18  # about the logarithm of how many phases are tried
_STEP = 0.9  # of a grid of frequencies, over a term's interquartile range
_HARMONICS = 24  # the length of that grid
_SIMPLE = 48  # how many of the plainest terms are paired
_GRIDDED = 40  # and how many get the grid
_ROWS = 160  # that choose a tone's partner
_BLOCK = 500  # tones in one matrix product
_BEAM = 6


class Tones(NamedTuple):
    """Phases of equally many terms."""

    terms: np.ndarray  # phases × terms, as indices
    frequencies: Floats
    values: np.ndarray  # phases × rows

    def take(self, index: np.ndarray | slice) -> "Tones":
        return Tones(*(array[index] for array in self))

    def times(self, other: "Tones") -> "Tones":
        terms, frequencies = (np.hstack(pair) for pair in zip(self[:2], other[:2], strict=True))
        return Tones(terms, frequencies, self.values * other.values)


def bounded_remainder(fit: NestFit, home: int, depth: int) -> Remainder | None:
    """That sum's remainder that looks most like a sinusoid, if it is worth a search this deep."""
    library, rests = fit.library, list(remainders(fit, home))
    if depth:  # a sinusoid that the nest's terms can follow is too slow to need more
        left = np.median(np.abs(fit.targets[home] - fit.sums[home]))
        swings = ((r.quotient - np.median(r.quotient)) * library.evaluate(r.factor) for r in rests)
        rests = [r for r, s in zip(rests, swings, strict=True) if left > 0.6 * np.median(np.abs(s))]
    rest = min(rests, key=lambda r: reach(r.quotient) + 0.02 * len(r.kept.homes), default=None)
    is_due = rest and reach(rest.quotient) < MOST_REACH[depth] and library.allows(op.COS)
    return rest if is_due else None


def sinusoid(rest: Remainder, library: Library, depth: int) -> Generator[int, None, NestFit | None]:
    centre = float(np.median(rest.quotient))
    signal = np.tanh((rest.quotient - centre) / (2 * np.median(np.abs(rest.quotient - centre))))
    signal = np.nan_to_num(signal - signal.mean())
    phase = yield from PhaseSearch(library).phases(signal, depth)
    peak = (phase.values @ signal)[0]
    if not abs(peak) ** 2 > _SIGNIFICANT * signal @ signal:
        return None
    powers = np.vstack([0 * rest.factor, library.terms.powers[phase.terms[0]]])
    c = np.r_[-np.angle(peak), phase.frequencies[0]]
    nest = Opening(rest, op.COS, centre, 0.0, rest.factor).nest(powers, c)
    return NestFit(nest, library).improved(2, nest.homes != len(rest.kept.links))


class PhaseSearch:
    """A beam search for a phase that is a sum of several terms, which no periodogram shows."""

    def __init__(self, library: Library) -> None:
        self._values = library.terms.values
        lower, upper = np.quantile(self._values, [0.25, 0.75], axis=1)
        self._steps = _STEP / (upper - lower)
        self._all = np.flatnonzero(upper > lower)
        self._simple = self._all[:_SIMPLE]
        grid = np.arange(1.0, _HARMONICS + 1)
        few = self._all[:_GRIDDED]
        self._grid = self._tones(few.repeat(len(grid)), np.outer(self._steps[few], grid).ravel())

    def phases(self, signal: Floats, depth: int) -> Generator[int, None, Tones]:
        """Yields the work of each step, and returns the phases that correlate best."""
        z = signal.astype(np.complex64)
        grid = self._signed(self._grid)
        extensions = _joined(grid, self._signed(self._whole(self._all, (1, 2))))
        # Views, since the tones take tens of megabytes and are held while the search is paused.
        count = len(grid.terms)
        grid, whole = extensions.take(slice(count)), extensions.take(slice(count, None))
        if depth == 0:
            beam = _joined(self._gridded(z), _strongest(whole, z))
            starts = [beam, (yield from _meet(self._whole(self._simple, (1, 2)), whole, z))]
        elif depth == 2:
            starts = [(yield from _meet(self._grid, grid, z))]
        else:
            starts = []
            for multiple in (1, 2):  # the square of a sinusoid has twice its frequencies
                starts.append((yield from self._from_pairs(multiple, depth, z)))
        best = []
        for beam in starts:
            # A further term must gain more than the best of many does by chance.
            while beam.terms.shape[1] < 5:
                longer = yield from _meet(beam, extensions, z, len(z))
                if strength(longer, z)[0] < 1.15 * strength(beam, z).max():
                    break
                beam = longer
            best.append(_strongest(beam, z).take(slice(1)))
        return max(best, key=lambda each: strength(each, z)[0] * 0.95 ** each.terms.shape[1])

    def _gridded(self, z: np.ndarray) -> Tones:
        """The terms that correlate best alone, each at its best frequency on the grid."""
        tone = self._tones(self._all, self._steps[self._all])
        strengths, product = [], tone.values * z
        for _ in range(_HARMONICS):
            strengths.append(np.abs(product.sum(axis=1)))
            product *= tone.values
        term = np.argsort(-np.max(strengths, axis=0))[:_BEAM]
        harmonic = 1 + np.argmax(strengths, axis=0)[term]
        return self._tones(self._all[term], harmonic * tone.frequencies[term, 0])

    def _from_pairs(self, multiple: int, depth: int, z: np.ndarray) -> Generator[int, None, Tones]:
        """The best phases of two plain terms and any third, or beyond depth 1 a second pair."""
        simple = self._whole(self._simple, (multiple,))
        first, second = np.triu_indices(len(simple.terms), 1)
        second = np.r_[second, second + len(simple.terms)]
        pairs = simple.take(np.tile(first, 2)).times(self._signed(simple).take(second))
        others = self._signed(self._whole(self._all, (multiple,)) if depth == 1 else pairs)
        return (yield from _meet(pairs, others, z))

    def _whole(self, terms: np.ndarray, multiples: tuple[int, ...]) -> Tones:
        return self._tones(
            np.tile(terms, len(multiples)), np.repeat(multiples, len(terms)).astype(float)
        )

    def _tones(self, terms: np.ndarray, frequencies: Floats) -> Tones:
        angles = (self._values[terms] * frequencies[:, None]).astype(np.float32)
        angles[~(np.abs(angles) < LARGEST_PHASE)] = 0
        values = np.empty(angles.shape, np.complex64)
        values.real, values.imag = np.cos(angles), np.sin(angles)
        return Tones(terms[:, None], frequencies[:, None], values)

    @staticmethod
    def _signed(tones: Tones) -> Tones:
        return _joined(tones, Tones(tones.terms, -tones.frequencies, tones.values.conj()))


def strength(tones: Tones, z: np.ndarray) -> Floats:
    return np.abs(tones.values @ z)


def _joined(a: Tones, b: Tones) -> Tones:
    return Tones(*map(np.concatenate, zip(a, b, strict=True)))


def _strongest(tones: Tones, z: np.ndarray) -> Tones:
    return tones.take(np.argsort(-strength(tones, z))[:_BEAM])


def _meet(a: Tones, b: Tones, z: np.ndarray, rows: int = _ROWS) -> Generator[int, None, Tones]:
    """The best products of a tone of each. A few rows choose each one's partner, and all rank."""
    partners, right = [], np.ascontiguousarray(b.values[:, :rows]).T
    for start in range(0, len(a.terms), _BLOCK):
        products = (a.values[start : start + _BLOCK, :rows] * z[:rows]) @ right
        partners.append(np.abs(products).argmax(axis=1))
        yield 1 + products.size // 2000
    return _strongest(a.times(b.take(np.concatenate(partners))), z)
