"""A formula as a scientist writes it: centred, and with a name for each parameter."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from udsr_cli.expression import algebra
from udsr_cli.expression import normal_form as nf
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, constant, variable
from udsr_cli.likelihoods.rows import is_far_from_zero
from udsr_cli.models.curve import Curve, is_fitted

_STEMS = {"exponent": "n", "place": "m", "frequency": "w", "phase": "phi", "rate": "k"}


def centred(formula: Formula, X: Floats) -> Formula:
    """(a*x - b)**2 becomes ((x - m)/s)**2, and 1 + c*exp(k*x) becomes 1 + exp(k*(x - m))."""

    def line(part: Formula) -> tuple[int, float, float] | None:
        """The input, slope and intercept, if the part is a line whose slope is fitted."""
        terms = dict(nf.Normaliser(frozenset())(part))
        intercept = terms.pop((), 0.0)
        if len(terms) == 1:
            product, slope = terms.popitem()
            if (x := nf.lone_atom(product)) and nf.is_input(x) and is_fitted(slope):
                return x[0] - op.VARIABLE, slope, intercept
        return None

    def sigmoid(term: Formula) -> Formula:
        if term.tokens[:3] != (op.MUL, op.CONST, op.EXP) or not term.constants[0] > 0:
            return term
        if (found := line(Formula(term.tokens[3:], term.constants[1:]))) is None:
            return term
        i, rate, intercept = found
        middle = -(math.log(term.constants[0]) + intercept) / rate
        low, high = X[:, i].min(), X[:, i].max()
        is_near = 2 * low - high < middle < 2 * high - low and is_fitted(term.constants[0])
        return apply(op.EXP, rate * (variable(i) - middle)) if is_near else term

    def visit(token: int, *parts: Formula) -> Formula:
        if token in (op.SQUARE, op.EXP) and (found := line(parts[0])) and is_fitted(found[2]):
            i, slope, intercept = found
            shifted = variable(i) + intercept / slope
            return apply(token, shifted / abs(1 / slope) if token == op.SQUARE else slope * shifted)
        if token == op.ADD and constant(1) in parts:
            return apply(token, *map(sigmoid, parts))
        return apply(token, *parts)

    try:
        # Far from an input's origin, the terms of a parabola cancel and mean nothing one by one.
        if is_far_from_zero(X)[sorted(formula.variables)].any():
            other = algebra.about_vertices(formula)
            formula = other if Curve.of(other).count == Curve.of(formula).count else formula
        return formula.fold(variable, constant, visit)
    except (ArithmeticError, ValueError):
        return formula


def named(model: Curve, symbols: Sequence[str]) -> Curve:
    """The model with a name for each parameter: its own, or one for its role, but no symbol."""

    def choices(stem: str) -> Iterator[str]:
        if not stem:
            yield from "abcdfgh"
        elif stems.count(stem) == 1:
            yield stem
        yield from (f"{stem or 'c'}{number}" for number in count(1))

    given = model.names or [""] * model.count
    stems = [name or _STEMS.get(role, "") for name, role in zip(given, model.roles, strict=True)]
    names = ["" if name in symbols else name for name in given]
    for k, stem in enumerate(stems):
        if not names[k]:
            names[k] = next(name for name in choices(stem) if name not in (*symbols, *names))
    return replace(model, names=tuple(names))
