"""The symbol that stands for each column in a formula."""

import keyword
import re
import unicodedata
from collections.abc import Sequence

from udsr_cli.expression import operators as op

_RESERVED = frozenset({*keyword.kwlist, "__debug__", *op.TOKEN_NAMES[: op.CONST], "pi"})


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


def _identifier(header: str) -> str:
    # Python normalises identifiers in this way, so a symbol in any other form could not be bound.
    name = unicodedata.normalize("NFKC", header)
    if not name.isidentifier():
        name = "".join(c if f"_{c}".isidentifier() else "_" for c in name)
        name = re.sub("_+", "_", name).strip("_")
    if not name.isidentifier():
        name = f"x_{name}" if name else "x"
    return f"{name}_" if name in _RESERVED else name
