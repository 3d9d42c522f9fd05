"""What the pages share: their templates' environment and the look of their plots."""

import base64
import io
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import jinja2
import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogFormatter

from udsr_cli.wording import chance, shortened

# Okabe and Ito's colours, which colour-blind readers can tell apart. Later configurations are grey.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255")
GREY = "#9aa4b1"
DARK = "#374151"
PLOT_INCHES = (5.4, 3.5)
WIDE_INCHES = 10.8
# Said of each text, since axes that a user brings were not made in our style.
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
    return _COLOURS[index] if index is not None and index < len(_COLOURS) else GREY


def plotting() -> AbstractContextManager[None]:
    """Make and save each figure inside this."""
    return matplotlib.rc_context(_STYLE)


def drawn(
    title: str, draw: Callable[[Axes], str], inches: tuple[float, float] = PLOT_INCHES
) -> Plot:
    """`draw` returns the caption."""
    return drawn_figure(title, lambda figure: draw(figure.subplots()), inches)


def drawn_figure(title: str, draw: Callable[[Figure], str], inches: tuple[float, float]) -> Plot:
    """As `drawn`, but `draw` makes its own axes."""
    with plotting(), warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.filterwarnings("ignore", "Glyph")  # the caption names the axes too
        figure = Figure(figsize=inches, layout="constrained")
        caption = draw(figure)
        return Plot(title, caption, to_svg(figure))


def label_axes(axes: Axes, across: str, up: str) -> None:
    axes.set_xlabel(short(across), **_AS_WRITTEN)
    axes.set_ylabel(short(up), **_AS_WRITTEN)


def legend(
    axes: Axes, marks: Sequence[Line2D], labels: Sequence[str], title: str | None = None
) -> None:
    """The labels go in afterwards, since one that starts with an underscore would be left out."""
    look: Any = {"fontsize": 8, "framealpha": 0.7, "edgecolor": "none", "loc": "best"}
    box = axes.legend(marks, ["-"] * len(marks), ncols=1 + (len(marks) > 4), **look)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set(text=short(label), **_AS_WRITTEN)
    if title:
        box.set_title(
            short(title, 20),
        )
        box.get_title().set(fontsize=8, **_AS_WRITTEN)


def logarithmic(axes: Axes, which: str) -> None:
    """On "x", "y" or "xy". The scale's own labels need maths, which is off."""
    for name in which:
        axes.set(**{f"{name}scale": "log"})
        axis = axes.xaxis if name == "x" else axes.yaxis
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(LogFormatter(labelOnlyBase=False))


def short(name: str, most: int = 45) -> str:
    """SVG has no place for control characters."""
    return shortened("".join(filter(str.isprintable, name)), most)


def to_svg(figure: Figure) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None, "Creator": "udsr report"})
    return image.getvalue()


def render(template: str, **values: Any) -> str:
    """`template` is a path within this package. Every value is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("udsr_cli.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.filters["chance"] = chance
    return environment.get_template(template).render(**values)
