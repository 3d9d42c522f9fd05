"""The Occam factor of parameters that vary by group, and a χ² for whether each does.

The values are each group's own best fit. In the Occam factor they are draws from a normal or
log-normal distribution whose width is estimated, so that groups which nearly agree cost little.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.blocks import BlockFitter
from udsr_cli.fitting.covariance import Covariance
from udsr_cli.fitting.elimination import Elimination
from udsr_cli.fitting.regression import Span
from udsr_cli.likelihoods.choice import Choice
from udsr_cli.likelihoods.rows import Rows, keeps_sign
from udsr_cli.models.curve import Curve
from udsr_cli.tuning import VARYING_NATS

_RIDGE = 1e-13
_EM_STEPS = 4
# A parameter whose effect differs between the groups by this factor may be one of scale.
_DECADES = 100.0
# A column that keeps less than this share of its length beside the others is tied to them.
_CORRELATED = 0.1


class Hierarchy(NamedTuple):
    nats: float  # the Occam factor of the groups' values, given their means
    root: Floats  # of the information on the shared parameters and those means
    covariance: Covariance
    # For each parameter, the χ² for each group of its being the same in all.
    heterogeneity: Floats


def whitened(
    fitter: BlockFitter, model: Curve, target: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """The Jacobian with the residuals below it, in units of σ, and the weights that they hold.

    `weights` are 1/σ. The robust loss leaves some rows out.
    """
    fitter.aim(target, weights)
    _, columns, used = fitter.linearise(model, model.table(len(fitter.blocks)))
    kept = np.where(used, weights, 0)
    return columns * np.where(used, kept / used, 0), kept


def hierarchy(
    fitter: BlockFitter, rows: Rows, model: Curve, choice: Choice, weights: Floats, pooled: Span
) -> Hierarchy:
    """The Occam factor, information and covariance of the parameters. It may raise LinAlgError.

    `weights` are the roots of the rows' Fisher information. `pooled` is the span of the Jacobian
    with all rows as one group, which is all there is to know if they are.
    """
    blocks = fitter.blocks
    likelihood, working, inflation = choice
    if len(blocks) == 1 or not model.count:
        covariance = Covariance.of(pooled.deviations, pooled.covariance_root)
        return Hierarchy(0.0, pooled.root, covariance, np.empty(0))
    columns, kept = whitened(fitter, model, working.target, weights)

    def row_nll(by_group: Floats) -> Floats:
        f = replace(model, by_group=by_group).on_rows(rows)
        if likelihood.has_scale:
            return np.square((working.target - f) * kept) / 2
        return likelihood.row_nll(rows, f)  # since its weights hold only close by

    # Groups with no counts are a class of their own, as in a zero-inflated model.
    is_drawn = ~likelihood.groups_at_end(rows, model.on_rows(rows))
    if not (model.varying and is_drawn.any()):
        is_drawn[:] = True
    own, shared = list(model.varying), model.shared
    columns = columns * is_drawn[blocks.index]
    parts = Elimination(model, columns[:-1], blocks)
    values, lengths = parts.values[is_drawn], parts.own_lengths[is_drawn]

    chi2 = np.empty(model.count)
    deviations = parts.deviations_given_shared[is_drawn]
    precisions = np.square(deviations.min(axis=0) / deviations)
    centre = (values * precisions).sum(axis=0) / precisions.sum(axis=0)
    chi2[own] = np.square((values - centre) / deviations).sum(axis=0)
    pulls = blocks.sums(parts.rest * columns[-1])
    chi2[shared] = (pulls**2 / (blocks.sums(parts.rest**2) + 1e-12)).sum(axis=0)

    # The normal distribution is of these coordinates, in which the columns have unit length.
    is_scale = is_log_normal(values, lengths)
    slopes = np.where(is_scale, np.abs(values), 1.0)  # of a value in its coordinate
    units = np.hypot.reduce(lengths * slopes, axis=0)
    units[units == 0] = 1.0
    coordinates = np.where(is_scale, np.log(np.abs(values)), values) * units
    triangles = parts.triangles[is_drawn] * (lengths * slopes / units)[:, None]
    mixing = _mixing(coordinates, triangles)
    unmixing = np.linalg.inv(mixing)
    coordinates, triangles = coordinates @ mixing.T, triangles @ unmixing
    least = row_nll(parts.values)

    def loss(other: Floats) -> Floats:
        other = other @ unmixing.T / units
        table = parts.values.copy()
        table[is_drawn] = np.where(is_scale, np.sign(values) * np.exp(other), other)
        more = (row_nll(table) - least) / inflation**2
        return blocks.sums(np.where(np.isnan(more), np.inf, more)[None])[is_drawn, 0]

    transposed = triangles.transpose(0, 2, 1)
    gram, cross = transposed @ triangles, transposed @ parts.overlaps[is_drawn]
    # Rows that are overdispersed, or hold a pattern, narrow each group's values so much less.
    gram, cross, common = (each / inflation**2 for each in (gram, cross, parts.shared_gram))
    nats, information = _marginal(coordinates, gram, cross, common, loss)
    information *= inflation**2
    classes = np.bincount(is_drawn, minlength=2)
    nats -= float(classes @ np.log(np.maximum(classes, 1) / len(blocks)))
    # A jump has no slope, and may stand in any gap between a group's rows.
    nats += float(np.log(blocks.sizes).sum()) * int((lengths == 0).all(axis=0).sum())
    sizes, axes = np.linalg.eigh(information)
    middle = np.where(model.values[own] == 0, 1.0, model.values[own])
    scales = np.append(np.where(is_scale, units / np.abs(middle), units), parts.shared_lengths)
    root = (np.sqrt(np.abs(sizes)) * axes).T
    root[:, : len(own)] = root[:, : len(own)] @ mixing
    root = (root * scales)[:, np.argsort([*own, *shared])]
    nats += VARYING_NATS * len(own)
    return Hierarchy(nats, root, parts.covariance(), chi2 / len(blocks))


def is_log_normal(values: Floats, lengths: Floats) -> np.ndarray:
    """For each parameter, whether the groups are alike in the effect of a relative change in it.

    `lengths` are the effects of a change by 1. Both arguments have a row for each group.
    """
    absolute = np.ptp(np.log(lengths), axis=0)
    relative = np.ptp(np.log(lengths * np.abs(values)), axis=0)
    return np.asarray(keeps_sign(values) & (absolute > relative + math.log(_DECADES)))


def _mixing(coordinates: Floats, triangles: Floats) -> Floats:
    """A matrix to coordinates that are more nearly independent among the groups, or the identity.

    Lines in years differ in their level and slope, which moves both a and b in a + b*year.
    """
    groups, count = coordinates.shape
    identity = np.eye(count)
    if count < 2:
        return identity
    pooled = np.asarray(np.linalg.qr(triangles.reshape(-1, count), mode="r"))
    if not 1e-9 < np.abs(np.diag(pooled)).min() < _CORRELATED:
        return identity
    # Twice the Occam factor of an average group, either way.
    plain = identity + coordinates.var(axis=0)[:, None] * (pooled.T @ pooled) / groups
    mixed = np.log1p((coordinates @ pooled.T).var(axis=0) / groups).sum()
    return pooled if mixed < np.linalg.slogdet(plain)[1] else identity


def _marginal(
    values: Floats, gram: Floats, cross: Floats, shared: Floats, loss: Callable[[Floats], Floats]
) -> tuple[float, Floats]:
    """With each group's values integrated out: the nats, and the information that is left.

    The mean and the widths of the values' distribution are found by a few steps of EM.
    """
    identity = np.eye(values.shape[1])
    mean = np.median(values, axis=0)
    diagonal = np.einsum("gii->gi", gram)
    noise = np.median(diagonal, axis=0) + 1e-12
    widths = np.sqrt(np.median((values - mean) ** 2, axis=0) * 2 + 1 / noise)
    ridge = _RIDGE * (diagonal + 1e-4 * diagonal.mean(axis=0)) + 1e-200
    gram = gram + ridge[:, :, None] * identity
    for step in range(_EM_STEPS):
        scaled = gram * np.outer(widths, widths) + identity
        posterior, offsets = np.linalg.inv(scaled), (values - mean) / widths
        drawn = offsets - np.einsum("gij,gj->gi", posterior, offsets)
        if step < _EM_STEPS - 1:
            mean = mean + widths * drawn.mean(axis=0)
            variances = drawn.var(axis=0) + np.einsum("gii->i", posterior) / len(gram)
            widths = widths * np.sqrt(variances)
    # A group whose values have run away lies on a plateau, where the parabola promises too much.
    costs = (offsets * drawn).sum(axis=1) / 2

    def actual(at: Floats) -> Floats:
        return loss(mean + widths * at) + np.square(at).sum(axis=1) / 2

    if not ((found := actual(drawn)) < costs + 1).all():
        on_the_way = [actual(share * offsets) for share in (0, 0.05, 0.15, 0.4, 1)]
        costs = np.maximum(costs, np.min([found, *on_the_way], axis=0))
    nats = np.linalg.slogdet(scaled)[1].sum() / 2 + costs.sum()
    cross = cross * widths[:, None]
    pulled = posterior @ cross
    mixed = pulled.sum(axis=0) / widths[:, None]
    means = (identity - posterior).sum(axis=0) / np.outer(widths, widths)
    left = shared - np.einsum("gvi,gvj->ij", cross, pulled)
    return float(nats), np.block([[means, mixed], [mixed.T, left]])
