"""The search for differential equations, as the scheduler sees it."""

from typing import Any

import numpy as np

from udsr_cli.dynamics.problem import SeriesProblem
from udsr_cli.proposers.protocol import Method, Proposer, Task
from udsr_cli.proposers.warm_up import SERIES


def _start(task: Task, front: Any, rng: np.random.Generator) -> Proposer:
    from udsr_cli.proposers.weak_form.rounds import Rounds  # which no run on a table need load

    return Rounds(front, rng)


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
