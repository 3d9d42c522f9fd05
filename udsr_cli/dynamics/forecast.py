"""One trajectory of a system through new rows: its start, its path, and how errors move that."""

from collections.abc import Callable, Collection

import numpy as np

from udsr_cli.dynamics.drives import interpolant
from udsr_cli.dynamics.simulation import simulate
from udsr_cli.expression.derivatives import central_difference
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.likelihoods.base import Likelihood

_LEADING_ROWS = 12  # to which what the first row lacks is fitted
_STEP = 1e-6  # of a central difference, as a share of the state


class Forecast:
    """`rows` is times × variables: the states, any velocities, the drives and time, by rising time.

    The path begins at the first row. What that lacks is fitted to the next rows if they tell, and
    otherwise taken from the `run_start`. For a trajectory that `is_new`, that is another's, and
    only the first guess at a state with no measurement. The `held` drives keep their values
    between rows.
    """

    def __init__(
        self,
        formulas: list[Formula],
        rows: Floats,
        run_start: Floats,
        is_new: bool,
        held: Collection[int],
    ) -> None:
        self._formulas, self._run_start = formulas, run_start
        width = len(run_start)
        self._times, self._measured = rows[:, -1], rows[:, :width]
        self._drives = [
            interpolant(self._times, values, k in held) if np.isfinite(values).any() else None
            for k, values in enumerate(rows[:, width:-1].T)
        ]
        self._seen = np.isfinite(self._measured)
        later = self._seen.any(axis=1) & (self._times > self._times[0])
        self._leading = np.flatnonzero(later)[:_LEADING_ROWS]
        self._missing = np.flatnonzero(~self._seen[0])
        self._is_fitted = 0 < len(self._missing) <= self._seen[self._leading].sum()
        start = np.where(self._seen[0], self._measured[0], np.nan if is_new else run_start)
        if self._is_fitted:
            start = self._fitted(start)
        lacking = {width + k for k, drive in enumerate(self._drives) if drive is None}
        if np.isfinite(start).all() and not any(lacking & each.variables for each in formulas):
            self.path, self._steps = simulate(formulas, self._times, start, self._drives)
        else:
            self.path = np.full(self._measured.shape, np.nan)
            self._steps = np.empty((0, 1 + width))

    def changes(
        self, pushes: Callable[[Floats], Floats], start_root: Floats, likelihood: Likelihood
    ) -> Floats:
        """Sources of uncertainty × times × states: how each moves the path, to first order.

        `pushes` takes rows of the variables to the rates' changes along the directions of the
        covariance's root, as directions × rows × equations. `start_root` is states × those
        directions, for the run's start. The errors of the measurements that set the start follow,
        and last the process noise, as if it were one source.
        """
        rows, width = self.path.shape
        count = len(self._formulas)
        by_root, by_start, variance = self._propagated(pushes, start_root.shape[1], likelihood)
        noise = np.zeros((rows, width))
        noise[:, :count] = likelihood.noise(self.path[:, :count], None)
        # A state that starts at exactly 0 is absent, and its start has no error. Nor has one
        # that the run was told.
        is_known = (self._measured[0] == self._run_start) & ~start_root.any(axis=1)
        first = np.where((self._measured[0] == 0) | is_known, 0, noise[0]) * self._seen[0]
        if not self._is_fitted:
            by_root += by_start[:, :, self._missing] @ start_root[self._missing]
        sources = np.concatenate([by_root, by_start * first], axis=2)
        later = np.zeros((rows, width, width))
        if self._is_fitted and np.isfinite(self.path[self._leading]).all():
            seen = self._seen[self._leading]
            weights = np.broadcast_to(1 / self._sizes(), seen.shape)[seen]
            slopes = by_start[:, :, self._missing]
            gain = np.linalg.pinv(slopes[self._leading][seen] * weights[:, None]) * weights
            sources -= slopes @ gain @ sources[self._leading][seen]
            root = np.transpose(np.linalg.qr((gain * noise[self._leading][seen]).T, mode="r"))
            later[:, :, self._missing] = slopes @ root
        process = np.sqrt(np.maximum(variance, 0))[:, :, None]
        return np.concatenate([sources, later, process], axis=2).transpose(2, 0, 1)[:, :, :count]

    def _sizes(self) -> Floats:
        """Of each state in the leading rows. One that is 0 in all takes the largest of the rest."""
        sizes = np.abs(np.nan_to_num(self._measured[self._leading])).max(axis=0)
        return np.where(sizes > 0, sizes, sizes.max() or 1.0)

    def _fitted(self, start: Floats) -> Floats:
        """The start, with the states that the first row lacks fitted to the next rows."""
        from scipy.optimize import least_squares

        rows, sizes = self._leading, self._sizes()
        firsts = self._measured[self._seen.argmax(axis=0), np.arange(len(start))]
        count = len(self._formulas)
        firsts[:count] = np.where(np.isnan(firsts), self._run_start, firsts)[:count]
        start = np.where(np.isnan(start), np.nan_to_num(firsts), start)

        def misses(values: Floats) -> Floats:
            start[self._missing] = values
            path = simulate(self._formulas, self._times[: rows[-1] + 1], start, self._drives).path
            relative = (path[rows] - self._measured[rows]) / sizes
            return np.nan_to_num(relative[self._seen[rows]], nan=1e3)

        found = least_squares(misses, start[self._missing], x_scale="jac", max_nfev=30)
        start[self._missing] = found.x
        return start

    def _propagated(
        self, pushes: Callable[[Floats], Floats], directions: int, likelihood: Likelihood
    ) -> tuple[Floats, Floats, Floats]:
        """At each row: the states' slopes along the directions and in the start, and their variance
        from process noise.

        The variational equations are solved exactly over each of the integrator's steps, with the
        Jacobian of its middle. That is stable however stiff the system is.
        """
        from scipy.linalg import expm

        rows, width = self.path.shape
        count = len(self._formulas)
        nodes = np.vstack([np.column_stack([self._times, self.path]), self._steps])
        order = np.argsort(nodes[:, 0], kind="stable")
        nodes = nodes[order]
        spans, middles = np.diff(nodes[:, 0]), (nodes[1:] + nodes[:-1]) / 2
        drives = [np.zeros(len(spans)) if u is None else u(middles[:, 0]) for u in self._drives]
        X = np.column_stack([middles[:, 1:], *drives, middles[:, 0]])
        size = width + directions
        rates = np.zeros((len(spans), size, size))
        rates[:, : width - count, count:width] = np.eye(width - count)  # of the velocities
        rates[:, width - count : width, :width] = self._jacobians(X, width)
        if len(X):
            rates[:, width - count : width, width:] = pushes(X).transpose(1, 2, 0)
        rates = np.nan_to_num(rates, posinf=0, neginf=0)
        transitions = expm(rates * spans[:, None, None])[:, :width]
        process = np.zeros(width)
        process[-count:] = likelihood.process_noise
        slopes, variances = np.empty((len(nodes), width, size)), np.zeros((len(nodes), width))
        slopes[0] = np.eye(width, size)
        covariance = np.zeros((width, width))
        for k, transition in enumerate(transitions):
            phi = transition[:, :width]
            slopes[k + 1] = phi @ slopes[k]
            slopes[k + 1, :, width:] += transition[:, width:]
            if process.any():
                half = np.diag(process * spans[k] / 2)
                covariance = phi @ (covariance + half) @ phi.T + half
                variances[k + 1] = np.diag(covariance)
        at_rows = np.argsort(order)[:rows]
        return slopes[at_rows, :, width:], slopes[at_rows, :, :width], variances[at_rows]

    def _jacobians(self, X: Floats, width: int) -> Floats:
        """Rows × equations × states: the rates' slopes, by central differences."""
        found = np.empty((len(X), len(self._formulas), width))
        for j in range(width):
            sizes = np.abs(np.nan_to_num(X[:, j]))
            step = _STEP * (sizes + _STEP * (sizes.max(initial=0) or 1.0))
            axis = np.eye(X.shape[1])[j]
            for i, formula in enumerate(self._formulas):
                found[:, i, j] = central_difference(formula.evaluate, X, step, axis)
        return found
