"""What the pages share: their templates' environment and the look of their plots."""

import base64
import io
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import jinja2
import matplotlib
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart. Later configurations are grey.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255")
GREY = "#9aa4b1"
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


def colour(index: int | None) -> str:
    return _COLOURS[index] if index is not None and index < len(_COLOURS) else GREY


def plotting() -> AbstractContextManager[None]:
    """Make and save each figure inside this."""
    return matplotlib.rc_context(_STYLE)


def to_svg(figure: Figure) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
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
    return environment.get_template(template).render(**values)
