"""The settings of `solve` and `fit`, and building them from conf/ without Hydra."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from udsr_cli.data.settings import TableSettings
from udsr_cli.engine.settings import ClusterSettings
from udsr_cli.errors import UsageError, require_one_of
from udsr_cli.expression.definitions import DefineSettings, read_definitions
from udsr_cli.expression.limits import Limits, LimitSettings
from udsr_cli.expression.parsing import as_parsed
from udsr_cli.expression.shape_settings import ShapeSettings
from udsr_cli.likelihoods.registry import AUTO, LIKELIHOODS, kind_of, parse_loss
from udsr_cli.models.specification import Bounds
from udsr_cli.proposers.settings import ProposerSettings
from udsr_cli.ranges import CheckedBudget
from udsr_cli.runs.schema import build, flatten, keys_of

# A wheel holds conf/ inside the package, and a clone beside it.
_PACKAGE = Path(__file__).resolve().parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


@dataclass
class BudgetSettings(CheckedBudget):
    """For all stages together, over every invocation of a run. None lifts a limit."""

    # Wall time, from the end of reading the table to the written result. `null` lifts the limit.
    seconds: float | None = 60.0
    # Candidates. A search ends its current batch, so it can go a little over.
    evaluations: int | None = None


@dataclass
class ModelSettings(DefineSettings, TableSettings):
    """What `solve` and `fit` both may be told of the model."""

    # `auto`, `absolute`, `relative`, `log`, `mixed`, `shot`, `student`, `robust`, `binomial`,
    # `poisson`, or a row's negative log-likelihood as a formula in y and f.
    loss: str = "auto"
    # Standard models, by their ids in `udsr models`, or sums such as `3*gaussian + line`. `fit`
    # takes one in the place of a formula. `solve` compares those listed, with no search.
    model: list[str] = field(default_factory=list)
    # The named constants that vary by group. By default the score decides.
    group_constants: list[str] | None = None
    # `none`, or `partial` to draw those from a population, as a mixed-effects model does.
    pooling: str = "none"
    # For named constants: `{k: [0, 5]}`.
    bounds: dict[str, list[float]] = field(default_factory=dict)
    # Quantities to report with the answer, as `udsr derive` takes them: `[ec(50), log(2)/k]`.
    derive: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        TableSettings.__post_init__(self)
        parse_loss(self.loss, read_definitions(self.define))
        for kind in LIKELIHOODS:
            key = kind.divisor_key
            if key and getattr(self, key) and kind_of(self.loss).divisor_key != key:
                raise UsageError(f"{key} is for loss={kind.name}. Add that, or leave {key} out.")
        if self.errors is not None and not kind_of(self.loss).has_scale:
            raise UsageError(f"loss={self.loss} says how the rows scatter, so it takes no errors.")
        require_one_of("pooling", self.pooling, ("none", "partial"))
        if self.is_pooled and self.time is not None:
            raise UsageError("pooling does not go with time. All trajectories share the constants.")
        if self.is_pooled and not self.group:
            raise UsageError("pooling=partial needs group=, the column of labels.")
        for name, ends in self.bounds.items():
            if len(ends) != 2 or not ends[0] < ends[1] or math.inf in (ends[0], -ends[1]):
                raise UsageError(
                    f"The bounds of {name!r} must be a lower and a higher number, as in "
                    f"{{{name}: [0, 5]}} or [0, inf]."
                )

    @property
    def is_binary(self) -> bool:
        return self.loss == "binomial" and self.trials is None

    @property
    def fitted_loss(self) -> str:
        """The loss of `fit`. It compares no likelihoods, so that it agrees with other tools."""
        return kind_of(self.loss).name if self.loss == AUTO else self.loss

    @property
    def is_pooled(self) -> bool:
        return self.pooling == "partial"

    @property
    def named_bounds(self) -> Bounds:
        return {as_parsed(name): (low, high) for name, (low, high) in self.bounds.items()}


@dataclass
class Settings(ProposerSettings, LimitSettings, ModelSettings):
    # Words for the kind of experiment, beside what the headers say. `none` ignores the headers.
    about: str | None = None
    # A known part: unknown names are constants, and calls of unknown functions are holes.
    template: str | None = None
    # Formulas to score, show and start from. A name that is no input is a constant to fit.
    guesses: list[str] = field(default_factory=list)
    # For each column, its unit: `{m: kg, v: m s-1, rho: kg/m3, E: J}`.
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
        if self.model and (self.template is not None or self.units):
            raise UsageError(
                "model leaves nothing to search for, so it takes no template or units."
            )
        if self.seed < 0:
            raise UsageError("seed must be 0 or more.")
        if self.threads is not None and self.threads < 1:
            raise UsageError("threads must be 1 or more.")


@dataclass
class FitSettings(ShapeSettings, ModelSettings):
    # Fixes the random starts.
    seed: int = Settings.seed
    # Where `model` looks for its ids: on, or the path of a YAML file that adds to them.
    catalogue: str = Settings.catalogue
    # Starting values by name: `{w: 6.3}`. The others are searched for.
    start: dict[str, float] = field(default_factory=dict)

    @property
    def stored(self) -> Settings:
        """As a run folder keeps them."""
        return Settings(**{key: value for key, value in asdict(self).items() if key != "start"})

    def checked_start(self, names: Sequence[str]) -> dict[str, float]:
        start = {as_parsed(name): value for name, value in self.start.items()}
        if unknown := start.keys() - names:
            name = min(unknown)
            raise UsageError(f"start names {name!r}, but the parameters are {', '.join(names)}.")
        for name, (low, high) in self.named_bounds.items():
            if name in start and not low <= start[name] <= high:
                raise UsageError(
                    f"The start of {name!r}, {start[name]:g}, lies outside its bounds."
                )
        return start


def make_settings(values: Mapping[str, Any] | None = None, preset: str = "default") -> Settings:
    """Settings without Hydra: `make_settings({"budget.seconds": 10, "gp": "off"}, "paper")`."""
    keys = keys_of(Settings)
    chosen = flatten(_option("preset", preset), keys)
    given = flatten(values or {}, keys)
    for group in [key for key in given if key not in keys and (CONF / key).is_dir()]:
        option = given.pop(group)
        if isinstance(option, bool):
            option = "on" if option else "off"
        chosen |= flatten(_option(group, option), keys)
    return build(Settings, chosen | given)


def _option(group: str, name: str) -> dict[str, Any]:
    """The settings of one of a config group's files, nested as Hydra would place them."""
    import yaml

    paths = {path.stem: path for path in sorted((CONF / group).glob("*.yaml"))}
    require_one_of(group, name, tuple(paths))
    content = paths[name].read_bytes()
    values = yaml.safe_load(content) or {}
    return values if content.startswith(b"# @package _global_") or not values else {group: values}


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
