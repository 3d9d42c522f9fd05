"""The null space of a matrix of gradients: its rank, and a sparse basis with simple entries."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.proposers.simplify.rounding import Rounding, is_simple, simplest

# A rank is worth trying where the singular values fall by this factor.
_LEAST_GAP = 2.5
_SURE_GAP = 30.0  # after which a larger remainder may still be null
# What counts as null: a gradient's error may be this many times the surrogate's.
_GRADIENT_SLACK = 15.0
_MAX_RANKS = 3


class Dependence(NamedTuple):
    """Each column of the gradients as a combination of a few of them, the pivots."""

    entries: Floats  # pivots × columns
    simple: bool  # whether every entry was rounded
    residual: float  # the most of a column that it leaves unexplained


def dependences(
    gradients: Floats, spreads: Floats, error: float, rounding: Rounding, forced: int = 0
) -> Iterator[Dependence]:
    """The likeliest exact relations between the columns, those with the fewest pivots first.

    A column times its spread is the target's relative change over that input's range, so it
    compares with the surrogate's relative `error`. The first `forced` columns are always pivots.
    """
    scaled = gradients * spreads
    fixed, rest = scaled[:, :forced], scaled[:, forced:]
    strengths = np.linalg.svd(rest - fixed @ np.linalg.lstsq(fixed, rest)[0], compute_uv=False)
    above = np.r_[np.linalg.norm(scaled), strengths[:-1]]
    gaps = above / np.maximum(strengths, 1e-9)
    null = (gaps > _LEAST_GAP) & (strengths < max(_GRADIENT_SLACK * error, 1e-7))
    null |= (gaps > _SURE_GAP) & (strengths < max(_GRADIENT_SLACK**2 * error, 1e-7))
    ranks = sorted(np.flatnonzero(null).tolist(), key=lambda rank: -gaps[rank])[:_MAX_RANKS]
    # Noise blurs the gaps, but what lies below the error is null anyway.
    if all(strengths[rank] >= 1.5 * error for rank in ranks):
        ranks += np.flatnonzero(strengths < 1.5 * error)[:1].tolist()
    gram = scaled.T @ scaled
    for rank in sorted(ranks):
        # The surrogate is smoother along its null space than it is right about where that lies.
        noise = max(strengths[rank], min(error, above[rank] / 30), 1e-7)
        found = _round_basis(gram, spreads, forced, rank, noise, rounding)
        if not found.simple:
            lenient = min(10 * noise, max(above[rank] / 10, noise))
            coarse = _round_basis(gram, spreads, forced, rank, lenient, rounding)
            if coarse.simple:
                yield coarse
        yield found


def _round_basis(
    gram: Floats, spreads: Floats, forced: int, rank: int, noise: float, rounding: Rounding
) -> Dependence:
    """Try every choice of pivots, and keep that whose entries have the shortest description."""
    count = len(gram)
    choices = itertools.combinations(range(forced, count), rank)
    pivots = np.array([[*range(forced), *choice] for choice in choices], dtype=int)
    blocks = gram[pivots[:, :, None], pivots[:, None, :]]
    inverses = np.linalg.inv(blocks + 1e-14 * np.trace(gram) * np.eye(forced + rank))
    entries = inverses @ gram[pivots]
    lengths = np.sqrt(1 + (entries**2).sum(axis=1, keepdims=True))
    deviations = noise * lengths * np.sqrt(np.abs(np.einsum("cii->ci", inverses)))[:, :, None]
    units = spreads[pivots][:, :, None] / spreads
    rounded, costs = simplest(entries * units, deviations * units, rounding)
    # A pivot is itself, however weak it is.
    own = pivots[:, :, None] == np.arange(count)
    is_pivot = own.any(axis=1, keepdims=True)
    rounded, costs = np.where(is_pivot, own, rounded), np.where(is_pivot, 0, costs)
    null = np.eye(count) - own.transpose(0, 2, 1) @ (rounded / units)
    energy = np.abs((null * (gram @ null)).sum(axis=1)) / np.maximum((null**2).sum(axis=1), 1)
    scores = costs.sum(axis=(1, 2)) + 4 * np.log1p(energy / noise**2).sum(axis=1)
    best = scores.argmin()
    return Dependence(rounded[best], is_simple(costs[best]), math.sqrt(energy[best].max()))
