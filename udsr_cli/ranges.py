"""Dataclass fields that declare their valid values, and the base classes that check them."""

import math
from dataclasses import field, fields
from typing import Any, TypeVar

from udsr_cli.errors import UsageError, require_between, require_one_of

T = TypeVar("T")


def between(lowest: float, highest: float, *, default: T) -> T:
    """A field for a number in that range, ends included, or for None."""
    return field(default=default, metadata={"range": (lowest, highest)})


def one_of(*choices: str) -> str:
    """A field for one of these words. The first is the default."""
    return field(default=choices[0], metadata={"choices": choices})


class Checked:
    """Base of a dataclass whose `between` and `one_of` fields are checked when it is made.

    The class argument `prefix` goes before each field's name in the UsageError.
    """

    _prefix = ""

    def __init_subclass__(cls, prefix: str = "") -> None:
        cls._prefix = prefix

    def __post_init__(self: Any) -> None:
        for each in fields(self):
            key, value = self._prefix + each.name, getattr(self, each.name)
            if "choices" in each.metadata:
                require_one_of(key, value, each.metadata["choices"])
            elif "range" in each.metadata and value is not None:
                require_between(key, value, *each.metadata["range"])


class CheckedBudget:
    """Base of the dataclass of a key `budget`, whose fields are all limits."""

    def __post_init__(self) -> None:
        for name, limit in vars(self).items():
            if limit is not None and not 0 < limit < math.inf:
                raise UsageError(f"budget.{name} must be above 0, or null for no limit.")
