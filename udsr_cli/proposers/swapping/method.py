"""Swapping, as the scheduler sees it."""

from udsr_cli.proposers.protocol import Method, Task
from udsr_cli.proposers.swapping.search import Swapping


def _weight(task: Task) -> float:
    lm = task.settings.lm
    return 1.0 if lm.enabled and lm.swapping and not task.is_coarse else 0.0


METHOD = Method(
    "swapping",
    stage="linear",
    start=lambda task, front, rng: Swapping(front, task.settings.lm, rng),
    weight=_weight,
    evaluations=1500,
    returns=True,
    aims_long=True,
)
