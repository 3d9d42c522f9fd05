"""Peeling, as the scheduler sees it."""

from udsr_cli.proposers.peeling.solver import Peeling
from udsr_cli.proposers.protocol import Method, Task


def _weight(task: Task) -> float:
    """It gains most where GP gains least: in many inputs, with no symmetry to remove them."""
    lm = task.settings.lm
    if not lm.enabled or not lm.peeling or task.is_coarse:
        return 0.0
    return min(2 * task.problem.n_inputs, 6) * (1.0 if task.is_whole else 0.15)


METHOD = Method(
    "peeling",
    stage="linear",
    start=lambda task, front, rng: Peeling(front, rng),
    weight=_weight,
    seconds=0.25,
    evaluations=10_000,
    delay=2,
    gives_up=True,
    returns=True,
)
