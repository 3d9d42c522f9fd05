"""A system's fit as it is reported: with its starts, and with errors that allow for a pattern."""

from dataclasses import replace

import numpy as np

from udsr_cli.dynamics.identifiability import Sensitivities
from udsr_cli.dynamics.judge import SystemJudge
from udsr_cli.dynamics.system_fit import SystemFit
from udsr_cli.fitting.covariance import Covariance
from udsr_cli.fitting.regression import Span


def with_starts(fit: SystemFit, judge: SystemJudge) -> SystemFit | None:
    """The fit with each trajectory's start in its model and its covariance.

    A constant at a bound has no error, and is held there for the others'. None if the system
    cannot be integrated.
    """
    grid, count, at_bounds = judge.grid, fit.model.joint.count, fit.model.joint.at_bounds[0]
    if (at := judge.shooting(fit.model).closed(fit.point)) is None:
        return None
    sensitivities, undetermined = Sensitivities(fit, at, grid), []
    if grid.hidden is None:
        span = Span(at.jacobian * ~at_bounds[:, None])
        roots = np.zeros((int(grid.first.sum()), count + grid.width, count + grid.width))
        errors, roots[:, :count, :count] = span.deviations, span.covariance_root
    else:
        found = sensitivities.roots()
        roots, undetermined = found.determined, sensitivities.open_states(found)
        errors = np.linalg.norm(roots[0, :count], axis=1)
        errors[found.is_open[0, :count] | at_bounds] = np.inf
    # A start follows the parameters, and has an error of its own beside that.
    roots[:, count:] = sensitivities.changes(roots)[grid.first]
    own = roots[:, count:, count:]
    covariances = sensitivities.filter.start_covariances() + own @ own.transpose(0, 2, 1)
    sizes, axes = np.linalg.eigh(covariances / np.outer(grid.scales, grid.scales))
    roots[:, count:, count:] = grid.scales[:, None] * axes * np.sqrt(sizes.clip(0))[:, None]
    for is_exact in (grid.absent, grid.known):
        if is_exact is not None:
            roots[:, count:][is_exact[grid.first]] = 0
    covariance = Covariance(errors, roots[0, :count, :count], errors[None], roots)
    model = replace(fit.model, starts=fit.point.path[grid.first], undetermined=tuple(undetermined))
    return replace(fit, model=model, covariance=covariance.widened(fit.share**-0.5))
