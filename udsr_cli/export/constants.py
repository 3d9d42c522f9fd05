"""Constants that an export calls by name."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Constant(NamedTuple):
    name: str  # an identifier, and unlike any input's symbol
    value: float
    standard_error: float | None = None
    rounded: str = ""  # value ± error, as a paper would print them
    meaning: str = ""

    @property
    def remark(self) -> str:
        error = self.standard_error
        return f"standard error {'unknown' if error is None else format(error, '.2g')}"


# They are a formula's last variables. With None its constants are numbers, and no table follows.
Named = Sequence[Constant] | None


def symbols_with(symbols: Iterable[str], named: Named) -> list[str]:
    return [*symbols, *(each.name for each in named or ())]
