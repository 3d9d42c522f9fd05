"""Constants that an export writes by name, as `named=true` asks."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from udsr_cli.data.symbols import symbols_for, unused_name
from udsr_cli.models.parameter import Parameter

# They are a formula's last variables. With None its constants are numbers, and no table follows.
Named = Sequence[Parameter] | None


def symbols_with(symbols: Iterable[str], named: Named) -> list[str]:
    return [*symbols, *(each.name for each in named or ())]


def remark(parameter: Parameter) -> str:
    """The comment that goes beside its value."""
    error = parameter.standard_error
    return f"standard error {'unknown' if error is None else format(error, '.2g')}"


def as_identifiers(parameters: Sequence[Parameter], symbols: Sequence[str]) -> list[Parameter]:
    """Under names that are identifiers, and differ from each other and from the symbols."""
    found: list[Parameter] = []
    for parameter in parameters:
        (name,) = symbols_for([parameter.name])
        found.append(replace(parameter, name=unused_name(name, symbols_with(symbols, found))))
    return found
