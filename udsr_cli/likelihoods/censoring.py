"""Censored rows, whose target is only known to lie beyond a limit: Tobit's likelihood.

The noise is Student's t with `nu` degrees of freedom, or Gaussian where that is infinite. A row's
`side` is -1 if it lies below its limit, 1 if above, and 0 if it was measured.
"""

import math
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats

_ITERATIONS = 30


class Tobit(NamedTuple):
    nll: float  # without the weights' part, or the Gaussian's constant
    scale: float
    residuals: Floats  # with the next, the least squares that is Newton's step
    sigma: Floats


def tobit(residuals: Floats, sides: np.ndarray, nu: float, least: float, most: float) -> Tobit:
    """The likelihood of weighted `residuals`, at the likeliest scale from `least` to `most`."""
    is_limit = sides != 0
    measured, margins = residuals[~is_limit], -(sides * residuals)[is_limit]
    squares = measured @ measured + np.square(np.minimum(margins, 0)).sum()
    scale = min(max(math.sqrt(squares / max(len(measured), 1)), least, 1e-150), most)
    if not math.isfinite(scale + margins.sum()):
        return Tobit(math.inf, 1.0, residuals, np.ones(len(sides)))
    for _ in range(_ITERATIONS):  # by Newton's method in its logarithm
        z, u = measured / scale, margins / scale
        pulls = _pull(z, nu)
        log_chances, hazards, curvatures = _beyond(u, nu)
        slope = pulls @ z**2 - len(z) - hazards @ u
        curvature = max(2 * pulls @ z**2 + curvatures @ u**2 - hazards @ u, len(z) / 2, 0.5)
        moved = min(max(scale * math.exp(np.clip(slope / curvature, -1, 1)), least), most)
        if not abs(moved / scale - 1) > 1e-5:
            break
        scale = moved
    nll = len(z) * math.log(scale / math.sqrt(math.tau)) - log_density(z, nu).sum()
    working, precisions = residuals.copy(), np.empty(len(sides))
    working[is_limit] = sides[is_limit] * scale * hazards / (curvatures + 1e-300)
    precisions[~is_limit], precisions[is_limit] = pulls, curvatures + 1e-16
    precisions *= 1 - 2 / (nu + 3)  # the share of that which is information, on average
    return Tobit(float(nll - log_chances.sum()), scale, working, scale / np.sqrt(precisions))


def propagated(
    residuals: Floats, variances: Floats, sides: np.ndarray, least: float, most: float
) -> Tobit:
    """As `tobit` for Gaussian noise, about predictions that have `variances` of their own.

    It is a step of Minka's (2001) expectation propagation, if each prediction was made without its
    row. The `nll` is what the likelihood adds to half of the working rows' χ².
    """
    from scipy.optimize import minimize_scalar

    is_limit = sides != 0

    def nll_at(log_scale: float) -> float:
        spreads = np.sqrt(np.exp(2 * log_scale) + variances)
        z = residuals / spreads
        log_chances = _beyond(-sides * z, math.inf)[0]
        return float(np.where(is_limit, -log_chances, z**2 / 2 + np.log(spreads)).sum())

    scale = math.exp(minimize_scalar(nll_at, bounds=np.log([least, most]), method="bounded").x)
    spreads = np.sqrt(scale**2 + variances)
    log_chances, hazards, curvatures = _beyond(-sides * residuals / spreads, math.inf)
    curvatures = curvatures.clip(1e-16, 1)
    sigma = np.where(is_limit, np.sqrt(spreads**2 / curvatures - variances), scale)
    working = np.where(is_limit, sides * spreads * hazards / curvatures, residuals)
    surplus = log_chances + hazards**2 / curvatures / 2 + np.log(spreads / curvatures**0.5)
    return Tobit(float(np.log(sigma).sum() - surplus[is_limit].sum()), scale, working, sigma)


def quantile_residuals(z: Floats, sides: np.ndarray) -> Floats:
    """The standardised residuals `z`, with a random one from beyond each limit."""
    from scipy.special import log_ndtr, ndtri_exp

    shares = np.log(np.random.default_rng(0).random(len(z)))
    return np.where(sides == 0, z, -sides * ndtri_exp(shares + log_ndtr(-sides * z)))


def _pull(z: Floats, nu: float) -> Floats:
    """Minus the slope of the log density, over z."""
    return np.ones_like(z) if math.isinf(nu) else (nu + 1) / (nu + z**2)


def log_density(z: Floats, nu: float) -> Floats:
    """Student's, which is the Gaussian's for an infinite `nu`."""
    if math.isinf(nu):
        return -(z**2 + math.log(math.tau)) / 2
    peak = math.lgamma((nu + 1) / 2) - math.lgamma(nu / 2) - math.log(nu * math.pi) / 2
    return peak - (nu + 1) / 2 * np.log1p(z**2 / nu)


def _beyond(u: Floats, nu: float) -> tuple[Floats, Floats, Floats]:
    """For predictions `u` deviations past their limits: the log probability of a row's being past
    it too, the slope of that, and minus its curvature."""
    from scipy.special import log_ndtr, stdtr

    log_chances = log_ndtr(u) if math.isinf(nu) else np.log(stdtr(nu, u) + 1e-300)
    hazards = np.exp(log_density(u, nu) - log_chances)
    if math.isinf(nu):  # far short of a limit, that difference has no digits
        hazards = np.where(u < -1e3, -u, hazards)
    # In a heavy tail the curvature is negative, and reweighting takes its place.
    curvatures = hazards * np.maximum(hazards + _pull(u, nu) * u, 0.5 / (1 + np.abs(u)))
    return log_chances, hazards, curvatures
