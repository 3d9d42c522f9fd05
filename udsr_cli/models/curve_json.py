"""The fields of a `Curve` as JSON, in which a run's checkpoints keep the fits of a front."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from udsr_cli.expression.formula import Formula

_PARAMETER_FIELDS = ("slots", "names", "nats", "title", "meanings")


def fields_to_json(fields: Mapping[str, Any], whole: bool) -> dict[str, Any]:
    """From `vars(curve)`. Unless it has `nats` or is `whole`, `Curve.of` will find its slots."""
    stored: dict[str, Any] = fields["formula"].to_json()
    if whole or fields["nats"] is not None:
        stored |= {name: fields[name] for name in _PARAMETER_FIELDS}
    if fields["id"]:
        stored["id"] = fields["id"]
    if fields["bounds"]:  # as text, since JSON has no infinity
        stored["bounds"] = [list(map(repr, pair)) for pair in fields["bounds"]]
    if fields["by_group"] is not None:
        stored |= {"varying": fields["varying"], "by_group": fields["by_group"].tolist()}
    if fields["holes"] or fields["linked"]:
        stored["holes"] = [fields_to_json(vars(hole), whole=True) for hole in fields["holes"]]
        stored["linked"] = fields["linked"]
    return stored


def fields_from_json(stored: Mapping[str, Any]) -> dict[str, Any]:
    """All but the holes, of a curve with stored slots. ValueError if they do not fit together."""
    formula, slots = Formula.from_json(stored), tuple(map(int, stored["slots"]))
    names = tuple(map(str, stored["names"]))
    bounds = tuple((float(low), float(high)) for low, high in stored.get("bounds", ()))
    check_slots(formula, slots, *filter(None, (len(names), len(bounds))))
    return {
        "formula": formula,
        "slots": slots,
        "names": names,
        "nats": None if stored["nats"] is None else float(stored["nats"]),
        "title": stored["title"],
        "meanings": tuple(stored["meanings"]),
        "bounds": bounds,
        "varying": tuple(map(int, stored.get("varying", ()))),
        "by_group": np.array(stored["by_group"], float) if "varying" in stored else None,
        "linked": bool(stored.get("linked")),
        "id": stored.get("id"),
    }


def check_slots(formula: Formula, slots: tuple[int, ...], *counts: int) -> None:
    """ValueError unless each constant has a slot, and each of the `counts` is of the parameters."""
    used = set(map(abs, slots)) - {0}
    if len(slots) != len(formula.constants) or {max(used, default=0), *counts} != {len(used)}:
        raise ValueError("the parameters do not match the constants")
