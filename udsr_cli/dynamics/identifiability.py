"""Which constants and hidden states the data determine, from the rank of the fit's Jacobian.

The hidden starts are unknowns as the constants are. A direction among them all that moves no
measurement is open, as when a hidden state's scale trades against a constant.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.shooting import Linearised
from udsr_cli.dynamics.system_fit import SystemFit
from udsr_cli.expression.formula import Floats

# A direction is open if its standard error is this many times what would let one of its unknowns
# alone explain the states' spread.
_OPEN = 30.0
# But a singular value below the first is the integrator's error, and one above the second is not.
_SINGULAR = 1e-7, 1e-4
_UNFELT = 1e-100  # stands for the length of a column of zeros


class Roots(NamedTuple):
    """Roots of a covariance: trajectories × (constants and starts) × directions."""

    determined: Floats
    open: Floats  # with the least errors at which they count as open

    @property
    def is_open(self) -> np.ndarray:
        """Trajectories × unknowns: whether the open directions move it more than the others do."""
        return np.asarray(
            np.linalg.norm(self.open, axis=2) > np.linalg.norm(self.determined, axis=2)
        )


class Sensitivities:
    """How the path of a fit follows its constants and its hidden starts."""

    def __init__(self, fit: SystemFit, at: Linearised, grid: Grid) -> None:
        self._grid, self._count = grid, len(at.point.values)
        self.filter, _ = at.point.variances.filter(grid, at.transitions, hold_hidden=True)
        self._is_fitted = np.zeros(grid.rough.shape, bool)  # nodes × states: a hidden start
        if grid.hidden is not None:
            self._is_fitted[grid.first] = grid.hidden
        if grid.known is not None:
            self._is_fitted &= ~grid.known
        by_start = at.transitions * self._is_fitted[:, None]
        self._pushes = np.concatenate([at.pushes[:, :, 1:], by_start], axis=2)
        self._is_free = ~fit.model.joint.at_bounds[0]
        self._least = float(np.clip(fit.error / math.sqrt(grid.count) / _OPEN, *_SINGULAR))

    def changes(self, roots: Floats) -> Floats:
        """Nodes × states × directions of the `roots`. The measured states' starts follow."""
        grid, changes = self._grid, []
        for direction in roots.transpose(2, 0, 1):
            by_node = direction[grid.trajectory]
            pushes = np.einsum("kij,kj->ki", self._pushes, by_node)
            change = self.filter.smooth(pushes, np.zeros(pushes.shape)).change
            changes.append(change + self._is_fitted * by_node[:, self._count :])
        return np.stack(changes, axis=2)

    def roots(self, given: Sequence[int] = ()) -> Roots:
        """The covariance of the constants and hidden starts, if the `given` starts were known.

        Each trajectory's starts are eliminated in turn, so the cost is linear in their number.
        """
        grid, count = self._grid, self._count
        size = count + grid.width
        is_fitted = self._is_fitted[grid.first]
        is_fitted[:, list(given)] = False
        jacobian = self.filter.whiten(self._pushes)
        lengths = np.linalg.norm(jacobian[:, :, :count], axis=(0, 1))
        roots = np.zeros((2, len(is_fitted), size, size))
        following, remainders = np.zeros((len(is_fitted), size, count)), []
        following[:, :count] = np.eye(count)
        for k, block in enumerate(np.split(jacobian, np.flatnonzero(grid.first)[1:])):
            by_constant, by_start = np.split(block.reshape(-1, size), [count], axis=1)
            own = self._inverse(by_start, np.linalg.norm(by_start, axis=0), is_fitted[k])
            roots[:, k, count:, count:] = own
            following[k, count:] = -own[0] @ (by_start @ own[0]).T @ by_constant
            remainders.append(by_constant + by_start @ following[k, count:])
        shared = self._inverse(np.vstack(remainders), lengths, self._is_free)
        roots[..., :count] = following @ shared[:, None]
        return Roots(*roots)

    def open_states(self, roots: Roots) -> list[int]:
        """The hidden states whose path the data do not determine."""
        determined, free = (np.linalg.norm(self.changes(each), axis=(0, 2)) for each in roots)
        is_open = (free > determined) & self._grid.hidden
        return list(np.flatnonzero(is_open[: self._grid.equations]).tolist())

    def remedy(self) -> tuple[list[int], Roots]:
        """Few states whose known starts would determine all that any would, and the roots then."""
        is_open = self.roots().is_open[:, self._count :].any(axis=0)
        # A start near 0 sets no scale, so it is the first to be left out.
        nearness = np.abs(self._grid.rough[0]) / self._grid.scales
        states = sorted(np.flatnonzero(is_open).tolist(), key=lambda state: nearness[state])
        best = self.roots(states)
        for state in list(states):
            fewer = [each for each in states if each != state]
            if np.array_equal(self.roots(fewer).is_open, best.is_open):
                states = fewer
        return sorted(states), best

    def _inverse(self, jacobian: Floats, lengths: Floats, is_free: np.ndarray) -> Floats:
        """Two square roots of the inverse Gram matrix: of its determined and its open part."""
        roots = np.zeros((2, len(lengths), len(lengths)))
        felt, unfelt = (np.flatnonzero(is_free & each) for each in (lengths > 0, lengths == 0))
        # The zeros keep the decomposition square where there are few measurements.
        scaled = np.vstack([jacobian[:, felt] / lengths[felt], np.zeros((len(felt), len(felt)))])
        _, singular, directions = np.linalg.svd(scaled, full_matrices=False)
        root = directions.T / np.maximum(singular, self._least) / lengths[felt, None]
        is_open = singular < self._least
        roots[:, felt[:, None], felt] = root * ~is_open, root * is_open
        roots[1, unfelt, unfelt] = 1 / _UNFELT
        return roots
