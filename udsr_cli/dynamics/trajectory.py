"""The likelihood of a series: each state's measurement noise, and the process noise of its rate.

Its value needs the path to be integrated out, which `Shooting.linearise` does by a Kalman filter.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.likelihoods.base import Likelihood

_PARTS = ("absolute", "relative", "drift")


@dataclass(frozen=True, eq=False, kw_only=True)
class Trajectory(Likelihood):
    """The noise of a series, as standard deviations for each state. A hidden state's are 0."""

    name = "trajectory"

    loss: str  # which parts of the noise were fitted: absolute, relative or mixed
    states: tuple[str, ...]  # their headers
    absolute: Floats
    relative: Floats  # as a share of the state's value
    drift: Floats  # the process noise in a unit of time, by its name in result.json. It may be 0

    @property
    def process_noise(self) -> Floats:
        return self.drift**2

    def deviation(self, f: Floats, doubt: Floats, weights: Floats | None) -> Floats:
        return np.hypot(self.absolute, self.relative * f)

    def describe(self) -> str:
        phrases = []
        for state, absolute, relative, drift in self._by_state():
            parts = [f"±{absolute:.2g}"] if absolute else []
            if relative:
                parts.append(f"±{100 * relative:.2g}%")
            drifting = f" and drifts by {drift:.2g} in a unit of time" if drift else ""
            if parts:
                phrases.append(f"{state} scatters by {' and '.join(parts)}{drifting}")
        return ", ".join(phrases)

    def to_json(self) -> dict[str, Any]:
        states = {state: dict(zip(_PARTS, own, strict=True)) for state, *own in self._by_state()}
        return super().to_json() | {"model": self.loss, "states": states}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], **own: Any) -> Self:
        """`own` gives the `states`, in their order."""
        parts = {
            part: np.array([stored["states"][state][part] for state in own["states"]], float)
            for part in _PARTS
        }
        return super().from_json(stored, loss=str(stored["model"]), **own, **parts)

    def _by_state(self) -> Iterator[tuple[str, float, float, float]]:
        return zip(self.states, *(getattr(self, part).tolist() for part in _PARTS), strict=True)
