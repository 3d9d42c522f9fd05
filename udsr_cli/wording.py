"""Phrases that many messages share."""

import difflib
from collections.abc import Iterable, Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int = 8) -> str:
    """The first `most` names, each in quotes."""
    text = ", ".join(repr(shortened(str(name), 40)) for name in names[:most])
    return f"{text}, ..." if len(names) > most else text


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def did_you_mean(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence that offers the nearest known name. Empty if none is as alike as `cutoff`."""
    close = difflib.get_close_matches(name, known, n=1, cutoff=cutoff)
    return f"Did you mean {close[0]!r}?" if close else ""


def chance(probability: float) -> str:
    """As a whole percentage that never rounds to 0% or 100%."""
    if probability < 0.005:
        return "<1%"
    return ">99%" if probability > 0.995 else f"{probability:.0%}"


def printable(text: str) -> str:
    """`text` with control characters escaped, so that a terminal does not obey them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
