"""Scoring many small subsets of a dictionary of terms at once."""

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.expression.interpreter import Ints
from udsr_cli.fitting.regression import solve_each, unit_rows
from udsr_cli.fitting.sparse import ColumnPool, Forward, orthonormal
from udsr_cli.proposers.closed_forms.terms import Basis
from udsr_cli.selection.bound import NODE_NATS


class Dictionary:
    """Terms to choose from: first the `n_above` of P, then those of Q.

    A subset is an array of indices, and `subsets` are rows of equal length. Least squares minimises
    t·Q - P, which a Q near zero does too. So subsets are compared by that residual divided by Q.
    """

    def __init__(self, basis: Basis, powers: Floats, values: Floats) -> None:
        """`values` are those of the terms without their factor t."""
        # What each term adds to the logarithm of the error, as in the bound on the score.
        self.penalties = basis.cost(powers) * NODE_NATS / basis.n_rows**0.9
        self.n_above = int(np.sum(powers[:, 0] == 0))
        values[~(np.abs(values).max(axis=1) < 1e100)] = 0
        target = basis.values[0] * basis.weights
        weights = basis.weights / np.linalg.norm(target)
        self.target = basis.values[0] * weights
        columns = values * weights
        columns[self.n_above :] *= basis.values[0]
        self.columns, self.lengths = unit_rows(columns)
        self._candidates = ColumnPool.of(self.columns)
        # What each term adds to Q, for each unit of its coefficient.
        self.below = values / -self.lengths[:, None]
        self.below[: self.n_above] = 0
        self._below_squares = np.einsum("ij,ij->i", self.below, self.below)

    def fit(self, subsets: Ints) -> tuple[Floats, Floats]:
        """Each subset's coefficients, and the relative error of its P/Q."""
        chosen = self.columns[subsets]
        coefficients = solve_each(chosen, self.target)[:, None]
        residuals = self.target - (coefficients @ chosen)[:, 0]
        residuals /= 1 + (coefficients @ self.below[subsets])[:, 0]
        errors = np.sqrt(np.einsum("ij,ij->i", residuals, residuals))
        return coefficients[:, 0] / self.lengths[subsets], np.nan_to_num(errors, nan=np.inf)

    def errors_with_one_more(self, subsets: Ints) -> Floats:
        """‖t·Q - P‖² / ‖Q‖² of each subset (rows) after adding each term (columns)."""
        count, size = subsets.shape
        n_terms, n_rows = self.columns.shape
        chosen = self.columns[subsets]
        axes = orthonormal(chosen)
        fits = Forward(self._candidates, self.target, axes)
        before = fits.squares[:, None]
        squares = np.maximum(before - fits.gains(), 1e-12 * before)
        if self.n_above == n_terms:
            return squares

        # Q moves with the fit: along `shadows` as the residual does along `axes`.
        triangle = np.tril(chosen @ axes.transpose(0, 2, 1)) + 1e-15 * np.eye(size)
        shadows = np.linalg.inv(triangle) @ self.below[subsets]
        steps, inside = fits.coefficients(), fits.overlaps
        q = 1 + ((axes @ self.target)[:, None] @ shadows)[:, 0]
        below = self.below[self.n_above :].T
        slope = -(q[:, None] @ shadows.transpose(0, 2, 1) @ inside)[:, 0]
        slope[:, self.n_above :] += q @ below
        overlap = shadows @ shadows.transpose(0, 2, 1) @ inside
        cross = (2 * shadows).reshape(-1, n_rows) @ below
        overlap[:, :, self.n_above :] -= cross.reshape(count, size, n_terms - self.n_above)
        curvature = self._below_squares + np.einsum("bkn,bkn->bn", overlap, inside)
        q_squares = np.einsum("ij,ij->i", q, q)[:, None] + steps * (2 * slope + steps * curvature)
        return squares * n_rows / np.maximum(q_squares, 1e-9)
