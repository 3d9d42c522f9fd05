"""AI Feynman's surrogate: a tanh network, with gradients by automatic differentiation."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import torch

from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.budget import Budget
from udsr_cli.likelihoods.rows import Rows

_BATCH = 2048
_LEARNING_RATES = (1e-2, 1e-3, 1e-4, 1e-5)
_FEW_ROWS = 5000  # below these, each stage has three times the epochs


class NetworkSurrogate:
    """Inputs and target are standardised, so that the table's units do not matter."""

    def __init__(self, rows: Rows, widths: Sequence[int], rng: np.random.Generator) -> None:
        self.mean = rows.X.mean(axis=0)
        self.deviation = np.where(np.ptp(rows.X, axis=0) > 0, rows.X.std(axis=0), np.inf)
        self.centre, self.spread = rows.y.mean(), rows.y.std() or 1.0

        def drawn(fan_in: int, *shape: int) -> torch.Tensor:
            return _tensor(rng.uniform(-1, 1, shape) / math.sqrt(fan_in)).requires_grad_()

        self.layers = [
            (drawn(fan_in, fan_in, fan_out), drawn(fan_in, fan_out))
            for fan_in, fan_out in itertools.pairwise([rows.X.shape[1], *widths, 1])
        ]

    def predict(self, X: Floats) -> Floats:
        with torch.no_grad():
            return self.forward(self.standardised(X)).double().numpy() * self.spread + self.centre

    def gradient(self, X: Floats) -> Floats:
        inputs = self.standardised(X).requires_grad_()
        (gradient,) = torch.autograd.grad(self.forward(inputs).sum(), inputs)
        return gradient.double().numpy() * self.spread / self.deviation

    def standardised(self, X: Floats) -> torch.Tensor:
        return _tensor((X - self.mean) / self.deviation)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        for weights, biases in self.layers[:-1]:
            values = torch.tanh(torch.addmm(biases, values, weights))
        weights, biases = self.layers[-1]
        return torch.addmm(biases, values, weights)[:, 0]


def fit_network(
    rows: Rows, widths: Sequence[int], epochs: int, rng: np.random.Generator, budget: Budget
) -> NetworkSurrogate:
    """Minimise the RMSE with Adam, for `epochs` at each learning rate or until the budget ends."""
    torch.set_num_threads(1)  # more would make the result depend on their number
    network = NetworkSurrogate(rows, widths, rng)
    X, y = network.standardised(rows.X), _tensor((rows.y - network.centre) / network.spread)
    weights = _tensor(rows.weights / rows.weights.max())
    optimiser = torch.optim.Adam(itertools.chain(*network.layers))
    for rate in np.repeat(_LEARNING_RATES, epochs * (3 if len(rows) < _FEW_ROWS else 1)):
        if budget.exhausted:
            break
        optimiser.param_groups[0]["lr"] = float(rate)
        for batch in torch.from_numpy(rng.permutation(len(rows))).split(_BATCH):
            optimiser.zero_grad()
            residuals = (network.forward(X[batch]) - y[batch]) * weights[batch]
            residuals.square().mean().sqrt().backward()
            optimiser.step()
    return network


def _tensor(values: Floats) -> torch.Tensor:
    return torch.tensor(values, dtype=torch.float32)
