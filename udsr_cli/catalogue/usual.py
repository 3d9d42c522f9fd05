"""The quantities that a field reports for a standard model, or for each part of a composite."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby

from udsr_cli.catalogue.entries import Catalogue, CatalogueEntry
from udsr_cli.models.parameter import Parameter

_NAME = re.compile(r"[^\W\d]\w*")


def usual_quantities(
    id: str, title: str, parameters: Sequence[Parameter], catalogue: Catalogue
) -> dict[str, str]:
    """Formulas for `udsr derive`, by their titles. Outside its field a model has none."""
    if entry := catalogue.entries.get(id):
        return _rewritten(entry, _names_in(entry, parameters)) if title == entry.model.title else {}
    if "*" in re.sub(r"\d\*", "", id):  # the factors of a product have no quantities of their own
        return {}
    ids = (part for part in re.findall(r"[a-z]\w*", id) if part in catalogue.entries)
    entries = {catalogue.entries[part].model.title: catalogue.entries[part] for part in ids}
    found: dict[str, str] = {}
    # `labelled` begins each parameter's meaning with its part's title and number.
    for part, members in groupby(parameters, lambda each: each.meaning.partition(":")[0]):
        entry = entries.get(part.rstrip(" 0123456789"))
        names = [each.name for each in members]
        if entry is None or len(names) != entry.model.count:
            continue
        renamed = dict(zip(entry.model.names, names, strict=True))
        for name, text in _rewritten(entry, renamed).items():
            if set(names) & set(_NAME.findall(text)):  # a feature would be that of the whole curve
                found[f"{name} of {part}"] = text
    return found


def _names_in(entry: CatalogueEntry, parameters: Sequence[Parameter]) -> dict[str, str]:
    """The entry's parameters that an answer has, with their names there. It may be respelled."""
    own = entry.model
    names, meanings = (tuple(p.name for p in parameters), tuple(p.meaning for p in parameters))
    if meanings == own.meanings and (any(meanings) or names == own.names):
        return dict(zip(own.names, names, strict=True))
    return {
        name: names[meanings.index(meaning)]
        for name, meaning in zip(own.names, own.meanings, strict=True)
        if meaning and meaning in meanings and own.meanings.count(meaning) == 1
    }


def _rewritten(entry: CatalogueEntry, renamed: Mapping[str, str]) -> dict[str, str]:
    """The entry's quantities in the new names, but for those that need a parameter with none."""
    lacking = set(entry.model.names) - renamed.keys()
    return {
        title: _NAME.sub(lambda name: renamed.get(name[0], name[0]), text)
        for title, text in entry.derive.items()
        if lacking.isdisjoint(_NAME.findall(text))
    }
