"""Using a result that has groups: which constants a row gets, and which of them vary."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from udsr_cli.data.labels import clean_labels, places_of
from udsr_cli.errors import UsageError
from udsr_cli.export.constants import Constant
from udsr_cli.export.groups import Grouped
from udsr_cli.models.curve import Curve
from udsr_cli.runs.forms import free_names
from udsr_cli.runs.result import Member, Result


def rows_groups(
    result: Result, member: Member, labels: NDArray | None
) -> tuple[NDArray[np.intp] | None, list[str]]:
    """What `Member.predict` takes for these labels, and a warning if a row is left typical."""
    if not member.by_group:
        return None, []
    if labels is None:
        return None, [f"there is no column {result.group!r}, so all rows get the typical formula."]
    places = places_of(labels, result.labels)
    if not (others := labels[places < 0].tolist()):
        return places, []
    unseen = [label for label in dict.fromkeys(others) if label]
    causes = ["missing"] * ("" in others) + [f"new ({listed(unseen)})"] * bool(unseen)
    return places, [
        f"in {len(others):,} of {len(labels):,} rows, the label in {result.group!r} is "
        f"{' or '.join(causes)}, so they get the typical formula."
    ]


def place_of(result: Result, label: str) -> int:
    if result.group is None:
        raise UsageError("This run has no groups, so leave group= out.")
    (place,) = places_of(clean_labels([label]), result.labels)
    if place < 0:
        raise UsageError(
            f"{result.group!r} has no label {label!r}. It has {listed(result.labels)}."
        )
    return int(place)


def grouped_form(result: Result, member: Member) -> Grouped:
    """A member stores whole formulas. Its constants that rise and fall together are one."""
    curves = [member.formula, *(member.by_group or [member.formula] * len(result.labels))]
    rival = next((r for r in result.rivals if r.member == member), None)
    named: dict[tuple[float, ...], str] = {}
    if rival and rival.groups:
        each = [rival.parameters, *(rival.groups[label]["parameters"] for label in result.labels)]
        named = {tuple(own[name]["value"] for own in each): name for name in rival.varying}
    varying: list[tuple[float, ...]] = []
    slots = []
    for values in zip(*(curve.constants for curve in curves), strict=True):
        negated = tuple(-value for value in values)
        sign = -1 if values not in named and (negated in named or negated in varying) else 1
        values = negated if sign < 0 else values
        if len(set(values)) > 1 and values not in varying:
            varying.append(values)
        slots.append(sign * (varying.index(values) + 1) if values in varying else 0)
    wishes = [named.get(values, f"c{k}") for k, values in enumerate(varying, 1)]
    pairs = list(zip(free_names(wishes, result.symbols), varying, strict=True))
    typical, *own = (
        tuple(Constant(name, values[i]) for name, values in pairs) for i in range(len(curves))
    )
    return Grouped(
        Curve(member.formula, tuple(slots)).symbolic(len(result.symbols)),
        typical,
        dict(zip(result.labels, own, strict=True)),
        result.group or "",
    )


def listed(labels: Sequence[str]) -> str:
    return ", ".join(repr(label[:40]) for label in labels[:8]) + ", ..." * (len(labels) > 8)
