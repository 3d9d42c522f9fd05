"""What a benchmark asks of a solver."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeVar

from udsr_cli.expression.formula import Floats, Formula


class Question(NamedTuple):
    """The training rows. A solver never gets the problem's name or its law."""

    X: Floats
    y: Floats
    names: tuple[str, ...] = ()
    units: dict[str, str] | None = None
    # The header of a measured table's target. A drawn law has none, and its names say nothing.
    target: str | None = None


class Answer(NamedTuple):
    formula: Formula
    found_by: str
    status: str
    stages: dict[str, dict[str, float]]
    # Distinct forms with their probabilities, the answer first. Empty if the solver has none.
    rivals: tuple[tuple[Formula, float], ...] = ()
    # From rows and a level to the lower and the upper ends, if the solver has intervals.
    interval: Callable[[Floats, float], Floats] | None = None
    # From a formula to what the answer would have been, had that been proposed too.
    given: Callable[[Formula], Formula] | None = None


class SystemAnswer(NamedTuple):
    formulas: list[Formula]  # in the states, and then time
    found_by: str
    status: str
    stages: dict[str, dict[str, float]]


Q = TypeVar("Q", contravariant=True)
A = TypeVar("A", covariant=True)


class Solver(Protocol[Q, A]):
    """From a `Question` to an `Answer`, or a `Series` to a `SystemAnswer`. It must pickle."""

    def warm_up(self) -> None:
        """Do the importing and compiling that a process does only once."""

    def solve(self, question: Q, /) -> A: ...
