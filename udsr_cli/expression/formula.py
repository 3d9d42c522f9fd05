"""A formula: tokens in prefix order, and the float64 value of each CONST among them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from udsr_cli.expression import operators as op

Floats = NDArray[np.float64]
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Formula:
    """Immutable. Build one from `variable`, `constant`, `apply` and Python's arithmetic."""

    tokens: tuple[int, ...]
    constants: tuple[float, ...] = ()

    @property
    def variables(self) -> frozenset[int]:
        return frozenset(token - op.VARIABLE for token in self.tokens if token >= op.VARIABLE)

    def fold(
        self,
        on_variable: Callable[[int], T],
        on_constant: Callable[[float], T],
        on_operator: Callable[..., T],
    ) -> T:
        """Reduce the tree from its leaves. `on_operator` gets the token, then its arguments."""
        stack: list[T] = []
        constants = list(self.constants)
        for token in reversed(self.tokens):
            if token >= op.VARIABLE:
                stack.append(on_variable(token - op.VARIABLE))
            elif token == op.CONST:
                stack.append(on_constant(constants.pop()))
            elif token > op.POW:  # unary
                stack.append(on_operator(token, stack.pop()))
            else:
                stack.append(on_operator(token, stack.pop(), stack.pop()))
        return stack[0]

    def evaluate(self, X: Floats) -> Floats:
        """The value on each row of `X`, by plain NumPy. Where undefined it is not finite."""
        with np.errstate(all="ignore"):
            values: Any = self.fold(
                lambda index: X[:, index],
                np.float64,
                lambda token, a, b=None: op.OPERATORS[token].value(a, b),
            )
        return np.array(np.broadcast_to(values, len(X)), dtype=np.float64)

    def substitute(self, inputs: Sequence[Formula]) -> Formula:
        """The formula with `inputs[i]` in the place of variable i."""
        return self.fold(inputs.__getitem__, constant, apply)

    def with_constants(self, constants: Iterable[float]) -> Formula:
        return Formula(self.tokens, tuple(map(float, constants)))

    def to_json(self) -> dict[str, Any]:
        return {"tokens": list(map(op.token_name, self.tokens)), "constants": list(self.constants)}

    @staticmethod
    def from_json(stored: dict[str, Any]) -> Formula:
        """The inverse of `to_json`. Raises ValueError unless `stored` is a whole formula."""
        tokens = tuple(map(op.token_named, stored["tokens"]))
        constants = tuple(map(float, stored["constants"]))
        dangling = 1 + np.cumsum([op.arity(token) - 1 for token in tokens])
        whole = len(tokens) > 0 and dangling[-1] == 0 and (dangling[:-1] > 0).all()
        if not whole or op.ONE in tokens or op.LINEAR in tokens:
            raise ValueError("the tokens are not a formula")
        if tokens.count(op.CONST) != len(constants) or not all(map(math.isfinite, constants)):
            raise ValueError("the constants do not match the tokens")
        return Formula(tokens, constants)

    def __add__(self, other: Formula | float) -> Formula:
        return apply(op.ADD, self, other)

    def __radd__(self, other: float) -> Formula:
        return apply(op.ADD, other, self)

    def __sub__(self, other: Formula | float) -> Formula:
        return apply(op.SUB, self, other)

    def __rsub__(self, other: float) -> Formula:
        return apply(op.SUB, other, self)

    def __mul__(self, other: Formula | float) -> Formula:
        return apply(op.MUL, self, other)

    def __rmul__(self, other: float) -> Formula:
        return apply(op.MUL, other, self)

    def __truediv__(self, other: Formula | float) -> Formula:
        return apply(op.DIV, self, other)

    def __rtruediv__(self, other: float) -> Formula:
        return apply(op.DIV, other, self)

    def __pow__(self, other: Formula | float) -> Formula:
        return apply(op.POW, self, other)

    def __neg__(self) -> Formula:
        return apply(op.NEG, self)


def variable(index: int) -> Formula:
    return Formula((op.VARIABLE + int(index),))


def constant(value: float) -> Formula:
    return Formula((op.CONST,), (float(value),))


def apply(token: int, *arguments: Formula | float) -> Formula:
    tokens: tuple[int, ...] = (token,)
    constants: tuple[float, ...] = ()
    for argument in arguments:
        operand = argument if isinstance(argument, Formula) else constant(argument)
        tokens += operand.tokens
        constants += operand.constants
    return Formula(tokens, constants)
