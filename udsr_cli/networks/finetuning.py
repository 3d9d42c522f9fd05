"""A controller that learns on one problem."""

from collections.abc import Mapping

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar import Grammar
from udsr_cli.expression.interpreter import Ints, Tokens
from udsr_cli.expression.sampling import Policy, Trace, sample_trees
from udsr_cli.networks.controller import HEAD_BIAS, Controller, State
from udsr_cli.networks.controller_gradient import Replay

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8  # Adam's


class ControllerTuner:
    def __init__(self, controller: Controller, start: State | None = None) -> None:
        """`start` is the encoder's output for the problem. It stays as it is."""
        self.controller, self._is_encoded = controller, start is not None
        self._start = start or controller.blank_state()
        self._mean, self._square = (np.zeros_like(controller.vector) for _ in range(2))
        self._steps = 0

    @staticmethod
    def untrained(n_tokens: int, hidden_size: int, seed: int) -> "ControllerTuner":
        rng = np.random.default_rng(seed)
        return ControllerTuner(Controller.untrained(n_tokens, hidden_size, rng))

    def policy(self, count: int) -> Policy:
        """For sampling so many trees."""
        return self.controller.policy(self._start, np.zeros(count, dtype=np.int64))

    def sample(self, grammar: Grammar, count: int, rng: np.random.Generator) -> tuple[Tokens, Ints]:
        return sample_trees(grammar, count, rng, self.policy(count))

    def replay(self, trace: Trace) -> Replay:
        return Replay(self.controller, trace, self._start)

    def learn(
        self, trace: Trace, weights: Floats, entropy_weights: Floats, decay: float, rate: float
    ) -> None:
        """One step of Adam up Σ weight·log p + Σ entropy weight·H, over the trees."""
        gradient = self.replay(trace).gradient(weights, entropy_weights, decay)
        self._steps += 1
        self._mean += (1 - _BETA1) * (gradient - self._mean)
        self._square += (1 - _BETA2) * (gradient * gradient - self._square)
        size = np.sqrt(self._square / (1 - _BETA2**self._steps)) + _EPSILON
        self.controller.vector += rate / (1 - _BETA1**self._steps) * self._mean / size

    def _arrays(self) -> dict[str, np.ndarray]:
        """Views of all that is stored, but for the steps."""
        arrays = {}
        if self._is_encoded:
            arrays["start.hidden"], arrays["start.cell"] = self._start
        vectors = {"": self.controller.vector, ".mean": self._mean, ".square": self._square}
        for suffix, vector in vectors.items():
            arrays |= {name + suffix: a for name, a in self.controller.named(vector).items()}
        return arrays

    def state(self) -> dict[str, np.ndarray]:
        state = {name: array.copy() for name, array in self._arrays().items()}
        for name in self.controller.named(self.controller.vector):
            state[f"{name}.step"] = np.array(self._steps, dtype=np.float32)
        return state

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """A controller of other sizes, as another release's weights may give, is let go."""
        if all(name in state and state[name].shape == a.shape for name, a in self.state().items()):
            for name, array in self._arrays().items():
                array[...] = state[name]
            self._steps = int(state[f"{HEAD_BIAS}.step"])
