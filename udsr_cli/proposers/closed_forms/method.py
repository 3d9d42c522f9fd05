"""LINEAR and the closed forms, as the scheduler sees them."""

from udsr_cli.proposers.closed_forms.solver import ClosedForms
from udsr_cli.proposers.protocol import Method, Task


def _weight(task: Task) -> float:
    if not task.settings.lm.enabled:
        return 0.0
    return 2.0 if task.is_whole else 3.0


METHOD = Method(
    "closed_forms",
    stage="linear",
    start=lambda task, front, rng: ClosedForms(front, task.settings.lm, rng),
    weight=_weight,
    evaluations=1500,
    returns=True,
)
