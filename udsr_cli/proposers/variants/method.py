"""The answer's variants, as the scheduler sees them."""

from udsr_cli.proposers.protocol import Method, Task
from udsr_cli.proposers.variants.search import Variants


def _is_wanted(task: Task) -> bool:
    # With units, a variant would be a formula in which they do not agree.
    is_allowed = task.settings.answer.variants and not (task.units or task.settings.tpsr.alone)
    return is_allowed and task.is_whole and bool(task.answer and not task.answer.exact)


METHOD = Method(
    "variants",
    stage="combine",
    start=lambda task, front, rng: Variants(front),
    weight=_is_wanted,
)
