"""Reading the quantities of `udsr derive`: formulas in a fit's parameters and its curve's features.

The user's text is parsed, and never run.
"""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from udsr_cli.data.labels import clean_labels, places_of
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.parsing import MAX_CHARACTERS, as_parsed, parse, syntax_tree
from udsr_cli.models.curve import Curve
from udsr_cli.posterior.features import FEATURES
from udsr_cli.wording import counted, did_you_mean, listed, shortened

_QUOTED = r"""^(['"])(.*)\1$"""


class Operand(NamedTuple):
    """A parameter or a feature, as a quantity names it."""

    name: str
    parameter: int | None  # its place, unless it is a feature
    arguments: tuple[DerivedQuantity, ...] = ()
    group: int | None = None  # None for whichever group or output the quantity is found for
    output: int | None = None


class DerivedQuantity(NamedTuple):
    formula: Curve  # with no inputs, and a parameter for each term
    terms: tuple[Operand, ...]

    @staticmethod
    def of_parameter(place: int) -> DerivedQuantity:
        return DerivedQuantity(Curve.parse("p", ()), (Operand("", place),))

    @property
    def every_term(self) -> Iterator[Operand]:
        """Its terms, and those in its features' arguments."""
        for term in self.terms:
            yield term
            for argument in term.arguments:
                yield from argument.every_term

    def dual(self, term_dual: Callable[[Operand, list[Floats]], Floats], size: int) -> Floats:
        """Its value and `size` changes. `term_dual` gives a term's, from those of its arguments."""
        duals = [
            term_dual(term, [each.dual(term_dual, size) for each in term.arguments])
            for term in self.terms
        ]
        table = np.reshape(duals, (len(duals), 1 + size))
        value, slopes = self.formula.jacobian(np.empty((1, 0)), table[None, :, 0])
        return np.append(value, slopes[:, 0] @ table[:, 1:])


class QuantityReader:
    """Reads quantities for one fit. `outputs` are the names of its curves, if it has several."""

    def __init__(
        self, parameters: Sequence[str], labels: Sequence[str], outputs: Sequence[str] = ()
    ) -> None:
        self._parameters = list(map(as_parsed, parameters))
        self._labels, self._outputs = labels, outputs

    def read(self, text: str) -> DerivedQuantity:
        """Raises UsageError."""
        # A label may be any text, so it is taken out before the rest is parsed.
        pieces = re.split(r"\[((?:[^\[\]]|\[[^\[\]]*\])*)\]", text[: MAX_CHARACTERS + 1])
        indices = pieces[1::2]
        pieces[1::2] = (f"[{k}]" for k in range(len(indices)))
        try:
            if len(text) > MAX_CHARACTERS:
                raise SyntaxError("it is too long")
            tree = syntax_tree("".join(pieces))
            return self._quantity(tree.body, indices)
        except (SyntaxError, UsageError, ValueError, RecursionError, MemoryError) as error:
            reason = getattr(error, "msg", str(error)).rpartition("': ")[2].removesuffix(".")
            end = "" if reason.endswith("?") else "."
            raise UsageError(f"Cannot derive {shortened(text, 80)!r}: {reason}{end}") from None

    def _quantity(self, node: ast.expr, indices: list[str]) -> DerivedQuantity:
        terms: list[Operand] = []
        read = self._term

        class Operands(ast.NodeTransformer):
            def visit(self, node: ast.AST) -> ast.AST:
                if term := read(node, indices):
                    terms.append(term)
                    return ast.Name(f"_{len(terms) - 1}")
                if isinstance(node, ast.Call):  # whose function is no parameter
                    arguments: list[Any] = [self.visit(each) for each in node.args]
                    return ast.Call(node.func, arguments, node.keywords)
                return self.generic_visit(node)

        if (text := ast.unparse(node)) in ("inf", "-inf"):
            infinite = parse("1", ()).with_constants([math.copysign(math.inf, float(text))])
            return DerivedQuantity(Curve(infinite, (0,)), ())
        formula = parse(ast.unparse(Operands().visit(node)), [f"_{k}" for k in range(len(terms))])
        return DerivedQuantity(Curve.bind(formula, 0, [1.0] * len(terms)), tuple(terms))

    def _term(self, node: ast.AST, indices: list[str]) -> Operand | None:
        match node:
            case ast.Subscript(value=inner, slice=ast.Constant(value=int() as place)):
                if (term := self._term(inner, indices)) is None:
                    raise UsageError("a label in brackets follows a parameter or a feature")
                return self._indexed(term, re.sub(_QUOTED, r"\2", indices[place].strip()))
            case ast.Name(id=name) if name in self._parameters:
                return Operand(name, self._parameters.index(name))
            case ast.Name(id=name) if name in FEATURES:
                return self._feature(name, [], indices)
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in FEATURES:
                return self._feature(name, arguments, indices)
            case ast.Name(id=name) if name != "pi":
                hint = did_you_mean(name, [*self._parameters, *FEATURES]) or (
                    f"The parameters are {', '.join(self._parameters) or 'none'}, and the "
                    f"features {', '.join(FEATURES)}"
                )
                raise UsageError(f"{name!r} is no parameter or feature. {hint}")
        return None

    def _feature(self, name: str, arguments: list[ast.expr], indices: list[str]) -> Operand:
        if len(arguments) != (count := FEATURES[name][1]):
            raise UsageError(f"{name} takes {counted(count, 'argument')}")
        return Operand(name, None, tuple(self._quantity(each, indices) for each in arguments))

    def _indexed(self, term: Operand, index: str) -> Operand:
        if index in self._outputs and term.parameter is None and term.output is None:
            return term._replace(output=self._outputs.index(index))
        (place,) = places_of(clean_labels([index]), self._labels) if self._labels else (-1,)
        if place < 0:
            known = [*self._outputs, *self._labels]
            hint = f"There are {listed(known)}" if known else "This run has no groups"
            raise UsageError(f"there is no group {shortened(index, 40)!r}. {hint}")
        return term._replace(group=int(place))
