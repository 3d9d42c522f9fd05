"""Phrases that many messages share."""

import difflib
from collections.abc import Iterable, Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * int(number != 1)}"


def did_you_mean(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence that offers the nearest known name. Empty if none is as alike as `cutoff`."""
    close = difflib.get_close_matches(name, known, n=1, cutoff=cutoff)
    return f"Did you mean {close[0]!r}?" if close else ""


def chance(probability: float) -> str:
    return "<1%" if probability < 0.005 else ">99%" if probability > 0.995 else f"{probability:.0%}"


def printable(text: str) -> str:
    """A header could hold an escape sequence, which a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def listed(labels: Sequence[str]) -> str:
    return ", ".join(repr(label[:40]) for label in labels[:8]) + ", ..." * (len(labels) > 8)
