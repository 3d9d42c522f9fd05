"""Where a run's workers are: the `cluster` key."""

import re
from dataclasses import dataclass

from udsr_cli.errors import UsageError, require_between, require_one_of


@dataclass
class ClusterSettings:
    # `local`, `dask` or `slurm`. The option `cluster=` sets it.
    kind: str = "local"
    # For dask: its scheduler, as in tcp://127.0.0.1:8786.
    address: str | None = None
    # For slurm: how many jobs of one core to submit.
    workers: int = 4
    # For slurm: the jobs' partition.
    partition: str | None = None
    # For slurm: the account to charge.
    account: str | None = None
    # For slurm: each job's memory. A worker on a long table takes over 1 GB.
    memory_gb: float = 3.0
    # Each job's time limit. By default the time budget, `wait` and five more, or else a day.
    minutes: int | None = None
    # The network on which the nodes reach each other, such as ib0.
    interface: str | None = None
    # How long to wait for Slurm's first worker, in seconds. That is not charged to the budget.
    wait: float = 600.0

    def __post_init__(self) -> None:
        require_one_of("cluster", self.kind, ("local", "dask", "slurm"))
        if (self.kind == "dask") != bool(self.address):
            raise UsageError("Give cluster=dask and cluster.address=tcp://HOST:PORT together.")
        require_between("cluster.workers", self.workers, 1, 10_000)
        require_between("cluster.memory_gb", self.memory_gb, 0.1, 10_000)
        require_between("cluster.minutes", 1 if self.minutes is None else self.minutes, 1, 1e6)
        require_between("cluster.wait", self.wait, 0, 1e7)
        for key in ("partition", "account", "interface"):  # which go into a shell script
            if not re.fullmatch(r"[\w.,:@+-]*", getattr(self, key) or ""):
                raise UsageError(f"cluster.{key} may hold only letters, digits and _ . , : @ + -")
