"""Catching Ctrl-C and SIGTERM, so that a command can save before it ends."""

import math
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

INTERRUPTS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def catching(signals: Iterable[int], on_signal: Callable[[], None]) -> Iterator[list[int]]:
    """Call `on_signal` in the place of each signal's handler. Yields the signals that came."""
    received: list[int] = []
    first = math.inf

    def handle(number: int, _: object) -> None:
        nonlocal first
        # A second Ctrl-C is the user insisting, unless `timeout` or `make` sent the first twice.
        if number == signal.SIGINT and time.monotonic() > first + 1:
            raise KeyboardInterrupt
        first = min(first, time.monotonic())
        received.append(number)
        on_signal()

    with _handling(signals, handle):
        yield received


def ending_at_once() -> AbstractContextManager[None]:
    """Inside, Ctrl-C and SIGTERM end the process as they do any other."""
    return _handling(INTERRUPTS, signal.SIG_DFL)


@contextmanager
def _handling(signals: Iterable[int], handler: Any) -> Iterator[None]:
    previous = {number: signal.signal(number, handler) for number in signals}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)
