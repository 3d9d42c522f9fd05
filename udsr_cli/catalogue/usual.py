"""The quantities that a field reports for a standard model, or for each part of a composite."""

import re
from collections.abc import Sequence
from itertools import groupby

from udsr_cli.catalogue.entries import Catalogue
from udsr_cli.models.parameter import Parameter


def usual_quantities(
    id: str, title: str, parameters: Sequence[Parameter], catalogue: Catalogue
) -> dict[str, str]:
    """Formulas for `udsr derive`, by their titles. Outside its field a model has none."""
    if entry := catalogue.entries.get(id):
        return dict(entry.derive) if title == entry.model.title else {}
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
        for name, text in entry.derive.items():
            pieces = re.split(r"([^\W\d]\w*)", text)
            if renamed.keys() & pieces:  # a feature would be that of the whole curve
                found[f"{name} of {part}"] = "".join(renamed.get(each, each) for each in pieces)
    return found
