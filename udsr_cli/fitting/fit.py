"""A fitted model: what the search passes round, and what a result stores."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, Self, TypeVar

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.covariance import Covariance
from udsr_cli.likelihoods.base import Likelihood
from udsr_cli.models.model import Model, NewRows
from udsr_cli.models.parameter import Parameter

GUESS = "guess"  # what has found a formula that the user wrote
MEAN = "mean"  # and the constant with which a front begins
M = TypeVar("M", bound=Model, covariant=True)


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit(Generic[M]):
    """A model, its likelihood, the covariance of its parameters, and its score."""

    model: M
    likelihood: Likelihood
    covariance: Covariance
    found_by: str
    size: int  # the nodes of its formulas
    error: float  # the loss, as a share of that of no model at all
    exact: bool = False  # whether it leaves nothing but rounding
    # The parts of the score, in nats.
    nll: float  # the negative log-likelihood
    occam: float  # the log of how far the data narrow the parameters
    prior: float  # minus the log of the form's prior probability
    penalty: float = 0.0  # for constants that have run away, or for digits that are no evidence
    gaps: Floats | None = None  # between separated outcomes: see `separation.outcome_gaps`

    @cached_property
    def score(self) -> float:
        """Minus the log of the form's posterior probability, by Laplace's approximation."""
        return self.nll + self.occam + self.prior + self.penalty

    @property
    def is_guess(self) -> bool:
        """Whether it is a form as the user wrote it."""
        return self.found_by == GUESS

    @property
    def is_standard(self) -> bool:
        """Whether it is a model of the catalogue, or a sum of them."""
        return False

    @cached_property
    def parameters(self) -> list[Parameter]:
        """The model's parameters, with their standard errors."""

        def known(parameter: Parameter, error: float) -> Parameter:
            return replace(parameter, standard_error=error if math.isfinite(error) else None)

        found = []
        for k, parameter in enumerate(self.model.parameters):
            groups = map(known, parameter.by_group, self.covariance.group_errors[:, k].tolist())
            typical = replace(parameter, by_group=tuple(groups))
            found.append(known(typical, float(self.covariance.errors[k])))
        return found

    @property
    def is_certain(self) -> bool:
        """Whether it is exact, and leaves no doubt of its parameters either."""
        errors = (
            (each.standard_error, 1e-4 * abs(each.value))
            for parameter in self.parameters
            for each in parameter.by_group or [parameter]
        )
        return self.exact and all(e is not None and e <= max(most, 1e-6) for e, most in errors)

    def linearised(self, rows: NewRows) -> tuple[Floats, Floats]:
        """The predictions, and sources × how each moves them by one standard error."""
        roots = self.covariance.group_roots
        if self.model.has_population:
            roots = np.concatenate([roots, self.covariance.root[None]])
        return self.model.linearised(rows, roots, self.likelihood)

    def behind(self, leader: Self) -> float:
        """By how many nats it trails another fit of the same data."""
        return self.score - leader.score

    def gives_way_to(self, other: Self) -> bool:
        """Whether it is only a longer way to write the other, whatever their scores."""
        return False
