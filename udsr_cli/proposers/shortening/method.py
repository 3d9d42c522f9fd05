"""The last shortening, as the scheduler sees it."""

from udsr_cli.inference.budget import Budget
from udsr_cli.proposers.protocol import Method, Proposer
from udsr_cli.proposers.shortening.rewriting import shorten


class Shortener(Proposer):
    def run(self, budget: Budget) -> None:
        shorten(self.front, budget)


METHOD = Method(
    "shortening",
    stage="combine",
    start=lambda task, front, rng: Shortener(front),
    weight=lambda task: task.is_whole,
)
