"""Where training runs: the device, its precision, and the other processes under torchrun."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module

import torch
from torch import distributed

from udsr_cli.errors import UsageError
from udsr_cli.networks.modules.cuda import require_cuda
from udsr_cli.pretrain.settings import PretrainSettings


@dataclass(frozen=True)
class Placement:
    device: torch.device
    dtype: torch.dtype
    rank: int
    processes: int
    workers: int  # of this process

    def any(self, flag: bool) -> bool:
        """Whether it holds in any process. All must stop at the same step, or the rest hang."""
        return self.total(float(flag)) > 0

    def total(self, value: float) -> float:
        """Over all processes."""
        if self.processes == 1:
            return value
        values = torch.tensor(value, device=self.device)
        distributed.all_reduce(values)
        return values.item()

    def describe(self) -> dict[str, str | int]:
        cuda = self.device.type == "cuda"
        return {
            "device": torch.cuda.get_device_name() if cuda else f"CPU ({platform.machine()})",
            "precision": str(self.dtype).removeprefix("torch."),
            "processes": self.processes,
            "threads": torch.get_num_threads(),
            "workers": self.workers,
            "torch": torch.__version__,
        }


def process_rank() -> int:
    return int(os.environ.get("RANK", 0))


@contextmanager
def placed(settings: PretrainSettings) -> Iterator[Placement]:
    """Joins the process group that torchrun's environment describes, if there is one."""
    device = _choose_device(settings.device)
    cuda = device.type == "cuda"
    dtype = torch.float32
    if settings.precision != "auto":
        dtype = getattr(torch, settings.precision)
    elif cuda:
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        dtype = torch.bfloat16 if native else torch.float16

    cores = max(1, (settings.threads or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    share = cores - 1 if cuda else cores // 2
    workers = share if settings.workers is None else settings.workers
    torch.set_num_threads(max(1, cores - workers))

    processes = int(os.environ.get("WORLD_SIZE", 1))
    if processes > 1:
        # Torch imports this later anyway, and its default arguments would then keep the group for
        # ever. A process can abort if it exits while the group's threads are alive.
        import_module("torch.distributed.nn")
        has_nccl = cuda and distributed.is_nccl_available()  # Windows has none
        distributed.init_process_group("nccl" if has_nccl else "gloo")
    try:
        yield Placement(device, dtype, process_rank(), processes, workers)
        if processes > 1:  # or one may close its connections while another still needs them
            distributed.barrier()
    finally:
        if processes > 1:
            distributed.destroy_process_group()


def _choose_device(wanted: str) -> torch.device:
    if wanted == "cuda":
        require_cuda("device")
    if wanted == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    index, count = int(os.environ.get("LOCAL_RANK", 0)), torch.cuda.device_count()
    if index >= count:
        raise UsageError(f"torchrun started more processes than this node has GPUs ({count}).")
    torch.cuda.set_device(index)
    return torch.device("cuda", index)
