"""`UsageError`, for mistakes that the user can fix, and the checks that raise it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

_DAMAGE = (ValueError, LookupError, OverflowError, TypeError, AttributeError, EOFError)


class UsageError(ValueError):
    """A mistake in the command, config or input. Its message is shown alone, with exit status 2."""


def require_between(key: str, value: float, lowest: float, highest: float) -> None:
    if not lowest <= value <= highest:
        raise UsageError(f"{key} must be from {lowest:g} to {highest:g}, not {value:g}.")


def require_one_of(key: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise UsageError(f"{key} must be one of {', '.join(choices)}, not {value!r}.")


def require_torch(purpose: str) -> None:
    """Raise UsageError without PyTorch, as on Intel Macs, where it has no current wheels."""
    if not find_spec("torch"):
        raise UsageError(f"{purpose} needs PyTorch, which is not installed.")


def require_known_format(what: object, version: object, latest: int) -> None:
    """Refuse a file unless its `format_version`, a number or text, is from 1 to the `latest`."""
    if not re.fullmatch("[1-9][0-9]{0,8}", str(version)):
        raise UsageError(f"{what} has no valid format_version. The latest is {latest}.")
    if int(str(version)) > latest:
        raise UsageError(f"{what} was written by a later release. Upgrade udsr to open it.")


@contextmanager
def damage_reported(what: object, *more: type[Exception], fault: str = "damaged") -> Iterator[None]:
    """Around code that takes a stored file on trust. Its errors, and `more`, become one message."""
    errors: tuple[type[Exception], ...] = (*_DAMAGE, *more)
    try:
        yield
    except UsageError:
        raise
    except errors as error:
        reason = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
        raise UsageError(f"{what} is {fault} ({reason}).") from None
