"""Loading the YAML files that users write: catalogues of models, and lists of laws."""

from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from udsr_cli.errors import UsageError
from udsr_cli.wording import did_you_mean

KIND_NAMES: dict[type, str] = {str: "one value", list: "a list", dict: "a mapping"}


def load_as_text(content: bytes) -> Any:
    """Every scalar stays text, so that 1e-3 is a number and a name may be `on` or `no`."""
    return yaml.load(content, getattr(yaml, "CBaseLoader", yaml.BaseLoader))


def check_keys(given: Any, kinds: Mapping[str, type], required: Sequence[str] = ()) -> None:
    """Raise UsageError unless it is a mapping with the `required` keys, and of these `kinds`."""
    if not isinstance(given, dict):
        wanted = " and ".join(required) or f"some of the keys {', '.join(kinds)}"
        raise UsageError(f"expected a mapping with {wanted}.")
    for key, value in given.items():
        if key not in kinds:
            raise UsageError(f"unknown key {key!r}. {did_you_mean(key, list(kinds), 0)}")
        if not isinstance(value, kinds[key]):
            raise UsageError(f"`{key}` must be {KIND_NAMES[kinds[key]]}.")
    for key in required:
        if key not in given:
            raise UsageError(f"`{key}` is missing.")
