"""A system's fit as it is reported: with its starts, and with errors that allow for a pattern."""

from dataclasses import replace

import numpy as np

from udsr_cli.dynamics.judge import SystemJudge
from udsr_cli.dynamics.system_fit import SystemFit
from udsr_cli.fitting.covariance import Covariance
from udsr_cli.fitting.regression import Span


def with_starts(fit: SystemFit, judge: SystemJudge) -> SystemFit | None:
    """The fit with each trajectory's start in its model and its covariance.

    A constant at a bound has no error, and is held there for the others'. None if the system
    cannot be integrated.
    """
    grid, joint = judge.grid, fit.model.joint
    if (at := judge.shooting(fit.model).linearise(fit.point)) is None:
        return None
    span = Span(at.jacobian * ~joint.at_bounds[0][:, None])
    root, trajectories = span.covariance_root, int(grid.first.sum())
    roots = np.zeros((trajectories, joint.count + grid.width, joint.count + grid.width))
    roots[:, : joint.count, : joint.count] = root
    # A start follows the parameters, and has an error of its own beside that.
    for k, direction in enumerate(root.T):
        followed = at.filter.smooth(at.pushes[:, :, 1:] @ direction, np.zeros(grid.rough.shape))
        roots[:, joint.count :, k] = followed.change[grid.first]
    sizes, axes = np.linalg.eigh(at.filter.start_covariances() / np.outer(grid.scales, grid.scales))
    roots[:, joint.count :, joint.count :] = (
        grid.scales[:, None] * axes * np.sqrt(sizes.clip(0))[:, None]
    )
    if grid.absent is not None:
        roots[:, joint.count :][grid.absent[grid.first]] = 0
    covariance = Covariance(span.deviations, root, span.deviations[None], roots)
    model = replace(fit.model, starts=fit.point.path[grid.first])
    return replace(fit, model=model, covariance=covariance.widened(fit.share**-0.5))
