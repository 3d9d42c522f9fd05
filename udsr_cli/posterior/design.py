"""What to measure next: the points that tell the rivals apart, or else pin the answer's constants.

Each point is chosen as if those before it had been measured, so a batch does not repeat itself.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from udsr_cli.data.symbols import columns_by_name
from udsr_cli.errors import UsageError
from udsr_cli.expression.domain import check_ends
from udsr_cli.expression.formula import Floats
from udsr_cli.likelihoods.counts import COUNTS
from udsr_cli.posterior.posterior import Belief, Forecast, NewRows
from udsr_cli.runs.result import Result

MOST_POINTS = 100
_CANDIDATES = 4096
# The rivals are told apart while the chance of mistaking one for another is above the first, and
# a point takes at least the second share off it.
_SETTLED, _WORTH = 0.05, 0.05
# No rival may be the law, so a point counts for less this near to one already chosen: as a share
# of the spacing that the batch would have if it were even.
_NEAR = 0.7


class Suggestion(NamedTuple):
    inputs: Floats
    label: str | None  # of the group in which to measure
    prediction: float
    reason: str


class _Unknown:
    """A function of the candidates, linear in independent unit normals, and seen through noise."""

    def __init__(self, mean: Floats, changes: Floats, noise: Floats) -> None:
        self.mean, self.changes, self.noise = mean, changes, noise

    @property
    def variance(self) -> Floats:
        return np.square(self.changes).sum(axis=0) + self.noise

    def observe(self, at: int) -> None:
        """Kalman's update in square-root form, for a measurement of 0."""
        along, variance = self.changes[:, at].copy(), self.variance[at]
        shared = along @ self.changes
        self.mean = self.mean - shared * self.mean[at] / variance
        self.changes = self.changes - np.outer(along, shared) / (
            variance + np.sqrt(variance * self.noise[at])
        )


@np.errstate(all="ignore")
def suggest(result: Result, count: int, domain: Mapping[str, Sequence[float]]) -> list[Suggestion]:
    """`domain` has the ends of some inputs, by header or symbol. The others keep their ranges."""
    if not 1 <= count <= MOST_POINTS:
        raise UsageError(f"n must be from 1 to {MOST_POINTS}.")
    forecast = Forecast(result.rivals)
    rows, shares = _candidates(result, _box(result, domain), forecast.inputs)
    curves = [belief.curve(rows) for belief in forecast.beliefs]
    if not (is_defined := np.isfinite(curves[0][0])).any():
        raise UsageError("The answer is undefined all over this domain.")
    floor = (1e-12 * np.abs(curves[0][0][is_defined]).max()) ** 2 + 1e-300
    likelihoods = [
        _noise(b, *curve) + floor for b, curve in zip(forecast.beliefs, curves, strict=True)
    ]
    pairs = list(combinations(range(len(curves)), 2))
    gaps = [
        _Unknown(
            np.nan_to_num(curves[j][0] - curves[k][0], posinf=0, neginf=0).clip(-1e100, 1e100),
            np.vstack([curves[j][1], curves[k][1]]).clip(-1e100, 1e100),
            np.nan_to_num(likelihoods[j] + likelihoods[k], nan=np.inf),
        )
        for j, k in pairs
    ]
    answer = _Unknown(
        np.zeros(len(shares)), curves[0][1], np.nan_to_num(likelihoods[0], nan=np.inf)
    )
    # Bhattacharyya's bound on the chance of mistaking one of each pair for the other.
    confusion = np.sqrt([forecast.odds[j] * forecast.odds[k] for j, k in pairs])
    freshness, spacing = is_defined.astype(float), _NEAR / count ** (1 / max(shares.shape[1], 1))
    points = []
    for _ in range(count):
        kept = np.exp(-np.array([gap.mean**2 / gap.variance / 4 for gap in gaps]))
        gains = confusion[:, None] * (1 - kept.reshape(len(pairs), len(shares)))
        at = int(np.nan_to_num(gains.sum(axis=0) * freshness).argmax())
        if confusion.sum() > _SETTLED and gains[:, at].sum() > _WORTH * confusion.sum():
            j, k = pairs[gains[:, at].argmax()]
            first, second = (forecast.beliefs[i].place for i in (j, k))
            reason = (
                f"tells rival {first} ({curves[j][0][at]:.4g}) from rival {second} "
                f"({curves[k][0][at]:.4g})"
            )
        else:
            information = np.nan_to_num(np.log(answer.variance / answer.noise))
            at = int(((information + 1e-9) * freshness).argmax())
            reason = _pinned(result, answer, at)
        confusion = confusion * kept.reshape(len(pairs), len(shares))[:, at]
        for unknown in (answer, *gaps):
            if np.isfinite(unknown.noise[at]):
                unknown.observe(at)
        distances = np.linalg.norm(shares - shares[at], axis=1) / spacing
        is_other = False if rows.groups is None else rows.groups != rows.groups[at]
        freshness *= np.where(is_other, 1, np.minimum(distances**2, 1) + 1e-9 * (distances > 0))
        label = None if rows.groups is None else result.labels[rows.groups[at]]
        points.append(Suggestion(rows.X[at], label, float(curves[0][0][at]), reason))
    return points


