"""`Run`: the state of a search in progress, with its spending, checkpoints and messages."""

from dataclasses import asdict
from typing import Any

from udsr_cli.engine.clock import Clock, Spending
from udsr_cli.engine.host import Key, Saved, StepReport
from udsr_cli.fitting.fit import Fit
from udsr_cli.proposers.protocol import Method
from udsr_cli.proposers.simplify.wording import describe_tree
from udsr_cli.proposers.subproblems import FORMAT_VERSION as TREE_VERSION
from udsr_cli.proposers.subproblems import Tree
from udsr_cli.runs.analysis import Analysis
from udsr_cli.runs.artifacts import read_states, write_states
from udsr_cli.runs.folder import PROGRESS, RunFolder
from udsr_cli.runs.graph import EVERY_STAGE, SIMPLIFY, Stage
from udsr_cli.runs.progress import Best, Observer, Progress
from udsr_cli.runs.settings import Settings

_CHECKPOINT_SECONDS = 2.0
# Checkpoints grow rarer so as to take no more than this share of the time.
_CHECKPOINT_SHARE = 0.004
_SAVING = [stage for stage in EVERY_STAGE if stage is not SIMPLIFY]  # whose artifact is the tree


class Run:
    """Hears each step from the scheduler, and is the `Reporter` of the analysis."""

    def __init__(
        self, analysis: Analysis[Any], settings: Settings, observer: Observer, clock: Clock
    ) -> None:
        self.analysis, self.board, self.settings = analysis, analysis.board, settings
        self.observer, self.clock = observer, clock
        self.notes = list(analysis.data.notes)
        self.folder: RunFolder | None = None
        self.saved: dict[Key, Saved] = {}
        self.ledger: dict[str, Spending] = {}  # what each stage's proposers took, on all workers
        self.used: dict[str, Spending] = {}  # of each stage's share, where stages run in turn
        self.completed: dict[str, Any] | None = None  # the budget under which it ran to its end
        self.cut_short = False  # whether the last search stopped for want of budget
        self.says_structure = True  # as it is found, and not only to the log
        self._unsaved: set[str] = set()  # stages
        self._next_checkpoint = _CHECKPOINT_SECONDS
        self._saving_failed = False
        self._shown: tuple[Fit[Any] | None, Best | None] = (None, None)
        self._told: list[str] = []  # of the structure

    @property
    def evaluations(self) -> int:
        return sum(spending.evaluations for spending in self.ledger.values())

    @property
    def structure(self) -> list[str]:
        variables = self.analysis.variables
        return describe_tree(self.board.tree, variables.symbols, variables.target)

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

    def began(self, method: Method) -> None:
        self._show(method.stage)

    def merged(self, method: Method, report: StepReport) -> None:
        self.ledger.setdefault(method.stage, Spending()).add(report.seconds, report.evaluations)
        if not report.restored:
            self.say(f"{method.stage} cannot use its checkpoint, and starts afresh.")
        for note in report.output.notes:
            self.warn(note)
        if method.stage != SIMPLIFY.name:
            self._unsaved.add(method.stage)
        if report.output.tree is not None:
            self._unsaved.add(SIMPLIFY.name)
            told, self._told = self._told, self.structure
            tell = self.say if self.says_structure else self.log
            for line in self._told:
                if line not in told:
                    tell(line)
        is_new = self._show(method.stage)
        if self.clock.seconds >= self._next_checkpoint or report.output.tree is not None:
            self.checkpoint()
        elif is_new:
            self.checkpoint(fronts_only=True)  # an answer that has been shown survives a kill

    def charge(self, stage: Stage, seconds: float, evaluations: int) -> None:
        """Take this off the stage's share."""
        self.used.setdefault(stage.name, Spending()).add(seconds, evaluations)
        if stage.name in self.ledger:
            self._unsaved.add(stage.name)

    def attach(self, folder: RunFolder) -> None:
        """Keep checkpoints in `folder`, and go on from the one that it holds."""
        self.folder = folder
        if folder.has(SIMPLIFY.artifact):
            header, arrays = folder.read_arrays(SIMPLIFY.artifact, TREE_VERSION)
            with folder.reading(SIMPLIFY.artifact):
                # After an earlier version, the run goes on from the root's front alone.
                if header["format_version"] == TREE_VERSION:
                    self.board.graft(0, Tree.from_state(self.board.root.problem, header, arrays))
                self._told = self.structure
        if (stored := folder.read_progress()) is None:
            return
        for stage in _SAVING:
            if folder.has(stage.artifact):
                self.used[stage.name], saved = read_states(folder, stage)
                self.saved |= saved
        with folder.reading(PROGRESS):
            for front, fits in zip(self.board.fronts, stored["fronts"], strict=False):
                front.restore(fits)
            self.ledger = {
                name: Spending.from_json(each) for name, each in stored["stages"].items()
            }
            self.clock.charge(float(stored["seconds"]))
            self.notes = list(stored["notes"])
            self.completed = stored["completed"]
            self.cut_short = stored["cut_short"]
            self.board.turns.update(enumerate(map(float, stored.get("turns", ()))))

    def checkpoint(self, fronts_only: bool = False) -> None:
        if self.folder is None:
            return
        started = self.clock.seconds
        try:
            self._save(self.folder, fronts_only)
        except OSError as error:
            if not self._saving_failed:
                self.say(f"{error} The search goes on without checkpoints.")
            self._saving_failed = True
        if not fronts_only:
            now = self.clock.seconds
            pause = max(_CHECKPOINT_SECONDS, (now - started) / _CHECKPOINT_SHARE)
            self._next_checkpoint = now + pause

    def _save(self, folder: RunFolder, fronts_only: bool) -> None:
        if SIMPLIFY.name in self._unsaved:  # before the fronts that belong to its nodes
            folder.write_arrays(SIMPLIFY.artifact, *self.board.tree.to_state())
        # The fronts go before the states. After a kill between two files a search then repeats
        # some work, where the other order would have it skip a formula that no front holds.
        progress = {
            "seconds": self.clock.seconds,
            "stages": {name: asdict(spending) for name, spending in self.ledger.items()},
            "notes": self.notes,
            "completed": self.completed,
            "cut_short": self.cut_short,
            "turns": [self.board.turns[node] for node in range(len(self.board.fronts))],
            "fronts": [front.to_json() for front in self.board.fronts],
        }
        folder.write_json(PROGRESS, progress, indent=None)  # which is ten times as fast
        if not fronts_only:
            for stage in _SAVING:
                if stage.name in self._unsaved:
                    write_states(folder, stage, self.used.get(stage.name, Spending()), self.saved)
            self._unsaved.clear()

    def _show(self, stage: str) -> bool:
        """Tell the observer, and return whether the answer is new."""
        best = self.board.root.best
        is_new = best is not self._shown[0]
        if is_new and best is not None:
            text = self.analysis.variables.text(best.model, self.analysis.digits(best))
            if best.is_standard:
                text += f"  ({best.model.title})"
            self._shown = best, Best(text, best.size, best.error)
            self.log(f"{self.clock.seconds:.2f} s, {stage}: error {best.error:.3g}: {text}")
        self.observer.show(Progress(stage, self.clock.seconds, self.evaluations, self._shown[1]))
        return is_new
