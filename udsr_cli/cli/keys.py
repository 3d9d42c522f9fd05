"""The `key=value` arguments of the commands that have a few keys of their own and no groups."""

import argparse
import re
from collections.abc import Sequence
from typing import TypeVar, cast

from udsr_cli.cli.overrides import variants
from udsr_cli.errors import UsageError
from udsr_cli.runs.schema import build, keys_of
from udsr_cli.wording import did_you_mean

T = TypeVar("T")


def allow_leading_minus(parser: argparse.ArgumentParser) -> None:
    """Let a formula such as -a*t stand among the keys. It would be taken for an option."""
    parser._negative_number_matcher = re.compile(r"-(?!h$|-)")


def read_keys(schema: type[T], arguments: Sequence[str]) -> T:
    keys = keys_of(cast(type, schema))
    for argument in arguments:
        if (key := argument.partition("=")[0]) not in keys:
            hint = did_you_mean(key, keys) or f"This command takes {', '.join(keys)}."
            raise UsageError(f"Unknown key {key!r}. {hint}")
    (variant,) = variants(arguments, schema, {}, sweep=False)
    pairs = (override.split("=", 1) for override in variant.overrides)
    numbers = {key: None if text == "null" else text for key, text in pairs}
    return build(schema, {**numbers, **variant.texts})
