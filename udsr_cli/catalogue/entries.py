"""Reading the shipped catalogue, and a user's file of the same format."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from udsr_cli.catalogue.signatures import SIGNATURES
from udsr_cli.data.text_yaml import KIND_NAMES, check_keys, load_as_text
from udsr_cli.errors import UsageError, require_known_format, require_one_of
from udsr_cli.expression.definitions import read_definitions
from udsr_cli.expression.parsing import Definitions
from udsr_cli.models.curve import Curve
from udsr_cli.wording import did_you_mean

INPUTS = ("x", "z", "w")
BACKGROUND = "background"  # the kind of part that a sum has once at most
_FORMAT_VERSION = 1
_FOLDER = Path(__file__).parent
_MOST_BYTES = 1_000_000
_MOST_PARAMETERS = 12
# The keys of a file that its entries inherit, and the type of every key.
_INHERITED = {"field": str, **dict.fromkeys(("about", *INPUTS, "y"), list)}
_FILE_KEYS = _INHERITED | {
    "format_version": str,
    "models": list,
    "quantities": dict,
    "define": dict,
}
_ENTRY_KEYS = {
    **_INHERITED,
    **dict.fromkeys(("id", "name", "formula", "general_name", "same_as"), str),
    **dict.fromkeys(("staple", "empirical", "shows", "part"), str),
    "parameters": dict,
    "derive": dict,
    "signed": list,
    "aliases": list,
}


class Quantity(NamedTuple):
    """What a column can be, by the signs of it in a header."""

    words: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()  # which must be the whole header, but for a unit
    units: tuple[str, ...] = ()  # in which * stands for any text


@dataclass(frozen=True, eq=False, kw_only=True)
class CatalogueEntry:
    """One standard model. docs/catalogue.md says what each key means."""

    id: str
    model: Curve  # in the first of INPUTS, with its title and its parameters' names and meanings
    positive: list[int]  # the parameters that must be above zero
    field: str  # empty for a general shape
    about: tuple[str, ...]
    aliases: tuple[str, ...]
    # The quantities that each input and the target may be. Empty where any will do.
    inputs: tuple[frozenset[str], ...]
    target: frozenset[str]
    derive: Mapping[str, str]  # the quantities that its field reports, by their titles
    general_name: str | None
    same_as: str | None
    shows: str | None
    part: str | None
    is_staple: bool
    is_empirical: bool
    is_own: bool  # whether it is from the user's file
    # For a `Candidate`: the table's column that it takes for kelvin, though no header says so.
    assumed_kelvin: int | None = None


class Catalogue(NamedTuple):
    entries: Mapping[str, CatalogueEntry]  # by id
    quantities: Mapping[str, Quantity]

    def entry(self, id: str) -> CatalogueEntry:
        if id not in self.entries:
            hint = did_you_mean(id, self.entries) or "`udsr models` lists them."
            raise UsageError(f"The catalogue has no model {id[:60]!r}. {hint}")
        return self.entries[id]


def read_catalogue(choice: str) -> Catalogue:
    """For the key `catalogue`: on, off, or the path of a file that adds to the shipped one."""
    if choice == "off":
        return Catalogue({}, {})
    if choice == "on":
        return _shipped()
    try:
        if Path(choice).stat().st_size > _MOST_BYTES:
            raise UsageError(f"A catalogue may have at most {_MOST_BYTES:,} bytes.")
        return _with_own(Path(choice).read_bytes(), choice)
    except (OSError, yaml.YAMLError) as error:
        raise UsageError(f"catalogue must be on, off or a YAML file of models: {error}") from None


@cache
def _shipped() -> Catalogue:
    catalogue = Catalogue({}, {})
    general = _FOLDER / "quantities.yaml", _FOLDER / "general.yaml"
    for path in (*general, *sorted(_FOLDER.glob("fields/*.yaml"))):
        catalogue = _extended(catalogue, path.read_bytes(), path.name, is_own=False)
    return catalogue


@lru_cache(4)  # it is asked for with every working problem, and every run of a benchmark
def _with_own(content: bytes, path: str) -> Catalogue:
    return _extended(_shipped(), content, path, is_own=True)


def _extended(known: Catalogue, content: bytes, path: str, is_own: bool) -> Catalogue:
    stored, where = load_as_text(content), path
    if not isinstance(stored, dict) or stored.keys().isdisjoint(("models", "quantities")):
        raise UsageError(f"{path} must hold a list under the key `models`.")
    require_known_format(path, stored.get("format_version", 1), _FORMAT_VERSION)
    entries, quantities = dict(known.entries), dict(known.quantities)
    try:
        # Format 1 lets users keep notes under other keys and, in a file with no `field` or
        # `quantities`, under ours with another type.
        is_plain = stored.keys().isdisjoint(("field", "quantities"))
        stored = {
            key: value
            for key, value in stored.items()
            if key in _FILE_KEYS
            and (type(value) is _FILE_KEYS[key] or key == "models" or not is_plain)
        }
        _check_keys(stored, _FILE_KEYS)
        for name, signs in stored.get("quantities", {}).items():
            _check_keys(signs, dict.fromkeys(Quantity._fields, list))
            earlier = quantities.get(name, Quantity())._asdict()
            quantities[name] = Quantity(*((*old, *signs.get(k, ())) for k, old in earlier.items()))
        definitions = read_definitions(stored.get("define", {}), last_slots=True)
        inherited = {key: stored[key] for key in _INHERITED if key in stored}
        inherited["about"] = [*stored.get("about", ()), *filter(None, [stored.get("field")])]
        for number, given in enumerate(stored.get("models", ()), 1):
            where = f"{path}, model {number}"
            _check_keys(given, _ENTRY_KEYS)
            entry = _entry(inherited | given, definitions, Catalogue(entries, quantities), is_own)
            entries[entry.id] = entry
    except UsageError as error:
        raise UsageError(f"{where}: {error}") from None
    return Catalogue(entries, quantities)


def _check_keys(given: Any, kinds: Mapping[str, type]) -> None:
    check_keys(given, kinds)
    for key, value in given.items():
        items: Any = value.values() if isinstance(value, dict) else value
        may_nest = key in ("models", "quantities", "parameters")
        if not may_nest and not all(isinstance(item, str) for item in items):
            raise UsageError(f"`{key}` must be {KIND_NAMES[kinds[key]]} of plain values.")


def _entry(
    given: dict[str, Any], definitions: Definitions, known: Catalogue, is_own: bool
) -> CatalogueEntry:
    if not {"name", "formula"} <= given.keys():
        raise UsageError("it needs a `name` and a `formula`.")
    id, model = _id(given, known), _model(given, definitions)
    width, part = len(model.formula.variables), given.get("part")
    if part and (width > 1 or not model.count):
        raise UsageError("a part has x as its only input, and at least one parameter.")
    if part and part != BACKGROUND and model.linear != [0]:
        raise UsageError("a part must be its first parameter times a shape.")
    if "shows" in given:
        require_one_of("shows", given["shows"], tuple(SIGNATURES))
    if "same_as" in given and known.entry(given["same_as"]).field:
        raise UsageError("`same_as` must name a model that belongs to no field.")
    columns = [frozenset(given.get(key, ())) for key in (*INPUTS[:width], "y")]
    for name in sorted(frozenset().union(*columns)):
        if re.sub("^(log2?|ln) ", "", name) not in known.quantities:
            hint = did_you_mean(name, known.quantities) or "Add it under `quantities`."
            raise UsageError(f"{name!r} is not a known quantity. {hint}")
    return CatalogueEntry(
        id=id,
        model=replace(model, id=id),
        positive=[k for k, name in enumerate(model.names) if name not in given.get("signed", ())],
        field=given.get("field", ""),
        about=tuple(given.get("about", ())),
        aliases=tuple(given.get("aliases", ())),
        inputs=tuple(columns[:-1]),
        target=columns[-1],
        derive=given.get("derive", {}),
        general_name=given.get("general_name"),
        same_as=given.get("same_as"),
        shows=given.get("shows"),
        part=part,
        is_staple=is_own or given.get("staple") == "true",  # users list what they expect
        is_empirical=given.get("empirical") == "true",
        is_own=is_own,
    )


def _id(given: dict[str, Any], known: Catalogue) -> str:
    """The entry's own id, or else one that is made from its name."""
    if "id" not in given:
        plain = unicodedata.normalize("NFKD", given["name"].lower()).encode("ascii", "ignore")
        id = "_".join(re.findall(r"[a-z0-9]+", plain.decode()))
        id = id if id[:1].isalpha() else f"model_{id}".rstrip("_")
        while id in known.entries:
            id += "_own"
        return id
    if not re.fullmatch(r"[a-z][a-z0-9_]*", given["id"]):
        raise UsageError("an id begins with a to z, and holds only those, digits and _.")
    if given["id"] in known.entries:
        raise UsageError(f"the id {given['id']!r} is taken.")
    return str(given["id"])


def _model(given: dict[str, Any], definitions: Definitions) -> Curve:
    model = Curve.parse(given["formula"], INPUTS, definitions)
    used, meanings = model.formula.variables, given.get("parameters", {})
    are_in_order = used == set(range(len(used))) and (used or given.get("part") == BACKGROUND)
    if not are_in_order or model.count > _MOST_PARAMETERS:
        raise UsageError(
            "its inputs must be x, or x and z, or x, z and w, "
            f"with at most {_MOST_PARAMETERS} parameters."
        )
    for name in (*meanings, *given.get("signed", ())):
        if name not in model.names:
            raise UsageError(f"{name!r} is not a parameter of its formula.")
    texts = tuple(str(meanings.get(name, "")) for name in model.names)
    return replace(model, title=given["name"], meanings=texts)
