"""Building settings dataclasses from plain values with OmegaConf, and explaining mistakes."""

import copy
import dataclasses
import re
import types
import typing
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any, TypeVar

from udsr_cli.errors import UsageError
from udsr_cli.wording import did_you_mean

T = TypeVar("T")


@cache
def keys_of(schema: type) -> Mapping[str, Any]:
    """The type of each dotted key, with any `| None` left off."""
    keys = {}
    hints = typing.get_type_hints(schema)
    for field in dataclasses.fields(schema):
        kind = hints[field.name]
        if typing.get_origin(kind) in (types.UnionType, typing.Union):
            kind = typing.get_args(kind)[0]
        if dataclasses.is_dataclass(kind):
            inner = keys_of(typing.cast(type, kind))
            keys.update({f"{field.name}.{key}": value for key, value in inner.items()})
        else:
            keys[field.name] = kind
    return keys


def flatten(values: Mapping[str, Any], keys: Collection[str], prefix: str = "") -> dict[str, Any]:
    """Nested values under dotted keys. The value of one of `keys` stays whole."""
    flat = {}
    for name, value in values.items():
        key = f"{prefix}{name}"
        if isinstance(value, Mapping) and key not in keys:
            flat.update(flatten(value, keys, f"{key}."))
        else:
            flat[key] = value
    return flat


def unknown_key(key: str, known: Collection[str]) -> UsageError:
    inside = [name for name in known if name.startswith(f"{key}.")]
    if inside:
        return UsageError(f"{key!r} is a section. Set one of its keys: {', '.join(inside)}.")
    meant = next((name for name in known if name.endswith(f".{key}")), key)
    top = ", ".join(dict.fromkeys(name.partition(".")[0] for name in known))
    hint = did_you_mean(meant, known) or f"Choose from {top}."
    return UsageError(f"Unknown key {key!r}. {hint}")


def wrong_type(key: str, value: Any, kind: Any) -> UsageError:
    wanted = {
        bool: "true or false",
        int: "a whole number",
        float: "a number",
        str: "text",
        list: "a list, as in [a, b]",
        dict: "a mapping, as in {name: value}",
    }[typing.get_origin(kind) or kind]
    return UsageError(f"{key} must be {wanted}, not {value!r}.")


def literal(value: Any) -> Any:
    """`value`, with its text escaped so that OmegaConf takes no `${` in it for interpolation."""
    if hasattr(value, "tolist"):  # OmegaConf refuses NumPy's numbers and arrays
        value = value.tolist()
    if isinstance(value, str):
        return re.sub(r"(\\*)\$\{", r"\1\1\\${", value)
    if isinstance(value, Mapping):
        return {key: literal(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [literal(item) for item in value]
    return value


@cache
def _defaults(schema: type) -> tuple[Any, dict[str, Any]]:
    """The schema's node, which is quicker to copy than to make, and its values by dotted key."""
    from omegaconf import OmegaConf

    node = OmegaConf.structured(schema)
    values = typing.cast(dict[str, Any], OmegaConf.to_container(node))
    return node, flatten(values, keys_of(schema))


def structured(schema: type, values: Mapping[str, Any]) -> Any:
    """The OmegaConf node of the dataclass `schema`, with `values` in the place of its defaults."""
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    node, defaults = _defaults(schema)
    node = copy.deepcopy(node)
    keys = keys_of(schema)
    for key, value in flatten(values, keys).items():
        if key not in keys:
            raise unknown_key(key, keys)
        if key in defaults and value is defaults[key]:  # as most are, and an update is slow
            continue
        try:
            OmegaConf.update(node, key, literal(value), merge=False)
        except OmegaConfBaseException:
            raise wrong_type(key, value, keys[key]) from None
    return node


def build(schema: type[T], values: Mapping[str, Any]) -> T:
    """An instance of the dataclass `schema`. Keys may be nested or dotted."""
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    try:
        return typing.cast(T, OmegaConf.to_object(structured(schema, values)))
    except OmegaConfBaseException as error:
        raise UsageError(f"{error.full_key}: {str(error).splitlines()[0]}") from None
