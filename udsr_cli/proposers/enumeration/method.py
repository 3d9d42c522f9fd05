"""The enumeration of curves, as the scheduler sees it."""

import numpy as np

from udsr_cli.proposers.protocol import Method, Proposer, Task
from udsr_cli.selection.curve_front import CurveFront


def _start(task: Task, front: CurveFront, rng: np.random.Generator) -> Proposer:
    from udsr_cli.proposers.enumeration.search import Enumeration

    return Enumeration(front)


def _weight(task: Task) -> float:
    if not task.grows_formulas or not task.settings.gp.enumeration:
        return 0.0
    return 3.0 if task.problem.n_inputs == 1 else 1.0


METHOD = Method(
    "enumeration",
    stage="finetune",
    start=_start,
    weight=_weight,
    evaluations=16_000,
    delay=1,  # until there is an answer to improve
    returns=True,
    kernels="search",
)
