"""What is solved for: the target divided by a factor and transformed, and the way back to y."""

from collections.abc import Sequence

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.terms import product
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.closed_forms.factoring import Factors
from udsr_cli.proposers.closed_forms.terms import Basis
from udsr_cli.proposers.transforms import TRANSFORMS

# Noise may push small targets out of a transform's domain, but only this share of Σy².
_OUTSIDE = 0.05


class Target:
    """t = transform(±y / factor), on the rows where that is defined."""

    def __init__(self, rows: Rows, factor: Formula, transform: str) -> None:
        self.factor, self.name, self._transform = factor, transform, TRANSFORMS[transform]
        divisor = factor.evaluate(rows.X)
        y = rows.y / divisor
        self._sign = -1.0 if transform in ("log", "sqrt") and np.median(y) < 0 else 1.0
        y = self._sign * y
        t = self._transform.forward(y)
        weights = rows.weights * np.abs(divisor) / self._transform.slope(y)
        # A square loses the sign, which `formula` puts back.
        holds = np.isfinite(t) if transform == "square" else self._transform.holds(y)
        usable = holds & np.isfinite(weights * t) & (weights > 0)
        sizes = np.abs(rows.weights * rows.y)
        sizes = sizes / (np.quantile(sizes, 0.7) or sizes.max())
        self._tempering = 1 / np.hypot(1, sizes[usable])
        lost = np.minimum(sizes, 1) ** 2
        self._defined = usable.sum() >= 3 and lost[~usable].sum() <= _OUTSIDE * lost.sum()
        self._originals = rows.take(slice(100))
        if self._defined and transform != "identity":
            # Where the transform is flat, its slope at a noisy y is no guide.
            cap = 3 * np.quantile(weights[usable] * self._tempering, 0.8) / self._tempering
            weights[usable] = np.minimum(weights[usable], cap)
        self.rows = Rows(rows.X, t, weights).take(usable)

    def applies(self, limits: Limits) -> bool:
        tokens = self._transform.inverse.tokens
        return self._defined and limits.allows(*(t for t in tokens if op.EXP <= t < op.CONST))

    def basis(self, atoms: Sequence[Formula]) -> Basis:
        return Basis(atoms, self.rows, self._tempering)

    def formula(self, factors: Factors) -> Formula:
        """The formula for y, given that for t."""
        inverse, rows = self._transform.inverse, self._originals
        if self.name != "square":
            return self._sign * (self.factor * inverse.substitute([product(factors)]))
        # Square factors leave the root with their sign, so y may cross zero.
        outside = product((base, power / 2) for base, power in factors if power % 2 == 0)
        inside = product((base, power) for base, power in factors if power % 2)
        formula = self.factor * (outside * inverse.substitute([inside]))
        return (-1.0 if np.median(formula.evaluate(rows.X) * rows.y) < 0 else 1.0) * formula
