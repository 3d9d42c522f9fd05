"""The pre-trained controller: its sizes, and which weights a search starts from."""

from dataclasses import dataclass
from pathlib import Path

from udsr_cli.errors import UsageError, require_between
from udsr_cli.ranges import Checked, between, one_of

MAX_INPUTS = 6  # the controller's. The transformer has its own limit


@dataclass
class NetworkSettings(Checked, prefix="controller.network."):
    """What a weights file needs to rebuild the encoder and the controller."""

    # The rows that the encoder sees.
    rows: int = between(8, 4096, default=128)
    # How many of those rows the set transformer attends to.
    attended_rows: int = 32
    # The set transformer's width.
    width: int = between(1, 4096, default=32)
    # Its heads.
    heads: int = between(1, 4096, default=2)
    # Its induced attention blocks.
    blocks: int = between(1, 4096, default=1)
    # Their inducing points.
    inducing_points: int = between(1, 4096, default=8)
    # The seed vectors that pool the rows.
    seeds: int = between(1, 4096, default=2)
    # The width of the layers that read the rows' regression statistics. 0 leaves them out.
    statistics_width: int = between(0, 4096, default=256)
    # The LSTM's cells.
    hidden_size: int = between(1, 4096, default=64)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("controller.network.attended_rows", self.attended_rows, 1, self.rows)
        if self.width % self.heads:
            raise UsageError("controller.network.width must be a multiple of its heads.")


@dataclass
class LsptSettings(Checked, prefix="lspt."):
    # Whether the controller starts from pre-trained weights.
    enabled: bool = True
    # Which shipped weights: `sl` (supervised) or `rl` (reinforcement learning).
    weights: str = one_of("sl", "rl")
    # One's own weights instead: a file, or the run folder of a `udsr pretrain`.
    checkpoint: str | None = None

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
