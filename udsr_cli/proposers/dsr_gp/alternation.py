"""The `finetune` stage's search: each turn is divided between uDSR's rounds and growth."""

import json
import math
from collections.abc import Iterable, Mapping

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.inference.budget import Budget
from udsr_cli.inference.front import Front
from udsr_cli.proposers.dsr_gp.finetune import Finetune
from udsr_cli.proposers.dsr_gp.settings import SearchSettings
from udsr_cli.proposers.growth.search import Growth

# While the answer is one of growth's, the odds of its share are this many times as high.
_LEAD = 6.0


class Alternation:
    def __init__(
        self, front: Front, settings: SearchSettings, rng: np.random.Generator, threads: int = 1
    ) -> None:
        self._front, self._rng = front, rng.spawn(1)[0]
        self._rounds = Finetune(front, settings, rng, threads)
        self._growth = Growth(front, self._rng)
        possible = settings.constants.enabled and front.limits.allows(op.ADD, op.MUL)
        self._share = settings.gp.growth if settings.gp.enabled and possible else 0.0

    def seed(self, formulas: Iterable[Formula]) -> None:
        self._rounds.seed(formulas)

    def run(self, budget: Budget) -> None:
        share, best = self._share, self._front.best
        if best and best.found_by == "growth":
            share = _LEAD * share / (_LEAD * share + 1 - share)
        left = budget.evaluations_left
        evaluations = math.ceil(share * left) if math.isfinite(left) else None
        if share:
            self._growth.run(budget.part(share * budget.seconds_left, evaluations))
        if not budget.exhausted:
            self._rounds.run(budget)

    @property
    def notes(self) -> list[str]:
        return self._rounds.notes

    def state(self) -> dict[str, np.ndarray]:
        """Growth keeps nothing but its place in its random stream: its finds are on the front."""
        return {
            **self._rounds.state(),
            "growth": np.array(json.dumps(self._rng.bit_generator.state)),
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self._rounds.restore(state)
        if "growth" in state:
            self._rng.bit_generator.state = json.loads(str(state["growth"]))
