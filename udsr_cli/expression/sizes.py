"""A formula's size: the nodes that SymPy's tree of it would have, counted without SymPy.

The search asks this of every fit. `symbolic.sympy_size` builds the tree itself, for a result.
"""

from __future__ import annotations

from typing import NamedTuple

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.normal_form import FIXED_POWERS


def size(formula: Formula) -> int:
    """The nodes that SymPy's tree of a tidy formula has, with every constant counted as one."""
    return formula.fold(lambda _: _opaque(1), _Tree, _operation).nodes


class _Tree(NamedTuple):
    """A product, as its coefficient and each factor's nodes and exponent; or a sum of products."""

    coefficient: float
    factors: tuple[tuple[int, float], ...] = ()
    terms: tuple[_Tree, ...] = ()

    @property
    def is_number(self) -> bool:
        return not self.factors and not self.terms

    @property
    def nodes(self) -> int:
        if self.terms:
            return 1 + sum(term.nodes for term in self.terms)
        parts = [nodes if power == 1 else nodes + 2 for nodes, power in self.factors]
        if self.coefficient != 1 or not parts:
            parts.append(1)
        return parts[0] if len(parts) == 1 else 1 + sum(parts)

    def times(self, other: _Tree) -> _Tree:
        for a, b in ((self, other), (other, self)):
            if a.terms and b.is_number:  # SymPy multiplies a number into a bracket
                return _Tree(1.0, terms=tuple(term.times(b) for term in a.terms))
        a, b = (_opaque(x.nodes) if x.terms else x for x in (self, other))
        is_sign = abs(a.coefficient) == abs(b.coefficient) == 1
        return _Tree(a.coefficient * b.coefficient if is_sign else 2.0, a.factors + b.factors)

    def to_the(self, power: float) -> _Tree:
        if self.terms or not power.is_integer():
            return _Tree(1.0, ((self.nodes, power),))
        # All that matters of a coefficient is whether it is 1 or -1.
        coefficient = self.coefficient**power if abs(self.coefficient) == 1 else 2.0
        return _Tree(coefficient, tuple((nodes, p * power) for nodes, p in self.factors))


def _opaque(nodes: int) -> _Tree:
    """One factor of that size, which arithmetic does not look into."""
    return _Tree(1.0, ((nodes, 1.0),))


def _operation(token: int, *arguments: _Tree) -> _Tree:
    a, b = arguments[0], arguments[-1]
    match token:
        case op.ADD | op.SUB:
            b = b if token == op.ADD else b.times(_Tree(-1.0))
            return _Tree(1.0, terms=(a.terms or (a,)) + (b.terms or (b,)))
        case op.MUL:
            return a.times(b)
        case op.DIV:
            return a.times(b.to_the(-1.0))
        case op.NEG:
            return a.times(_Tree(-1.0))
        case op.SQUARE | op.SQRT | op.RECIPROCAL:
            return a.to_the(FIXED_POWERS[token])
        case op.POW if b.is_number:
            return a.to_the(b.coefficient)
    return _opaque(1 + sum(argument.nodes for argument in arguments))
