"""The errors of parameters of which some vary by group, by a QR factorisation for each group.

Each group's columns are scaled on their own and no normal equations are formed, so the errors hold
at any scale of a parameter and far from an input's origin.
"""

from __future__ import annotations

import math

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.blocks import Blocks, usual_lengths
from udsr_cli.fitting.covariance import Covariance
from udsr_cli.fitting.linear_algebra import COLLINEAR
from udsr_cli.fitting.regression import Span, unit_rows
from udsr_cli.models.curve import Curve

# The pivot of a column that depends on others. Its parameter gets a vast but finite variance.
_OPEN_PIVOT = 3e-7
# A parameter that must change by this much when an undetermined one changes by 1 is undetermined.
_COUPLED = 1e-5
# A column that is this short beside the other groups' says nothing.
_FAINT = 1e-8


class Elimination:
    """A Jacobian in units of σ, with each group's own columns taken out of the shared ones."""

    def __init__(self, model: Curve, jacobian: Floats, blocks: Blocks) -> None:
        own = self._own = list(model.varying)
        shared = self._shared = model.shared
        self.values = model.table(len(blocks))[:, own]
        common, self.shared_lengths = unit_rows(jacobian[shared])
        self.shared_gram = common @ common.T
        inner, scales = blocks.scaled(jacobian[own])
        norms = np.sqrt(blocks.sums(inner**2))
        self.own_lengths = scales * norms  # groups × varying parameters

        # Modified Gram-Schmidt, in all groups at once.
        columns = np.vstack([inner, common])
        upper = np.zeros((len(blocks), len(own), model.count))
        for k in range(len(own)):
            pivot = np.sqrt(blocks.sums(columns[k : k + 1] ** 2)[:, 0])
            upper[:, k, k] = pivot = np.where(pivot > COLLINEAR * norms[:, k], pivot, 0.0)
            axis = columns[k] * np.where(pivot > 0, 1 / pivot, 0.0)[blocks.index]
            upper[:, k, k + 1 :] = shares = blocks.sums(columns[k + 1 :] * axis)
            columns[k + 1 :] -= shares.T.take(blocks.index, axis=1) * axis
        # For each group, R of its own columns at unit length, and the shared ones' parts along Q.
        self.triangles = upper[:, :, : len(own)] / np.where(norms > 0, norms, 1.0)[:, None]
        self.overlaps = upper[:, :, len(own) :]
        self.rest = columns[len(own) :]  # what is left of the shared columns
        self.rest[np.linalg.norm(self.rest, axis=1) < COLLINEAR] = 0

        self._is_dependent = np.einsum("gii->gi", self.triangles) == 0
        filled = self.triangles + _OPEN_PIVOT * self._is_dependent[:, None] * np.eye(len(own))
        self._inverses = np.linalg.inv(filled)

    @property
    def deviations_given_shared(self) -> Floats:
        """Each group's standard errors, if the shared parameters were known."""
        lengths = np.maximum(self.own_lengths, 1e-290)
        return np.asarray(np.linalg.norm(self._inverses, axis=2) / lengths)

    def covariance(self) -> Covariance:
        own, shared, lengths = self._own, self._shared, self.own_lengths
        count = len(own) + len(shared)
        span = Span(self.rest)
        slopes = self._inverses @ self.overlaps  # of the own parameters in the shared ones
        # The covariance's root has a column for each of a group's own directions, then the shared.
        own_roots = np.concatenate([self._inverses, -slopes @ span.covariance_root], axis=2)
        own_roots *= np.where(lengths > 0, 1 / lengths, 0.0)[:, :, None]
        roots = np.zeros((len(lengths), count, count))
        roots[:, own] = own_roots
        roots[:, shared, len(own) :] = span.covariance_root / self.shared_lengths[:, None]
        sizes = unit_rows(own_roots.reshape(lengths.size, count))[1]

        coupling = np.abs(self._inverses) * _OPEN_PIVOT * self._is_dependent[:, None]
        is_open = (coupling > _COUPLED).any(axis=2)
        is_open |= (np.abs(slopes[:, :, span.is_open]) > _COUPLED).any(axis=2)
        is_open |= lengths <= _FAINT * usual_lengths(lengths, self.values)
        by_group = np.where(is_open, np.inf, sizes.reshape(lengths.shape))

        deviations, root = np.empty(count), roots[0].copy()
        deviations[shared] = span.deviations / self.shared_lengths
        deviations[own] = list(map(error_of_typical, self.values.T, by_group.T))
        root[own] = np.nan_to_num(deviations[own], posinf=0)[:, None] * np.eye(len(own), count)
        group_errors = np.tile(deviations, (len(lengths), 1))
        group_errors[:, own] = by_group
        return Covariance(deviations, root, group_errors, roots)


def error_of_typical(values: Floats, deviations: Floats) -> float:
    """The standard error of the groups' mean, but no less than their own `deviations` allow."""
    values, deviations = values[deviations < np.inf], deviations[deviations < np.inf]
    if not len(values):
        return math.inf
    pairs = len(values) * max(len(values) - 1, 1)
    spread = np.hypot.reduce(values - values.mean(), initial=0.0) / math.sqrt(pairs)
    return float(max(spread, 1 / np.hypot.reduce(1 / deviations)))
