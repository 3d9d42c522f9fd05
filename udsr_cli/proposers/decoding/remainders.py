"""What a good fit leaves to explain, for the model to read in the place of the target."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, constant, variable
from udsr_cli.expression.terms import signed_factors, signed_terms, total
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.selection.curve_front import CurveFront

_LONGEST = 40  # tokens. A longer fit is a series, whose residuals hold no law.
_WHOLE = 0.3  # the chance that none of its parts is left out
_NEAR_ZERO = 0.2  # the share of the rows that are not divided by a factor which changes its sign


class Kept(NamedTuple):
    """A part of a fit, which the model's formula is added to or multiplies."""

    formula: Formula
    join: int  # ADD or MUL

    def over(self, columns: Sequence[int]) -> "Kept":
        """For a table of just these columns."""
        inputs = {column: variable(i) for i, column in enumerate(columns)}
        return Kept(self.formula.fold(inputs.__getitem__, constant, apply), self.join)

    def remainder(self, rows: Rows) -> Rows | None:
        """None where it is undefined, or nothing is left."""
        values = self.formula.evaluate(rows.X)
        if self.join == op.MUL and values.min() <= 0 <= values.max():
            far = np.abs(values) >= np.quantile(np.abs(values), _NEAR_ZERO)
            rows, values = rows.take(far), values[far]
        y = rows.y - values if self.join == op.ADD else rows.y / values
        return replace(rows, y=y) if len(y) and np.isfinite(y).all() and np.ptp(y) else None


def draw_kept(front: CurveFront, rng: np.random.Generator) -> Kept | None:
    """One of the front's fits, less some of its terms or factors, since any may be a stand-in."""
    fits = [
        fit
        for fit in front.members
        if fit.formula.variables and len(fit.formula.tokens) <= _LONGEST
    ]
    if not fits or not front.limits.allows(op.ADD, op.MUL):
        return None
    # The later members fit better, and the earlier have fewer wrong parts.
    formula = fits[rng.integers(len(fits), size=2).max()].formula
    terms = [sign * term for sign, term in signed_terms(formula) if term.variables]
    if rng.random() < (0.75 if len(terms) > 1 else 0.25):
        return Kept(total(_some(terms, rng)), op.ADD)
    kept = constant(1)
    factors = signed_factors(terms[0] if len(terms) == 1 else formula)
    for power, factor in _some([pair for pair in factors if pair[1].variables], rng):
        kept = kept * factor if power > 0 else kept / factor
    return Kept(kept, op.MUL)


def _some(parts: list[Any], rng: np.random.Generator) -> list[Any]:
    count = len(parts) if rng.random() < _WHOLE else rng.integers(1, max(len(parts), 2))
    return [parts[i] for i in np.sort(rng.permutation(len(parts))[:count])]
