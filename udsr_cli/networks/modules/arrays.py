"""Copies parameters between a torch module and the arrays of a weights file."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import nn


def arrays_of(network: nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def load_arrays(network: nn.Module, arrays: Mapping[str, np.ndarray]) -> None:
    network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
