"""Notes on the parameters of any kind of model: at a bound, undetermined, or varying by group."""

from collections.abc import Iterator, Sequence

from udsr_cli.models.parameter import Parameter
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.tuning import CLOSE_NATS
from udsr_cli.wording import chance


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
