"""A Python module that needs only NumPy."""

from collections.abc import Mapping

from udsr_cli.expression.export.python import call_on_columns, module_head
from udsr_cli.expression.formula import Formula


def source(formula: Formula, variables: Mapping[str, str], target: str) -> str:
    return module_head(formula, variables, target, "numpy") + (
        "def predict(X):\n"
        '    """X is a DataFrame, or an array with the columns in the order of INPUTS."""\n'
        '    X = numpy.asarray(X[INPUTS] if hasattr(X, "columns") else X, dtype=numpy.float64)\n'
        f"    return numpy.zeros(len(X)) + {call_on_columns(formula)}"
    )
