"""DSR with GP, as the scheduler sees it.

It runs as islands. Each has its own controller, and they share their finds through the front.
"""

import numpy as np

from udsr_cli.proposers.protocol import Method, Proposer, Task
from udsr_cli.selection.curve_front import CurveFront


def _start(task: Task, front: CurveFront, rng: np.random.Generator) -> Proposer:
    from udsr_cli.proposers.dsr_gp.finetune import Finetune

    search = Finetune(front, task.settings, rng)
    search.seed(task.guesses)  # one may have the right shape, and be too far off for the front
    return search


METHOD = Method(
    "dsr_gp",
    stage="finetune",
    start=_start,
    weight=lambda task: 1.0,  # with dsr and gp both off it still samples
    seconds=0.15,
    evaluations=16_000,  # about a round
    endless=True,
    breeds=True,
    kernels="search",
)
