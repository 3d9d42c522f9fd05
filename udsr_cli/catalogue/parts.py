"""Fitting a sum of parts along one input, and placing a further part where the residuals ask."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from udsr_cli.catalogue.composite import Part, bare_sum, with_values
from udsr_cli.catalogue.entries import CatalogueEntry
from udsr_cli.expression.family import CurveFamily
from udsr_cli.expression.formula import Floats, variable
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.fitting.periodogram import periodogram
from udsr_cli.fitting.regression import Span, unit_rows
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.selection.judge import dimensions_of

_ROWS = 2048  # enough to resolve a dozen narrow peaks
_DRAWS = 300  # of a new part's parameters
_STARTS = 3  # the best draws, from which the sum is refitted
_OVERSAMPLING = 8  # of the periodogram


class PartFitter:
    """Least squares for sums of parts in the column `along` of some rows."""

    def __init__(self, rows: Rows, along: int, rng: np.random.Generator) -> None:
        self._rows = replace(rows.take(slice(_ROWS)), groups=None)
        self._fitter, self._along, self._rng = Fitter(self._rows), along, rng
        self._x = self._rows.X[:, along]
        self._places = len(np.unique(self._x))
        self._powers: dict[CatalogueEntry, Floats] = {}

    def weigh(self, weights: Floats) -> None:
        """Use these weights from now on. Surplus rows are ignored."""
        self._fitter.aim(self._rows.y, weights)

    def blank(self, entry: CatalogueEntry) -> Part:
        """The entry in this input, with every parameter at 1."""
        formula = entry.model.formula.substitute([variable(self._along)])
        return Part(entry, replace(entry.model, formula=formula))

    def fit(self, parts: Sequence[Part], iterations: int = 60) -> tuple[list[Part], float]:
        """All refitted together, and their error. It is infinite if a sign has gone wrong."""
        model, error = self._fitter.fit(bare_sum(parts), iterations, 1e-3)
        plain = [self._plain(part) for part in with_values(parts, model.values)]
        is_valid = all(plain) and model.count <= self._places - 1
        return list(filter(None, plain)), error if is_valid else math.inf

    def with_another(
        self, parts: Sequence[Part], entry: CatalogueEntry, sign: int = 0
    ) -> tuple[list[Part], float]:
        """As `fit`, with a part of this kind more, where it does the most good.

        Its amplitude has that `sign`, unless it is 0.
        """
        new = self.blank(entry)
        if new.is_background:
            return self.fit([*parts, new])
        residuals, weights, span = self._linearised(parts)
        draws = self._draws(new, residuals)
        shapes = unit_rows(self._shapes(new, draws) * weights)[0]
        novel = span.remainder(shapes)
        # The others may make room for it, but not so much that it only stands in for them.
        gains = (novel @ residuals) ** 2 / (np.square(novel).sum(axis=1) + 1e-4)
        gains[sign * (novel @ residuals) < 0] = 0
        best = draws[np.argsort(-gains)[: 4 * _STARTS : 4]]
        shapes = self._shapes(new, best) * weights
        best[:, 0] = np.nan_to_num(shapes @ residuals / np.square(shapes).sum(axis=1))
        model = bare_sum([*parts, new])
        starts = np.hstack([np.tile(model.values[: -new.model.count], (len(best), 1)), best])
        values, errors = self._fitter.fit_each(model, starts, 8, 0.1)
        for k in np.argsort(errors)[: np.isfinite(errors).sum()]:
            found, error = self.fit(with_values([*parts, new], values[k]))
            if error < math.inf and sign * found[-1].model.values[0] >= 0:
                return found, error
        return [*parts, new], math.inf

    def recast(self, part: Part, entry: CatalogueEntry) -> Part:
        """As a part of another kind, whose first parameters mean about the same."""
        new = self.blank(entry)
        values = 0.5 * np.ptp(self._x) ** self._powers_of(new)
        shared = min(part.model.count, new.model.count)
        values[:shared] = part.model.values[:shared]
        return new.at(values)

    def _linearised(self, parts: Sequence[Part]) -> tuple[Floats, Floats, Span]:
        """The weighted residuals, the weights, and all that a refit of the parts can absorb."""
        weights = self._fitter.sample.weights[: len(self._x)]
        if not parts:
            return self._rows.y * weights, weights, Span(np.zeros((1, len(weights))))
        at = self._fitter.trace(bare_sum(parts))
        return (self._rows.y - at.values[0]) * at.weights, at.weights, Span(at.jacobian)

    def _draws(self, part: Part, residuals: Floats) -> Floats:
        """Values for its parameters, with the places and frequencies of large residuals."""
        rng, x, length = self._rng, self._x, np.ptp(self._x)
        scales = 2 * length * (0.25 / self._places) ** rng.random((_DRAWS, part.model.count))
        powers = self._powers_of(part)
        draws = np.where(powers == 0, rng.uniform(0.2, 0.8, scales.shape), scales**powers)
        draws[:, 0] = 1
        for k, role in enumerate(part.model.roles):
            if role == "place":
                draws[:, k] = self._weighted_choice(x, np.abs(residuals))
            elif role == "phase":
                draws[:, k] = rng.uniform(-math.pi, math.pi, _DRAWS)
            elif role == "frequency":
                bins = _OVERSAMPLING * self._places
                found = periodogram(x - x.min(), residuals, length / bins, _OVERSAMPLING * bins)
                frequencies, power = (each[2 : bins // 2] for each in found)
                draws[:, k] = self._weighted_choice(frequencies, (power / power.max()) ** 8)
        return draws

    def _weighted_choice(self, values: Floats, odds: Floats) -> Floats:
        odds = np.nan_to_num(odds, posinf=0) + 1e-300
        return self._rng.choice(values, _DRAWS, p=odds / odds.sum())

    def _powers_of(self, part: Part) -> Floats:
        """For each parameter, the power of the input's unit that it has."""
        if part.entry not in self._powers:
            model = part.entry.model.with_values(np.linspace(0.7, 0.9, part.model.count))
            x = np.linspace(0.1, 2, 32)
            units = dimensions_of(model, Rows(x[:, None], x, np.ones(32)))
            powers = np.zeros(model.count) if units is None else -units[:, 0].round(2)
            self._powers[part.entry] = powers
        return self._powers[part.entry]

    def _shapes(self, part: Part, draws: Floats) -> Floats:
        """Draws × rows: the part's values at each draw of its parameters."""
        X = self._rows.X
        return CurveFamily(part.model.symbolic(X.shape[1]), draws).evaluate(X)

    def _plain(self, part: Part) -> Part | None:
        """The same curve with its widths and rates positive, or None if there is none."""
        values, roles = part.model.values, part.model.roles
        phases = [k for k, role in enumerate(roles) if role == "phase"]
        for k in (k for k in part.entry.positive if values[k] < 0 and (k or phases)):
            values[k] = -values[k]
            if k == 0:
                values[phases] += math.pi
            elif roles[k] == "frequency":
                values[phases] = math.pi - values[phases]
        if not np.isfinite(values).all():
            return None
        values[phases] = [math.remainder(phase, math.tau) for phase in values[phases]]
        if (values == part.model.values).all():
            return part
        before, after = (each.model.on_rows(self._rows) for each in (part, part.at(values)))
        return part.at(values) if np.abs(after - before).max() <= 1e-6 * np.ptp(before) else None


def in_order(parts: Sequence[Part]) -> list[Part]:
    """The parts by kind and then by centre, rate or frequency, with the background last."""
    return sorted(parts, key=lambda p: (p.is_background, p.entry.part, *p.model.values[1:2]))
