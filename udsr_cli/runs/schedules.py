"""How a run spends its budget: on all proposers at once, or on one stage after another.

In turn, each stage has a fixed share and starts its proposers from their saved states. So under an
evaluation budget the stage commands, run one by one, give the front that `schedule=staged` gives.
"""

from collections.abc import Sequence

from udsr_cli.engine.clock import Allowance, Spending
from udsr_cli.engine.scheduler import Scheduler
from udsr_cli.proposers.methods import METHODS
from udsr_cli.runs.graph import (
    CATALOGUE,
    COMBINE,
    LINEAR,
    SIMPLIFY,
    Stage,
    full_plan,
    searches,
)
from udsr_cli.runs.run import Run

# The most time that the last combining and shortening may take of a long budget.
_LAST_COMBINE_SECONDS = 1.0
_JOINING = [method for method in METHODS.values() if method.joins]


class Schedule:
    def __init__(self, run: Run, scheduler: Scheduler) -> None:
        self._run, self._scheduler, self._settings = run, scheduler, run.settings

    def adaptive(self) -> None:
        settings = self._settings
        if settings.units:  # which allow no search of the undivided problem
            self.simplify()
        stages = {stage.name for stage in full_plan(settings)}
        methods = [m for m in METHODS.values() if m.stage in stages - {COMBINE.name} or m.joins]
        self._run.cut_short = self._scheduler.run(methods, self.left())

    def staged(self, stages: Sequence[Stage]) -> None:
        """These of the plan's stages, after whatever must come first."""
        run, settings = self._run, self._settings
        names = [stage.name for stage in stages]
        self._pose()
        if LINEAR.name in names and LINEAR.name not in run.ledger and not settings.units:
            # A first turn on the undivided problem, so that an easy law waits for nothing else.
            method = METHODS["closed_forms"]
            if not run.board.root.exact and min(left := self.left(LINEAR)) > 0:
                self._scheduler.once(
                    method, 0, Allowance(*map(min, self._scheduler.turn(method), left))
                )
        if searches(settings)[0].name in names and CATALOGUE.enabled(settings):
            self._in_turn(CATALOGUE)
        if SIMPLIFY.name in names or settings.units:
            self.simplify()
        for stage in stages:
            if stage not in (SIMPLIFY, COMBINE):
                run.cut_short = self._in_turn(stage)

    def simplify(self) -> None:
        self._pose()
        board = self._run.board
        for node in [node for node in range(len(board.fronts)) if board.task(node).is_whole]:
            left = self.left(SIMPLIFY)
            if not board.root.exact and (min(left) > 0 or self._settings.units):
                self._scheduler.once(METHODS["simplify"], node, left)

    def _pose(self) -> None:
        """Create the least-squares sub-problems that a template, groups, counts or `time` need."""
        for method in _JOINING:
            if method.poses and not self._run.board.tree.splits:
                self._scheduler.once(method, 0, self.left())

    def combine(self) -> None:
        self._run.analysis.load_libraries()
        run, total = self._run, self._scheduler.settings.budget
        end = total.seconds - self._closing_seconds()
        if not self._scheduler.settings.is_counted:
            end = min(end, run.clock.seconds + _LAST_COMBINE_SECONDS)
        for method in (m for m in METHODS.values() if m.joins or m in COMBINE.methods):
            for node in reversed(range(len(run.board.fronts) if method.joins else 1)):
                seconds = end - run.clock.seconds
                is_due = not run.board.root.exact if method.joins else seconds > 0
                if is_due:
                    allowance = Allowance(seconds, COMBINE.share * total.evaluations)
                    self._scheduler.once(method, node, allowance)

    def _in_turn(self, stage: Stage) -> bool:
        run, seconds, evaluations = self._run, self._run.clock.seconds, self._run.evaluations
        methods = stage.methods if stage is CATALOGUE else stage.methods + _JOINING
        cut_short = self._scheduler.run(methods, self.left(stage))
        run.charge(stage, run.clock.seconds - seconds, run.evaluations - evaluations)
        run.checkpoint()
        return cut_short

    def left(self, stage: Stage | None = None) -> Allowance:
        """What is left of the stage's share or of all, short of what the end of the run needs."""
        run, total = self._run, self._scheduler.settings.budget
        kept = self._closing_seconds() + min(COMBINE.share * total.seconds, _LAST_COMBINE_SECONDS)
        seconds = total.seconds - run.clock.seconds - kept
        evaluations = (1 - COMBINE.share) * total.evaluations - run.evaluations
        if stage is None:
            return Allowance(seconds, evaluations)
        used = run.used.get(stage.name, Spending())
        return Allowance(
            min(seconds, stage.share * total.seconds - used.seconds),
            min(evaluations, stage.share * total.evaluations - used.evaluations),
        )

    def _closing_seconds(self) -> float:
        return min(
            self._run.analysis.closing_seconds(), 0.3 * self._scheduler.settings.budget.seconds
        )
