"""A flow that bears stiff systems: SciPy's LSODA takes over where the explicit method gives up."""

import warnings

import numpy as np

from udsr_cli.dynamics.flow import Flow
from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.simulation import simulate
from udsr_cli.dynamics.system import System
from udsr_cli.expression.formula import Floats

_MOST_STEPS = 3000
# LSODA bounds the error of a step, and takes many. So it gets this share of an interval's error.
_PER_STEP = 0.05
_SLOPE_ERROR = 1e-3
# An error made where a state is small grows with the state, so the explicit method is held tighter.
_FINER = 100.0


class StiffFlow(Flow):
    def __init__(self, system: System, grid: Grid) -> None:
        super().__init__(system, grid)
        self._system = system

    def across(
        self, values: Floats, path: Floats, tolerances: Floats, steps: int, grid: Grid | None = None
    ) -> Floats | None:
        """As `Flow.across`, but None only if the system explodes or is undefined."""
        ends = super().across(values, path, tolerances / _FINER, steps, grid)
        if ends is None:
            return self._implicitly(values, path, tolerances, grid or self.grid)
        return ends

    def freely(self, values: Floats, path: Floats, tolerances: Floats, steps: int) -> Floats | None:
        from scipy.interpolate import PPoly

        free = super().freely(values, path, tolerances / _FINER, steps)
        if free is not None:
            return free
        grid, parts = self.grid, []
        formulas = self._system.with_values(values.tolist()).formulas
        precision = float(np.clip((tolerances / grid.scales).min() / 100, 1e-11, 1e-8))
        for nodes in np.split(np.arange(len(grid)), np.flatnonzero(grid.first)[1:]):
            times = grid.times[nodes]
            drives = [PPoly(cubics[::-1, nodes[:-1]], times) for cubics in grid.forcing[:-1]]
            start = path[nodes[0]]
            parts.append(simulate(formulas, times, start, drives, precision, _MOST_STEPS).path)
        free = np.vstack(parts)
        return free if np.isfinite(free).all() else None

    def _implicitly(
        self, values: Floats, path: Floats, tolerances: Floats, grid: Grid
    ) -> Floats | None:
        """All intervals as one banded system, in a time that runs from 0 to 1 over each.

        The unknowns are nodes × columns × states, as for `Flow.rates`. Newton's iteration gets the
        states' own Jacobian for every column, as in the simultaneous corrector of CVODES.
        """
        from scipy.integrate import ODEintWarning, odeint

        n, spans = grid.width, grid.spans[:, None, None]
        start = self.seeded(path, len(values))

        def rates(unknowns: Floats, share: float) -> Floats:
            return (spans * self.rates(values, unknowns.reshape(start.shape), share, grid)).ravel()

        def bands(unknowns: Floats, share: float) -> Floats:
            states = self.seeded(unknowns.reshape(start.shape)[:, 0])
            slopes = spans * self.rates(values, states, share, grid)[:, 1:]
            packed = np.zeros((2 * n - 1, *start.shape))
            for j in range(n):
                packed[n - 1 - j : 2 * n - 1 - j, :, :, j] = slopes[:, j].T[:, :, None]
            return packed.reshape(2 * n - 1, -1)

        sizes = np.concatenate([grid.scales, np.abs(values)])
        errors = np.empty(start.shape)
        errors[:, 0] = _PER_STEP * tolerances
        errors[:, 1:] = _SLOPE_ERROR * grid.scales / np.maximum(sizes, 1e-100)[:, None]
        with warnings.catch_warnings():
            warnings.simplefilter("error", ODEintWarning)
            try:
                _, ends = odeint(
                    rates,
                    start.ravel(),
                    [0.0, 1.0],
                    Dfun=bands,
                    ml=n - 1,
                    mu=n - 1,
                    rtol=1e-12,
                    atol=errors.ravel(),
                    tcrit=[1.0],
                    mxstep=_MOST_STEPS,
                )
            except ODEintWarning:
                return None
        if not np.isfinite(ends).all():
            return None
        return np.ascontiguousarray(ends.reshape(start.shape).transpose(0, 2, 1))
