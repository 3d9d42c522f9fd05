"""The symbol that stands for each column in a formula."""

import keyword
import re
from collections.abc import Container, Iterable, Sequence

from udsr_cli.expression import operators as op
from udsr_cli.expression.parsing import as_parsed

_RESERVED = frozenset({*keyword.kwlist, "__debug__", *op.RESERVED_NAMES})


def symbols_for(headers: Sequence[str]) -> tuple[str, ...]:
    """Distinct identifiers. A header that can be its own symbol is, whatever the others are."""
    stems = [_identifier(header) for header in headers]
    taken = {stem for stem, header in zip(stems, headers, strict=True) if stem == header}
    symbols = []
    for stem, header in zip(stems, headers, strict=True):
        symbol, count = stem, 1
        while stem != header and symbol in taken:
            count += 1
            symbol = f"{stem.rstrip('_')}_{count}"
        taken.add(symbol)
        symbols.append(symbol)
    return tuple(symbols)


def columns_by_name(symbols: Iterable[str], headers: Iterable[str]) -> dict[str, int]:
    """The column of each name that an input goes by: its header and its symbol."""
    return {name: i for names in (symbols, headers) for i, name in enumerate(names)}


def unused_name(name: str, taken: Container[str]) -> str:
    """`name`, with underscores added until it is not `taken`."""
    while name in taken:
        name += "_"
    return name


def _identifier(header: str) -> str:
    name = as_parsed(header)  # a symbol in any other form could not be bound
    if not name.isidentifier():
        name = "".join(c if f"_{c}".isidentifier() else "_" for c in name)
        name = re.sub("_+", "_", name).strip("_")
    if not name.isidentifier():
        name = f"x_{name}" if name else "x"
    return f"{name}_" if name in _RESERVED else name
