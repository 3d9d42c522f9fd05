"""What the stages of a run on a table share, and its checkpoints."""

from udsr_cli.data.table import Table
from udsr_cli.engine.board import Board
from udsr_cli.engine.clock import Clock, Spending
from udsr_cli.engine.host import Report, generator
from udsr_cli.errors import UsageError
from udsr_cli.expression.definitions import read_definitions
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.printing import to_text
from udsr_cli.models.template import Template
from udsr_cli.proposers.protocol import Method, Task
from udsr_cli.proposers.simplify.tree import FORMAT_VERSION as TREE_VERSION
from udsr_cli.proposers.simplify.tree import Tree
from udsr_cli.proposers.simplify.units import Units
from udsr_cli.runs.artifacts import read_states, write_states
from udsr_cli.runs.folder import PROGRESS, RunFolder
from udsr_cli.runs.graph import CATALOGUE, SIMPLIFY, STAGES, Stage
from udsr_cli.runs.listening import CHECKPOINT_SECONDS, Listening
from udsr_cli.runs.posing import draw_split, pose
from udsr_cli.runs.progress import Best, Observer, Progress
from udsr_cli.runs.scoring import display_digits
from udsr_cli.runs.settings import Settings
from udsr_cli.selection.front import CurveFront
from udsr_cli.selection.judge import CurveFit

# Checkpoints grow rarer so as to take no more than this share of the time.
_CHECKPOINT_SHARE = 0.004
_SAVING = (CATALOGUE, *(stage for stage in STAGES.values() if stage is not SIMPLIFY))


class Run(Listening):
    def __init__(
        self,
        table: Table,
        settings: Settings,
        observer: Observer,
        clock: Clock,
        units: Units | None,
    ) -> None:
        super().__init__(observer, clock, table.notes)
        self.table, self.settings = table, settings
        self.limits = Limits.from_settings(settings, table.names, table.X)
        if self.limits.shapes:
            self.limits.shapes.check_data(table.X, table.y)
        text = settings.template
        self.template = (
            None
            if text is None
            else Template.parse(text, table.symbols, read_definitions(settings.define))
        )
        self.split = draw_split(table, generator(settings.seed, "split"))
        self.problem = pose(table, settings, self.split, self.template)
        if units and self.problem.frame:
            raise UsageError("units cannot be combined with group, template or this loss.")
        self.board = Board(Task(self.problem, self.limits, settings, units=units))
        self.used: dict[str, Spending] = {}  # of each stage's share, where stages run in turn
        # Whether the last search stopped for want of budget.
        self.cut_short = False
        self._unsaved: set[str] = set()  # stages
        self._next_checkpoint = CHECKPOINT_SECONDS
        self._shown: tuple[CurveFit | None, Best | None] = (None, None)
        self._told: list[str] = []  # of the structure

    @property
    def root(self) -> CurveFront:
        return self.board.root

    @property
    def structure(self) -> list[str]:
        return self.board.tree.describe(self.table.symbols, self.table.target)

    def merged(self, method: Method, report: Report) -> None:
        self._enter(method.stage, report.seconds, report.evaluations)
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
            self.go_on_from(stored)
            self.cut_short = stored["cut_short"]

    def checkpoint(self, fronts_only: bool = False) -> None:
        if self.folder is None:
            return
        started = self.clock.seconds
        fronts = [front.to_json() for front in self.board.fronts]
        progress = self._progress() | {"cut_short": self.cut_short, "fronts": fronts}
        with self._saving():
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
