"""Reading the user's equations, such as "x' = a*x - b*x*y; y' = c*x*y - d*y"."""

import re

from udsr_cli.data.series import Series
from udsr_cli.errors import UsageError
from udsr_cli.expression.parsing import as_parsed

_PRIMES = str.maketrans({"′": "'", "’": "'", "″": "''"})
_EQUATION = re.compile(r"\s*([^\W\d]\w*)\s*('+)\s*=(.*)", re.DOTALL)
_VELOCITY = re.compile(r"([^\W\d]\w*)\s*('+)")


def split_equations(text: str) -> tuple[dict[str, str], int]:
    """The right-hand side for each state's name, and the order that they all have."""
    sides: dict[str, str] = {}
    orders = set()
    for part in filter(str.strip, re.split(r"[;\n]", text.translate(_PRIMES))):
        if (match := _EQUATION.fullmatch(part)) is None:
            raise UsageError(
                f"Cannot read {part.strip()[:60]!r}. With time, write each equation as x' = ... or "
                "x'' = ..., with semicolons between them."
            )
        if (name := as_parsed(match[1])) in sides:
            raise UsageError(f"{name} has two equations.")
        sides[name] = match[3]
        orders.add(len(match[2]))
    if orders not in ({1}, {2}):
        raise UsageError("Give equations that are all of first order, or all of second.")
    return sides, orders.pop()


def right_sides(text: str, series: Series) -> dict[int, str]:
    """Each right-hand side by its state's place, with each velocity x' replaced by its symbol."""
    sides, order = split_equations(text)
    symbols, count = series.symbols, len(series.states)
    if order != series.order:
        raise UsageError(f"These equations are of order {order}: add order={order}.")

    def place(name: str) -> int:
        if name not in symbols[:count]:
            raise UsageError(f"{name!r} is not among the states: {', '.join(symbols[:count])}.")
        return symbols.index(name)

    def velocity(match: re.Match[str]) -> str:
        if len(match[2]) >= order:
            raise UsageError(f"{match[0]} cannot stand on the right of an equation of its order.")
        return symbols[count + place(as_parsed(match[1]))]

    return {place(name): _VELOCITY.sub(velocity, side) for name, side in sides.items()}
