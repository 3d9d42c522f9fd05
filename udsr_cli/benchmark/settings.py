"""The keys of `udsr benchmark`: the solver's, and the benchmark's own."""

import math
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from udsr_cli.benchmark.synthetic import MAX_TEST_SCALE
from udsr_cli.data.settings import TableSettings
from udsr_cli.engine.settings import ClusterSettings
from udsr_cli.errors import UsageError
from udsr_cli.files import cache_root
from udsr_cli.ranges import Checked, between, one_of
from udsr_cli.runs.schema import flatten, keys_of
from udsr_cli.runs.settings import Settings

# The keys that change what a solver is given. Each is off by default.
VARIATIONS = ("noise", "irrelevant", "rescale", "use_units", "lab", "twins", "dropped", "beyond")
# Keys of `udsr solve` that speak of one table's columns.
TABLE_KEYS = (*(each.name for each in fields(TableSettings)), "units", "guesses", "require")


@dataclass
class PmlbFolder:
    # The folder of PMLB's tables. By default `pmlb` in udsr's cache folder.
    cache: str | None = None

    @property
    def folder(self) -> Path:
        return Path(self.cache or cache_root() / "pmlb").expanduser().absolute()


@dataclass
class PmlbSettings(PmlbFolder):
    # Where missing tables are fetched from. `null` turns downloads off. udsr fills in `{revision}`.
    url: str | None = "https://github.com/EpistasisLab/pmlb/raw/{revision}/datasets"


@dataclass
class BenchmarkSettings(Settings, Checked):
    # A suite's name, or the path of a YAML list of laws, tables or systems.
    suite: str = "srbench"
    # Names or glob patterns. By default the whole suite.
    problems: list[str] = field(default_factory=list)
    # `udsr` or `operon`, or for systems `sindy`.
    solver: str = one_of("udsr", "operon", "sindy")
    # Off here, since the catalogue holds some of the suites' laws.
    catalogue: str = "off"
    # The deviation of the noise on the training targets, as a share of their root mean square. For
    # systems it is in proportion to each value.
    noise: float = 0.0
    # How many columns to add that the target does not depend on: shuffled copies of real ones.
    irrelevant: int = between(0, 500, default=0)
    # Multiply each input by a random power of ten, from 10^-rescale to 10^rescale.
    rescale: int = between(0, 30, default=0)
    # `on`: 50 rows, 2% proportional noise and arbitrary units. `unscaled`: in the law's own units.
    lab: str = one_of("off", "on", "unscaled")
    # For a suite of systems: the share of the rows that are dropped at random.
    dropped: float = between(0, 0.9, default=0.0)
    # For measured tables: hold out this share of the range, at its upper end, and predict it.
    beyond: float = between(0, 0.9, default=0.0)
    # Change each law's signs and constants. A solver that is tuned to a suite does worse on these.
    twins: bool = False
    # For drawn laws: what the test inputs are multiplied by, to measure extrapolation.
    test_scale: float = between(1, MAX_TEST_SCALE, default=1.0)
    # Give the solver the units of each law that has them.
    use_units: bool = False
    # Problems at a time, on one core each. By default `threads`.
    jobs: int | None = None
    # The seconds after which a solver counts as hung. By default 30 more than twice its budget.
    kill_after: float | None = None
    pmlb: PmlbSettings = field(default_factory=PmlbSettings)

    def __post_init__(self) -> None:
        for key in TABLE_KEYS:
            if getattr(self, key) and getattr(self, key) != getattr(Settings, key, None):
                raise UsageError(f"{key} speaks of one table, so a benchmark cannot take it.")
        # YAML reads a bare `on` or `off` as a boolean.
        self.lab = {"true": "on", "false": "off"}.get(str(self.lab).lower(), self.lab)
        Settings.__post_init__(self)
        Checked.__post_init__(self)
        if not 0 <= self.noise < math.inf:
            raise UsageError("noise must be 0 or more.")
        if self.lab != "off" and (self.noise or self.rescale):
            raise UsageError("lab sets the noise and the scales, so leave out noise and rescale.")
        for key in ("jobs", "kill_after"):
            if getattr(self, key) is not None and not getattr(self, key) > 0:
                raise UsageError(f"{key} must be above 0.")
        if self.seed >= 2**32:
            raise UsageError("A benchmark's seed must be below 2**32.")
        if self.budget.seconds is None and self.budget.evaluations is None:
            raise UsageError("A benchmark needs budget.seconds or budget.evaluations.")
        if self.solver == "operon" and (self.budget.seconds or 0) % 1:
            raise UsageError("Operon takes whole seconds only: round budget.seconds.")
        if self.solver == "operon" and self.use_units:
            raise UsageError("Operon cannot use units.")

    @property
    def conditions(self) -> dict[str, Any]:
        """What the benchmark measures, apart from the solver's own settings."""
        keys = "suite", "solver", "seed", *VARIATIONS, "test_scale"
        return {key: getattr(self, key) for key in keys} | asdict(self.budget)

    @property
    def solver_settings(self) -> Settings:
        """Those of udsr, which gets one core."""
        own = Settings(**{each.name: getattr(self, each.name) for each in fields(Settings)})
        return replace(own, threads=1, cluster=ClusterSettings())

    @property
    def solver_keys(self) -> dict[str, Any]:
        """By dotted key, those of udsr's settings that are no conditions. A peer has none."""
        flat = flatten(asdict(self), keys_of(Settings))
        others = *TABLE_KEYS, "seed", "threads", "cluster", "budget"
        keys = keys_of(Settings) if self.solver == "udsr" else ()
        return {key: flat[key] for key in keys if key.partition(".")[0] not in others}
