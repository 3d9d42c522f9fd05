"""Multiple shooting's linear algebra, in time proportional to the nodes: Kalman's recursions.

About a path, a change δ of it obeys δ' = Φ·δ + push + process noise from one node to the next,
and is measured with noise. One measurement is taken in at a time (Durbin and Koopman, section 6.4).
"""

from typing import NamedTuple

import numpy as np

from udsr_cli.expression.compilation import entry_point, kernel
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.interpreter import Flags, assign
from udsr_cli.fitting.linear_algebra import add_multiple


class Chain(NamedTuple):
    """Arrays by node, and then by state."""

    transitions: Floats  # Φ
    first: Flags
    seen: Flags
    # What `_gains` fills in: δ's covariance on arrival, and each measurement's gain and variance.
    covariances: Floats
    gains: Floats
    variances: Floats
    scratch: Floats


@kernel
def _sandwich(outer: Floats, inner: Floats, half: Floats, transposed: bool) -> None:
    """inner = outer·inner·outerᵀ, with `outer` transposed if asked."""
    n = len(inner)
    for side in range(2):
        source, out = (half, inner) if side else (inner, half)
        for i in range(n):
            for j in range(n):
                total = 0.0
                for k in range(n):
                    total += (outer[k, i] if transposed else outer[i, k]) * source[j, k]
                out[i, j] = total
    for i in range(n):  # nothing damps an asymmetry from rounding, and under chaos it would grow
        for j in range(i):
            inner[i, j] = inner[j, i]


@entry_point
def _gains(c: Chain, noise: Floats, process: Floats, spans: Floats, opening: Floats) -> None:
    n, p = len(process), c.scratch[0]
    for k in range(len(spans)):
        for i in range(n):
            for j in range(n):
                if c.first[k]:
                    p[i, j] = opening[k, i] * (i == j)
                c.covariances[k, i, j] = p[i, j]
        for i in range(n):
            c.variances[k, i] = 1.0
            if not c.seen[k, i]:
                continue
            c.variances[k, i] = variance = max(p[i, i], 0.0) + noise[k, i]
            for j in range(n):
                c.gains[k, i, j] = p[i, j] / variance
            for j in range(n):
                for m in range(n):
                    if j != i and m != i:
                        p[j, m] -= c.gains[k, i, j] * p[i, m]
            for j in range(n):  # as a product, since a precise measurement would leave no digits
                p[i, j] = p[j, i] = c.gains[k, i, j] * noise[k, i]
        phi = c.transitions[k]
        _sandwich(phi, p, c.scratch[1], False)
        for m in range(n):  # process noise enters halfway
            for i in range(n):
                part = (phi[i, m] + (i == m)) * process[m] * spans[k] / 4
                for j in range(n):
                    p[i, j] += part * (phi[j, m] + (j == m))


@entry_point
def _innovations(c: Chain, pushes: Floats, misses: Floats, means: Floats, out: Floats) -> None:
    """Each column of `pushes` on its own. Only the first is measured as `misses`, the rest as 0."""
    n, now = out.shape[1], 0
    for k in range(len(out)):
        for i in range(n):
            if c.first[k]:
                assign(means[now, i], 0.0)
        for i in range(n):
            assign(out[k, i], 0.0)
            if c.seen[k, i]:
                out[k, i, 0] = misses[k, i]
                add_multiple(out[k, i], means[now, i], -1.0)
                for j in range(n):
                    add_multiple(means[now, j], out[k, i], c.gains[k, i, j])
        for i in range(n):
            assign(means[1 - now, i], pushes[k, i])
            for j in range(n):
                add_multiple(means[1 - now, i], means[now, j], c.transitions[k, i, j])
        now = 1 - now


