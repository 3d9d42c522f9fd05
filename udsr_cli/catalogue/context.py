"""What the columns of a table are, by their headers, and which words describe the experiment."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from udsr_cli.catalogue.entries import CatalogueEntry, Quantity

NO_CONTEXT = "none"  # as the key `about`
KELVIN, CELSIUS = "absolute temperature", "Celsius temperature"
# Capitals begin a word, as in DryWeight and logCFU.
_WORD = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]")
# As in "T (K)", "T/K", "C, ng/mL" and "t_min".
_NAME_AND_UNIT = re.compile(
    r"(.+?)\s*[(\[](.+)[)\]]|(\D{1,2})/(.+)|(.+?)(?:\s*,\s*|\s+/\s*|[ _])([^ _]+)"
)
_LOGARITHM = re.compile(r"^(?:log(?:10|2)?|ln|lg)[ _(]*|\)$")
_TRANSFORMED = re.compile(r"(10*\s*/|(inverse|reciprocal|sqrt)(\b|_))", re.IGNORECASE)
_PREPOSITION = re.compile(r" (?:of|after|since|at|per|in|from|to) ")


class Context(NamedTuple):
    """What is known of a table's columns and of its experiment. By default nothing is."""

    # The quantities that each input may be, and then the target. Empty where nothing tells.
    columns: tuple[frozenset[str], ...] = ()
    about: str = ""  # the key of that name
    headers: tuple[str, ...] = ()  # of those columns and of the groups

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
        return Context(columns, about or "", (*headers, group))

    def with_target(self, quantities: Iterable[str]) -> Context:
        """The context in which the target is known to be one of these."""
        return self._replace(columns=(*self.columns[:-1], frozenset(quantities)))

    def assumed_kelvin(self, entry: CatalogueEntry, order: Sequence[int]) -> int | None:
        """The column among `order` that a shipped entry takes for kelvin, with no unit to go by."""
        if entry.is_own or "heat capacity" in entry.target:  # which is measured down to a few K
            return None
        stated = [i for i, own in enumerate(self.columns) if own & {KELVIN, CELSIUS} == {KELVIN}]
        pairs = zip(entry.inputs, order, strict=False)
        return next((i for taken, i in pairs if taken == {KELVIN} and i not in stated), None)


def mention(texts: Iterable[str], phrases: Iterable[str], whole: bool = True) -> bool:
    """Whether any phrase stands in any text. Unless `whole`, its last word may go on there."""
    wanted = [_words(phrase) if whole else _words(phrase)[:-1] for phrase in phrases]
    return any(phrase in text for text in map(_words, texts) for phrase in wanted if phrase.strip())


@lru_cache(4096)
def _words(text: str) -> str:
    """The text's words in lower case and the singular, with no accents, each between spaces."""

    def singular(word: str) -> str:
        word = re.sub(r"(?<=..)ies$", "y", word)
        return re.sub(r"(?<=ss)es$|(?<=..[^s])s$", "", word)

    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return f" {' '.join(singular(word.lower()) for word in _WORD.findall(plain[:200]))} "


def _quantities_of(header: str, quantities: Mapping[str, Quantity]) -> frozenset[str]:
    """The quantities that a header may mean, by its words or else by its symbol or unit.

    The logarithm of a dose is a `log dose`.
    """
    header = unicodedata.normalize("NFKC", header.strip()[:200])
    if _TRANSFORMED.match(header):
        return frozenset()
    parts = _NAME_AND_UNIT.fullmatch(header)
    name, unit = filter(None, parts.groups()) if parts else (header, "")

    def by_symbol(text: str) -> set[str]:
        return {key for key, each in quantities.items() if _is_among(text, each.symbols)}

    by_unit = {key for key, each in quantities.items() if _is_among(unit, each.units)}
    # In "rate (per day)" and "uptake_day", the last word says less than the first.
    is_unit = by_unit or (parts and parts[2])
    firmest_first = (
        by_symbol(_LOGARITHM.sub("", header)),
        by_symbol(header),
        _by_words(name if is_unit else header, quantities),
        by_symbol(name) & by_unit,
        _by_words(header, quantities),
        by_unit,
        by_symbol(name),
    )
    found: set[str] = next(filter(None, firmest_first), set())
    found = found & by_unit or found
    words = _words(header).split()
    prefix = "ln " if "ln" in words else "log " if {"log", "lg"} & set(words) else ""
    if prefix and re.search(r"log_?2(?!\d)", header, re.IGNORECASE):
        prefix = "log2 "
    return frozenset(prefix + key for key in found)


def _is_among(text: str, patterns: Iterable[str]) -> bool:
    """Whether the text matches one of the patterns, in which * stands for any text."""
    return any(re.fullmatch(re.escape(each).replace(r"\*", ".*"), text) for each in patterns)


def _by_words(text: str, quantities: Mapping[str, Quantity]) -> set[str]:
    """The quantities of the text's last and longest known phrase, such as "shear rate"."""
    words = _words(text)
    # In "time after dose" it comes before the preposition, unless that is in a known phrase.
    if whole := {key for key, each in quantities.items() if words in map(_words, each.words)}:
        return whole
    for head in (_PREPOSITION.split(words)[0] + " ", words):
        places = {
            (key, (head.rindex(phrase) + len(phrase), len(phrase)))
            for key, each in quantities.items()
            for phrase in map(_words, each.words)
            if phrase in head
        }
        if places:
            last = max(place for _, place in places)
            return {key for key, place in places if place == last}
    return set()
