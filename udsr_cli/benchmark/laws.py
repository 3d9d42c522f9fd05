"""Reads and checks the YAML lists of laws, tables and systems, both ours and users'."""

import keyword
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from udsr_cli.benchmark.cases import Case, Input, LabCase, Measured, SystemCase, TableFile
from udsr_cli.data.series_reading import MAX_STATES
from udsr_cli.data.text_yaml import check_keys, load_as_text
from udsr_cli.errors import UsageError, require_known_format
from udsr_cli.expression.operators import CONST, RESERVED_NAMES, TOKEN_NAMES
from udsr_cli.expression.parsing import parse, parse_with_parameters
from udsr_cli.files import digest_of
from udsr_cli.wording import counted

FORMAT_VERSION = 1
MAX_ROWS = 1_000_000


def read_laws(path: Path) -> list[Case]:
    """The laws, tables or systems of a list, each checked. Their group is the file's name."""
    try:
        stored = load_as_text(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise UsageError(f"Cannot read the list of laws {path}: {error}") from error
    if not isinstance(stored, dict) or not isinstance(stored.get("laws", []), list):
        raise UsageError(f"{path} must hold a list under the key `laws`, or map names to tables.")
    require_known_format(path, stored.pop("format_version", 1), FORMAT_VERSION)
    cases: dict[str, Case] = {}
    drawn = "laws" in stored
    for label, entry in enumerate(stored["laws"], 1) if drawn else stored.items():
        try:
            if drawn:
                case = _case(entry, path.stem)
            elif isinstance(entry, dict) and "rates" in entry:
                case = system_case(str(label), entry)
            else:
                case = _table(str(label), entry, path)
            for name in (case.name,) if case.table is None else (case.name, case.table):
                # Names become file names and parts of addresses.
                if not re.fullmatch(r"[A-Za-z0-9][\w.+-]{0,99}", name, re.ASCII):
                    raise UsageError(f"the name {name!r} may hold only letters, digits and _ . + -")
        except (ValueError, TypeError, OSError) as error:
            raise UsageError(f"{path}, law {label}: {error}") from error
        if case.name.lower() in cases:
            raise UsageError(f"{path} has two laws named {case.name}.")
        cases[case.name.lower()] = case
    if not cases:
        raise UsageError(f"{path} lists no laws.")
    return list(cases.values())


def _case(entry: Any, group: str) -> Case:
    _check_keys(entry, ("name", "formula"), ("inputs", "unit", "rows", "table", "lab"))
    if bool(entry.get("inputs")) == ("table" in entry):
        raise UsageError("give either `inputs` with their ranges, or a PMLB `table`.")
    inputs = tuple(_input(*item) for item in entry.get("inputs", {}).items())
    if inputs:
        parse(entry["formula"], [each.name for each in inputs])
    else:
        parse_with_parameters(entry["formula"], [])
    rows = entry.get("rows", str(Case.rows))
    if not rows.isdecimal() or not 2 <= int(rows) <= MAX_ROWS:
        raise UsageError(f"`rows` must be a whole number from 2 to {MAX_ROWS:,}, not {rows}.")
    if (lab := entry.get("lab", "off")) not in ("on", "off"):
        raise UsageError("`lab` must be on or off.")
    kind = LabCase if lab == "on" else Case
    unit, table = entry.get("unit"), entry.get("table")
    return kind(entry["name"], group, entry["formula"], inputs, unit, int(rows), table)


def system_case(name: str, entry: Any) -> SystemCase:
    _check_keys(entry, ("rates", "starts"), ())
    rates = entry["rates"]
    if not 1 <= len(rates) <= MAX_STATES or not all(isinstance(rate, str) for rate in rates):
        raise UsageError(f"`rates` must be a list of 1 to {MAX_STATES} formulas.")
    starts = tuple(tuple(map(float, each)) for each in entry["starts"] if isinstance(each, list))
    if list(map(len, starts)) != [len(rates)] * 2 or not np.isfinite(starts).all():
        raise UsageError("`starts` must be two lists, each with a number for every rate.")
    case = SystemCase(name, counted(len(rates), "state"), rates=tuple(rates), starts=starts)
    case.laws  # noqa: B018  (which parses them)
    return case


def _table(name: str, entry: Any, listed_in: Path) -> Case:
    if not isinstance(entry, dict):
        raise UsageError("expected a mapping with a `table`, and its `law` if it has one.")
    _check_keys(entry, (), ("law", "table", "pmlb", "fitted", "scale", "source"))
    if ("table" in entry) == ("pmlb" in entry):
        raise UsageError("give either the path of a `table`, or its name in `pmlb`.")
    if (scale := entry.get("scale", "linear")) not in ("linear", "log"):
        raise UsageError("`scale` must be linear or log.")
    fitted = tuple((key, float(value)) for key, value in entry.get("fitted", {}).items())
    path = listed_in.absolute().parent / entry["table"] if "table" in entry else None
    checksum = digest_of(path) if path else ""
    if "law" not in entry:
        if "fitted" in entry or "scale" in entry:
            raise UsageError("`law` is missing.")
        if path:
            return TableFile(name, listed_in.stem, path=path, checksum=checksum)
        return Case(name, listed_in.stem, table=entry["pmlb"])
    own = {"fitted": fitted, "scale": scale, "path": path, "checksum": checksum}
    return Measured(name, listed_in.stem, entry["law"], table=entry.get("pmlb"), **own)


def _input(name: str, entry: Any) -> Input:
    if (
        not name.isidentifier()
        or keyword.iskeyword(name)
        or name in (*RESERVED_NAMES, *TOKEN_NAMES[CONST:])
    ):
        raise UsageError(f"{name!r} cannot name an input.")
    entry = entry if isinstance(entry, dict) else {"range": entry}
    _check_keys(entry, ("range",), ("spacing", "unit"))
    if len(entry["range"]) != 2:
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


def _check_keys(entry: Any, required: tuple[str, ...], optional: tuple[str, ...]) -> None:
    kinds = {"inputs": dict, "fitted": dict, "range": list, "rates": list, "starts": list}
    check_keys(entry, {key: kinds.get(key, str) for key in required + optional}, required)
