"""What the data say of parameters that vary by group: their errors, and their price.

The values are each group's own best fit. In the price they are draws from a normal distribution
whose width is estimated, so that groups which nearly agree cost little.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.inference.blocks import Blocks, damped
from udsr_cli.inference.model import Model
from udsr_cli.inference.regression import Span, unit_rows

_RIDGE, _EM_STEPS = 1e-13, 4
# A column that keeps less than this share of its length beside the others is not determined.
_OPEN = 1e-5


class Hierarchy(NamedTuple):
    nats: float  # of the groups' values, given their means
    root: Floats  # of the information on the shared parameters and those means
    covariance: Floats  # of the same
    deviations: Floats
    group_deviations: Floats  # groups × varying parameters
    group_covariances: Floats  # groups × varying parameters × all parameters
    # For each parameter, the χ² for each group of its being the same in all.
    heterogeneity: Floats


def hierarchy(
    model: Model, columns: Floats, blocks: Blocks, row_nats: Callable[[Floats], Floats]
) -> Hierarchy:
    """`columns` are the Jacobian and below it the residuals, in units of σ.

    `row_nats` gives each row's misfit for other values in `model.by_group`.
    """
    own, shared, count = list(model.varying), model.shared, len(blocks)
    (jacobian, lengths), residuals = unit_rows(columns[:-1]), columns[-1]
    products, values = blocks.products(jacobian[own], jacobian), model.table(count) * lengths
    gram, cross, values = products[:, :, own], products[:, :, shared], values[:, own]
    inverse = np.linalg.inv(damped(gram, _RIDGE))
    slopes = inverse @ cross
    rest = jacobian[shared] - np.einsum("nvs,vn->sn", slopes[blocks.index], jacobian[own])
    rest[np.linalg.norm(rest, axis=1) < _OPEN] = 0
    span = Span(rest)

    variances = np.einsum("gii->gi", inverse)
    known = variances * np.einsum("gii->gi", damped(gram, 1e-4)) < 0.1 / _RIDGE / 1e3
    known &= ~(np.abs(slopes[:, :, span.is_open]) > _OPEN).any(axis=2)
    by_group = np.empty((count, len(own), model.count))
    by_group[:, :, shared] = -slopes @ span.covariance
    by_group[:, :, own] = inverse - by_group[:, :, shared] @ slopes.transpose(0, 2, 1)
    whole = np.einsum("gii->gi", by_group[:, :, own])
    covariance, deviations = np.zeros((model.count, model.count)), np.empty(model.count)
    covariance[np.ix_(shared, shared)], deviations[shared] = span.covariance, span.deviations
    for k, place in enumerate(own):
        deviations[place] = _error_of_typical(values[known[:, k], k], whole[known[:, k], k])
    covariance[own, own] = np.nan_to_num(deviations[own] ** 2, posinf=0)

    chi2 = np.empty(model.count)
    centre = (values / variances).sum(axis=0) / (1 / variances).sum(axis=0)
    chi2[own] = ((values - centre) ** 2 / variances).sum(axis=0)
    chi2[shared] = (blocks.sums(rest * residuals) ** 2 / (blocks.sums(rest**2) + 1e-12)).sum(axis=0)

    least = row_nats(values / lengths[own])

    def loss(other: Floats) -> Floats:
        more = row_nats(other / lengths[own]) - least
        return blocks.sums(np.where(np.isnan(more), np.inf, more)[None])[:, 0]

    nats, information = _marginal(values, gram, cross, jacobian[shared] @ jacobian[shared].T, loss)
    sizes, axes = np.linalg.eigh(information)
    root = (np.sqrt(np.abs(sizes)) * axes).T[:, np.argsort([*own, *shared])] * lengths
    return Hierarchy(
        nats,
        root,
        covariance / np.outer(lengths, lengths),
        deviations / lengths,
        np.where(known, np.sqrt(whole), np.inf) / lengths[own],
        by_group / np.outer(lengths[own], lengths),
        chi2 / count,
    )


def _error_of_typical(values: Floats, variances: Floats) -> float:
    """By the groups' spread, but no less than their own errors allow."""
    if not len(values):
        return math.inf
    spread = values.var(ddof=1) / len(values) if len(values) > 1 else 0.0
    return math.sqrt(max(spread, 1 / (1 / variances).sum()))


def _marginal(
    values: Floats, gram: Floats, cross: Floats, shared: Floats, loss: Callable[[Floats], Floats]
) -> tuple[float, Floats]:
    """With each group's values integrated out: the nats, and the information that is left."""
    identity, mean = np.eye(values.shape[1]), np.median(values, axis=0)
    noise = np.median(np.einsum("gii->gi", gram), axis=0) + 1e-12
    widths = np.sqrt(np.median((values - mean) ** 2, axis=0) * 2 + 1 / noise)
    for step in range(_EM_STEPS):
        scaled = damped(gram, _RIDGE) * np.outer(widths, widths) + identity
        posterior, offsets = np.linalg.inv(scaled), (values - mean) / widths
        drawn = offsets - np.einsum("gij,gj->gi", posterior, offsets)
        if step < _EM_STEPS - 1:
            mean = mean + widths * drawn.mean(axis=0)
            widths = widths * np.sqrt(
                drawn.var(axis=0) + np.einsum("gii->i", posterior) / len(gram)
            )
    # A group whose values have run away lies on a plateau, where the parabola promises too much.
    costs = (offsets * drawn).sum(axis=1) / 2

    def true(at: Floats) -> Floats:
        return loss(mean + widths * at) + np.square(at).sum(axis=1) / 2

    if not ((found := true(drawn)) < costs + 1).all():
        on_the_way = [true(share * offsets) for share in (0, 0.05, 0.15, 0.4)]
        costs = np.maximum(costs, np.min([found, *on_the_way], axis=0))
    nats = np.linalg.slogdet(scaled)[1].sum() / 2 + costs.sum()
    cross = cross * widths[:, None]
    pulled = posterior @ cross
    mixed = pulled.sum(axis=0) / widths[:, None]
    means = (identity - posterior).sum(axis=0) / np.outer(widths, widths)
    left = shared - np.einsum("gvi,gvj->ij", cross, pulled)
    return float(nats), np.block([[means, mixed], [mixed.T, left]])
