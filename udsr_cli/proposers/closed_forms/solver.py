"""The proposer of closed forms: it works through the plan's attempts, each on fresh rows.

One evaluation is one relation or formula fitted. Ranking the terms that might be added is not
counted.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from udsr_cli.expression.interpreter import evaluate
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.closed_forms.attempt import AttemptRunner
from udsr_cli.proposers.closed_forms.plan import Attempt, Technique, attempts
from udsr_cli.proposers.protocol import News, State, Stepper
from udsr_cli.proposers.settings import LinearSettings
from udsr_cli.selection.curve_front import CurveFront

_ROWS = 1000
_INLIERS = 0.75


class ClosedForms(Stepper):
    """Works through the plan in short steps, and offers what it finds to the front."""

    def __init__(
        self, front: CurveFront, settings: LinearSettings, rng: np.random.Generator
    ) -> None:
        super().__init__(front)
        self.settings = settings
        self._seed = int(rng.integers(2**63))
        self._attempt = 0  # how many are done
        self._step = 0  # how many of the next one's steps are done
        self._rows = np.empty(0, dtype=np.intp)  # which rows it works on
        self._first_knowledge = -1  # the `_noise_knowledge` at the first lattice search

    def hear(self, news: News) -> None:
        """Go through the plan again once more is known of the noise than when it began."""
        if self.is_over and self._noise_knowledge() > self._first_knowledge >= 0:
            self._attempt, self.is_over = 0, False
            self._steps = self._work()

    def state(self) -> dict[str, np.ndarray]:
        place = [self._seed, self._attempt, self._step, self.is_over]
        return {
            "place": np.array(place, dtype=np.int64),
            "rows": self._rows,
            "view": np.array(self._first_knowledge),  # the name under which runs store it
        }

    def restore(self, state: State) -> None:
        self._seed, self._attempt, self._step, done = state["place"].tolist()
        self._rows, self.is_over = state["rows"], bool(done)
        self._first_knowledge = int(state.get("view", -1))

    def _plan(self) -> Iterable[Attempt]:
        return attempts(self.front.problem.train, self.settings.forms)

    def _work(self) -> Iterator[int]:
        is_begun = self._attempt > 0 and self._first_knowledge >= 0
        for attempt in islice(self._plan(), self._attempt, None):
            if not self._step:
                self._rows = self._draw_rows()
            if attempt.technique is Technique.LATTICE and not is_begun:
                self._first_knowledge, is_begun = self._noise_knowledge(), True
            runner = AttemptRunner(attempt, self._sample(), self.front, self.settings)
            # An attempt that was paused in another process repeats its first steps, unpaid.
            with suppress(np.linalg.LinAlgError):  # degenerate terms cost only their attempt
                for evaluations in islice(runner.steps(), self._step, None):
                    self._step += 1
                    yield evaluations
            self._attempt, self._step = self._attempt + 1, 0

    def _noise_knowledge(self) -> int:
        """Rises as more is known of the noise: that it is relative, or how to take it off."""
        return self.front.is_relative + 2 * (self.front.denoised is not None)

    def _sample(self) -> Rows:
        """Weighted as the answer's noise calls for, and denoised if that can be."""
        denoised = self.front.denoised
        rows = (denoised or self.front.problem).weighting(self.front.is_relative).train
        return rows if denoised else rows.take(self._rows)

    def _draw_rows(self) -> np.ndarray:
        """A fresh sample for each attempt, so that one unlucky sample does not fail them all."""
        train, best = self.front.problem.train, self.front.best
        order = np.random.default_rng([self._seed, self._attempt]).permutation(len(train))[:_ROWS]
        if not train.robust:
            return order
        prediction = train.centre if best is None else evaluate(best.formula, train.columns)
        residuals = np.abs((train.y - prediction) * train.weights)[order]
        return order[residuals <= np.quantile(residuals, _INLIERS)]
