"""Partial pooling: the groups' parameters as draws from one normal population.

It is Lindstrom and Bates's (1990) maximum likelihood. The model is linearised about each group's
values, the linear mixed model is solved, and the two steps alternate. Only sums over each group's
rows enter the second, so the cost grows in step with the groups. Under Gaussian noise, a limit's
working row allows for the doubt of its group's values, by expectation propagation.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.blocks import Blocks
from udsr_cli.fitting.covariance import Covariance
from udsr_cli.fitting.regression import unit_rows
from udsr_cli.likelihoods.base import RowLikelihood
from udsr_cli.likelihoods.rows import Rows, robust_cap
from udsr_cli.models.curve import Curve

_ROUNDS = 60
_HALVINGS = 12
_SETTLED = 1e-3  # the length of a step, in standard deviations of a row
_SINGULAR = 1e-13


class MixedFit(NamedTuple):
    model: Curve  # at the population's values, with each group's shrunken ones
    covariance: Covariance
    scale: float  # of the noise
    fitted: float  # the effective number of parameters
    nll: float  # with the groups' values integrated out, up to a constant


class _Solution(NamedTuple):
    """The linear mixed model's solution, in units of the noise and of the Jacobian's columns."""

    deviance: float
    slope: Floats  # of that, in the root
    shift: Floats  # of the population's values
    draws: Floats  # groups × varying: the standard normal numbers that the root turns into offsets
    variance: float  # of the noise
    information: Floats  # on the population's values
    inverses: Floats  # for each group, the covariance of its draws
    couplings: Floats  # for each group, how its draws fall as the population's values rise


class _LinearModel:
    """target = jacobian·(shift + root·draws of the row's group) + noise."""

    def __init__(
        self, jacobian: Floats, target: Floats, blocks: Blocks, own: list[int], has_scale: bool
    ) -> None:
        sums = blocks.products(jacobian, np.vstack([jacobian, target]))
        self._total, self._own_sums = sums.sum(axis=0), sums[:, own]
        self._own, self._squares = own, float(target @ target)
        self._rows, self._has_scale = len(target), has_scale

    def solve(self, root: Floats) -> _Solution:
        rooted = root.T @ self._own_sums
        precisions = np.eye(len(root)) + rooted[:, :, self._own] @ root
        inverses = np.asarray(np.linalg.inv(precisions), float)
        solved = inverses @ rooted
        taken = np.einsum("gvi,gvj->ij", rooted, solved)
        information, pull = np.split(self._total - taken[:-1], [-1], axis=1)
        shift = np.linalg.pinv(information, _SINGULAR, hermitian=True) @ pull[:, 0]
        draws = solved[:, :, -1] - solved[:, :, :-1] @ shift
        squares = max(self._squares - taken[-1, -1] - shift @ pull[:, 0], 1e-14 * self._squares)
        variance = squares / self._rows if self._has_scale else 1.0
        deviance = np.linalg.slogdet(precisions)[1].sum() + squares / variance
        gram = self._own_sums[:, :, self._own] @ root
        left = self._own_sums @ np.append(-shift, 1) - np.einsum("gij,gj->gi", gram, draws)
        slope = 2 * ((gram @ inverses).sum(axis=0) - left.T @ draws / variance)
        deviance += self._rows * np.log(variance)
        return _Solution(
            deviance, slope, shift, draws, variance, information, inverses, solved[:, :, :-1]
        )

    def best_root(self, start: Floats) -> Floats:
        """The likeliest Cholesky factor of the random effects' covariance."""
        from scipy.optimize import minimize

        if not len(start):
            return start
        # From a zero on the diagonal, nothing could grow again.
        start = start + np.diag(np.where(np.abs(np.diag(start)) < 0.1, 0.2, 0))
        places = np.tril_indices(len(start))
        units = np.linalg.norm(start, axis=1)[places[0]]

        def unpacked(entries: Floats) -> Floats:
            root = np.zeros_like(start)
            root[places] = entries * units
            return root

        def objective(entries: Floats) -> tuple[float, Floats]:
            found = self.solve(unpacked(entries))
            return found.deviance, found.slope[places] * units

        options = {"ftol": 1e-12, "gtol": 1e-4, "maxiter": 200}
        best = minimize(
            objective, start[places] / units, jac=True, method="L-BFGS-B", options=options
        )
        return unpacked(best.x)


@np.errstate(all="ignore")
def mixed_fit(model: Curve, rows: Rows, likelihood: RowLikelihood) -> MixedFit | None:
    """The fit from the model's values, with `varying` as random effects. None if it fails."""
    try:
        found = _alternate(model, rows, likelihood, 1.0)
        if found is None or not likelihood.is_discrete:
            return found
        widening = likelihood.widening(rows, found.model.on_rows(rows), round(found.fitted))
        return found if widening == 1 else _alternate(found.model, rows, likelihood, widening)
    except np.linalg.LinAlgError:
        return None


def _alternate(
    model: Curve, rows: Rows, likelihood: RowLikelihood, excess: float
) -> MixedFit | None:
    """`excess` is the root of the dispersion of counts, and otherwise 1."""
    blocks, own = Blocks(rows), list(model.varying)
    means, table = model.values, model.table(len(blocks))
    root = np.full((len(own), len(own)), np.nan)
    fitted = float(model.count)
    # Otherwise the working rows are no measurements, and only the likelihood can tell the scale.
    is_gaussian = likelihood.has_scale and not likelihood.weighs_by_residual
    is_gaussian &= rows.censoring is None and not rows.robust
    is_scale_free = is_gaussian and likelihood.noise_parameters > 0
    left_out, noise = np.zeros((2, len(rows))), 0.0
    for step in range(_ROUNDS):
        f, jacobian = model.jacobian(rows.X, table[blocks.index])
        working = likelihood.evaluate(rows, f, round(fitted), 1e-12)
        if not math.isfinite(working.nll):
            return None
        limited = likelihood.propagated(rows, f, left_out[0], left_out[1], noise or working.scale)
        working = limited or working
        weights = working.weights * working.scale
        if rows.robust and rows.censoring is None:  # limits bring Student's tails instead
            sizes = np.abs(weights * (working.target - f))
            weights = weights * (sizes <= robust_cap(sizes))
        of_groups = ((table - means)[blocks.index].T * jacobian).sum(axis=0)
        target = weights * (working.target - f + of_groups)
        columns, units = unit_rows(jacobian * weights)
        columns, units = columns * math.sqrt(len(blocks)), units / math.sqrt(len(blocks))
        noise = 1.0 if is_scale_free else excess * working.scale
        linear = _LinearModel(columns, target / noise, blocks, own, is_scale_free)
        scaled = linear.best_root(root * units[own, None] if step else 3 * np.eye(len(own)))
        found, root = linear.solve(scaled), scaled / units[own, None]
        shrunken = len(own) - np.einsum("gii->g", found.inverses)
        fitted = model.count + float(shrunken.sum()) * (1 - 1 / len(blocks))
        if limited:
            residuals = target / noise - found.shift @ columns
            leverages, left_out = _left_out(found, scaled.T @ columns[own], blocks, residuals)
            left_out *= np.power(likelihood.weights(rows, f) / working.weights, [[1], [2]])
            fitted = model.count + float(leverages[rows.is_measured].sum())

        shift = noise * found.shift / units
        change = means + shift - table
        change[:, own] += noise * found.draws @ root.T
        # The step is shortened until the curves move about as their tangents say.
        share = 1.0 if step < _ROUNDS // 4 else 0.5
        for _ in range(_HALVINGS):
            moved = np.clip(table + share * change, *model.box)
            linear_move = weights * ((moved - table)[blocks.index].T * jacobian).sum(axis=0)
            after = model.jacobian(rows.X, moved[blocks.index])[0]
            surprise = np.linalg.norm(weights * (after - f) - linear_move)
            is_valid = math.isfinite(likelihood.evaluate(rows, after, 0, 1e-12).nll)
            if is_valid and surprise <= np.linalg.norm(linear_move) / 2 + _SETTLED * working.scale:
                break
            share /= 2
        else:
            break
        means, table = np.clip(means + share * shift, *model.box), moved
        settled = share * _SETTLED * working.scale * len(blocks) ** 0.5
        if step and np.linalg.norm(linear_move) < settled:
            break

    scale = noise * math.sqrt(found.variance)
    nll = found.deviance / 2 - float(np.log(weights).sum())
    if limited:
        nll = found.deviance / 2 + limited.nll
    elif not is_gaussian:
        # The working rows differ from fit to fit, so Laplace's approximation takes their place.
        log_spread = -np.linalg.slogdet(found.inverses)[1].sum()
        nll = working.nll / excess**2 + len(rows) * math.log(excess)
        nll += (log_spread + np.square(found.draws).sum() / found.variance) / 2
    model = replace(model.with_table(table, own).with_values(means), population=scale * root)
    widening = math.sqrt(len(rows) / max(len(rows) - model.count, 1)) if is_scale_free else 1.0
    covariance = _covariance(found, scaled, own, scale / units, widening)
    return MixedFit(model, covariance, scale, fitted, nll) if math.isfinite(nll) else None


def _left_out(
    found: _Solution, slopes: Floats, blocks: Blocks, residuals: Floats
) -> tuple[Floats, Floats]:
    """Each row's leverage, and 2 × rows: the offset and variance of its prediction without it.

    `slopes` are in the draws, and `residuals` about the population's values. All is in units of σ.
    """
    leverages = np.einsum("ir,rij,jr->r", slopes, found.inverses[blocks.index], slopes)
    variances = leverages / np.maximum(1 - leverages, _SINGULAR)
    misses = residuals - (found.draws[blocks.index].T * slopes).sum(axis=0)
    return leverages, np.array([-variances * misses, variances])


def _covariance(
    found: _Solution, root: Floats, own: list[int], units: Floats, widening: float
) -> Covariance:
    """The covariance, whose root has each group's own directions and then the population's."""
    sizes, axes = np.linalg.eigh(found.information)
    is_known = sizes > _SINGULAR * sizes.max()
    shared = axes * np.where(is_known, widening / np.sqrt(np.abs(sizes)), 0)
    typical = np.hstack([np.zeros((len(shared), len(own))), shared])
    roots = np.tile(typical, (len(found.draws), 1, 1))
    roots[:, own, : len(own)] = root @ np.linalg.cholesky(found.inverses)
    roots[:, own, len(own) :] -= root @ found.couplings @ shared
    is_open = np.abs(axes[:, ~is_known]).max(axis=1, initial=0) > 1e-5
    errors, group_errors = (
        np.where(is_open, np.inf, units * np.linalg.norm(each, axis=-1))
        for each in (typical, roots)
    )
    return Covariance(errors, units[:, None] * typical, group_errors, units[:, None] * roots)
