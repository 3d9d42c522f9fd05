"""The search for differential equations, as the scheduler sees it."""

from typing import Any

import numpy as np

from udsr_cli.dynamics.problem import SeriesProblem
from udsr_cli.proposers.protocol import Method, Proposer, Task
from udsr_cli.proposers.warm_up import SERIES


def _start(task: Task, front: Any, rng: np.random.Generator) -> Proposer:
    # No run on a table need load it.
    from udsr_cli.proposers.weak_form.rounds import WeakFormProposer

    return WeakFormProposer(front, rng)


METHOD = Method(
    "weak_form",
    stage="integrate",
    start=_start,
    weight=lambda task: 0.7 if isinstance(task.problem, SeriesProblem) else 0.0,
    evaluations=2000,
    joins=True,
    poses=True,
    is_vital=lambda task: True,
    kernels=SERIES,
)
