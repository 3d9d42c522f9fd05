"""TPSR, as the scheduler sees it."""

import numpy as np

from udsr_cli.proposers.protocol import Method, Proposer, Task
from udsr_cli.selection.curve_front import CurveFront


def _start(task: Task, front: CurveFront, rng: np.random.Generator) -> Proposer:
    from udsr_cli.proposers.decoding.search import Decode

    tpsr, gp = task.settings.tpsr, task.settings.gp
    seeds_gp = gp.enabled and gp.guidance > 0 and not tpsr.alone
    return Decode(front, tpsr, rng, seeds_gp)


METHOD = Method(
    "decoding",
    stage="decode",
    start=_start,
    weight=lambda task: 2.0 if task.settings.tpsr.enabled else 0.0,
    evaluations=30,
    delay=3,  # most laws have fallen to the closed forms by then, and GP is about to begin
    aims_long=True,
    # The user's model may be defined in a script or a notebook, which no other process can import.
    stays=lambda task: task.settings.tpsr._target_ is not None,
    kernels="grammar",
)
