"""The covariance of a fit's parameters."""

from __future__ import annotations

from typing import NamedTuple

from udsr_cli.expression.formula import Floats


class Covariance(NamedTuple):
    """Kept as a square root, since a covariance can leave float64's range and lose its digits."""

    errors: Floats  # the standard errors; infinite where the data cannot tell
    root: Floats  # parameters × independent directions
    # The same two for each group, where the first two are for the typical one.
    group_errors: Floats
    group_roots: Floats

    @staticmethod
    def of(errors: Floats, root: Floats) -> Covariance:
        """For parameters that all rows share."""
        return Covariance(errors, root, errors[None], root[None])

    @property
    def matrix(self) -> Floats:
        return self.root @ self.root.T

    def widened(self, factor: float) -> Covariance:
        """With every standard error multiplied by `factor`."""
        return Covariance(*(factor * part for part in self))
