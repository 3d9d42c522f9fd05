"""Parameters that an export calls by name."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from udsr_cli.data.symbols import symbols_for
from udsr_cli.models.parameter import Parameter

# They are a formula's last variables. With None its constants are numbers, and no table follows.
Named = Sequence[Parameter] | None


def symbols_with(symbols: Iterable[str], named: Named) -> list[str]:
    return [*symbols, *(each.name for each in named or ())]


def remark(parameter: Parameter) -> str:
    error = parameter.standard_error
    return f"standard error {'unknown' if error is None else format(error, '.2g')}"


def as_identifiers(parameters: Sequence[Parameter], symbols: Sequence[str]) -> list[Parameter]:
    """Under names that are identifiers, and differ from each other and from the symbols."""
    found: list[Parameter] = []
    for parameter in parameters:
        (name,) = symbols_for([parameter.name])
        while name in symbols_with(symbols, found):
            name += "_"
        found.append(replace(parameter, name=name))
    return found
