"""The likelihood surface and the residuals of a reported system, for intervals and checks."""

from typing import Any

import numpy as np

from udsr_cli.data.series import Series
from udsr_cli.dynamics.surface import SystemSurface
from udsr_cli.dynamics.trajectory import Trajectory
from udsr_cli.fitting.fit import Fit
from udsr_cli.posterior.checks import Residuals
from udsr_cli.proposers.warm_up import SERIES, prepare_kernels
from udsr_cli.runs.series.posing import grid_of


@np.errstate(all="ignore")
def surface_of(fit: Fit[Any], series: Series) -> SystemSurface | None:
    """None if the fit's path cannot be found again."""
    prepare_kernels(SERIES, lambda _: None)
    assert isinstance(fit.likelihood, Trajectory)
    try:
        grid = grid_of(series, fit.likelihood.loss, fit.model.formulas, whole=True)
        return SystemSurface(fit, grid)
    except (FloatingPointError, np.linalg.LinAlgError):
        return None


def residuals_of(fit: Fit[Any], series: Series) -> Residuals | None:
    """About the fitted path. Each state of each trajectory is a curve of its own."""
    if (surface := surface_of(fit, series)) is None:
        return None
    grid, point = surface.grid, surface.best.point
    nodes, states = np.nonzero(grid.seen)
    weights = point.variances.noise(grid)[grid.seen] ** -0.5
    z = (grid.observed - point.path)[grid.seen] * weights
    rows = grid.rows[nodes]
    lines = 1 + rows if series.lines is None else series.lines[rows]
    curves = grid.trajectory[nodes] * grid.width + states
    return Residuals(z, weights, np.empty((len(z), 0)), grid.times[nodes, None], curves, lines)
