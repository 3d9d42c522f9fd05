"""Filling in the pages' Jinja templates."""

import base64
from typing import Any

import jinja2

from udsr_cli.report.style import MOST_COLOURS, colour
from udsr_cli.report.text_table import duration, r2_text
from udsr_cli.wording import chance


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
    environment.globals.update(
        colour=colour, duration=duration, r2_text=r2_text, MOST_COLOURS=MOST_COLOURS
    )
    return environment.get_template(template).render(**values)
