"""A formula or a system as a C99 function, which is valid C++ too."""

import json
from collections.abc import Mapping, Sequence

from udsr_cli.export.constants import Named, remark
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula

_TEMPLATES = {
    op.ADD: "({} + {})",
    op.SUB: "({} - {})",
    op.MUL: "({} * {})",
    op.DIV: "({} / {})",
    op.POW: "pow({}, {})",
    op.NEG: "(-{})",
    op.SQUARE: "pow({}, 2.0)",
    op.RECIPROCAL: "(1.0 / {})",
    op.ABS: "fabs({})",
    op.STEP: "({} > 0.0 ? 1.0 : 0.0)",
    op.SIGN: "({0} > 0.0 ? 1.0 : {0} < 0.0 ? -1.0 : 0.0)",
    op.GAMMA: "tgamma({})",
    op.MIN: "fmin({}, {})",
    op.MAX: "fmax({}, {})",
}


_PREFIX = "c_"  # of a constant's name, which could be a keyword or a macro


def c_expression(formula: Formula, places: Sequence[str], named: Named) -> str:
    """`places` says where each variable is kept, up to the named constants."""
    return formula.fold(
        [*places, *(_PREFIX + each.name for each in named or ())].__getitem__,
        lambda value: f"({value!r})" if repr(value).startswith("-") else repr(value),
        lambda token, *args: _TEMPLATES.get(token, op.token_name(token) + "({})").format(*args),
    )


def source(formula: Formula, variables: Mapping[str, str], target: str, named: Named) -> str:
    places = [f"x[{i}]" for i in range(len(variables))]
    body = c_expression(formula, places, named)
    lines = _head(f"A formula for {json.dumps(target)}", places, variables, named)
    lines.append("double predict(const double *x) {")
    if "x[" not in body:
        lines.append("    (void)x;")
    return "\n".join([*lines, f"    return {body};", "}"])


def system(rates: Sequence[Formula], variables: Mapping[str, str], named: Named) -> str:
    """`variables` are the states, the drives and time."""
    drives = len(variables) - len(rates) - 1
    places = [*(f"y[{i}]" for i in range(len(rates))), *(f"u[{i}]" for i in range(drives)), "t"]
    return "\n".join(
        [
            *_head("Differential equations", places, variables, named),
            "void rhs(double t, const double *y, const double *u, double *rates) {",
            "    (void)t, (void)y, (void)u;",
            *(f"    rates[{i}] = {c_expression(f, places, named)};" for i, f in enumerate(rates)),
            "}",
        ]
    )


def _head(title: str, places: list[str], variables: Mapping[str, str], named: Named) -> list[str]:
    """The lines above the function: the named constants, and what each of the `places` holds."""
    lines = ["#include <math.h>", ""]
    if named:
        for c in named:
            lines.append(f"static const double {_PREFIX}{c.name} = {c.value!r};  // {remark(c)}")
        lines.append("")
    lines.append(f"// {title}, exported by udsr.")
    # As JSON, a name holds no line break and ends in no backslash, so it stays in its comment.
    for place, header in zip(places, variables.values(), strict=True):
        lines.append(f"// {place} is {json.dumps(header)}")
    return lines
