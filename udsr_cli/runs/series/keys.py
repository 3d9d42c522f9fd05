"""Refusing the keys that have no meaning with `time`."""

from typing import Any

from udsr_cli.errors import UsageError

LOSSES = ("auto", "mixed", "absolute", "relative")
_INSTEAD = {
    "target": "Name the columns that get an equation with states=[...]",
    "weights": "Each state's noise is estimated",
    "errors": "Each state's noise is estimated",
    "input_errors": "Times and drives are taken as exact",
    "trials": "The states are taken for continuous measurements",
    "exposure": "The states are taken for continuous measurements",
    "group_constants": "All trajectories share their constants, and differ in their starts",
    "require": "Write what must appear into a template",
    "units": "Write what is known into a template",
    "model": "Write the equations, as a template or for `udsr fit`",
    "about": "The catalogue's fields have no differential equations",
    "shape": "Write what is known into a template",
}


def check_keys(settings: Any) -> None:
    """`settings` are those of a solve or of a fit."""
    for key, instead in _INSTEAD.items():
        if getattr(settings, key, None):
            raise UsageError(f"{key} does not go with time. {instead}.")
    if settings.loss not in LOSSES:
        raise UsageError(f"With time, loss must be one of {', '.join(LOSSES)}.")
