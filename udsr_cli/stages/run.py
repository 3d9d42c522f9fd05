"""The state that the stages of a run share: problem, tree, fronts and what has been spent."""

import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from threading import Event
from typing import Any, Protocol

import numpy as np

from udsr_cli.data.table import Table
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.printing import to_text
from udsr_cli.inference.budget import Budget
from udsr_cli.inference.front import Front
from udsr_cli.inference.judge import Fit
from udsr_cli.inference.problem import Problem, make_problem, split_rows
from udsr_cli.proposers.catalogue.entries import read_catalogue
from udsr_cli.proposers.simplify.tree import Node, Tree
from udsr_cli.proposers.warm_up import prepare_kernels
from udsr_cli.stages.folder import PROGRESS, Arrays, RunFolder
from udsr_cli.stages.graph import COMBINE, SIMPLIFY, Stage
from udsr_cli.stages.progress import Best, Observer, Progress
from udsr_cli.stages.scoring import Split, display_digits
from udsr_cli.stages.settings import Settings

CHECKPOINT_SECONDS = 2.0
# Where the disk is slow, checkpoints grow rarer so as to take no more than this share of the time.
_CHECKPOINT_SHARE = 0.02


def generator(seed: int, purpose: str, node: int = 0) -> np.random.Generator:
    """A stream of its own for each purpose, so that the order of the stages does not matter."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), node])


def pose(table: Table, settings: Settings) -> tuple[Split, Problem]:
    split = split_rows(len(table.y), generator(settings.seed, "split"))
    return split, make_problem(
        table.X, table.y, split, table.weights, settings.loss, settings.errors is not None
    )


@dataclass
class Spending:
    seconds: float = 0.0
    evaluations: int = 0

    @contextmanager
    def counting(self, budget: Budget) -> Iterator[None]:
        started, spent = time.monotonic(), budget.spent
        yield
        self.seconds += time.monotonic() - started
        self.evaluations += int(budget.spent - spent)


class Artifact(Protocol):
    def to_state(self) -> tuple[dict[str, Any], Arrays]: ...


class Run:
    def __init__(
        self, table: Table, settings: Settings, observer: Observer, stop: Event | None, start: float
    ) -> None:
        """`start` is the `time.monotonic()` from which this sitting is charged."""
        self.table, self.settings, self.observer = table, settings, observer
        self.stop = stop or Event()
        self.limits = Limits.from_settings(settings, table.names)
        self.split, self.problem = pose(table, settings)
        self.tree = Tree([Node(self.problem)])
        self.simplified = False
        self.fronts = [Front(self.problem, self.limits, settings.answer)]
        self.guesses: list[Formula] = []
        self.catalogue = read_catalogue(settings.catalogue)
        self.ledger: dict[str, Spending] = {}
        self.notes = list(table.notes)
        # Whether the last search stopped for want of budget.
        self.cut_short = False
        # The budget under which the whole graph has run to its end, if it has.
        self.completed: dict[str, Any] | None = None
        self.folder: RunFolder | None = None
        # What the next checkpoint writes beside the fronts, by file name.
        self.unsaved: dict[str, Artifact] = {}
        self._start = start
        self._next_checkpoint = start + CHECKPOINT_SECONDS
        self._shown: tuple[Fit | None, Best | None] = (None, None)
        self._saving_failed = False

    @property
    def root(self) -> Front:
        return self.fronts[0]

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    @property
    def evaluations(self) -> int:
        return sum(spending.evaluations for spending in self.ledger.values())

    def divide(self, tree: Tree) -> None:
        # An input that the answer must hold need not be in each part of it.
        limits = replace(self.limits, required=frozenset())
        parts = (Front(node.problem, limits, self.settings.answer) for node in tree.nodes[1:])
        self.tree, self.fronts, self.simplified = tree, [self.root, *parts], True

    def allowance(self, stage: Stage, used: Spending, kept_seconds: float) -> Budget:
        """What is left of the stage's share, short of what the end of the run needs."""
        total = self.settings.budget
        seconds = evaluations = None
        if total.seconds is not None:
            left = total.seconds - self.seconds - kept_seconds
            seconds = min(left, stage.share * total.seconds - used.seconds)
        if total.evaluations is not None:
            kept = int(COMBINE.share * total.evaluations)
            share = max(1, int(stage.share * total.evaluations)) - used.evaluations
            evaluations = min(total.evaluations - self.evaluations - kept, share)
        return Budget(seconds, evaluations, self.stop)

    def prepare(self, stage: Stage) -> None:
        """Compile the stage's kernels, if need be, with the clock stopped."""
        self._start += prepare_kernels(stage.kernels, self.observer.say)

    @contextmanager
    def working(self, stage: Stage, budget: Budget) -> Iterator[None]:
        """Charge the stage with what is spent inside."""
        self._show(stage)
        with self.ledger.setdefault(stage.name, Spending()).counting(budget):
            yield
        if self._show(stage):
            self.checkpoint(fronts_only=True)  # an answer that has been shown survives a kill

    def say(self, message: str) -> None:
        self.observer.say(message)
        self.log(message)

    def warn(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)
            self.say(message)

    def log(self, message: str) -> None:
        if self.folder is not None:
            self.folder.log(message)

    def attach(self, folder: RunFolder) -> None:
        """Keep checkpoints in `folder`, and go on from the one that it holds."""
        self.folder = folder
        if not folder.has(PROGRESS):
            return
        if folder.has(SIMPLIFY.artifact):
            with folder.reading(SIMPLIFY.artifact):
                self.divide(Tree.from_state(self.problem, *folder.read_arrays(SIMPLIFY.artifact)))
        stored = folder.read_json(PROGRESS)
        with folder.reading(PROGRESS):
            for front, members in zip(self.fronts, stored["fronts"], strict=False):
                front.restore(members)
            self.ledger = {name: Spending(**spent) for name, spent in stored["stages"].items()}
            self._start -= stored["seconds"]
            self.notes, self.cut_short = list(stored["notes"]), stored["cut_short"]
            self.completed = stored["completed"]

    def checkpoint_if_due(self) -> None:
        if time.monotonic() >= self._next_checkpoint:
            self.checkpoint()

    def checkpoint(self, fronts_only: bool = False) -> None:
        if self.folder is None:
            return
        started = time.monotonic()
        progress = {
            "seconds": self.seconds,
            "stages": {name: asdict(spending) for name, spending in self.ledger.items()},
            "notes": self.notes,
            "cut_short": self.cut_short,
            "completed": self.completed,
            "fronts": [front.to_json() for front in self.fronts],
        }
        try:
            # The fronts go first. After a kill between two files a search then repeats some work,
            # where the other order would have it skip a formula that no front holds.
            self.folder.write_json(PROGRESS, progress)
            if fronts_only:
                return
            for name in list(self.unsaved):
                self.folder.write_arrays(name, *self.unsaved[name].to_state())
                del self.unsaved[name]
        except OSError as error:
            if not self._saving_failed:
                self.say(f"{error} The search goes on without checkpoints.")
            self._saving_failed = True
        now = time.monotonic()
        self._next_checkpoint = now + max(CHECKPOINT_SECONDS, (now - started) / _CHECKPOINT_SHARE)

    def _show(self, stage: Stage) -> bool:
        """Tell the observer, and return whether the answer is new."""
        best = self.root.best
        new = best is not self._shown[0]
        if new and best is not None:
            digits = display_digits(best.formula, self.problem)
            text = to_text(best.formula, self.table.symbols, digits)
            self._shown = best, Best(text, best.size, best.error)
            self.log(f"{self.seconds:.2f} s, {stage.name}: error {best.error:.3g}: {text}")
        self.observer.show(Progress(stage.name, self.seconds, self.evaluations, self._shown[1]))
        return new
