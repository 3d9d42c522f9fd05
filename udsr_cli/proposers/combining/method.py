"""Recombination, as the scheduler sees it."""

from udsr_cli.proposers.combining.combine import Combiner
from udsr_cli.proposers.protocol import Method

METHOD = Method(
    "combining",
    stage="combine",
    start=lambda task, front, rng: Combiner(front),
    weight=lambda task: 0.5,
    seconds=0.03,
    joins=True,
)
