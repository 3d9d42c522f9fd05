"""What the stages of a run share, and its link to the user and to the run folder."""

from dataclasses import asdict
from typing import Any

from udsr_cli.data.table import Table
from udsr_cli.engine.board import Board
from udsr_cli.engine.clock import Clock, Spending
from udsr_cli.engine.host import Key, Report, Saved, generator
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.printing import to_text
from udsr_cli.inference.front import Front
from udsr_cli.inference.judge import Fit
from udsr_cli.inference.problem import Problem, make_problem, split_rows
from udsr_cli.proposers.protocol import Method, Task
from udsr_cli.proposers.simplify.tree import FORMAT_VERSION as TREE_VERSION
from udsr_cli.proposers.simplify.tree import Tree
from udsr_cli.proposers.simplify.units import Units
from udsr_cli.stages.artifacts import read_states, write_states
from udsr_cli.stages.folder import PROGRESS, RunFolder
from udsr_cli.stages.graph import CATALOGUE, SIMPLIFY, STAGES, Stage
from udsr_cli.stages.progress import Best, Observer, Progress
from udsr_cli.stages.scoring import Split, display_digits
from udsr_cli.stages.settings import Settings

CHECKPOINT_SECONDS = 2.0
# Checkpoints grow rarer so as to take no more than this share of the time.
_CHECKPOINT_SHARE = 0.004
_SAVING = (CATALOGUE, *(stage for stage in STAGES.values() if stage is not SIMPLIFY))


def pose(table: Table, settings: Settings) -> tuple[Split, Problem]:
    split = split_rows(len(table.y), generator(settings.seed, "split"))
    return split, make_problem(
        table.X, table.y, split, table.weights, settings.loss, settings.errors is not None
    )


class Run:
    """The scheduler's listener: it keeps the ledger, tells the observer and writes checkpoints."""

    def __init__(
        self,
        table: Table,
        settings: Settings,
        observer: Observer,
        clock: Clock,
        units: Units | None,
    ) -> None:
        self.table, self.settings, self.observer, self.clock = table, settings, observer, clock
        self.limits = Limits.from_settings(settings, table.names)
        self.split, self.problem = pose(table, settings)
        self.board = Board(Task(self.problem, self.limits, settings, units=units))
        self.saved: dict[Key, Saved] = {}
        self.ledger: dict[str, Spending] = {}  # what each stage's proposers took, on all workers
        self.used: dict[str, Spending] = {}  # of each stage's share, where stages run in turn
        self.notes = list(table.notes)
        # Whether the last search stopped for want of budget.
        self.cut_short = False
        # The budget under which the whole graph has run to its end, if it has.
        self.completed: dict[str, Any] | None = None
        self.folder: RunFolder | None = None
        self._unsaved: set[str] = set()  # stages
        self._next_checkpoint = CHECKPOINT_SECONDS
        self._shown: tuple[Fit | None, Best | None] = (None, None)
        self._told: list[str] = []  # of the structure
        self._saving_failed = False

    @property
    def root(self) -> Front:
        return self.board.root

    @property
    def evaluations(self) -> int:
        return sum(spending.evaluations for spending in self.ledger.values())

    @property
    def structure(self) -> list[str]:
        return self.board.tree.describe(self.table.symbols, self.table.target)

    def began(self, method: Method) -> None:
        self._show(method.stage)

    def merged(self, method: Method, report: Report) -> None:
        spending = self.ledger.setdefault(method.stage, Spending())
        spending.seconds += report.seconds
        spending.evaluations += report.evaluations
        if not report.restored:
            self.say(f"{method.stage} cannot use its checkpoint, and starts afresh.")
        for note in report.findings.notes:
            self.warn(note)
        if method.stage != SIMPLIFY.name:  # whose artifact is the tree
            self._unsaved.add(method.stage)
        if report.findings.tree is not None:
            self._unsaved.add(SIMPLIFY.name)
            told, self._told = self._told, self.structure
            for line in (line for line in self._told if line not in told):
                self.say(line)
        is_new = self._show(method.stage)
        if self.clock.seconds >= self._next_checkpoint or report.findings.tree is not None:
            self.checkpoint()
        elif is_new:
            self.checkpoint(fronts_only=True)  # an answer that has been shown survives a kill

    def charge(self, stage: Stage, seconds: float, evaluations: int) -> None:
        """Take this off the stage's share."""
        used = self.used.setdefault(stage.name, Spending())
        used.seconds, used.evaluations = used.seconds + seconds, used.evaluations + evaluations
        if stage.name in self.ledger:
            self._unsaved.add(stage.name)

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
        if folder.has(SIMPLIFY.artifact):
            stored_tree = folder.read_arrays(SIMPLIFY.artifact, TREE_VERSION)
            with folder.reading(SIMPLIFY.artifact):
                self.board.graft(0, Tree.from_state(self.problem, *stored_tree))
                self._told = self.structure
        if not folder.has(PROGRESS):
            return
        for stage in _SAVING:
            if folder.has(stage.artifact):
                self.used[stage.name], saved = read_states(folder, stage)
                self.saved |= saved
        stored = folder.read_json(PROGRESS)
        with folder.reading(PROGRESS):
            for front, members in zip(self.board.fronts, stored["fronts"], strict=False):
                front.restore(members)
            self.ledger = {
                name: Spending.from_json(each) for name, each in stored["stages"].items()
            }
            self.clock.charge(stored["seconds"])
            self.notes, self.cut_short = list(stored["notes"]), stored["cut_short"]
            self.completed = stored["completed"]

    def checkpoint(self, fronts_only: bool = False) -> None:
        if self.folder is None:
            return
        started = self.clock.seconds
        progress = {
            "seconds": self.clock.seconds,
            "stages": {name: asdict(spending) for name, spending in self.ledger.items()},
            "notes": self.notes,
            "cut_short": self.cut_short,
            "completed": self.completed,
            "fronts": [front.to_json() for front in self.board.fronts],
        }
        try:
            if SIMPLIFY.name in self._unsaved:  # before the fronts that belong to its nodes
                self.folder.write_arrays(SIMPLIFY.artifact, *self.board.tree.to_state())
            # The fronts go before the states. After a kill between two files a search then repeats
            # some work, where the other order would have it skip a formula that no front holds.
            self.folder.write_json(PROGRESS, progress, indent=None)  # which is ten times as fast
            if fronts_only:
                return
            for stage in (stage for stage in _SAVING if stage.name in self._unsaved):
                write_states(self.folder, stage, self.used.get(stage.name, Spending()), self.saved)
            self._unsaved.clear()
        except OSError as error:
            if not self._saving_failed:
                self.say(f"{error} The search goes on without checkpoints.")
            self._saving_failed = True
        now = self.clock.seconds
        self._next_checkpoint = now + max(CHECKPOINT_SECONDS, (now - started) / _CHECKPOINT_SHARE)

    def _show(self, stage: str) -> bool:
        """Tell the observer, and return whether the answer is new."""
        best = self.root.best
        new = best is not self._shown[0]
        if new and best is not None:
            digits = display_digits(best.formula, self.problem)
            text = to_text(best.formula, self.table.symbols, digits)
            self._shown = best, Best(text, best.size, best.error)
            self.log(f"{self.clock.seconds:.2f} s, {stage}: error {best.error:.3g}: {text}")
        self.observer.show(Progress(stage, self.clock.seconds, self.evaluations, self._shown[1]))
        return new
