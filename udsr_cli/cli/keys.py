"""The `key=value` arguments of the commands that have a few keys of their own and no groups."""

import argparse
import re
from collections.abc import Sequence
from typing import TypeVar, cast

from udsr_cli.cli.overrides import variants
from udsr_cli.runs.schema import build, keys_of, unknown_key

T = TypeVar("T")


def add_keys(parser: argparse.ArgumentParser, about: str) -> None:
    parser.add_argument("keys", nargs="*", default=[], metavar="key=value", help=about)


def is_key(word: str) -> bool:
    """Whether it has the form key=value, and so is no formula or search word."""
    return re.match(r"[\w.]+=", word) is not None


def allow_leading_minus(parser: argparse.ArgumentParser) -> None:
    """Let a formula such as -a*t stand among the keys. It would be taken for an option."""
    parser._negative_number_matcher = re.compile(r"-(?!h$|-)")


def read_keys(schema: type[T], arguments: Sequence[str]) -> T:
    keys = keys_of(cast(type, schema))
    for argument in arguments:
        if (key := argument.partition("=")[0]) not in keys:
            raise unknown_key(key, keys)
    (variant,) = variants(arguments, schema, {}, sweep=False)
    pairs = (override.split("=", 1) for override in variant.overrides)
    numbers = {key: None if text == "null" else text for key, text in pairs}
    return build(schema, {**numbers, **variant.texts})
