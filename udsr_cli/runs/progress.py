"""`Observer`: the callbacks by which a run reports progress, since nothing here prints."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Best:
    expression: str  # rounded for display
    size: int
    error: float


@dataclass(frozen=True)
class Progress:
    stage: str
    seconds: float
    evaluations: int
    best: Best | None


class Observer:
    """Ignores everything. A display overrides these."""

    def say(self, message: str) -> None:
        """A line for the user, in plain text."""

    def show(self, progress: Progress) -> None:
        """Called several times a second."""
