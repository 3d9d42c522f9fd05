"""Quotients of polynomials in one input: the usual last resort for a precise, smooth curve."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from udsr_cli.expression.formula import variable
from udsr_cli.fitting.regression import Span
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.tuning import QUOTIENT_NATS

_DEGREES = ((1, 2), (2, 1), (2, 2), (2, 3), (3, 2), (3, 3), (4, 4))
_ROWS_A_PARAMETER = 4
_ITERATIONS = 8


def quotients(rows: Rows, along: int) -> Iterator[Curve]:
    """One of each pair of degrees, near its best fit by Sanathanan and Koerner's iteration."""
    x, y = rows.X[:, along], rows.y
    for above, below in _DEGREES:
        if _ROWS_A_PARAMETER * (above + below + 1) > len(np.unique(x)):
            return
        powers = x ** np.arange(max(above, below) + 1)[:, None]
        columns = np.vstack([powers[: above + 1], -y * powers[1 : below + 1]])
        weights = rows.weights
        for _ in range(_ITERATIONS):
            values = Span(columns * weights).solve(y * weights)
            denominator = 1 + values[above + 1 :] @ powers[1 : below + 1]
            weights = rows.weights / (np.abs(denominator) + 1e-9)
        if np.isfinite(values).all():
            yield _quotient(above, below, along).with_values(values)


def _quotient(above: int, below: int, along: int) -> Curve:
    def polynomial(first: str, letter: str, degree: int) -> str:
        higher = (f"{letter}{k}*x**{k}" for k in range(2, degree + 1))
        return " + ".join([first, f"{letter}1*x", *higher])

    model = Curve.parse(f"({polynomial('a0', 'a', above)})/({polynomial('1', 'b', below)})", ["x"])
    return replace(
        model,
        formula=model.formula.substitute([variable(along)]),
        title=f"Quotient of polynomials of degrees {above} and {below}",
        nats=QUOTIENT_NATS * model.count,
    )
