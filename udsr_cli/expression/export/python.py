"""What the NumPy and torch exports share: the formula as a Python function."""

import re
from collections.abc import Mapping

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, constant, variable
from udsr_cli.expression.printing import to_text

_SPELLINGS = {"asin": "arcsin as asin", "acos": "arccos as acos", "atan": "arctan as atan"}


def module_head(formula: Formula, variables: Mapping[str, str], target: str, library: str) -> str:
    """The imports, the names of the columns, and `formula`, which takes the inputs that it uses.

    No symbol is the name of an operator or `pi`, so the arguments hide nothing that is needed.
    """
    symbols = list(variables)
    text = to_text(formula.fold(variable, constant, _fold_constants), symbols)
    needed = sorted({"pi", *op.TOKEN_NAMES[: op.CONST]}.intersection(re.findall(r"\w+", text)))
    names = ", ".join(_SPELLINGS.get(name, name) for name in needed)
    imports = f"import {library}\n" + f"from {library} import {names}\n" * bool(needed)
    arguments = ", ".join(symbols[i] for i in sorted(formula.variables))
    return (
        f'"""A formula exported by udsr."""\n\n{imports}\n'
        f"TARGET = {target!r}\nINPUTS = {list(variables.values())!r}\n\n\n"
        f"def formula({arguments}):\n    return {text}\n\n\n"
    )


def call_on_columns(formula: Formula) -> str:
    return f"formula({', '.join(f'X[:, {i}]' for i in sorted(formula.variables))})"


def _fold_constants(token: int, *arguments: Formula) -> Formula:
    """torch's functions take tensors only, so none may be left with a bare number."""
    result = apply(token, *arguments)
    return result if result.variables else constant(result.evaluate(np.empty((1, 0)))[0])
