"""The weak form about a fit: one linear map from a rate's values to the residuals that it leaves.

Each interval's test function is the fit's own adjoint, and the fit's Kalman filter combines them
so that the residuals are independent. About the system at rest, that is the plain integral form.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.judge import SystemJudge
from udsr_cli.dynamics.outline import EquationSite, Outline, Use
from udsr_cli.dynamics.shooting import Linearised
from udsr_cli.dynamics.system_fit import SystemFit
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.interpreter import evaluate_batch, to_arrays
from udsr_cli.fitting.regression import Span

_MOST_NODES = 256  # beyond which neighbouring test functions are added up
_BLOCK_CELLS = 500_000
_OWN_SHARE = 0.1


class WeakForm:
    def __init__(
        self, grid: Grid, outline: Outline, fit: SystemFit, at: Linearised, late: Floats
    ) -> None:
        """`late` has the middle of each interval, and the transition from there to its end."""
        self.grid, self.outline, self.fit, self._at, self._late = grid, outline, fit, at, late
        middles = np.column_stack([late[:, :, 0], grid.halves[1].forcing[:, 0].T])
        self.X = np.vstack([grid.inputs(fit.point.path), middles])
        self._columns = np.array(self.X.T, order="C")
        self._blocks = np.arange(0, len(grid), math.ceil(len(grid) / _MOST_NODES))
        self._counts = np.add.reduceat(grid.seen.astype(float), self._blocks)

    @staticmethod
    def about(judge: SystemJudge, outline: Outline, fit: SystemFit) -> "WeakForm | None":
        shooting, (values, path, variances) = judge.shooting(fit.model), fit.point
        grid, accuracy = judge.grid, shooting.accuracy(variances)
        at = shooting.linearise(fit.point)
        early = shooting.flow.across(values, path, *accuracy, grid.halves[0])
        if at is None or early is None:
            return None
        middles = early[:, :, 0] - _first_halves(at.pushes[:, :, 0], grid.spans)
        late = shooting.flow.across(values, middles, *accuracy, grid.halves[1])
        if late is None:
            return None
        late[:, :, 0] = middles
        return WeakForm(grid, outline, fit, at, late)

    def uses(self, site: EquationSite) -> list[Use]:
        """On the nodes, and then on the middles."""
        return list(self.outline.uses(self.fit.model, site, self.X))

    def values(self, formulas: Sequence[Formula], X: Floats | None = None) -> Floats:
        """Formulas × rows."""
        columns = self._columns if X is None else np.array(X.T, order="C")
        return evaluate_batch(*to_arrays(formulas), columns)

    def effects(
        self, site: EquationSite, formulas: Sequence[Formula], less: Formula | None = None
    ) -> Floats:
        """What adding each at the site would take off the residuals. 0 where one is undefined."""
        total, usable = np.zeros((len(formulas), len(self.residuals))), np.ones(len(formulas), bool)
        for use in self.uses(site):
            values = self.values(formulas, use.arguments)
            if less is not None:
                values -= self.values([less], use.arguments)
            usable &= np.abs(values).max(axis=1) < 1e100
            values[~usable] = 0
            total += self._transform(use.state, values * use.slopes)
        return total * usable[:, None]

    def _transform(self, state: int, values: Floats) -> Floats:
        grid, nodes = self.grid, len(self.grid)
        i = grid.width - grid.equations + state
        ends = np.broadcast_to(np.eye(grid.width)[i], (nodes, grid.width))
        tests = np.stack([self._at.ends[:, :, 1 + i], 4 * self._late[:, :, 1 + i], ends], axis=2)
        tests *= grid.spans[:, None, None] / 6  # Simpson's rule
        parts = []
        for block in np.array_split(values, 1 + len(values) * nodes * grid.width // _BLOCK_CELLS):
            starts, middles = block.T[:nodes], block.T[nodes:]
            pushes = tests @ np.stack([starts, middles, np.roll(starts, -1, axis=0)], axis=1)
            parts.append(-self._merged(self._at.filter.whiten(pushes)))
        return np.vstack(parts)

    def regression(self, site: EquationSite, terms: Sequence[Formula]) -> tuple[Floats, Floats]:
        """The columns and target for a new sum, with all other parameters free to follow.

        A state that the site hardly moves is left out, since its residuals would only blur.
        """
        system = self.fit.model
        columns = self.effects(site, [self.outline.formula(system, site), *terms])
        target = self.residuals + columns[0]
        if site.ring:  # whose equations may still differ
            alone = (each for each in self.outline.sites if each.states[0] in site.states)
            present = (self.effects(each, [self.outline.formula(system, each)]) for each in alone)
            target = self.residuals + sum(each[0] for each in present)
        owner = np.broadcast_to(np.arange(self.grid.width), self._counts.shape)[self._counts > 0]
        energy = np.square(columns[1:] / (np.abs(columns[1:]).max(axis=1)[:, None] + 1e-300))
        shares = np.bincount(owner, energy.sum(axis=0))
        rows = shares[owner] >= _OWN_SHARE * shares.max()
        states = {state for state, _ in site.places}
        if site.ring:
            rows |= np.isin(owner, site.states)
        others = {abs(k) for i, ks in enumerate(system.places) if i not in states for k in ks}
        slopes = self._own[sorted(others | {k for k, n in enumerate(system.joint.names, 1) if n})]
        felt = np.square(slopes[:, rows]).sum(axis=1) > _OWN_SHARE * np.square(slopes).sum(axis=1)
        free = Span(slopes[felt][:, rows])
        return free.remainder(columns[1:, rows]), free.remainder(target[rows])

    @property
    def residuals(self) -> Floats:
        return self._own[0]

    @property
    def slopes(self) -> Floats:
        return self._own[1:]

    def floor(self, site: EquationSite) -> float:
        """The least that a squared residual can be."""
        state = site.places[0][0]
        deviation = self.fit.errors[state] * self.grid.scales[state]
        return min(max(float(self.grid.floors[state] / deviation) ** 2, 1e-14), 1.0)

    @cached_property
    def innovations(self) -> Floats:
        """Nodes × states: what enters halfway through each interval, unexplained."""
        n = self.grid.width
        gaps = -self._at.pushes[:, :, :1] * (self.grid.spans > 0)[:, None, None]
        half_transitions = (self._at.ends[:, :, 1 : 1 + n] + np.eye(n)) / 2
        return (np.linalg.pinv(half_transitions, 1e-6) @ gaps)[..., 0]

    def unexplained(self, state: int) -> Floats:
        """A signal with the frequencies of what the state's equation lacks."""
        grid = self.grid
        if not self.fit.has_process_noise:
            return np.nan_to_num(grid.observed - self.fit.point.path)[:, state]
        return self.innovations[:, grid.width - grid.equations + state] / (grid.spans + 1e-300)

    @cached_property
    def _own(self) -> Floats:
        """The residuals, and then their slopes in each parameter."""
        return self._merged(self._at.whitened)

    def _merged(self, whitened: Floats) -> Floats:
        if len(self._blocks) < len(whitened):
            whitened = np.add.reduceat(whitened, self._blocks)
        kept = self._counts > 0
        return (whitened[kept] / np.sqrt(self._counts[kept])[:, None]).T


def _first_halves(gaps: Floats, spans: Floats) -> Floats:
    """How much of each interval's gap has opened by its middle, if the gaps' rate is smooth."""
    h = np.where(spans > 0, spans, np.nan)[:, None]
    rates, trends = gaps / h, np.zeros_like(gaps)
    trends[1:-1] = (rates[2:] - rates[:-2]) / (h[1:-1] + (h[2:] + h[:-2]) / 2)
    return np.nan_to_num(h * (rates / 2 - np.nan_to_num(trends) * h / 8))
