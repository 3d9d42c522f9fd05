"""A controller that learns on one problem."""

from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch.optim.adam import adam

from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar import Grammar
from udsr_cli.expression.interpreter import Ints, Tokens
from udsr_cli.expression.sampling import Trace, sample_trees
from udsr_cli.networks.controller import Controller, State, hierarchical_entropy, one_thread


class ControllerTuner:
    def __init__(self, controller: Controller, start: State | None = None) -> None:
        """`start` is the encoder's output for the problem. It stays as it is."""
        self.controller, self._start = controller, start
        self._parameters: list[torch.Tensor] = list(self.controller.parameters())
        # Adam's state, for its functional form: the class would import torch's compiler, which
        # takes a second.
        self._means = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._squares = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._steps = [torch.zeros(()) for _ in self._parameters]

    @staticmethod
    def untrained(n_tokens: int, hidden_size: int, seed: int) -> "ControllerTuner":
        generator = torch.Generator().manual_seed(seed)
        return ControllerTuner(Controller(n_tokens, hidden_size, generator))

    def sample(self, grammar: Grammar, count: int, rng: np.random.Generator) -> tuple[Tokens, Ints]:
        with one_thread():
            policy = self.controller.policy(count, self._start_of(count))
            return sample_trees(grammar, count, rng, policy)

    def _start_of(self, count: int) -> State | None:
        if self._start is None:
            return None
        return self._start[0].expand(count, -1), self._start[1].expand(count, -1)

    def learn(
        self, trace: Trace, weights: Floats, entropy_weights: Floats, decay: float, rate: float
    ) -> None:
        """One step up Σ weight·log p + Σ entropy weight·H, over the trees."""
        with one_thread():
            with torch.enable_grad():
                log_p, entropy = self.controller(trace, self._start_of(len(weights)))
                gain = log_p @ torch.from_numpy(weights).float()
                gain += (
                    hierarchical_entropy(entropy, decay) @ torch.from_numpy(entropy_weights).float()
                )
                gradients = list(torch.autograd.grad(gain, self._parameters))
            with torch.no_grad():
                adam(
                    self._parameters,
                    gradients,
                    self._means,
                    self._squares,
                    [],
                    self._steps,
                    amsgrad=False,
                    beta1=0.9,
                    beta2=0.999,
                    lr=rate,
                    weight_decay=0.0,
                    eps=1e-8,
                    maximize=True,
                )

    def _tensors(self) -> Iterator[tuple[str, torch.Tensor]]:
        yield from zip(("start.hidden", "start.cell"), self._start or (), strict=False)
        for i, (name, parameter) in enumerate(self.controller.named_parameters()):
            yield name, parameter.data
            yield f"{name}.mean", self._means[i]
            yield f"{name}.square", self._squares[i]
            yield f"{name}.step", self._steps[i]

    def state(self) -> dict[str, np.ndarray]:
        return {name: tensor.numpy().copy() for name, tensor in self._tensors()}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """A controller of other sizes, as another release's weights may give, is let go."""
        tensors = dict(self._tensors())
        if all(name in state and state[name].shape == t.shape for name, t in tensors.items()):
            for name, tensor in tensors.items():
                tensor.copy_(torch.from_numpy(np.array(state[name])))
