"""One C99 function, which is valid C++ too."""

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


def declarations(named: Named) -> list[str]:
    lines = [
        f"static const double {_PREFIX}{c.name} = {c.value!r};  // {remark(c)}" for c in named or ()
    ]
    return lines + [""] * bool(lines)


def source(formula: Formula, variables: Mapping[str, str], target: str, named: Named) -> str:
    body = c_expression(formula, [f"x[{i}]" for i in range(len(variables))], named)
    # As JSON, a name holds no line break and ends in no backslash, so it stays in its comment.
    legend = [f"// x[{i}] is {json.dumps(header)}" for i, header in enumerate(variables.values())]
    return "\n".join(
        [
            "#include <math.h>",
            "",
            *declarations(named),
            f"// A formula for {json.dumps(target)}, exported by udsr.",
            *legend,
            "double predict(const double *x) {",
            *([] if "x[" in body else ["    (void)x;"]),
            f"    return {body};",
            "}",
        ]
    )
