"""What the columns of a table are, by their headers, and which words describe the experiment."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from udsr_cli.catalogue.entries import Quantity

NO_CONTEXT = "none"  # as the key `about`
_LOGARITHMS = ("log", "ln", "lg")
# Capitals begin a word, as in DryWeight and logCFU.
_WORD = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]")
_NAME_AND_UNIT = re.compile(r"(.+?)\s*[(\[](.+)[)\]]|(.+?)(?:\s*,\s*|\s+/\s*|[ _])([^ _]+)")


class Context(NamedTuple):
    """By default that of a problem whose columns nobody measured."""

    # The quantities that each input may be, and then the target. Empty where nothing tells.
    columns: tuple[frozenset[str], ...] = ()
    texts: tuple[str, ...] = ()  # the key `about` and the headers, each as `_words` gives it

    @staticmethod
    def read(
        headers: Sequence[str],
        about: str | None,
        quantities: Mapping[str, Quantity],
        group: str = "",
    ) -> Context:
        """`headers` are the inputs' and then the target's. `group` is that of the labels."""
        if about and about.strip().lower() == NO_CONTEXT:
            return Context((frozenset(),) * len(headers))
        columns = tuple(_quantities_of(header, quantities) for header in headers)
        return Context(columns, tuple(map(_words, (about or "", group, *headers))))

    def with_target(self, quantities: Iterable[str]) -> Context:
        """The context in which the target is known to be one of these."""
        return self._replace(columns=(*self.columns[:-1], frozenset(quantities)))

    def mentions(self, phrases: Iterable[str], whole: bool = True) -> bool:
        """Whether any phrase stands in its texts. Unless `whole`, its last word may go on."""
        wanted = [_words(phrase) if whole else _words(phrase)[:-1] for phrase in phrases]
        return any(phrase in text for phrase in wanted if phrase.strip() for text in self.texts)


@lru_cache(4096)
def _words(text: str) -> str:
    """In lower case and the singular, with no accents, and with a space on both sides of each."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    words = (word.lower() for word in _WORD.findall(plain[:200]))
    return f" {' '.join(w.removesuffix('s') if len(w) > 3 else w for w in words)} "


def _quantities_of(header: str, quantities: Mapping[str, Quantity]) -> frozenset[str]:
    """By its words, or else by its symbol or unit. A logarithm of a dose is a `log dose`."""
    header = unicodedata.normalize("NFKC", header.strip()[:200])
    parts = _NAME_AND_UNIT.fullmatch(header)
    name, unit = filter(None, parts.groups()) if parts else (header, "")
    found = {key for key, each in quantities.items() if header in each.symbols}
    by_unit = {
        key for key, each in quantities.items() if any(fnmatchcase(unit, u) for u in each.units)
    }
    is_bracketed = bool(parts and parts[2])
    # In "rate (per day)" and "uptake_day", the last word says less than the first.
    found = found or _by_words(name if by_unit or is_bracketed else header, quantities)
    found = found or by_unit or _by_words(header, quantities)
    found = found or {key for key, each in quantities.items() if name in each.symbols}
    if _words(header).split()[:1] in [[word] for word in _LOGARITHMS]:
        return frozenset(f"log {key}" for key in found)
    return frozenset(found)


def _by_words(text: str, quantities: Mapping[str, Quantity]) -> set[str]:
    """A phrase hides the words in it, so that a shear rate is no rate."""
    words = _words(text)
    matches = [
        (key, phrase)
        for key, each in quantities.items()
        for phrase in map(_words, each.words)
        if phrase in words
    ]
    phrases = {phrase for _, phrase in matches}
    return {key for key, own in matches if not any(own in other for other in phrases - {own})}
