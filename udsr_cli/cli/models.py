"""`udsr models`: the catalogue's entries, or those that match some words."""

import argparse
from dataclasses import dataclass
from itertools import groupby

from udsr_cli.catalogue.context import mention
from udsr_cli.catalogue.entries import INPUTS, CatalogueEntry, read_catalogue
from udsr_cli.cli.keys import is_key, read_keys
from udsr_cli.cli.printing import print_notes
from udsr_cli.errors import UsageError
from udsr_cli.wording import printable


@dataclass
class ModelsSettings:
    # on, or the path of a YAML file that adds to the shipped entries.
    catalogue: str = "on"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        default=[],
        metavar="WORDS",
        help="of a field, a name, a quantity or a parameter's meaning; or catalogue=FILE.yaml",
    )


def run(arguments: argparse.Namespace) -> int:
    settings = read_keys(ModelsSettings, list(filter(is_key, arguments.words)))
    words = [word for text in arguments.words if not is_key(text) for word in text.split()]
    entries = [e for e in read_catalogue(settings.catalogue).entries.values() if _matches(e, words)]
    if not entries:
        raise UsageError(f"No model matches {' '.join(words)!r}. `udsr models` lists them all.")
    for field, members in groupby(entries, lambda entry: entry.field):
        print(printable(field or "General shapes"))
        for entry in members:
            print(*map(printable, _lines(entry)), sep="\n")
        print()
    print_notes("Use one as in `udsr fit DATA model=ID`.")
    return 0


def _matches(entry: CatalogueEntry, words: list[str]) -> bool:
    """Whether every word begins one in its description."""
    model = entry.model
    columns = frozenset().union(*entry.inputs, entry.target)
    names = entry.id, entry.field, model.title or "", *entry.aliases
    texts = *names, *model.meanings, *entry.about, *columns
    return all(mention(texts, [word], whole=False) for word in words)


def _lines(entry: CatalogueEntry) -> list[str]:
    model = entry.model
    pairs = zip(model.names, model.meanings, strict=True)
    columns = zip((*INPUTS[: len(entry.inputs)], "y"), (*entry.inputs, entry.target), strict=True)
    lines = [
        f"y = {model.form(INPUTS)}",
        "; ".join(f"{name}: {meaning}".removesuffix(": ") for name, meaning in pairs),
        "; ".join(f"{title} = {text}" for title, text in entry.derive.items()),
        "; ".join(f"{name} is {' or '.join(sorted(own))}" for name, own in columns if own),
    ]
    return [f"  {entry.id}: {model.title}", *(f"      {line}" for line in lines if line)]
