"""Each operator's value, derivative and inverse as a loop over rows, made from its definition.

The rows must be a multiple of `VECTOR_ROWS`.
"""

from collections.abc import Callable
from typing import Any

from udsr_cli.expression import operators as op
from udsr_cli.expression import vector_math
from udsr_cli.expression.compilation import kernel
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.row_loops import Step, row_loop, row_switch

# It takes an array, or a number for every row.
assign = row_loop(lambda out, source: source)


def _binary(function: Callable[..., Any]) -> Step:
    return lambda out, a, b: op.rebind(function, vector_math.FUNCTIONS)(a, b)


def _chained(partial: Callable[..., Any]) -> Step:
    return lambda out, a, b, v, g: g * op.rebind(partial, vector_math.FUNCTIONS)(a, b, v)


_values = row_switch(3, {t: _binary(o.value) for t, o in enumerate(op.OPERATORS)})
_chain_rules = row_switch(
    5,
    {
        2 * t + side: _chained(partial)
        for t, o in enumerate(op.OPERATORS)
        for side, partial in enumerate(o.partials)
    },
)
_inverses = row_switch(
    3,
    {
        2 * t + side: _binary(inverse)
        for t, o in enumerate(op.OPERATORS)
        for side, inverse in enumerate(o.inverses)
    },
)


@kernel
def apply_operator(token: int, a: Floats, b: Floats, out: Floats) -> None:
    _values(token, out, a, b)


@kernel
def chain_rule(
    token: int, side: int, a: Floats, b: Floats, value: Floats, adjoint: Floats, out: Floats
) -> None:
    """out = adjoint · ∂value/∂(argument `side`)."""
    _chain_rules(2 * token + side, out, a, b, value, adjoint)


@kernel
def invert(token: int, side: int, value: Floats, other: Floats, out: Floats) -> None:
    """What argument `side` must be for an invertible operator to give `value`."""
    _inverses(2 * token + side, out, value, other)
