"""The whole typed config of a run. Each default is written here or in a part named here."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from udsr_cli.engine.settings import ClusterSettings
from udsr_cli.errors import UsageError, require_one_of
from udsr_cli.expression.limits import Limits, LimitSettings
from udsr_cli.proposers.settings import ProposerSettings
from udsr_cli.runs.posing import ModelSettings
from udsr_cli.runs.schema import build, flatten, keys_of

# A wheel holds conf/ inside the package, and a clone beside it.
_PACKAGE = Path(__file__).resolve().parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


@dataclass
class BudgetSettings:
    """For all stages together, over every sitting of a run. None lifts a limit."""

    # Wall time, from the end of reading the table to the written result. `null` lifts the limit.
    seconds: float | None = 60.0
    # Candidates. A search ends its current batch, so it can go a little over.
    evaluations: int | None = None

    def __post_init__(self) -> None:
        for name, limit in vars(self).items():
            if limit is not None and not 0 < limit < math.inf:
                raise UsageError(f"budget.{name} must be above 0, or null for no limit.")


@dataclass
class Settings(ProposerSettings, LimitSettings, ModelSettings):
    # A known part: unknown names are constants, and calls of unknown functions are holes.
    template: str | None = None
    # Formulas to score, show and start from. A name that is no input is a constant to fit.
    guesses: list[str] = field(default_factory=list)
    # For each column, its unit as pint writes it: `{m: kg, v: m/s, E: J}`.
    units: dict[str, str] = field(default_factory=dict)
    # Fixes the split of the rows and every search.
    seed: int = 0
    # The most cores to use on this machine. By default all that the process may use.
    threads: int | None = None
    budget: BudgetSettings = field(default_factory=BudgetSettings)
    # `adaptive`, or `staged`: each stage once, in turn.
    schedule: str = "adaptive"
    cluster: ClusterSettings = field(default_factory=ClusterSettings)

    def __post_init__(self) -> None:
        for part in Settings.__bases__:
            if hasattr(part, "__post_init__"):
                part.__post_init__(self)
        # Which inputs exist is known only once the table is read.
        Limits.from_settings(self, dict.fromkeys(self.require, 0))
        require_one_of("schedule", self.schedule, ("adaptive", "staged"))
        # YAML reads on and off as booleans. A path must still hold when a run goes on elsewhere.
        self.catalogue = {"True": "on", "False": "off"}.get(self.catalogue, self.catalogue)
        if self.catalogue not in ("on", "off"):
            self.catalogue = str(Path(self.catalogue).expanduser().absolute())
        if self.seed < 0:
            raise UsageError("seed must be 0 or more.")
        if self.threads is not None and self.threads < 1:
            raise UsageError("threads must be 1 or more.")


def make_settings(values: Mapping[str, Any] | None = None, preset: str = "default") -> Settings:
    """Settings without Hydra: `make_settings({"budget.seconds": 10, "gp": "off"}, "paper")`."""
    keys = keys_of(Settings)
    chosen = flatten(_option("preset", preset), keys)
    given = flatten(values or {}, keys)
    for group in [key for key in given if key not in keys and (CONF / key).is_dir()]:
        option = given.pop(group)
        name = ("off", "on")[option] if isinstance(option, bool) else option
        chosen |= flatten({group: _option(group, name)}, keys)
    return build(Settings, chosen | given)


def _option(group: str, name: str) -> dict[str, Any]:
    import yaml

    paths = {path.stem: path for path in sorted((CONF / group).glob("*.yaml"))}
    require_one_of(group, name, tuple(paths))
    return yaml.safe_load(paths[name].read_bytes()) or {}


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
