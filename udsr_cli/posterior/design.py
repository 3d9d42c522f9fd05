"""What to measure next: the points that tell the rivals apart, or else pin the answer's constants.

Each point is chosen as if those before it had been measured, so a batch does not repeat itself.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from udsr_cli.data.symbols import unused_name
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.fit import Fit
from udsr_cli.models.model import Model, NewRows

MOST_POINTS = 100
# The rivals are told apart while the chance of mistaking one for another is above the first, and
# a point takes at least the second share off it.
_SETTLED, _WORTH = 0.05, 0.05
# No rival may be the law, so a point counts for less this near to one already chosen: as a share
# of the spacing that the batch would have if it were even.
_NEAR = 0.7


class Candidates(NamedTuple):
    """Measurements that could be made: one for each value that a model predicts for `rows`."""

    rows: NewRows
    settings: dict[str, np.ndarray]  # by header, what the experimenter sets for each
    # Candidates × coordinates from 0 to 1, along the inputs that matter. NaN if one is ruled out.
    places: Floats
    series: np.ndarray  # the group or the output of each. Those that differ in it are never near


class Suggestion(NamedTuple):
    settings: dict[str, Any]
    prediction: float
    reason: str


class _LinearGaussian:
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
def choose(
    fits: Sequence[Fit[Model]], odds: Floats, places: list[int], candidates: Candidates, count: int
) -> list[Suggestion]:
    """The `count` most useful candidates, the best first.

    The fits have the probabilities `odds`, and `places` are their numbers among the rivals.
    """
    if not 1 <= count <= MOST_POINTS:
        raise UsageError(f"n must be from 1 to {MOST_POINTS}.")
    f, changes, noises = zip(*(_linearised(fit, candidates.rows) for fit in fits), strict=True)
    is_open = np.isfinite(f[0]) & np.isfinite(candidates.places).all(axis=1)
    if not is_open.any():
        raise UsageError("The answer is undefined all over this domain.")
    floor = (1e-12 * np.abs(f[0][is_open]).max()) ** 2 + 1e-300
    answer = _LinearGaussian(np.zeros(len(is_open)), changes[0], noises[0] + floor)
    pairs = list(combinations(range(len(fits)), 2))
    gaps = [
        _LinearGaussian(
            np.nan_to_num(f[j] - f[k], posinf=0, neginf=0).clip(-1e100, 1e100),
            np.vstack([changes[j], changes[k]]).clip(-1e100, 1e100),
            noises[j] + noises[k] + 2 * floor,
        )
        for j, k in pairs
    ]
    # Bhattacharyya's bound on the chance of mistaking one of each pair for the other.
    confusion = np.sqrt([odds[j] * odds[k] for j, k in pairs])
    spots = np.nan_to_num(candidates.places)
    freshness = is_open.astype(float)  # which falls near each point that is chosen
    spacing = _NEAR / count ** (1 / spots.shape[1])
    points = []
    for _ in range(count):
        kept = np.exp(-np.array([gap.mean**2 / gap.variance / 4 for gap in gaps]))
        kept = kept.reshape(len(pairs), len(spots))
        gains = confusion[:, None] * (1 - kept)
        at = int(np.nan_to_num(gains.sum(axis=0) * freshness).argmax())
        if (
            confusion.sum() > _SETTLED
            and is_open[at]
            and gains[:, at].sum() > _WORTH * confusion.sum()
        ):
            j, k = pairs[gains[:, at].argmax()]
            reason = (
                f"tells rival {places[j]} ({f[j][at]:.4g}) from rival {places[k]} ({f[k][at]:.4g})"
            )
        else:
            information = np.nan_to_num(np.log(answer.variance / answer.noise))
            at = int(((information + 1e-9) * freshness).argmax())
            reason = _pinned(fits[0], answer, at)
        confusion = confusion * kept[:, at]
        for each in (answer, *gaps):
            if np.isfinite(each.noise[at]):
                each.observe(at)
        distances = np.linalg.norm(spots - spots[at], axis=1) / spacing
        fading = np.minimum(distances**2, 1) + 1e-9 * (distances > 0)
        freshness *= np.where(candidates.series == candidates.series[at], fading, 1)
        settings = {header: values[at].item() for header, values in candidates.settings.items()}
        points.append(Suggestion(settings, float(f[0][at]), reason))
    return points


def as_columns(points: list[Suggestion]) -> dict[str, list[Any]]:
    """By header: the settings, the prediction and the reason."""
    settings, predictions, reasons = zip(*points, strict=True)
    columns = {header: [each[header] for each in settings] for header in settings[0]}
    for name, values in (("prediction", predictions), ("reason", reasons)):
        columns[unused_name(name, columns)] = list(values)
    return columns


def _linearised(fit: Fit[Model], rows: NewRows) -> tuple[Floats, Floats, Floats]:
    """For each candidate: the prediction, its changes, and the variance of a measurement."""
    f, sources = fit.linearised(rows)
    # The other sources, such as the error of a new trajectory's start, only blur a measurement.
    changes, others = np.split(sources, [fit.covariance.group_roots.shape[2]])
    doubt = np.linalg.norm(changes, axis=0)
    variance = fit.likelihood.deviation(f, doubt, None) ** 2 + np.square(others).sum(axis=0)
    if fit.likelihood.is_discrete:  # near an end of its range, a count would seem very precise
        variance = np.maximum(variance, 2 * doubt)
    variance = np.nan_to_num(variance, nan=np.inf)
    return f.ravel(), np.nan_to_num(changes).reshape(len(changes), f.size), variance.ravel()


def _pinned(fit: Fit[Model], answer: _LinearGaussian, at: int) -> str:
    """The reason that is given for a point that only narrows the answer's constants."""
    doubt = answer.variance[at] - answer.noise[at]
    if not fit.parameters or fit.exact or not doubt > 0:
        return "checks the answer where the batch has no other point"
    ratio = (doubt / answer.noise[at]) ** 0.5
    return f"pins the constants: the curve is uncertain here by {ratio:.2g} times the noise"
