"""A Python module whose functions JAX can compile and differentiate."""

from collections.abc import Mapping

from udsr_cli.export.constants import Named
from udsr_cli.export.python import array_module
from udsr_cli.expression.formula import Formula


def source(formula: Formula, variables: Mapping[str, str], target: str, named: Named) -> str:
    return array_module(formula, variables, target, named, "jax")
