"""A formula's derivative as another formula, from the operators' own partial derivatives."""

from collections.abc import Callable
from functools import partial

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, constant, variable

_FUNCTIONS: dict[str, Callable[..., Formula]] = {
    name: partial(apply, token) for token, name in enumerate(op.TOKEN_NAMES[: op.DEFINED])
}
_FUNCTIONS |= {"power": _FUNCTIONS["pow"], "heaviside": lambda a, _: apply(op.STEP, a)}
_PARTIALS = [[op.rebind(each, _FUNCTIONS) for each in o.partials] for o in op.OPERATORS]

# A part, and its derivative unless the part lacks the input.
_Dual = tuple[Formula, Formula | None]


def derivative(formula: Formula, index: int) -> Formula:
    """By that input, wherever it has one. It is not tidied.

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
