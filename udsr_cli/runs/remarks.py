"""Notes on any kind of model: on its parameters, its groupings and its derived quantities."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from udsr_cli.models.parameter import Parameter
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.tuning import CLOSE_NATS
from udsr_cli.wording import chance, listed


def at_bounds(parameters: Sequence[Parameter]) -> Iterator[str]:
    for side, word in enumerate(("lower", "upper")):
        for parameter in parameters:
            end = parameter.bounds[side]
            if count := sum(each.value == end for each in parameter.by_group or [parameter]):
                where = f" in {count} of the groups" if parameter.varies else ""
                yield (
                    f"{parameter.name} sits at its {word} bound, {end:g}{where}. "
                    "It has no standard error there, and the others are for it held so."
                )


def undetermined(parameters: Sequence[Parameter]) -> list[str]:
    """One remark, if any that is not held by a bound has no standard error."""

    def is_held(parameter: Parameter) -> bool:
        return all(each.value in each.bounds for each in parameter.by_group or [parameter])

    loose = ", ".join(p.name for p in parameters if p.standard_error is None and not is_held(p))
    return [f"The data do not determine {loose}: other values fit as well."] if loose else []


def varying_names(fit: ReportedFit) -> str:
    """The parameters that vary by group, in words."""
    return " and ".join(each.name for each in fit.parameters if each.varies) or "no constant"


def other_groupings(rivals: Sequence[ReportedFit], group: str | None) -> Iterator[str]:
    """A note on each close rival that is the answer's formula with other parameters varying."""
    answer = rivals[0]
    for place, rival in enumerate(rivals, 1):
        own, other = varying_names(answer), varying_names(rival)
        if rival.form == answer.form and other != own and rival.behind(answer) < CLOSE_NATS:
            yield (
                f"The answer lets {own} vary by {group}, but letting {other} vary fits about as "
                f"well. That is rival {place}, with a probability of "
                f"{chance(rival.probability or 0)} against {chance(answer.probability or 0)}."
            )


def remarks_on(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """In sentences: which quantities some rivals lack, and which ends are open."""
    notes: dict[str, list[str]] = {}
    for row in rows:
        name = row["quantity"]
        found = []
        if row["value"] is None:
            found.append(f"{name} has no value: the curve {row['reason']}")
        elif row["lacking"]:
            found.append(
                f"{name} leaves out {chance(row['lacking'])} of the probability, where the curve "
                f"{row['reason']}"
            )
        ends = [end for end in ("lower", "upper") if row[end] is None]
        if ends and row["value"] is not None:
            found.append(f"The data leave {name} open at the {' and the '.join(ends)} end")
        for note in found:
            notes.setdefault(note, []).append(row["group"])
    return [
        f"{note} (for {listed(groups)})." if any(groups) else f"{note}."
        for note, groups in notes.items()
    ]
