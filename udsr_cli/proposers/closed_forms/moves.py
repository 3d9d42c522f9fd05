"""The moves on the lattice of exponents: what a term may be multiplied by to give a neighbour."""

from functools import lru_cache
from math import comb

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.proposers.closed_forms.terms import Basis

_MOVES = 200
_MAX_RADIUS = 5


def moves(basis: Basis) -> Floats:
    """The powers of each move. The first is to stay."""
    single = np.eye(basis.width)
    # Several atoms move at once: all of them if they are few, or else the inputs.
    few = basis.sizes > 0 if basis.width <= 11 else basis.inputs
    whole = ball(int(few.sum())) @ single[few]
    roots = 0.5 * single[basis.inputs & ~basis.signed]
    first, second = np.triu_indices(len(roots) if len(roots) <= 4 else 0, 1)
    pairs = [roots[first] + roots[second], roots[first] - roots[second]]
    rest = single[1:][~few[1:]]
    others = np.concatenate([roots, 3 * roots, *pairs, rest, 2 * rest])
    return np.concatenate([whole, others, -others])


@lru_cache(maxsize=32)
def ball(n_atoms: int) -> Floats:
    """All whole powers whose sizes add up to at most a radius: the largest that keeps them few."""

    def volume(radius: int) -> int:
        return sum(2**k * comb(n_atoms, k) * comb(radius, k) for k in range(radius + 1))

    points = {(0,) * n_atoms}
    for radius in range(1, _MAX_RADIUS + 1):
        if radius > 2 and volume(radius) > _MOVES:
            break
        points |= {
            (*point[:i], point[i] + step, *point[i + 1 :])
            for point in points
            for i in range(n_atoms)
            for step in (-1, 1)
        }
    ordered = sorted(points, key=lambda point: (sum(map(abs, point)), point))
    return np.array(ordered, dtype=np.float64)
