"""The horizontal axis of a plot against an input: plain, logarithmic, or of dates."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator

from udsr_cli.expression.formula import Floats
from udsr_cli.report.style import GREY, logarithmic

# How many times the least value the greatest must be, for a series of ratios to be drawn as one.
_DOSE_RANGE, _OTHER_RANGE = 10, 1000
_MOST_TICKS = 6
_CALENDAR = dates.date2num([datetime(100, 1, 1), datetime(9900, 1, 1)])


@dataclass(frozen=True)
class InputAxis:
    """From `low` to `high`. A logarithmic one that `has_zero` shows it apart, to their left."""

    low: float
    high: float
    is_log: bool = False
    has_zero: bool = False
    origin: datetime | None = None  # from which the input counts days

    @staticmethod
    def of(column: Floats, is_dose: bool = False, origin: str | None = None) -> InputAxis:
        low, high = float(column.min()), float(column.max())
        if origin is not None:
            return InputAxis(low, high, origin=datetime.fromisoformat(origin))
        levels = np.unique(column[column > 0])
        if low >= 0 and len(levels) >= 3:
            is_wide = high >= levels[0] * (_DOSE_RANGE if is_dose else _OTHER_RANGE)
            is_geometric = _unevenness(np.log(levels)) < _unevenness(levels)
            if (is_wide and is_geometric) or spans_decades(column[column > 0]):
                return InputAxis(float(levels[0]), high, is_log=True, has_zero=low == 0)
        return InputAxis(low, high)

    def places(self, values: Floats) -> Floats:
        """In the axes' coordinates, which differ from the input's only for dates."""
        return values + self._offset

    def grid(self, count: int) -> Floats:
        """Evenly spaced on the axis, leaving out a zero that is set apart."""
        if not self.is_log:
            return np.linspace(self.low, self.high, count)
        return np.geomspace(self._edge if self.has_zero else self.low, self.high, count)

    def line(self, values: Floats) -> tuple[Floats, Floats]:
        """The inputs of a line through `values`, and their places. At zero it gets a short dash."""
        if not self.has_zero:
            return values, self.places(values)
        dash = np.array([-0.25, 0.25, np.nan]) * self._edge
        return np.append(np.zeros(3), values), np.append(dash, values)

    def set_on(self, axes: Axes) -> None:
        if self.has_zero:
            self._set_broken(axes)
        elif self.is_log:
            logarithmic(axes, "x")
        elif self.has_dates and self.origin:
            zone = self.origin.tzinfo
            axes.xaxis.set_major_locator(ticks := dates.AutoDateLocator(zone, 3, _MOST_TICKS + 2))
            axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(ticks, zone))

    @property
    def has_dates(self) -> bool:
        """A domain may go beyond the calendar. The axis then counts days."""
        if self.origin is None:
            return False
        start = dates.date2num(self.origin)
        return bool(_CALENDAR[0] < start + self.low and start + self.high < _CALENDAR[1])

    @property
    def caption(self) -> str:
        apart = ", with zero set apart" if self.has_zero else ""
        return f" The horizontal axis is logarithmic{apart}." if self.is_log else ""

    @property
    def _offset(self) -> float:
        return float(dates.date2num(self.origin)) if self.has_dates else 0.0

    @property
    def _edge(self) -> float:
        """Where the logarithmic part begins, beside a zero."""
        return float(self.low / (self.high / self.low) ** 0.08)

    def _set_broken(self, axes: Axes) -> None:
        """Up to the edge the scale is linear, and the axis has a break there."""
        edge, decades = self._edge, math.log10(self.high / self._edge)
        axes.set_xscale("symlog", linthresh=edge, linscale=0.11 * decades)
        axes.set_xlim(-0.45 * edge, self.high * 10 ** (0.04 * decades))
        powers = 10.0 ** np.arange(math.floor(math.log10(edge)), math.log10(self.high) + 1)
        major = np.outer(powers, [1, 3] if decades < 2 else [1]).ravel()
        major = major[major >= edge][:: math.ceil(decades / _MOST_TICKS)]
        minor = np.outer(powers, range(1, 10) if decades < _MOST_TICKS else [1]).ravel()
        axes.xaxis.set_major_locator(FixedLocator([0, *major]))
        axes.xaxis.set_minor_locator(FixedLocator([*minor[minor >= edge]]))
        axes.xaxis.set_major_formatter("{x:g}")
        foot: Any = {"transform": axes.get_xaxis_transform(), "clip_on": False, "in_layout": False}
        gap = [0.55 * edge, 0.7 * edge]
        axes.plot(gap, [0, 0], color=axes.get_facecolor(), linewidth=2, zorder=3, **foot)
        axes.plot(gap, [0, 0], marker=[(-1, -2), (1, 2)], ls="", color=GREY, zorder=4, **foot)


def spans_decades(values: Floats) -> bool:
    """Whether on a plain axis half of them would crowd at one end."""
    return bool(values.min() > 0 and values.max() > 20 * np.median(values))


def _unevenness(levels: Floats) -> float:
    """How far sorted values lie from even spacing, as a share of their range."""
    shares = (levels - levels[0]) / (levels[-1] - levels[0])
    return float(np.abs(shares - np.linspace(0, 1, len(levels))).mean())