def as_columns(result: Result, points: list[Suggestion]) -> dict[str, list]:
    """By header: the label if constants vary by group, the inputs, the prediction, the reason."""
    inputs, labels, predictions, reasons = map(list, zip(*points, strict=True))
    columns = {} if labels[0] is None else {str(result.group): labels}
    columns |= zip(result.variables.values(), np.transpose(inputs).tolist(), strict=True)
    for name, values in (("prediction", predictions), ("reason", reasons)):
        columns[name + "_" * (name in columns)] = values
    return columns


def _noise(belief: Belief, f: Floats, changes: Floats) -> Floats:
    """The variance of one measurement.

    A count near an end of its range would seem very precise, so it is taken at its other limit.
    """
    variance = belief.scatter(f, changes, None) ** 2
    if belief.noise["model"] in COUNTS:
        return np.maximum(variance, 2 * np.linalg.norm(changes, axis=0))
    return variance


def _pinned(result: Result, answer: _Unknown, at: int) -> str:
    doubt = answer.variance[at] - answer.noise[at]
    if not result.rivals[0].parameters or result.status == "exact" or not doubt > 0:
        return "checks the answer where the batch has no other point"
    ratio = (doubt / answer.noise[at]) ** 0.5
    return f"pins the constants: the curve is uncertain here by {ratio:.2g} times the noise"


def _box(result: Result, domain: Mapping[str, Sequence[float]]) -> Floats:
    check_ends(domain)
    box = np.array(result.ranges, dtype=np.float64)
    names = columns_by_name(result.symbols, result.variables.values())
    for name, ends in domain.items():
        if name not in names:
            raise UsageError(f"domain names {name!r}, which is not among the inputs.")
        box[names[name]] = ends
    for name in domain:  # only now, since a later name may have replaced the run's own ends
        if not np.isfinite(box[names[name]]).all():
            raise UsageError(f"To suggest points, the domain of {name!r} needs two finite ends.")
    return box


def _candidates(result: Result, box: Floats, used: list[int]) -> tuple[NewRows, Floats]:
    """Points that fill the box, its faces too, and where each lies along the inputs that matter."""
    from scipy.stats import qmc

    shares = qmc.Halton(len(box), seed=0).random(_CANDIDATES)
    shares[::2] = (1.5 * shares[::2] - 0.25).clip(0, 1)
    low, high = box.T
    # An input that spans decades is seldom measured in even steps.
    is_wide = (low > 0) & (high > 100 * low)
    X = np.where(is_wide, low * (high / low) ** shares, low + (high - low) * shares)
    # No more digits than a dial has.
    step = 10 ** np.floor(np.log10(np.where(is_wide, X, high - low) / 200 + 1e-300))
    X = np.array([[float(f"{x:.12g}") for x in row] for row in np.round(X / step) * step])
    X = np.where(high > low, X, low).clip(low, high)
    groups = None
    if result.best.by_group:
        groups = np.random.default_rng(0).integers(len(result.labels), size=len(X))
    return NewRows(X, groups), shares[:, used or slice(None)]
