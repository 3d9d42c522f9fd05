"""A run with `time`, and its checkpoints."""

from typing import Any

from udsr_cli.data.series import Series
from udsr_cli.dynamics.judge import SystemFit
from udsr_cli.dynamics.notation import equation_lines
from udsr_cli.engine.clock import Clock
from udsr_cli.engine.host import Report
from udsr_cli.proposers.protocol import Method
from udsr_cli.proposers.weak_form.search import SystemSearch
from udsr_cli.runs.listening import CHECKPOINT_SECONDS, Listening
from udsr_cli.runs.progress import Best, Observer, Progress
from udsr_cli.runs.scoring import FEWEST_DIGITS
from udsr_cli.runs.series import store

STAGE = "integrate"  # in the ledger: the weak form's sums, and judging every system
_SAVED = 12


class SeriesRun(Listening):
    def __init__(self, series: Series, observer: Observer, clock: Clock) -> None:
        super().__init__(observer, clock, series.notes)
        self.series, self.rounds = series, 0
        self.search: SystemSearch | None = None
        self._shown: tuple[SystemFit | None, Best | None] = (None, None)
        self._next_checkpoint = 0.0

    def merged(self, method: Method, report: Report) -> None:
        for note in report.findings.notes:
            self.warn(note)
        self.charge(method.stage, report.seconds, report.evaluations)

    def charge(self, stage: str, seconds: float, evaluations: int) -> None:
        self._enter(stage, seconds, evaluations)
        self._show(stage)
        if self.clock.seconds >= self._next_checkpoint:
            self.checkpoint()

    def go_on_from(self, progress: dict[str, Any]) -> None:
        super().go_on_from(progress)
        self.rounds = int(progress["rounds"])

    def checkpoint(self) -> None:
        if self.folder is None or self.search is None:
            return
        fits = [self.search.closest, *self.search.ranked[:_SAVED], *self.search.guesses]
        progress = self._progress() | {"rounds": self.rounds}
        with self._saving():
            store.write_systems(self.folder, list(dict.fromkeys(fits)), progress)
        self._next_checkpoint = self.clock.seconds + CHECKPOINT_SECONDS

    def _show(self, stage: str) -> None:
        if self.search is not None and (best := self.search.best) is not self._shown[0]:
            symbols, order = self.series.symbols, self.series.order
            text = "; ".join(equation_lines(best.system.formulas, symbols, order, FEWEST_DIGITS))
            self._shown = best, Best(text, best.size, best.error)
            self.log(f"{self.clock.seconds:.2f} s, {stage}: error {best.error:.3g}: {text}")
        self.observer.show(Progress(stage, self.clock.seconds, self.evaluations, self._shown[1]))
