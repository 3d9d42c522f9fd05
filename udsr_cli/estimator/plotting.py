"""`plot()`: the report's drawing of the fit, on axes that pyplot shows."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from udsr_cli.data.series import Series
from udsr_cli.data.table import Table
from udsr_cli.errors import UsageError
from udsr_cli.report.run_page.drawing import fit
from udsr_cli.report.run_page.scene import Scene
from udsr_cli.report.run_page.trajectories import Trajectories
from udsr_cli.report.style import PLOT_INCHES, plotting
from udsr_cli.runs.result import Result


def plot_fits(results: Sequence[Result], data: Sequence[Table | Series], ax: Any) -> np.ndarray:
    """The axes, one for each output or state."""
    drawings: list[Callable[[Axes], str]] = []
    for run, rows in zip(results, data, strict=True):
        if isinstance(rows, Series):
            drawings += Trajectories(run, run.best, rows).over_time
        else:
            drawings.append(partial(fit, scene=Scene(run, run.best, rows)))
    if ax is None:
        from matplotlib import pyplot

        width, height = PLOT_INCHES
        count = len(drawings)
        with plotting():
            _, ax = pyplot.subplots(count, figsize=(width, count * height), layout="constrained")
    grid = np.ravel(ax)
    if len(grid) != len(drawings) or not all(isinstance(each, Axes) for each in grid):
        raise UsageError(f"ax must hold matplotlib Axes, one for each output: {len(drawings)}.")
    for axes, draw in zip(grid, drawings, strict=True):
        draw(axes)
    return grid
