"""Notes on parameters that sit at a bound or are undetermined, for any kind of model."""

from collections.abc import Iterator, Sequence

from udsr_cli.models.parameter import Parameter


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
