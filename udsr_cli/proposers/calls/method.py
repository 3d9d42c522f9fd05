"""The calls of added operators, as the scheduler sees them."""

from udsr_cli.proposers.calls.search import Calls
from udsr_cli.proposers.protocol import Method

METHOD = Method(
    "calls",
    stage="finetune",
    start=lambda task, front, rng: Calls(front, rng),
    weight=lambda task: 0.5 if task.grows_formulas and task.limits.added_operators else 0.0,
)
