"""The reach of peeling."""

from dataclasses import dataclass

from udsr_cli.errors import require_between


@dataclass
class PeelingSettings:
    # How many rows are searched. Each round draws its own.
    rows: int = 320
    # How many functions of sums a formula may hold.
    max_calls: int = 4

    def __post_init__(self) -> None:
        require_between("peeling.rows", self.rows, 80, 10_000)
        require_between("peeling.max_calls", self.max_calls, 0, 10)
