"""What a fitted curve must show within the data to be a case of a model.

The rising flank of a Gaussian fits many a growth curve, but a peak that no row passes is no peak.
Each test takes the curve's values along its first input.
"""

from collections.abc import Callable, Mapping

import numpy as np

from udsr_cli.expression.formula import Floats

# The shares of its range by which the curve must come back on both sides of an extremum.
_PEAK, VISIBLE = 0.25, 0.02


def _prominence(values: Floats) -> float:
    """The prominence of the curve's greatest peak or dip, as a share of its range."""
    heights = []
    for signed in (values, -values):
        top = int(signed.argmax())
        heights.append(signed[top] - max(signed[: top + 1].min(), signed[top:].min()))
    return float(max(heights) / np.ptp(values))


def _has_cycle(values: Floats) -> bool:
    """Whether it has turned twice, or changed its bend twice. A pulse mimics any less."""

    def changes(order: int) -> int:
        differences = np.diff(values, order)
        clear = differences[np.abs(differences) > VISIBLE * np.abs(differences).max()]
        return int(np.count_nonzero(np.diff(clear > 0)))

    return max(changes(1), changes(2)) >= 2


def _has_onset(values: Floats) -> bool:
    """Whether it is level at first, and only then moves."""
    return bool(np.ptp(values[: int(VISIBLE * len(values))]) == 0 < np.ptp(values))


SIGNATURES: Mapping[str, Callable[[Floats], bool]] = {
    "peak": lambda values: _prominence(values) > _PEAK,
    "turn": lambda values: _prominence(values) > VISIBLE,
    "cycle": _has_cycle,
    "onset": _has_onset,
}
