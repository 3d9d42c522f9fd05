"""A formula as a SymPy expression, and as text that `sympy.sympify` reads back."""

import builtins
from collections.abc import Iterable, Mapping
from typing import Any

import sympy
from sympy.printing.str import StrPrinter

from udsr_cli.export.constants import Named, symbols_with
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, constant, variable
from udsr_cli.expression.printing import portable, to_text
from udsr_cli.expression.symbolic import to_sympy

# SymPy turns exp(0.5*x - 1000.0) into 5e-435*exp(0.5*x), which overflows in float64.
_LARGEST_SAFE_SHIFT = 20


def expression(formula: Formula, symbols: Iterable[str]) -> Any:
    inputs = [sympy.Symbol(symbol) for symbol in symbols]

    def operation(token: int, *arguments: Any) -> Any:
        if token == op.EXP:
            shift, rest = arguments[0].as_coeff_Add()
            if shift.is_Float and abs(shift) > _LARGEST_SAFE_SHIFT:
                return sympy.exp(rest + sympy.Rational(repr(float(shift))))
        operands = [variable(i).tokens[0] for i in range(len(arguments))]
        return to_sympy(Formula((token, *operands)), arguments)

    return portable(formula).fold(inputs.__getitem__, _number, operation)


def _number(value: float) -> Any:
    """As the formula's text has it: 3/2 is a fraction, and 9.8 is not 49/5."""
    if "." in to_text(constant(value), ()):
        return sympy.Float(value)
    return to_sympy(constant(value), ())


def source(formula: Formula, variables: Mapping[str, str], target: str, named: Named) -> str:
    text = str(_Printer().doprint(expression(formula, symbols_with(variables, named))))
    return with_values(text, named)


def with_values(text: str, named: Named) -> str:
    """With names it is a pair, whose second part `subs` takes."""
    if named is None:
        return text
    values = (f"{_Printer().doprint(sympy.Symbol(c.name))}: {c.value!r}" for c in named)
    return f"({text}, {{{', '.join(values)}}})"


class _Printer(StrPrinter):
    def _print_Float(self, number: Any) -> str:
        return repr(float(number))

    def _print_Symbol(self, symbol: Any) -> str:
        """Alone, E would be read as Euler's number and gamma as a function."""
        name = symbol.name
        taken = name in sympy.__all__ or hasattr(builtins, name) or not name.isascii()
        return f"Symbol({name!r})" if taken else name
