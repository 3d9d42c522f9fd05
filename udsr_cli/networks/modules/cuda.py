"""The error for a setting that asks for a GPU where there is none."""

import torch

from udsr_cli.errors import UsageError


def require_cuda(key: str) -> None:
    """`key` is the setting that asked for it."""
    if not torch.cuda.is_available():
        cause = "no GPU is visible" if torch.version.cuda else "this build of torch has no CUDA"
        raise UsageError(f"{key}=cuda, but {cause}. Use {key}=cpu.")
