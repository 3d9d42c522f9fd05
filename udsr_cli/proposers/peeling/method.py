"""Peeling, as the scheduler sees it."""

from udsr_cli.proposers.peeling.settings import PeelingSettings
from udsr_cli.proposers.peeling.solver import Peeling
from udsr_cli.proposers.protocol import Method

METHOD = Method(
    "peeling",
    stage="linear",
    start=lambda task, front, rng: Peeling(front, PeelingSettings(), rng),
    weight=lambda task: 1.5 * (task.settings.lm.enabled and task.settings.lm.peeling),
    seconds=0.25,
    evaluations=4000,
    delay=0.2,
    gives_up=True,
    returns=True,
)
