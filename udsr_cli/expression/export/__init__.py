"""A formula as source text for other tools, at full precision. One module for each format."""

import importlib
from collections.abc import Mapping

from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Formula

FORMATS = ("sympy", "latex", "numpy", "torch", "c")


def export(formula: Formula, format: str, variables: Mapping[str, str], target: str) -> str:
    """`variables` maps each input's symbol to its header, in column order."""
    if format not in FORMATS:
        raise UsageError(f"Unknown format {format!r}. Choose from {', '.join(FORMATS)}.")
    if not all(symbol.isidentifier() for symbol in variables):
        raise UsageError("The run's symbols are not names, so its result.json is damaged.")
    module = importlib.import_module(f"{__name__}.to_{format}")
    return str(module.source(formula, variables, target))
