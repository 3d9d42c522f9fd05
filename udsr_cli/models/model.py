"""What every kind of model offers: its parameters, its predictions and their Jacobian."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.likelihoods.base import Likelihood
from udsr_cli.models.parameter import Parameter


class NewRows(NamedTuple):
    """Where a model is to predict."""

    X: Floats  # rows × the run's variables. NaN where a value is not known
    # Each row's group or trajectory, by its place among the run's. A new one has a negative number.
    groups: np.ndarray | None = None
    weights: Floats | None = None  # of the measurements to come: see `Likelihood`
    labels: np.ndarray | None = None  # of the groups, as the user wrote them

    def take(self, index: slice | np.ndarray) -> NewRows:
        return NewRows(self.X[index], *(None if part is None else part[index] for part in self[1:]))


class Model(ABC):
    """Parameters in, predictions out. The kinds are `Curve` and `System`."""

    # Whether a row's prediction depends on that row alone.
    is_pointwise: ClassVar[bool] = True

    @property
    @abstractmethod
    def formulas(self) -> list[Formula]:
        """One for each output, with the parameters' values in it."""

    @property
    @abstractmethod
    def parameters(self) -> list[Parameter]:
        """Its parameters, without the standard errors that a `Fit` adds."""

    @abstractmethod
    def forms(self, n_inputs: int) -> list[Formula]:
        """The formulas, with the parameters as the variables after the inputs."""

    @abstractmethod
    def predict(self, rows: NewRows) -> Floats:
        """A value for each row, or rows × outputs. NaN or infinite where it is undefined."""

    @abstractmethod
    def linearised(
        self, rows: NewRows, roots: Floats, likelihood: Likelihood
    ) -> tuple[Floats, Floats]:
        """The predictions, and their change along each independent source of uncertainty.

        `roots` is `Covariance.group_roots`, and then any population's root. So the first changes
        are the Jacobian times a root of the covariance. They have a leading axis for the sources.
        """

    @abstractmethod
    def own_directions(self, count: int) -> np.ndarray:
        """For each of a root's `count` directions, whether every group has its own."""

    @property
    def has_population(self) -> bool:
        """Whether its groups' parameters are random effects, drawn from a population."""
        return False

    def without_background(self, rows: NewRows) -> Model:
        """The part of it that has the peaks along the `rows`, with the same parameters."""
        return self

    def confined(self, ends: Floats, reach: Floats, rows: NewRows) -> Floats:
        """An interval's lower and upper `ends`, less what the model rules out.

        `reach` is how far noise alone would take each from the prediction.
        """
        return ends

    @property
    def inputs(self) -> set[int]:
        """The variables that its formulas use."""
        return {index for formula in self.formulas for index in formula.variables}
