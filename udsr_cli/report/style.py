"""The look of the plots, and drawing one as SVG."""

import io
import math
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from udsr_cli.wording import shortened

# Okabe and Ito's colours, which colour-blind readers can tell apart. Later configurations are grey.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255")
MOST_COLOURS = len(_COLOURS)
GREY = "#9aa4b1"
DARK = "#374151"
PLOT_INCHES = (5.4, 3.5)
WIDE_INCHES = 10.8
SMALLEST_ERROR = 1e-16  # that a logarithmic axis shows
_TICK_ROOM = 1.5  # that a label such as 0.0002 needs, in units of what matplotlib allows for one
# Keeps a user's text from being read as maths, also on axes that were not made in our style.
_AS_WRITTEN: Any = {"parse_math": False, "usetex": False}
_STYLE: Any = {
    "font.size": 9.5,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8ebf0",
    "xtick.color": "#4b5563",
    "ytick.color": "#4b5563",
    "svg.hashsalt": "udsr",
}


class Plot(NamedTuple):
    title: str
    caption: str
    svg: bytes

    @property
    def stem(self) -> str:
        """For the name of its file."""
        return "-".join(re.findall(r"[a-z0-9]+", self.title.lower()))[:40] or "figure"


def colour(index: int | None) -> str:
    return _COLOURS[index] if index is not None and index < MOST_COLOURS else GREY


def plotting() -> AbstractContextManager[None]:
    """Make and save each figure inside this."""
    return matplotlib.rc_context(_STYLE)


def drawn(
    title: str, draw: Callable[[Axes], str], inches: tuple[float, float] = PLOT_INCHES
) -> Plot:
    """The plot that `draw` makes on one pair of axes. It returns the caption."""
    return drawn_figure(title, lambda figure: draw(figure.subplots()), inches)


def drawn_figure(title: str, draw: Callable[[Figure], str], inches: tuple[float, float]) -> Plot:
    """As `drawn`, but `draw` makes its own axes."""
    with plotting(), warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.filterwarnings("ignore", "Glyph")  # the caption names the axes too
        figure = Figure(figsize=inches, layout="constrained")
        caption = draw(figure)
        image = io.BytesIO()
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": "udsr report"})
        return Plot(title, caption, image.getvalue())


def label_axes(axes: Axes, across: str, up: str) -> None:
    axes.set_xlabel(short(across), **_AS_WRITTEN)
    axes.set_ylabel(short(up), **_AS_WRITTEN)


def legend(
    axes: Axes, marks: Sequence[Line2D], labels: Sequence[str], title: str | None = None
) -> None:
    """The labels go in afterwards, since one that starts with an underscore would be left out."""
    look: Any = {"fontsize": 8, "framealpha": 0.7, "edgecolor": "none", "loc": "best"}
    box = axes.legend(marks, ["-"] * len(marks), ncols=2 if len(marks) > 4 else 1, **look)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set(text=short(label), **_AS_WRITTEN)
    if title:
        box.set_title(short(title, 20))
        box.get_title().set(fontsize=8, **_AS_WRITTEN)


def logarithmic(axes: Axes, which: str) -> None:
    """Make the axis "x" or "y" logarithmic. Matplotlib's labels would need maths, which is off."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_locator(_LogTicks())
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


class _LogTicks(LogLocator):
    """Round values on a logarithmic axis, as many as their labels have room for."""

    def __call__(self) -> Sequence[float]:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        most = max(int(axis.get_tick_space() / _TICK_ROOM), 3)
        decades = math.log10(high) - math.log10(low)
        if decades < 0.7:  # which may hold only one of 1, 2 and 5
            even = MaxNLocator(min(most // 2 + 1, 5), steps=[1, 2, 5, 10]).tick_values(low, high)
            return [tick for tick in even if tick > 0]
        for multiples, least_gap in ((1, 2, 5), 0.3), ((1, 3), 0.47):
            if decades <= min(most * least_gap, 3):
                return LogLocator(subs=multiples, numticks=99).tick_values(low, high)
        return LogLocator(numticks=min(most, 9)).tick_values(low, high)


def short(name: str, most: int = 45) -> str:
    """At most so many characters, and no control characters, which SVG cannot hold."""
    return shortened("".join(filter(str.isprintable, name)), most)
