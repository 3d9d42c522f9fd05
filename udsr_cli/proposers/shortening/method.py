"""The proposer that shortens the final answer: by its parts' values, and then by SymPy."""

from udsr_cli.fitting.budget import Budget
from udsr_cli.proposers.protocol import Method, Proposer
from udsr_cli.proposers.shortening.hoisting import hoist
from udsr_cli.proposers.shortening.rewriting import shorten
from udsr_cli.selection.curve_front import CurveFront


class Shortener(Proposer):
    def __init__(self, front: CurveFront, has_units: bool) -> None:
        super().__init__(front)
        self._has_units = has_units

    def run(self, budget: Budget) -> None:
        if not self._has_units:  # a refit could part the exponents within a group
            hoist(self.front)
        shorten(self.front, budget)


METHOD = Method(
    "shortening",
    stage="combine",
    start=lambda task, front, rng: Shortener(front, bool(task.units)),
    weight=lambda task: task.is_whole,
)
