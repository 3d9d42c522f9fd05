"""A formula whose last variables are parameters. One parameter may stand in several places."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, constant, variable
from udsr_cli.expression.numbers import as_simple_number
from udsr_cli.expression.printing import to_text

_NONLINEAR = 2


@dataclass(frozen=True)
class Model:
    formula: Formula
    n_inputs: int
    n_parameters: int

    @staticmethod
    def of_constants(formula: Formula, n_inputs: int) -> tuple[Model, Floats]:
        """With a parameter for each fitted constant, and their values. 2 and π/4 are not fitted."""
        values = [value for value in dict.fromkeys(formula.constants) if _is_fitted(value)]
        freed = formula.fold(
            variable,
            lambda v: variable(n_inputs + values.index(v)) if v in values else constant(v),
            apply,
        )
        return Model(freed, n_inputs, len(values)), np.array(values)

    @cached_property
    def linear(self) -> list[int]:
        """Parameters that the formula is affine in, all at once, so that they need no start."""
        chosen: list[int] = []
        for parameter in range(self.n_parameters):
            if self._degree([*chosen, parameter]) < _NONLINEAR:
                chosen.append(parameter)
        return chosen

    @cached_property
    def nonlinear(self) -> list[int]:
        return [i for i in range(self.n_parameters) if i not in self.linear]

    def bind(self, values: Floats) -> Formula:
        return self.formula.substitute(
            [*map(variable, range(self.n_inputs)), *map(constant, values)]
        )

    def holding(self, values: Mapping[int, float]) -> Model:
        """With numbers in the place of some parameters, which then have no effect."""
        names = [variable(i) for i in range(self.n_inputs + self.n_parameters)]
        for parameter, value in values.items():
            names[self.n_inputs + parameter] = constant(value)
        return Model(self.formula.substitute(names), self.n_inputs, self.n_parameters)

    def linearise(self, X: Floats, values: Floats, along: Sequence[int]) -> tuple[Floats, Floats]:
        """The value on each row, and its derivatives along some parameters (rows × along).

        `values` may have a leading axis of trials, which the results then have too.
        """

        def leaf(index: int) -> tuple[Any, dict[int, Any]]:
            if index < self.n_inputs:
                return X[:, index], {}
            index -= self.n_inputs
            return values[..., index, None], {index: 1.0} if index in along else {}

        with np.errstate(all="ignore"):
            value, slopes = self.formula.fold(leaf, lambda v: (np.float64(v), {}), _chain_rule)
        shape = (*values.shape[:-1], len(X))
        jacobian = np.empty((*shape, len(along)))
        for column, parameter in enumerate(along):
            jacobian[..., column] = slopes.get(parameter, 0.0)
        return np.broadcast_to(value, shape), jacobian

    def _degree(self, parameters: Sequence[int]) -> int:
        def degree(token: int, a: int, b: int = 0) -> int:
            if token in (op.ADD, op.SUB, op.NEG):
                return max(a, b)
            if token == op.MUL or (token == op.DIV and not b):
                return a + b
            return _NONLINEAR if a or b else 0

        return self.formula.fold(
            lambda index: int(index - self.n_inputs in parameters), lambda _: 0, degree
        )


def _is_fitted(value: float) -> bool:
    """A short decimal such as 9.8 is a rounded measurement, although it is a simple fraction."""
    return bool(value) and (not as_simple_number(value) or "." in to_text(constant(value), ()))


def _chain_rule(token: int, *arguments: tuple[Any, dict[int, Any]]) -> tuple[Any, dict[int, Any]]:
    operator = op.OPERATORS[token]
    a, b = arguments[0][0], arguments[-1][0]
    value = operator.value(a, b)
    slopes: dict[int, Any] = {}
    for partial, (_, inner) in zip(operator.partials, arguments, strict=True):
        if not inner:
            continue
        outer = partial(a, b, value)
        if token in (op.POW, op.SQRT):
            # A row at zero, as in t**b or sqrt(b*t), stays at zero whatever b is.
            outer = np.where((a == 0) & ~np.isfinite(outer), 0.0, outer)
        for parameter, slope in inner.items():
            slopes[parameter] = slopes.get(parameter, 0.0) + outer * slope
    return value, slopes
