"""The stages of a search, and which of them a config runs. Each is a set of proposers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from udsr_cli.proposers.methods import METHODS
from udsr_cli.proposers.protocol import Method
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.settings import Settings


@dataclass(frozen=True)
class Stage:
    name: str
    about: str
    keys: tuple[str, ...]  # the sections of the config that it alone is first to read
    enabled: Callable[[Settings], bool]
    # The most of the budget that it may take when stages run in turn. What it leaves is passed on.
    share: float

    @property
    def artifact(self) -> str:
        return f"{self.name}.npz"

    @property
    def methods(self) -> list[Method]:
        return [method for method in METHODS.values() if method.stage == self.name]


SIMPLIFY = Stage(
    "simplify",
    "splits the problem by its units, symmetries and separability",
    keys=("aif",),
    enabled=lambda settings: settings.aif.enabled or bool(settings.units),
    share=METHODS["simplify"].one_step or 1.0,
)
# No command of its own: it runs ahead of whichever search comes first.
CATALOGUE = Stage(
    "catalogue",
    "fits the standard models, and sums of them",
    keys=(),
    enabled=lambda s: s.catalogue != "off" and not (s.units or s.tpsr.alone or s.model),
    share=0.2,
)
# Likewise, and then beside every search, whose formulas it integrates.
INTEGRATE = Stage(
    "integrate",
    "finds sums of terms on the weak form, and poses each state's rate as a table",
    keys=(),
    enabled=lambda settings: settings.time is not None,
    share=1.0,
)
LINEAR = Stage(
    "linear",
    "solves each sub-problem for closed forms",
    keys=("lm",),
    enabled=lambda settings: settings.lm.enabled,
    share=0.35,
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
        LINEAR,
        Stage(
            "decode",
            "decodes each sub-problem with the pre-trained transformer (TPSR)",
            keys=("tpsr",),
            enabled=lambda settings: settings.tpsr.enabled,
            share=0.05,
        ),
        Stage(
            "finetune",
            "searches each sub-problem by DSR with GP",
            keys=("grammar", "dsr", "gp", "constants", "lspt"),
            enabled=lambda _: True,  # with dsr and gp both off it still samples
            share=1.0,
        ),
        COMBINE,
    )
}
EVERY_STAGE = (INTEGRATE, CATALOGUE, *STAGES.values())


def plan(settings: Settings) -> list[Stage]:
    """The stages with a command that these settings run, in order."""
    if settings.model:
        return [COMBINE]
    if settings.tpsr.alone:
        stages = [replace(STAGES["decode"], share=1.0), COMBINE]
        return [SIMPLIFY, *stages] if settings.units else stages
    return [stage for stage in STAGES.values() if stage.enabled(settings)]


def full_plan(settings: Settings) -> list[Stage]:
    """The `plan`, with the stages that have no command before it."""
    return [stage for stage in (INTEGRATE, CATALOGUE) if stage.enabled(settings)] + plan(settings)


def searches(settings: Settings) -> list[Stage]:
    """The plan's stages between the first and the last."""
    return [stage for stage in plan(settings) if stage not in (SIMPLIFY, COMBINE)]


def free_keys(name: str, folder: RunFolder) -> tuple[str, ...]:
    """The stage's keys if they may still change: until it or a later stage has run."""
    later = list(STAGES.values())[list(STAGES).index(name) : -1]
    return () if any(folder.has(stage.artifact) for stage in later) else STAGES[name].keys
