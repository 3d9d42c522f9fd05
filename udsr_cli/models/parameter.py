"""A model's parameter, with its standard error and interval, and how a paper prints those."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Parameter:
    name: str
    value: float  # if it varies by group, the typical group's
    standard_error: float | None = None  # None where the data cannot tell
    bounds: tuple[float, float] = (-math.inf, math.inf)
    meaning: str = ""
    by_group: tuple[Parameter, ...] = ()  # each group's own. Empty if the groups share it
    # The 95% interval, if it has been found. An end that the data leave open is infinite.
    interval: tuple[float, float] | None = None
    spread: float | None = None  # its standard deviation, if the groups draw it from a population

    @property
    def varies(self) -> bool:
        return bool(self.by_group)

    @property
    def standing(self) -> str:
        """A remark that says what `value` stands for, if the parameter varies by group."""
        if self.spread is not None:
            return f"(the population's, with an SD of {self.spread:.3g} among the groups)"
        return "(typical; varies by group)" if self.varies else ""

    @property
    def rounded(self) -> str:
        """The value ± its error, as a paper would print them."""
        return with_error(self.value, self.standard_error)

    @property
    def bracketed(self) -> str:
        """The interval to the same digits. Empty if there is none."""
        return bracketed(self.value, *self.interval) if self.interval else ""

    def in_group(self, group: int) -> Parameter:
        """That group's own parameter, or this one if the groups share it."""
        return self.by_group[group] if self.by_group else self

    def to_json(self) -> dict[str, float | None]:
        stored = {"value": self.value, "standard_error": self.standard_error}
        if self.interval:
            lower, upper = (end if math.isfinite(end) else None for end in self.interval)
            stored |= {"lower": lower, "upper": upper}
        return stored


def interval_from_json(stored: Mapping[str, Any]) -> tuple[float, float]:
    """From the fields `lower` and `upper`."""
    lower, upper = stored["lower"], stored["upper"]
    return -math.inf if lower is None else float(lower), math.inf if upper is None else float(upper)


def bracketed(value: float, lower: float, upper: float) -> str:
    """An interval, with two digits of each end's distance from the value."""

    def shown(end: float) -> str:
        if not math.isfinite(end):
            return "open"
        ratio = abs(end) / (abs(end - value) or math.inf)
        digits = min(3 + math.floor(math.log10(max(ratio, 1))), 15)
        return f"{float(f'{end:.{digits}g}'):.{max(digits, 6)}g}"

    return f"[{shown(lower)}, {shown(upper)}]"


def with_error(value: float, standard_error: float | None) -> str:
    """The error to two digits and the value to the same place, but to no more than 15 digits."""
    if standard_error is None:
        return f"{value:.6g} ± unknown"
    if standard_error <= 1e-13 * abs(value) or not math.isfinite(standard_error):
        return f"{value:.15g} ± {standard_error:.2g}"
    place = math.floor(math.log10(standard_error)) - 1
    power = math.floor(math.log10(max(abs(value), standard_error)))
    if power >= -3 and place <= 0:
        return f"{value:.{-place}f} ± {standard_error:.{-place}f}"
    if 0 < abs(value) < 10.0**place:  # which would read as zero
        return f"{value:.3g} ± {standard_error:.2g}"
    value, standard_error = value / 10.0**power, standard_error / 10.0**power
    return f"({value:.{power - place}f} ± {standard_error:.{power - place}f})e{power}"
