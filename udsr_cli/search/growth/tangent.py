"""A fitted formula to first order: what an edit at any node would do, once the constants refit."""

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.inference.constants import ConstantFitter, free_constants

# A direction that keeps less than this share of its squared length beside the constants' own is
# taken to be among them. The screening runs in float32.
_DEPENDENT = 1e-4


class Tangent:
    def __init__(self, formula: Formula, fitter: ConstantFitter) -> None:
        fitter.load(formula)
        self.formula, self.tree = formula, Subtrees(formula)
        self.values, adjoints, weights = fitter.trace()
        self.adjoints = np.nan_to_num(adjoints, copy=False, posinf=0.0, neginf=0.0)
        self.free = np.flatnonzero(np.array(formula.tokens) == op.CONST)[free_constants(formula)]
        jacobian, lengths = unit(self.adjoints[self.free])
        squares, vectors = np.linalg.eigh(jacobian @ jacobian.T)
        squares = np.maximum(squares, 1e-14)
        self._basis = ((vectors / np.sqrt(squares)).T @ jacobian)[squares > 1e-12]
        residuals = weights * (fitter.sample.y[: len(weights)] - self.values[0])
        # For each free constant, the share of the squared error that setting it to zero would add.
        deviations = np.sqrt(vectors**2 @ (1 / squares) * (residuals @ residuals)) / lengths
        self.losses = (self.values[self.free, 0] / deviations) ** 2
        self._residuals = unit(self._remainder(residuals[None]))[0]

    def gains(self, sites: Floats, features: Floats, shifted: bool = False) -> Floats:
        """For each site and feature, the share of the squared error that their product can remove.

        This is the score test. With `shifted` there is one site, and it gets a multiple too.
        """
        sites, basis = unit(sites)[0], self._basis
        if shifted and np.linalg.norm(extra := self._remainder(sites)) ** 2 > _DEPENDENT:
            basis = np.vstack([basis, unit(extra)[0]])
        residuals = self._residuals - self._residuals @ basis.T @ basis
        probes = (np.vstack([residuals, basis])[:, None] * sites).astype(np.float32)
        features = features.astype(np.float32)
        products = probes.reshape(-1, sites.shape[1]) @ features.T
        products = products.reshape(len(probes), len(sites), -1) ** 2
        whole = (sites**2).astype(np.float32) @ (features**2).T
        left = whole - products[1:].sum(axis=0)
        gains = products[0] / np.where(left > _DEPENDENT * whole, left, np.inf)
        return np.minimum(np.nan_to_num(gains, posinf=0.0), 1 - 1e-6).astype(np.float64)

    def _remainder(self, vectors: Floats) -> Floats:
        return vectors - vectors @ self._basis.T @ self._basis


def unit(vectors: Floats) -> tuple[Floats, Floats]:
    """Each row at unit length, and the lengths. A row with no finite length becomes zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    usable = (lengths > 0) & np.isfinite(lengths)
    lengths = np.where(usable, lengths, 1.0)
    return np.where(usable[:, None], vectors / lengths[:, None], 0.0), lengths
