"""How a run tells its caller what is going on. Nothing in this layer prints."""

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
