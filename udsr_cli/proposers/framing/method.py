"""Framing, as the scheduler sees it."""

from udsr_cli.proposers.framing.framer import Framer
from udsr_cli.proposers.protocol import Method

METHOD = Method(
    "framing",
    stage="combine",
    start=Framer,
    weight=lambda task: 0.7 if task.problem.specification else 0.0,
    evaluations=2000,
    joins=True,
    frames=True,
)