@entry_point
def _smooth(c: Chain, misses: Floats, pushes: Floats, out: Floats) -> None:
    """Fills the fields of `Smoothed`, in their order."""
    nodes, n = misses.shape
    info, r, next_ = c.scratch[0], c.scratch[2, 0], c.scratch[3, 0]
    for k in range(nodes):  # δ on arrival
        for i in range(n):
            out[0, k, i] = r[i] = 0.0 if c.first[k] else next_[i]
        for i in range(n):
            out[1, k, i] = misses[k, i] - r[i]  # the innovation, until its pull takes its place
            for j in range(n if c.seen[k, i] else 0):
                r[j] += c.gains[k, i, j] * out[1, k, i]
        for i in range(n):
            next_[i] = pushes[k, i]
            for j in range(n):
                next_[i] += c.transitions[k, i, j] * r[j]
    for k in range(nodes - 1, -1, -1):
        phi, is_last = c.transitions[k], k == nodes - 1 or c.first[k + 1]
        for i in range(n if is_last else 0):
            r[i] = 0.0
            for j in range(n):
                info[i, j] = 0.0
        for m in range(n):
            pull = weight = next_[m] = 0.0
            for i in range(n):
                entry = (phi[i, m] + (i == m)) / 2
                pull += entry * r[i]
                next_[m] += phi[i, m] * r[i]
                for j in range(n):
                    weight += entry * info[i, j] * (phi[j, m] + (j == m)) / 2
            out[3, k, m], out[4, k, m] = pull, weight
        for i in range(n):
            r[i] = next_[i]
        _sandwich(phi, info, c.scratch[1], True)
        for i in range(n - 1, -1, -1):
            pull = weight = 0.0
            if c.seen[k, i]:
                pull, weight = out[1, k, i] / c.variances[k, i], 1 / c.variances[k, i]
                for j in range(n):
                    next_[j] = 0.0
                    for m in range(n):
                        next_[j] += info[j, m] * c.gains[k, i, m]
                    pull -= c.gains[k, i, j] * r[j]
                    weight += c.gains[k, i, j] * next_[j]
                for j in range(n):
                    info[i, j] -= next_[j]
                    info[j, i] -= next_[j]
                r[i] += pull
                info[i, i] += weight
            out[1, k, i], out[2, k, i] = pull, weight
        for i in range(n):
            for j in range(n):
                out[0, k, i] += c.covariances[k, i, j] * r[j]


class Smoothed(NamedTuple):
    """A pull is a disturbance's estimate over its variance. A weight is the pull's own variance."""

    change: Floats  # δ
    noise_pulls: Floats
    noise_weights: Floats
    process_pulls: Floats
    process_weights: Floats


class Filter:
    """Its variances: `noise`, `process` in a unit of time, and `opening` at each start."""

    def __init__(
        self,
        transitions: Floats,
        first: Flags,
        seen: Flags,
        spans: Floats,
        noise: Floats,
        process: Floats,
        opening: Floats,
    ) -> None:
        shape, n = transitions.shape, transitions.shape[1]
        self._chain = Chain(
            *(np.ascontiguousarray(transitions), first, seen),
            *(np.empty(shape), np.empty(shape), np.empty(shape[:2]), np.zeros((4, n, n))),
        )
        _gains(self._chain, noise, process, spans, opening)
        self.deviations = np.sqrt(self._chain.variances)
        self._opening = opening

    def start_covariances(self) -> Floats:
        """Of δ at each trajectory's first node, given all the measurements.

        The estimate follows a shift of the prior's mean by that covariance over the prior's.
        """
        first, transitions = self._chain.first, self._chain.transitions
        columns = []
        for i, unit in enumerate(np.eye(transitions.shape[1])):
            shift = np.outer(first, unit)
            response = self.smooth(transitions[:, :, i] * first[:, None], -shift).change + shift
            columns.append(response[first] * self._opening[first, i, None])
        return np.stack(columns, axis=2)

    def whiten(self, pushes: Floats, misses: Floats | None = None) -> Floats:
        """Nodes × states × columns: independent, of variance 1, and 0 where nothing is measured."""
        out, means = np.empty(pushes.shape), np.empty((2, *pushes.shape[1:]))
        misses = np.zeros(pushes.shape[:2]) if misses is None else misses
        _innovations(self._chain, np.ascontiguousarray(pushes), misses, means, out)
        out /= self.deviations[:, :, None]
        return out

    def smooth(self, pushes: Floats, misses: Floats) -> Smoothed:
        out = np.empty((len(Smoothed._fields), *misses.shape))
        _smooth(self._chain, misses, np.ascontiguousarray(pushes), out)
        return Smoothed(*out)
