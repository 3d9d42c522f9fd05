"""Reading models.yaml, and the user's own file of the same format."""

import math
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from udsr_cli.data.text_yaml import load_as_text
from udsr_cli.errors import UsageError
from udsr_cli.models.curve import Curve
from udsr_cli.tuning import STAPLE_ODDS

SHIPPED = Path(__file__).with_name("models.yaml")
INPUTS = ("x", "z", "w")
_KEYS = ("name", "formula", "parameters", "signed", "staple")
_MOST_BYTES = 1_000_000
_MOST_PARAMETERS = 12


class CatalogueEntry(NamedTuple):
    model: Curve  # in the first of INPUTS, with its price
    positive: list[int]  # the parameters that must be above zero


def read_catalogue(choice: str) -> list[CatalogueEntry]:
    """The entries for the key `catalogue`, the likeliest first."""
    if choice == "off":
        return []
    # Users list what they expect, so each of theirs is a staple.
    found = ([] if choice == "on" else _read(Path(choice), True)) + _read(SHIPPED, False)
    odds = [STAPLE_ODDS if staple else 1 for _, staple in found]
    entries = (
        entry._replace(model=replace(entry.model, nats=math.log(sum(odds) / own)))
        for (entry, _), own in zip(found, odds, strict=True)
    )
    return sorted(entries, key=lambda entry: entry.model.nats or 0)


def _read(path: Path, staples: bool) -> list[tuple[CatalogueEntry, bool]]:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise UsageError(f"A catalogue may have at most {_MOST_BYTES:,} bytes.")
        return _parse(path.read_bytes(), path, staples)
    except (OSError, yaml.YAMLError) as error:
        raise UsageError(f"catalogue must be on, off or a YAML file of models: {error}") from None


@lru_cache(4)  # it is asked for with every working problem, and every run of a benchmark
def _parse(content: bytes, path: Path, staples: bool) -> list[tuple[CatalogueEntry, bool]]:
    stored = load_as_text(content)
    if not isinstance(stored, dict) or not isinstance(stored.get("models"), list):
        raise UsageError(f"{path} must hold a list under the key `models`.")
    if stored.get("format_version", "1") != "1":
        raise UsageError(f"{path} has a format_version that this release does not know.")
    found = []
    for number, given in enumerate(stored["models"], 1):
        try:
            found.append((_entry(given), staples or given.get("staple") == "true"))
        except UsageError as error:
            raise UsageError(f"{path}, model {number}: {error}") from None
    return found


def _entry(given: Any) -> CatalogueEntry:
    if not isinstance(given, dict) or not all(isinstance(given.get(k), str) for k in _KEYS[:2]):
        raise UsageError("it needs a `name` and a `formula`.")
    for key in given.keys() - _KEYS:
        raise UsageError(f"unknown key {key!r}. The keys are {', '.join(_KEYS)}.")
    model = Curve.parse(given["formula"], INPUTS)
    used = model.formula.variables
    if not used or used != set(range(len(used))) or model.count > _MOST_PARAMETERS:
        raise UsageError(
            "its inputs must be x, or x and z, or x, z and w, "
            f"with at most {_MOST_PARAMETERS} parameters."
        )
    meanings, signed = given.get("parameters", {}), given.get("signed", [])
    if not isinstance(meanings, dict) or not isinstance(signed, list):
        raise UsageError("`parameters` is a mapping to their meanings, and `signed` a list.")
    for name in (name for name in (*meanings, *signed) if name not in model.names):
        raise UsageError(f"{name!r} is not a parameter of its formula.")
    texts = tuple(str(meanings.get(name, "")) for name in model.names)
    positive = [k for k, name in enumerate(model.names) if name not in signed]
    return CatalogueEntry(replace(model, title=given["name"], meanings=texts), positive)
