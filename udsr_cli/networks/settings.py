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
    # The set transformer: how many of those rows it attends to, its width, heads, induced
    # attention blocks, their inducing points, and the seed vectors that pool the rows.
    attended_rows: int = 32
    width: int = 32
    heads: int = 2
    blocks: int = 1
    inducing_points: int = 8
    seeds: int = 2
    # The width of the layers that read the rows' regression statistics. 0 leaves them out.
    statistics_width: int = 256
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
    enabled: bool = True
    # Which shipped weights: sl or rl.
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
