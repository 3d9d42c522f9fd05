"""Benchmark problems, and the YAML lists in which both we and users write them."""

import hashlib
import keyword
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from udsr_cli.data.text_yaml import load_as_text
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.operators import CONST, RESERVED_NAMES, TOKEN_NAMES
from udsr_cli.expression.parsing import parse, parse_with_parameters
from udsr_cli.wording import did_you_mean

FORMAT_VERSION = 1
DEFAULT_ROWS = 1000
MAX_ROWS = 1_000_000

# Names become file names and parts of addresses.
_NAME = re.compile(r"[A-Za-z0-9][\w.+-]{0,99}", re.ASCII)


@dataclass(frozen=True)
class Input:
    name: str
    low: float
    high: float
    log_spaced: bool = False
    unit: str | None = None

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        if self.log_spaced:
            return self.low * (self.high / self.low) ** rng.random(count)
        return rng.uniform(self.low, self.high, count)


@dataclass(frozen=True)
class Case:
    """One problem of a suite: a law with ranges, a law with a PMLB table, or a table alone.

    With none of these it is synthetic: a law that is generated from its name.
    """

    name: str
    group: str  # the part of its suite that reports show separately
    formula: str | None = None
    inputs: tuple[Input, ...] = ()
    unit: str | None = None
    rows: int = DEFAULT_ROWS  # to train on, where they are drawn
    table: str | None = None


@dataclass(frozen=True)
class LabCase(Case):
    """A law that is in the lab setting even under lab=off."""


@dataclass(frozen=True)
class Measured(Case):
    """A table of measurements, from PMLB or a file, and the law that its field accepts."""

    fitted: tuple[tuple[str, float], ...] = ()  # the law's constants
    scale: str = "linear"  # or "log", on which residuals are taken
    # A case's repr is its identity, which goes by what the file holds and not by where it lies.
    path: Path | None = field(default=None, repr=False)
    checksum: str = ""


def read_laws(path: Path) -> list[Case]:
    """The laws or the measured tables of a list, each checked. Their group is the file's name."""
    try:
        stored = load_as_text(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise UsageError(f"Cannot read the list of laws {path}: {error}") from error
    if not isinstance(stored, dict) or not isinstance(stored.get("laws", []), list):
        raise UsageError(f"{path} must hold a list under the key `laws`, or map names to tables.")
    if stored.pop("format_version", "1") != str(FORMAT_VERSION):
        raise UsageError(f"{path} has a format_version that this release does not know.")
    cases: dict[str, Case] = {}
    drawn = "laws" in stored
    for label, entry in enumerate(stored["laws"], 1) if drawn else stored.items():
        try:
            case = _case(entry, path.stem) if drawn else _named(str(label), entry, path)
        except (ValueError, TypeError, OSError) as error:
            raise UsageError(f"{path}, law {label}: {error}") from error
        if case.name.lower() in cases:
            raise UsageError(f"{path} has two laws named {case.name}.")
        cases[case.name.lower()] = case
    if not cases:
        raise UsageError(f"{path} lists no laws.")
    return list(cases.values())


def _case(entry: Any, group: str) -> Case:
    check_keys(entry, ("name", "formula"), ("inputs", "unit", "rows", "table", "lab"))
    _check_values(entry, "inputs", entry["name"], entry.get("table"))
    if bool(entry.get("inputs")) == ("table" in entry):
        raise UsageError("give either `inputs` with their ranges, or a PMLB `table`.")
    inputs = tuple(_input(*item) for item in entry.get("inputs", {}).items())
    if inputs:
        parse(entry["formula"], [each.name for each in inputs])
    else:
        parse_with_parameters(entry["formula"], [])
    rows = entry.get("rows", str(DEFAULT_ROWS))
    if not rows.isdecimal() or not 2 <= int(rows) <= MAX_ROWS:
        raise UsageError(f"`rows` must be a whole number from 2 to {MAX_ROWS:,}, not {rows}.")
    unit, table = entry.get("unit"), entry.get("table")
    if (lab := entry.get("lab", "off")) not in ("on", "off"):
        raise UsageError("`lab` must be on or off.")
    kind = LabCase if lab == "on" else Case
    return kind(entry["name"], group, entry["formula"], inputs, unit, int(rows), table)


def _named(name: str, entry: Any, listed_in: Path) -> Case:
    if isinstance(entry, dict) and "rates" in entry:
        from udsr_cli.benchmark.systems.cases import system_case

        return system_case(name, entry)
    return _measured(name, entry, listed_in)


def _measured(name: str, entry: Any, listed_in: Path) -> Measured:
    check_keys(entry, ("law",), ("table", "pmlb", "fitted", "scale", "source"))
    _check_values(entry, "fitted", name, entry.get("pmlb"))
    if ("table" in entry) == ("pmlb" in entry):
        raise UsageError("give either the path of a `table`, or its name in `pmlb`.")
    if (scale := entry.get("scale", "linear")) not in ("linear", "log"):
        raise UsageError("`scale` must be linear or log.")
    fitted = tuple((key, float(value)) for key, value in entry.get("fitted", {}).items())
    path = listed_in.absolute().parent / entry["table"] if "table" in entry else None
    checksum = hashlib.sha256(path.read_bytes()).hexdigest() if path else ""
    own = {"fitted": fitted, "scale": scale, "path": path, "checksum": checksum}
    return Measured(name, listed_in.stem, entry["law"], table=entry.get("pmlb"), **own)


def _check_values(entry: dict[str, Any], mapping: str, *names: str | None) -> None:
    for key, value in entry.items():
        if not isinstance(value, dict if key == mapping else str):
            raise UsageError(f"`{key}` must be {'a mapping' if key == mapping else 'one value'}.")
    for name in (name for name in names if name is not None):
        check_name(name)


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise UsageError(f"the name {name!r} may hold only letters, digits and _ . + -")


def _input(name: str, entry: Any) -> Input:
    if (
        not name.isidentifier()
        or keyword.iskeyword(name)
        or name in (*RESERVED_NAMES, *TOKEN_NAMES[CONST:])
    ):
        raise UsageError(f"{name!r} cannot name an input.")
    entry = entry if isinstance(entry, dict) else {"range": entry}
    check_keys(entry, ("range",), ("spacing", "unit"))
    if not isinstance(entry["range"], list) or len(entry["range"]) != 2:
        raise UsageError(f"the range of {name} must be [low, high].")
    low, high = map(float, entry["range"])
    if not (low < high and math.isfinite(high - low)):
        raise UsageError(f"the range of {name} must be finite, with low below high.")
    spacing = entry.get("spacing", "uniform")
    if spacing not in ("uniform", "log"):
        raise UsageError(f"the spacing of {name} must be uniform or log.")
    if spacing == "log" and low <= 0 <= high:
        raise UsageError(f"{name} is log-spaced, so its range may not include zero.")
    return Input(name, low, high, spacing == "log", entry.get("unit"))


def check_keys(entry: Any, required: tuple[str, ...], optional: tuple[str, ...]) -> None:
    if not isinstance(entry, dict):
        raise UsageError(f"expected a mapping with {' and '.join(required)}.")
    for key in entry:
        if key not in required + optional:
            raise UsageError(f"unknown key {key!r}. {did_you_mean(key, required + optional, 0)}")
    for key in required:
        if key not in entry:
            raise UsageError(f"`{key}` is missing.")
