"""Each operator's value, derivative and inverse as a loop over rows, made from its definition."""

from collections.abc import Callable, Mapping
from typing import Any

from udsr_cli.expression import operators as op
from udsr_cli.expression import vector_math
from udsr_cli.expression.compilation import kernel, pasted, reduction
from udsr_cli.expression.formula import Floats

Scalar = Callable[..., Any]
# Every loop takes (case, a, b, v, g, out), so that one switch serves them all.
Loop = Callable[[int, Floats, Floats, Floats, Floats, Floats], None]


def _value_loop(value: Scalar) -> Loop:
    @pasted
    def loop(case: int, a: Floats, b: Floats, v: Floats, g: Floats, out: Floats) -> None:
        for r in range(len(out)):
            out[r] = value(a[r], b[r])

    return loop


def _chain_rule_loop(partial: Scalar) -> Loop:
    @pasted
    def loop(case: int, a: Floats, b: Floats, v: Floats, g: Floats, out: Floats) -> None:
        for r in range(len(out)):
            out[r] = g[r] * partial(a[r], b[r], v[r])

    return loop


@reduction
def _has_huge_angle(angles: Floats) -> bool:
    count = 0
    for r in range(len(angles)):
        count += abs(angles[r]) > vector_math.LARGEST_ANGLE
    return count > 0


def _compiled(make_loop: Callable[[Scalar], Loop], function: Scalar, periodic: bool) -> Loop:
    vectorised = make_loop(pasted(op.rebind(function, vector_math.FUNCTIONS)))
    if not periodic:
        return vectorised
    with_libm = make_loop(pasted(function))

    @pasted
    def loop(case: int, a: Floats, b: Floats, v: Floats, g: Floats, out: Floats) -> None:
        if _has_huge_angle(a):
            with_libm(case, a, b, v, g, out)
        else:
            vectorised(case, a, b, v, g, out)

    return loop


def _switch(loops: Mapping[int, Loop]) -> Loop:
    """A binary search for the case's loop. The branch stands outside the loop over rows."""
    cases = sorted(loops)
    if len(cases) == 1:
        return loops[cases[0]]
    middle = cases[len(cases) // 2]
    lower = _switch({case: loops[case] for case in cases if case < middle})
    upper = _switch({case: loops[case] for case in cases if case >= middle})

    @pasted
    def loop(case: int, a: Floats, b: Floats, v: Floats, g: Floats, out: Floats) -> None:
        if case < middle:
            lower(case, a, b, v, g, out)
        else:
            upper(case, a, b, v, g, out)

    return loop


_values = _switch(
    {t: _compiled(_value_loop, o.value, o.periodic) for t, o in enumerate(op.OPERATORS)}
)
_chain_rules = _switch(
    {
        2 * t + side: _compiled(_chain_rule_loop, partial, o.periodic)
        for t, o in enumerate(op.OPERATORS)
        for side, partial in enumerate(o.partials)
    }
)
_inverses = _switch(
    {
        2 * t + side: _compiled(_value_loop, inverse, False)
        for t, o in enumerate(op.OPERATORS)
        for side, inverse in enumerate(o.inverses)
    }
)


@kernel
def apply_operator(token: int, a: Floats, b: Floats, out: Floats) -> None:
    _values(token, a, b, a, a, out)


@kernel
def chain_rule(
    token: int, side: int, a: Floats, b: Floats, value: Floats, adjoint: Floats, out: Floats
) -> None:
    """out = adjoint · ∂value/∂(argument `side`)."""
    _chain_rules(2 * token + side, a, b, value, adjoint, out)


@kernel
def invert(token: int, side: int, value: Floats, other: Floats, out: Floats) -> None:
    """What argument `side` must be for an invertible operator to give `value`."""
    _inverses(2 * token + side, value, other, value, value, out)
