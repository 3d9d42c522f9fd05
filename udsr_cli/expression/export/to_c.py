"""One C99 function, which is valid C++ too."""

import json
from collections.abc import Mapping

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
}


def source(formula: Formula, variables: Mapping[str, str], target: str) -> str:
    body = formula.fold(
        lambda index: f"x[{index}]",
        lambda value: f"({value!r})" if repr(value).startswith("-") else repr(value),
        lambda token, *args: _TEMPLATES.get(token, op.token_name(token) + "({})").format(*args),
    )
    # As JSON, a name holds no line break and ends in no backslash, so it stays in its comment.
    legend = [f"// x[{i}] is {json.dumps(header)}" for i, header in enumerate(variables.values())]
    return "\n".join(
        [
            "#include <math.h>",
            "",
            f"// A formula for {json.dumps(target)}, exported by udsr.",
            *legend,
            "double predict(const double *x) {",
            *([] if formula.variables else ["    (void)x;"]),
            f"    return {body};",
            "}",
        ]
    )
