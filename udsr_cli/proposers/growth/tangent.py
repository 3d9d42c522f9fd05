"""A fitted formula to first order: what an edit at any node would do, once the constants refit."""

import numpy as np

from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.fitting.regression import Span, unit_rows
from udsr_cli.models.curve import Curve

# A direction that keeps less than this share of its squared length beside the constants' own is
# taken to be among them. The screening runs in float32.
_DEPENDENT = 1e-4


class Tangent:
    def __init__(self, formula: Formula, fitter: Fitter) -> None:
        model = Curve.loose(formula)
        self.formula, self.tree, self.trace = formula, Subtrees(formula), fitter.trace(model)
        self.values, self.adjoints, jacobian, weights = self.trace
        self.free, self._span = [model.nodes[first] for first in model.firsts], Span(jacobian)
        residuals = weights * (fitter.rows.y - self.values[0])
        # For each free constant, the share of the squared error that setting it to zero would add.
        self.losses = (model.values / self._span.deviations) ** 2 / (residuals @ residuals)
        self._residuals = unit_rows(self._span.remainder(residuals[None]))[0]

    def gains(self, sites: Floats, features: Floats, shifted: bool = False) -> Floats:
        """For each site and feature, the share of the squared error that their product can remove.

        This is the score test. With `shifted` there is one site, and it gets a multiple too.
        """
        sites, basis = unit_rows(sites)[0], self._span.axes
        if shifted and np.linalg.norm(extra := self._span.remainder(sites)) ** 2 > _DEPENDENT:
            basis = np.vstack([basis, unit_rows(extra)[0]])
        residuals = self._residuals - self._residuals @ basis.T @ basis
        probes = (np.vstack([residuals, basis])[:, None] * sites).astype(np.float32)
        features = features.astype(np.float32)
        products = probes.reshape(-1, sites.shape[1]) @ features.T
        products = products.reshape(len(probes), len(sites), -1) ** 2
        whole = (sites**2).astype(np.float32) @ (features**2).T
        left = whole - products[1:].sum(axis=0)
        gains = products[0] / np.where(left > _DEPENDENT * whole, left, np.inf)
        return np.minimum(np.nan_to_num(gains, posinf=0.0), 1 - 1e-6).astype(np.float64)
