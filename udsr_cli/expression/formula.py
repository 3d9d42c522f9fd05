"""A formula: tokens in prefix order, and the float64 value of each CONST among them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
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
            elif op.POW < token < op.MIN or token >= op.DEFINED_UNARY:  # `op.arity` is 1, inlined
                stack.append(on_operator(token, stack.pop()))
            else:
                stack.append(on_operator(token, stack.pop(), stack.pop()))
        return stack[0]

    def evaluate(self, X: Floats) -> Floats:
        """The value on each row of `X`, by plain NumPy. Where undefined it is not finite."""
        with np.errstate(all="ignore"):
            values: Any = self.fold(lambda index: X[:, index], np.float64, operate)
        return np.array(np.broadcast_to(values, len(X)), dtype=np.float64)

    def substitute(self, inputs: Sequence[Formula]) -> Formula:
        """The formula with `inputs[i]` in the place of variable i."""
        return self.fold(inputs.__getitem__, constant, apply)

    @property
    def definitions(self) -> list[Definition]:
        """Of the user's own operators in it."""
        if Defined not in map(type, self.tokens):
            return []
        return [t.definition for t in dict.fromkeys(self.tokens) if isinstance(t, Defined)]

    def written_out(self) -> Formula:
        """With built-in operators alone."""

        def visit(token: int, *arguments: Formula) -> Formula:
            if isinstance(token, Defined):
                return token.definition.body.substitute(arguments)
            return apply(token, *arguments)

        return self.fold(variable, constant, visit) if self.definitions else self

    def with_constants(self, constants: Iterable[float]) -> Formula:
        return Formula(self.tokens, tuple(map(float, constants)))

    def to_json(self) -> dict[str, Any]:
        names = list(map(op.token_name, self.tokens))
        stored: dict[str, Any] = {"tokens": names, "constants": list(self.constants)}
        for each in self.definitions:
            fields = {"name": each.name, "arguments": each.arguments, **each.body.to_json()}
            stored.setdefault("definitions", {})[op.token_name(each.slot or 0)] = fields
        return stored

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> Formula:
        """The inverse of `to_json`. Raises ValueError unless `stored` is a whole formula."""
        tokens = tuple(
            _stored_definition(token, stored) if op.DEFINED <= token < op.CONST else token
            for token in map(op.token_named, stored["tokens"])
        )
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


@dataclass(frozen=True)
class Definition:
    """One of the user's own operators. Variable i of its body is its argument i."""

    name: str
    arguments: tuple[str, ...]
    body: Formula  # in built-in operators
    slot: int | None  # without one it is written out wherever it is called

    def __call__(self, *arguments: Formula) -> Formula:
        return apply(Defined(self), *arguments) if self.slot else self.body.substitute(arguments)


class Defined(int):
    """The token of a slot, which carries its definition. So a formula needs no table beside it."""

    definition: Definition

    def __new__(cls, definition: Definition) -> Defined:
        token = super().__new__(cls, definition.slot or 0)
        token.definition = definition
        return token

    def __reduce__(self) -> tuple[Any, ...]:
        return Defined, (self.definition,)


def operate(token: int, a: Any, b: Any = None) -> Any:
    """An operator's value, by plain NumPy."""
    if isinstance(token, Defined):
        return token.definition.body.fold((a, b).__getitem__, np.float64, operate)
    return op.OPERATORS[token].value(a, b)


def _stored_definition(slot: int, stored: Mapping[str, Any]) -> Defined:
    if not (own := stored.get("definitions", {}).get(op.token_name(slot))):
        raise ValueError("an operator has no definition")
    body = Formula.from_json({"tokens": own["tokens"], "constants": own["constants"]})
    arguments = tuple(map(str, own["arguments"]))
    if body.variables != set(range(op.arity(slot))) or len(arguments) != op.arity(slot):
        raise ValueError("a definition does not match its arguments")
    return Defined(Definition(str(own["name"]), arguments, body, slot))


def by_exp(token: int, *arguments: Formula) -> Formula:
    """As `apply`, but with sinh, cosh and sigmoid written by exp."""
    if token == op.SIGMOID:
        return 1 / (1 + apply(op.EXP, -arguments[0]))
    if token in (op.SINH, op.COSH):
        halves = apply(op.EXP, arguments[0]), apply(op.EXP, -arguments[0])
        return apply(op.SUB if token == op.SINH else op.ADD, *halves) / 2
    return apply(token, *arguments)


def variable(index: int) -> Formula:
    return Formula((op.VARIABLE + int(index),))


def constant(value: float) -> Formula:
    return Formula((op.CONST,), (float(value),))


def apply(token: int, *arguments: Formula | float) -> Formula:
    """The operator `token` on these arguments, with nothing simplified."""
    tokens: tuple[int, ...] = (token,)
    constants: tuple[float, ...] = ()
    for argument in arguments:
        operand = argument if isinstance(argument, Formula) else constant(argument)
        tokens += operand.tokens
        constants += operand.constants
    return Formula(tokens, constants)


def on_formulas(function: Callable[..., Any]) -> Callable[..., Any]:
    """An operator's partial derivative or inverse, made to take formulas and to build one."""
    names = enumerate(op.TOKEN_NAMES[: op.DEFINED])
    builders: dict[str, Any] = {name: partial(apply, token) for token, name in names}
    builders |= {"power": builders["pow"], "heaviside": lambda a, _: apply(op.STEP, a)}
    return op.rebind(function, builders)
