"""The pre-trained controller: its sizes, and which weights a search starts from."""

from dataclasses import dataclass
from pathlib import Path

from udsr_cli.errors import UsageError, require_between, require_one_of

MAX_INPUTS = 6


@dataclass
class NetworkSettings:
    """What a weights file needs to rebuild the encoder and the controller."""

    # The rows that the encoder sees.
    rows: int = 128
    # How many of those rows the set transformer attends to.
    attended_rows: int = 32
    # The set transformer's width.
    width: int = 32
    # Its heads.
    heads: int = 2
    # Its induced attention blocks.
    blocks: int = 1
    # Their inducing points.
    inducing_points: int = 8
    # The seed vectors that pool the rows.
    seeds: int = 2
    # The width of the layers that read the rows' regression statistics. 0 leaves them out.
    statistics_width: int = 256
    # The LSTM's cells.
    hidden_size: int = 64

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            lowest = {"statistics_width": 0, "rows": 8}.get(name, 1)
            require_between(f"controller.network.{name}", value, lowest, 4096)
        require_between("controller.network.attended_rows", self.attended_rows, 1, self.rows)
        if self.width % self.heads:
            raise UsageError("controller.network.width must be a multiple of its heads.")


@dataclass
class LsptSettings:
    # Whether the controller starts from pre-trained weights.
    enabled: bool = True
    # Which shipped weights: `sl` (supervised) or `rl` (reinforcement learning).
    weights: str = "sl"
    # One's own weights instead: a file, or the run folder of a `udsr pretrain`.
    checkpoint: str | None = None

    def __post_init__(self) -> None:
        require_one_of("lspt.weights", self.weights, ("sl", "rl"))

    @property
    def path(self) -> Path:
        from udsr_cli.networks.weights import SHIPPED

        if self.checkpoint is None:
            return SHIPPED / f"controller-{self.weights}.safetensors"
        return Path(self.checkpoint).expanduser()

    def check(self) -> None:
        """So that a bad file is an error even where a run ends before its search begins."""
        from udsr_cli.networks.weights import load_weights

        if self.enabled and self.checkpoint is not None:
            load_weights(self.path, "controller")
