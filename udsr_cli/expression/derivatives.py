"""Derivatives: a formula's by an input or by its constants, and any function's by differences.

Those of a formula are exact, and come from the operators' own partial derivatives.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import (
    Defined,
    Floats,
    Formula,
    apply,
    constant,
    on_formulas,
    variable,
)

_PARTIALS = [list(map(on_formulas, o.partials)) for o in op.OPERATORS]

# A part, and its derivative unless the part lacks the input.
_Dual = tuple[Formula, Formula | None]
# A part's values, and unless it lacks constants, what passes a slope in it on to them.
_Taped = tuple[Any, Callable[[Any], None] | None]


def derivative(formula: Formula, index: int) -> Formula:
    """The derivative by that input as a formula, wherever it has one. It is not tidied.

    Raises ValueError for gamma of that input, whose derivative no operator spells.
    """

    def chain(token: int, *arguments: _Dual) -> _Dual:
        if token == op.GAMMA and arguments[0][1] is not None:
            raise ValueError("there is no operator for digamma")
        a, b = arguments[0][0], arguments[-1][0]
        value = apply(token, *(part for part, _ in arguments))
        terms = [
            slope * by_argument(a, b, value)
            for (_, slope), by_argument in zip(arguments, _PARTIALS[token], strict=True)
            if slope is not None
        ]
        return value, sum(terms[1:], terms[0]) if terms else None

    def on_variable(i: int) -> _Dual:
        return variable(i), constant(1) if i == index else None

    formula = formula.written_out()
    return formula.fold(on_variable, lambda c: (constant(c), None), chain)[1] or constant(0)


@np.errstate(all="ignore")
def gradient(formula: Formula, X: Floats) -> tuple[Floats, Floats]:
    """The values on the rows of X, and constants × rows: the slopes, or 0 where undefined.

    It is reverse-mode differentiation in NumPy, which needs no compiled kernel.
    """
    slopes = np.zeros((len(formula.constants), len(X)))
    rows = iter(slopes[::-1])

    def on_constant(value: float) -> _Taped:
        row = next(rows)

        def collect(slope: Any) -> None:
            np.add(row, slope, out=row, where=np.isfinite(slope))

        return np.float64(value), collect

    def chain(token: int, *arguments: _Taped) -> _Taped:
        if isinstance(token, Defined):
            body = token.definition.body
            return body.fold(arguments.__getitem__, lambda c: (np.float64(c), None), chain)
        a, b, operator = arguments[0][0], arguments[-1][0], op.OPERATORS[token]
        value = operator.value(a, b)

        def pass_on(slope: Any) -> None:
            for (_, onward), by_argument in zip(arguments, operator.partials, strict=True):
                if onward:
                    onward(slope * by_argument(a, b, value))

        return value, pass_on if any(onward for _, onward in arguments) else None

    values, pass_on = formula.fold(lambda i: (X[:, i], None), on_constant, chain)
    if pass_on:
        pass_on(1.0)
    return values + np.zeros(len(X)), slopes


def central_difference(
    function: Callable[[Any], Any], x: Any, step: Floats | float, direction: Floats | float = 1.0
) -> Any:
    """The function's slope at x along `direction`, from its values a `step` to either side.

    `step` is one number, or one for each row of x. With one number, `direction` may have several
    rows, if the function takes a point in each row.
    """
    shift = np.multiply.outer(step, direction)
    return (function(x + shift) - function(x - shift)) / (2 * step)
