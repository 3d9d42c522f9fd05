"""A formula as source text for other tools. Each language has a module `to_NAME`."""

import importlib
from collections.abc import Iterable, Mapping

from udsr_cli.errors import UsageError
from udsr_cli.export.constants import Named, symbols_with
from udsr_cli.export.to_python import NAMESPACES, python_source
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.printing import portable

FORMATS = ("sympy", "latex", "numpy", "torch", "jax", "c", "r", "spreadsheet")


def export(
    formula: Formula, format: str, variables: Mapping[str, str], target: str, named: Named = None
) -> str:
    """`variables` maps each input's symbol to its header, in column order."""
    check(format, symbols_with(variables, named))
    if format != "latex":
        formula = portable(formula)
    if format in NAMESPACES:
        return python_source(formula, variables, target, named, format)
    module = importlib.import_module(f"{__name__}.to_{format}")  # SymPy and openpyxl load slowly
    return str(module.source(formula, variables, target, named))


def check(format: str, symbols: Iterable[str]) -> None:
    if format not in FORMATS:
        raise UsageError(f"Unknown format {format!r}. Choose from {', '.join(FORMATS)}.")
    if not all(symbol.isidentifier() for symbol in symbols):
        raise UsageError("The run's symbols are not names, so its result.json is damaged.")
