"""`CurveFit`: a scored curve, with what the search needs beyond any `Fit`."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.fitting.fit import GUESS, Fit
from udsr_cli.likelihoods.base import RowLikelihood
from udsr_cli.models.curve import Curve


@dataclass(frozen=True, eq=False, kw_only=True)
class CurveFit(Fit[Curve]):
    """Only `Judge.assess` makes one."""

    likelihood: RowLikelihood
    quick_nll: float  # the mean over the quick rows, under white noise
    # The factor on the standard errors for a pattern or overdispersion. `occam` allows for it,
    # and `covariance` does not.
    inflation: float
    # For each parameter, its powers of the inputs' reciprocal units and of the target's unit. None
    # if the form holds only in these units, as x + sin(x) does.
    dimensions: Floats | None
    heterogeneity: Floats  # see `Hierarchy`. Empty without groups
    separated: np.ndarray | None = None  # groups × parameters: see `separation.corrected`

    @property
    def formula(self) -> Formula:
        return self.model.formula

    @property
    def is_degenerate(self) -> bool:
        """Whether the data leave a constant open, or have let it run away: see `degeneracy.py`."""
        return self.penalty > 0

    @property
    def is_guess(self) -> bool:
        """Whether it is a form as the user wrote it, and not one that was refined from that."""
        return self.found_by == GUESS and self.model.nats is not None and not self.model.holes

    @property
    def is_standard(self) -> bool:
        return bool(self.model.id and self.model.title)

    @property
    def is_relative(self) -> bool:
        """Whether its noise grows with the prediction. A constant cannot tell."""
        return self.likelihood.is_relative and self.size > 1

    @cached_property
    def rank(self) -> tuple[bool, float]:
        """The lower the better. Exact fits are all one curve, so the shortest spelling leads."""
        if not self.exact:
            return True, self.score
        numbers = self.model.count + len(self.model.varying)
        return False, self.size + 2 * numbers + self.prior / 1e3

    def behind(self, leader: Self) -> float:
        """Nothing rivals an exact fit."""
        return math.inf if leader.exact and self is not leader else super().behind(leader)


def best_of(fits: Iterable[CurveFit | None]) -> CurveFit | None:
    """The first by rank, or None if there is no fit among them."""
    return min(filter(None, fits), key=lambda fit: fit.rank, default=None)
