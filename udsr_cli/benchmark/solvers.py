"""What a benchmark asks of a solver."""

from typing import NamedTuple, Protocol

from udsr_cli.expression.formula import Floats, Formula


class Answer(NamedTuple):
    formula: Formula
    found_by: str
    status: str
    stages: dict[str, dict[str, float]]
    # Distinct forms with their probabilities, the answer first. Empty if the solver has none.
    rivals: tuple[tuple[Formula, float], ...] = ()


class Solver(Protocol):
    """Sent to each worker. It gets the training rows, and never the problem's name or law."""

    def warm_up(self) -> None:
        """Do the importing and compiling that a process does only once."""

    def solve(
        self, X: Floats, y: Floats, names: tuple[str, ...], units: dict[str, str] | None
    ) -> Answer: ...
