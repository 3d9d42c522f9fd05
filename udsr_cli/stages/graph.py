"""The table of stages, in the order in which they run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

import numpy as np

from udsr_cli.inference.budget import Budget
from udsr_cli.stages.settings import Settings, available_cores

if TYPE_CHECKING:
    from udsr_cli.inference.front import Front


class Search(Protocol):
    """Works on one sub-problem, offers what it finds to that front, and can pause and go on.

    It may also have `finished`, true once it has nothing left to try; `notes`, sentences for the
    user; and `seed(formulas)`, which gets the front's members whenever another stage changed them.
    """

    def run(self, budget: Budget) -> None: ...
    def state(self) -> dict[str, np.ndarray]: ...
    def restore(self, state: dict[str, np.ndarray]) -> None: ...


@dataclass(frozen=True)
class Stage:
    name: str
    about: str
    keys: tuple[str, ...]  # the sections of the config that it alone is first to read
    enabled: Callable[[Settings], bool]
    # The most that it may take of the budget. What it leaves goes to the stages after it.
    share: float
    # For a searching stage: how to start its search on one sub-problem,
    search: Callable[["Front", Settings, np.random.Generator], Search] | None = None
    # the length of a turn, by the clock or, with no time budget, by count,
    turn_seconds: float = 0.25
    turn_evaluations: int = 4000
    # whether it has a turn on the undivided problem before anything else runs,
    glances: bool = False
    # whether its `run` also takes the other sub-problems' searches, to advance them in a batch.
    batched: bool = False
    # and the group of kernels that it calls.
    kernels: str = "fit"

    @property
    def artifact(self) -> str:
        return f"{self.name}.npz"


def _closed_forms(front: "Front", settings: Settings, rng: np.random.Generator) -> Search:
    from udsr_cli.proposers.closed_forms.solver import ClosedForms

    return ClosedForms(front, settings.lm, rng)


def _decode(front: "Front", settings: Settings, rng: np.random.Generator) -> Search:
    from udsr_cli.proposers.decoding.search import Decode

    return Decode(front, settings.tpsr, rng)


def _finetune(front: "Front", settings: Settings, rng: np.random.Generator) -> Search:
    from udsr_cli.proposers.dsr_gp.alternation import Alternation

    return Alternation(front, settings, rng, settings.threads or available_cores())


SIMPLIFY = Stage(
    "simplify",
    "splits the problem by its units, symmetries and separability",
    keys=("aif",),
    enabled=lambda settings: settings.aif.enabled or bool(settings.units),
    share=0.3,
)
# No command of its own: it runs once, ahead of whichever search comes first.
CATALOGUE = Stage(
    "catalogue",
    "fits the standard models",
    keys=(),
    enabled=lambda s: s.catalogue != "off" and not s.units and not s.tpsr.alone,
    share=0.2,
)
COMBINE = Stage(
    "combine",
    "joins the sub-problems' fronts, refits, shortens and scores",
    keys=(),
    enabled=lambda _: True,
    share=0.02,
)
STAGES: Mapping[str, Stage] = {
    stage.name: stage
    for stage in (
        SIMPLIFY,
        Stage(
            "linear",
            "solves each sub-problem for closed forms",
            keys=("lm",),
            enabled=lambda settings: settings.lm.enabled,
            share=0.35,
            search=_closed_forms,
            turn_seconds=0.1,
            glances=True,
        ),
        Stage(
            "decode",
            "decodes each sub-problem with the pre-trained transformer (TPSR)",
            keys=("tpsr",),
            enabled=lambda settings: settings.tpsr.enabled,
            share=0.05,
            search=_decode,
            turn_evaluations=50,
            batched=True,
            kernels="grammar",
        ),
        Stage(
            "finetune",
            "searches each sub-problem by DSR with GP, and by growth",
            keys=("grammar", "dsr", "gp", "constants", "lspt"),
            enabled=lambda _: True,  # with dsr and gp both off it still samples
            share=1.0,
            search=_finetune,
            turn_evaluations=120_000,  # two rounds of every island, to keep the threads busy
            kernels="search",
        ),
        COMBINE,
    )
}


def plan(settings: Settings) -> list[Stage]:
    if settings.tpsr.alone:
        return [*[SIMPLIFY] * bool(settings.units), replace(STAGES["decode"], share=1.0), COMBINE]
    return [stage for stage in STAGES.values() if stage.enabled(settings)]
