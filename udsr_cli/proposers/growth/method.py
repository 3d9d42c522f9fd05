"""Growth, as the scheduler sees it."""

from udsr_cli.proposers.growth.search import Growth
from udsr_cli.proposers.protocol import Method, Task


def share(task: Task) -> float:
    """Its part of the stochastic search."""
    return task.settings.gp.growth if task.grows_formulas else 0.0


METHOD = Method(
    "growth",
    stage="finetune",
    start=lambda task, front, rng: Growth(front, rng),
    weight=share,
    evaluations=10_000,
    endless=True,
)
