"""Growth, as the scheduler sees it."""

from udsr_cli.expression import operators as op
from udsr_cli.proposers.growth.search import Growth
from udsr_cli.proposers.protocol import Method, Task


def share(task: Task) -> float:
    """Its part of the stochastic search."""
    settings = task.settings
    possible = settings.constants.enabled and task.limits.allows(op.ADD, op.MUL)
    return settings.gp.growth if settings.gp.enabled and possible else 0.0


METHOD = Method(
    "growth",
    stage="finetune",
    start=lambda task, front, rng: Growth(front, rng),
    weight=share,
    evaluations=10_000,
    endless=True,
)
