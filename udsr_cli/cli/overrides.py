"""The `key=value` arguments of a command, checked against the schema and sorted for Hydra.

Hydra's grammar rejects much ordinary text (`period (yr)`, `θ`, `m/s^2`), and has no way to quote
the keys of a mapping. So the values of text keys are read here and laid over the composed config.
Groups, numbers and `hydra.*` go to Hydra as they are, with its `range()`.
Every key takes `choice()`, and a group `glob()`.
"""

import itertools
import re
import typing
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob
from hydra.errors import HydraException

from udsr_cli.data.settings import Names
from udsr_cli.errors import UsageError
from udsr_cli.runs.schema import keys_of, unknown_key, wrong_type

# A quote opens a string only at the start of an item: Young's modulus has none.
_STRING = r"""(?:^|(?<=[,:\[{]))\s*(['"]).*?\1"""
_TIME_OF_DAY = r"(?<=\d[ T])\d\d?:\d\d[\d:.+-]*"


@dataclass
class Variant:
    """One combination of the values given. Outside a sweep there is only one."""

    overrides: list[str] = field(default_factory=list)  # for Hydra
    texts: dict[str, Any] = field(default_factory=dict)  # the values of text keys
    swept: dict[str, str] = field(default_factory=dict)  # what sets it apart in its sweep


def variants(
    arguments: Sequence[str], schema: type, groups: Mapping[str, list[str]], sweep: bool
) -> list[Variant]:
    """`groups` has the options of each config group. One that must be added is named `+group`."""
    keys = keys_of(schema)
    given: dict[str, str] = {}
    for argument in arguments:
        key, equals, text = argument.partition("=")
        if not equals:
            raise UsageError(f"{argument!r} is not of the form key=value.")
        if not is_hydras(key):  # Hydra's + is left off, or supplied where it is needed
            key = key.lstrip("+")
            key = f"+{key}" if f"+{key}" in groups else key
        if not (key in keys or key in groups or is_hydras(key)):
            raise unknown_key(key, [*groups, "out", *keys])
        given[key] = text

    choices = []
    for key, text in given.items():
        if _is_text(keys.get(key)):
            values = _texts(key, text, sweep)
        else:
            values = _values(key, text, keys.get(key), groups.get(key, []))
        if len(values) > 1 and not sweep:
            raise UsageError(f"{key}={text} gives several values. Add -m to sweep over them.")
        if not values:
            raise UsageError(f"{key}={text} gives no values.")
        choices.append(list(dict.fromkeys(values)))
    found = []
    for combination in itertools.product(*choices):
        variant = Variant()
        for key, text, values in zip(given, combination, choices, strict=True):
            if _is_text(keys.get(key)):
                variant.texts[key] = _read(key, text, keys[key])
            else:
                variant.overrides.append(f"{key}={text}")
            if len(values) > 1:
                variant.swept[key.lstrip("+")] = unquoted(text)
        found.append(variant)
    return found


def quoted(text: str) -> str:
    """`text` as one string of Hydra's grammar.

    That escapes a quote, and doubles only the backslashes before a quote or the end.
    """
    return "'" + re.sub(r"(\\*)('|\Z)", lambda m: m[1] * 2 + "\\" * len(m[2]) + m[2], text) + "'"


def is_hydras(key: str) -> bool:
    return key.lstrip("+").startswith(("hydra.", "hydra/"))


def _is_text(kind: Any) -> bool:
    return kind in (str, Names) or str in typing.get_args(kind)


def _texts(key: str, text: str, sweep: bool) -> list[str]:
    """The values of a text key. Outside a sweep, a comma is part of the text."""
    if sweep and text.startswith("glob("):
        raise UsageError(f"glob() is for config groups, such as preset. List the values of {key}.")
    parts = list(_split(text, ","))
    if len(parts) == 1 and (choice := re.fullmatch(r"choice\((.*)\)", text)):
        values = list(_split(choice[1], ","))
        if sweep or len(values) > 1:
            return values
    return parts if sweep else [text]


def _values(key: str, text: str, kind: Any, options: list[str]) -> list[str]:
    """The values of any other key, in Hydra's grammar. `kind` is None for groups and `hydra.*`."""
    try:
        (override,) = OverridesParser.create().parse_overrides([f"{key}={text}"])
        if isinstance(pattern := override.value(), Glob):
            values = pattern.filter(options)
        else:
            is_sweep = override.is_sweep_override()
            values = list(override.sweep_string_iterator()) if is_sweep else [text]
    except HydraException:
        if kind is not None:
            raise wrong_type(key, text, kind) from None
        values = [quoted(text)]
    if kind is int:  # Hydra takes 1e6 for a float
        values = [str(int(float(v))) if re.fullmatch(r"\d+e\d\d?", v) else v for v in values]
    elif kind is None and not is_hydras(key):  # Hydra takes the group option `false` for a bool
        values = [quoted(unquoted(value)) for value in values]
    return values


def _read(key: str, text: str, kind: Any) -> Any:
    """A value of type `kind`. A list needs no brackets, and text no quotes."""
    container = typing.get_origin(kind)
    if text == "null":
        return None
    if kind is Names:  # one name in brackets stays as it is, since [S] may be a header
        names = _read(key, text, list[str])
        return names if text.startswith("[") and len(names) != 1 else unquoted(text)
    if container is None:
        return unquoted(text)
    text = text.strip()
    opening, closing = "[]" if container is list else "{}"
    if text.startswith(opening) and text.endswith(closing):
        text = text[1:-1]
    items = [item for item in _split(text, ",") if item]
    inner = typing.get_args(kind)[-1]
    if container is list:
        return [_read(key, item, inner) for item in items]
    pairs = [list(_split(item, ":")) for item in items]
    if any(len(pair) < 2 for pair in pairs):
        raise wrong_type(key, text, kind)
    return {unquoted(":".join(name)): _read(key, value, inner) for *name, value in pairs}


def _split(text: str, separator: str) -> Iterator[str]:
    """Split at the separators that stand outside brackets, quotes and a date's time of day."""
    depth = start = 0
    for match in re.finditer(f"{_STRING}|{_TIME_OF_DAY}|.", text, re.DOTALL):
        depth += (match[0] in "([{") - (match[0] in ")]}")
        if match[0] == separator and depth <= 0:
            yield text[start : match.start()].strip()
            start = match.end()
    yield text[start:].strip()


def unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
