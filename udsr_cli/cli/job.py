"""`Job`: the folder, the console and the stop flag that a command's task is given."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.console import Console


def plain_console(stderr: bool = True) -> Console:
    """A console that reads no markup, since a column may be called `[red]` or `:smile:`."""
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
