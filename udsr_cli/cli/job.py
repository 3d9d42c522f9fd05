"""What a command's task is given, and the signals that stop it."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.console import Console

INTERRUPTS = (signal.SIGINT, signal.SIGTERM)


def plain_console(stderr: bool = True) -> Console:
    """A console that takes text for text: a column may be called `[red]` or `:smile:`."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


@dataclass
class Job:
    folder: Path  # the task creates it
    in_sweep: bool = False  # then other jobs share the terminal: print plain lines only
    stop: threading.Event = field(default_factory=threading.Event)  # once set, save and return
    console: Console = field(default_factory=plain_console)

    @property
    def prefix(self) -> str:
        """Of each line that it prints."""
        return f"[{self.folder.name}] " if self.in_sweep else ""

    @property
    def may_redraw(self) -> bool:
        """Whether it has a terminal to itself, for a bar or a live display."""
        return self.console.is_interactive and not self.in_sweep


# A task gets the command's typed config and its job. It fails by raising.
JobFunction = Callable[[Any, Job], None]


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
