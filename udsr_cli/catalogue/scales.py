"""Whether a table's temperatures and logarithms are on the scales that a standard model takes."""

from udsr_cli.catalogue.context import CELSIUS, KELVIN, Context
from udsr_cli.catalogue.entries import CatalogueEntry
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats

_COLDEST_KELVIN = 100.0  # temperatures that reach down to this are seldom in kelvin


def may_be_celsius(temperatures: Floats) -> bool:
    """Whether they are too low to be taken for kelvin without a unit."""
    return bool(temperatures.min() <= _COLDEST_KELVIN)


def check_scales(entry: CatalogueEntry, context: Context, X: Floats, y: Floats) -> None:
    """Raises UsageError if a column is on another scale, so that the constants would be wrong.

    The entry's inputs are the first columns of `X`.
    """
    target = X.shape[1]
    doubtful = context.assumed_kelvin(entry, range(target))
    for i, taken in [*enumerate(entry.inputs), (target, entry.target)]:
        header, column = context.headers[i], context.columns[i]
        if taken in ({KELVIN}, {CELSIUS}) and "temperature" in column:
            if i == target:
                is_too_cold = taken == {KELVIN} and CELSIUS in column and may_be_celsius(y)
            else:
                is_too_cold = i == doubtful and may_be_celsius(X[:, i])
            if taken.isdisjoint(column) or is_too_cold:
                unit = "K" if KELVIN in taken else "°C"
                raise UsageError(
                    f"The model {entry.id} needs temperatures in {unit}, and the column "
                    f"{header!r} seems to be on another scale. Convert it if so, "
                    f"and end its header with ({unit})."
                )
        elif (
            not entry.is_own and _prefixes(taken) == {"log"} and _prefixes(column) & {"ln", "log2"}
        ):
            raise UsageError(
                f"The model {entry.id} needs logarithms to base 10, and the column {header!r} "
                "has another base. Convert it, and begin its header with log10."
            )


def _prefixes(quantities: frozenset[str]) -> set[str]:
    """Their first words, which for logarithms give the base."""
    return {quantity.split()[0] for quantity in quantities}
