"""All that the scheduler knows of a method: what it is handed, and what it gives back."""

from __future__ import annotations

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from udsr_cli.catalogue.context import Context
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import Problem
from udsr_cli.proposers.settings import ProposerSettings
from udsr_cli.proposers.simplify.units import Units
from udsr_cli.proposers.subproblems import Division, Tree
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.settings import AnswerSettings

State = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Task:
    """What a method is asked to solve: the table or a sub-problem, with limits and settings."""

    problem: Problem
    limits: Limits
    settings: ProposerSettings
    is_whole: bool = True  # the table, or a working problem that stands for it
    is_examined: bool = False  # whether symmetries and separability have been looked for
    is_coarse: bool = False  # whether its rows are mostly noise, as in a working problem for counts
    answer: CurveFit | None = None  # the problem's best fit, when the task was made
    # What its columns are. None where standard models have no place, as in a sub-problem.
    context: Context | None = None
    # Only the whole table has these.
    units: Units | None = None
    guesses: tuple[Formula, ...] = ()
    front_type: Callable[[Any, Limits, AnswerSettings], Any] = CurveFront

    @property
    def grows_formulas(self) -> bool:
        """Whether GP is on, and its helpers may add terms with fitted coefficients."""
        settings = self.settings
        is_on = settings.gp.enabled and settings.constants.enabled
        return is_on and self.limits.allows(op.ADD, op.MUL)

    def front(self) -> Any:
        """A new front for the problem."""
        return self.front_type(self.problem, self.limits, self.settings.answer)


class News(NamedTuple):
    """What a step is handed."""

    fits: Sequence[CurveFit] = ()  # what others have found since the proposer's last step
    divisions: Sequence[Division] = ()  # for a method that `joins`
    seeds: Sequence[Formula] = ()  # for one that `breeds`


class StepOutput(NamedTuple):
    """What a step gives back."""

    fits: list[CurveFit]  # that are new on its front
    tree: Tree | None  # new sub-problems, under a root that is the task's problem
    notes: Sequence[str]  # for the user
    finished: bool
    seeds: Sequence[Formula] = ()  # candidates that are worth breeding from, whatever their fit


class Proposer(ABC):
    """One method at work on one task. Its front is its own, so it changes nothing of others'."""

    notes: Sequence[str] = ()  # for the user
    tree: Tree | None = None  # new sub-problems, until the step ends

    def __init__(self, front: CurveFront) -> None:
        self.front = front
        self.seeds: list[Formula] = []  # for the methods that breed, until the step ends

    def step(self, news: News, quota: Budget) -> StepOutput:
        """Take in the news, run until the quota is spent, and return what is new since then."""
        for fit in news.fits:
            self.front.insert(fit)
        known = set(self.front.fits)
        self.hear(news)
        self.run(quota)
        fits = [fit for fit in self.front.fits if fit not in known]
        output = StepOutput(fits, self.tree, self.notes, self.finished, self.seeds)
        self.tree, self.seeds = None, []
        return output

    @abstractmethod
    def run(self, budget: Budget) -> None:
        """Offer formulas to the front, and pause when the budget is spent."""

    def hear(self, news: News) -> None:  # noqa: B027  (most only read their front)
        """Called before each run, once the news is on the front."""

    @property
    def finished(self) -> bool:
        """Whether it has nothing left to try."""
        return False

    def state(self) -> dict[str, np.ndarray]:
        """What another process needs to go on, besides the front and the random generator."""
        return {}

    def restore(self, state: State) -> None:  # noqa: B027
        """Take back a `state`. It may come from a file: ValueError or KeyError rejects it."""

    def release(self) -> None:
        """Drop all that it holds, after its last step.

        A paused proposer and its generator refer to each other. Python's collector counts objects,
        not their arrays, so it would let those of many runs pile up.
        """
        vars(self).clear()


class Stepper(Proposer):
    """A proposer that is written as a generator, and can pause wherever that yields."""

    def __init__(self, front: CurveFront) -> None:
        super().__init__(front)
        self._steps = self._work()
        self.is_over = False  # set when the generator ends
        self.done = 0  # for one that works through a fixed list: its place, which is its state

    @abstractmethod
    def _work(self) -> Iterator[int]:
        """Yields the evaluations of each step. It begins at the first run, after any `restore`."""

    @property
    def finished(self) -> bool:
        return self.is_over or self.front.exact

    def state(self) -> dict[str, np.ndarray]:
        return {"done": np.array(self.done)}

    def restore(self, state: State) -> None:
        self.done = max(int(state.get("done", 0)), 0)

    # Trial formulas overflow and divide by zero as a matter of course, and lose for it.
    @np.errstate(all="ignore")
    def run(self, budget: Budget) -> None:
        while not self.finished and not budget.exhausted:
            if (evaluations := next(self._steps, None)) is None:
                self.is_over = True
            else:
                budget.spend(evaluations)


class Joiner(Proposer):
    """The proposer of a method that `joins`: it tries each formula of the sub-problems once."""

    def __init__(self, front: CurveFront) -> None:
        super().__init__(front)
        self.divisions: Sequence[Division] = ()
        self.tried: set[int] = set()  # by `fingerprint`
        self.is_waiting = False  # for new formulas

    def hear(self, news: News) -> None:
        self.divisions, self.is_waiting = news.divisions, False

    @property
    def finished(self) -> bool:
        return self.is_waiting

    def state(self) -> dict[str, np.ndarray]:
        return {"tried": np.fromiter(self.tried, np.int64)}

    def restore(self, state: State) -> None:
        self.tried = set(state["tried"].tolist())


def fingerprint(*values: object) -> int:
    """A hash of their `repr`, which unlike Python's own is the same in every process."""
    return int.from_bytes(hashlib.sha256(repr(values).encode()).digest()[:7])


def packed(value: Any) -> np.ndarray:
    """As JSON, for a state, which holds only arrays."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def under(prefix: str, arrays: State) -> dict[str, np.ndarray]:
    """The arrays whose names begin so, by the rest of their names."""
    return {n.removeprefix(prefix): array for n, array in arrays.items() if n.startswith(prefix)}


def unpacked(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


@dataclass(frozen=True)
class Method:
    """How to start one kind of proposer, and how the scheduler is to treat it."""

    name: str  # its folder's
    stage: str  # whose command runs it, whose ledger is charged and whose artifact holds its state
    start: Callable[[Task, CurveFront, np.random.Generator], Proposer]  # given a new front
    # Its share of the time while it gains, where DSR with GP has 1. 0 leaves it out.
    weight: Callable[[Task], float]
    # The length of a turn by the clock, and by count. The two should take about as long.
    seconds: float = 0.1
    evaluations: int = 4000
    delay: int = 0  # how many of its turns it lets pass before its first
    # If it cannot pause: the share of the time left that its one step may take.
    one_step: float | None = None
    endless: bool = False  # it never finishes, and several can work on one task
    returns: bool = False  # once finished, it looks again when the answer has changed
    gives_up: bool = False  # it tells for itself when only noise is left
    aims_long: bool = False  # beside GP, it only adds formulas that are too long for that
    joins: bool = False  # it works from the sub-problems' formulas, as soon as those change
    breeds: bool = False  # it is handed the others' seeds
    poses: bool = False  # it works only on problems that are not plain, and `joins` those it poses
    refits: bool = False  # it also works on those, since it fits under their specification
    stays: Callable[[Task], bool] = lambda _: False  # whether it needs the caller's process
    is_vital: Callable[[Task], bool] = lambda _: False  # whether its failure ends the run
    kernels: str = "fit"  # the group that must be compiled first: see `warm_up`
