"""Fine-tunes the controller on one problem, in NumPy: back-propagation through trees, and Adam."""

from collections.abc import Mapping

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.expression.sampling import Traversals
from udsr_cli.networks import controller as names
from udsr_cli.networks.controller import Controller, Lstm, input_places
from udsr_cli.networks.layers import Singles

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8  # Adam's
_STEPS = f"{names.HEAD_BIAS}.step"  # where a state holds their number


class Adam:
    """Changes the controller's parameters in place. Its encoding stays as it is."""

    def __init__(self, controller: Controller, rate: float) -> None:
        self._controller, self._rate, self._steps = controller, rate, 0
        self._mean, self._square = (np.zeros_like(controller.vector) for _ in range(2))

    def ascend(self, gradient: Singles) -> None:
        self._steps += 1
        self._mean += (1 - _BETA1) * (gradient - self._mean)
        self._square += (1 - _BETA2) * (gradient * gradient - self._square)
        size = np.sqrt(self._square / (1 - _BETA2**self._steps)) + _EPSILON
        self._controller.vector += self._rate / (1 - _BETA1**self._steps) * self._mean / size

    def state(self) -> dict[str, np.ndarray]:
        """The controller's and its own."""
        state = {name: array.copy() for name, array in self._views().items()}
        return state | {_STEPS: np.array(self._steps)}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """The state of a controller of other sizes, as other weights give, is ignored."""
        views = self._views()
        if all(name in state and state[name].shape == view.shape for name, view in views.items()):
            for name, view in views.items():
                view[...] = state[name]
            self._steps = int(state[_STEPS])

    def _views(self) -> dict[str, np.ndarray]:
        controller, views = self._controller, {}
        if controller.encoding:
            views["start.hidden"], views["start.cell"] = controller.encoding
        vectors = {"": controller.vector, ".mean": self._mean, ".square": self._square}
        for suffix, vector in vectors.items():
            views |= {name + suffix: view for name, view in controller.named(vector).items()}
        return views


class Replay:
    """The controller's pass over given trees. Its arrays run over steps and then trees."""

    def __init__(self, controller: Controller, trees: Traversals) -> None:
        trace = controller.alphabet.translated(trees)
        self._controller, self._trace = controller, trace
        lstm = Lstm(controller)
        count, steps = trace.tokens.shape
        self._gates = lstm.inputs(trace.parents.T, trace.siblings.T).swapaxes(0, 1).copy()
        shape = 2, steps + 1, count, controller.hidden_size
        hidden, cell = self._hidden, self._cell = np.empty(shape, dtype=np.float32)
        hidden[0], cell[0] = controller.start
        for t, gates in enumerate(self._gates):
            hidden[t + 1], cell[t + 1] = lstm.step(gates, (hidden[t], cell[t]))

        logits = np.add(lstm.logits(hidden[1:]), trace.priors.swapaxes(0, 1), dtype=np.float32)
        logits -= logits.max(axis=2, keepdims=True)
        self._log_p = logits - np.log(np.exp(logits).sum(axis=2, keepdims=True))
        self._real = np.arange(steps)[:, None] < trace.lengths
        self._chosen = np.arange(steps)[:, None], np.arange(count), trace.tokens.T * self._real

    def gradient(self, weights: Floats, entropy_weights: Floats, decay: float) -> Singles:
        """Of Σ weight·log p + Σ entropy weight·H over the trees, laid out like the parameters.

        H is Σ decayᵗ·Hₜ, which keeps the first tokens, that decide the most, from freezing.
        """
        controller, trace = self._controller, self._trace
        arrays = controller.named(controller.vector)
        d_logits = self._by_logits(weights, entropy_weights, decay)
        d_gates = self._by_gates(d_logits @ arrays[names.HEAD_WEIGHT], arrays[names.HIDDEN_WEIGHT])

        d_logits, d_gates = _rows(d_logits), _rows(d_gates)
        seen = np.zeros((len(d_gates), arrays[names.INPUT_WEIGHT].shape[1]), dtype=np.float32)
        for places in input_places(trace.parents.T, trace.siblings.T, controller.n_tokens):
            seen[np.arange(len(seen)), places.ravel()] = 1
        d_bias = d_gates.sum(axis=0)
        return controller.joined(
            {
                names.INPUT_WEIGHT: d_gates.T @ seen,
                names.HIDDEN_WEIGHT: d_gates.T @ _rows(self._hidden[:-1]),
                names.INPUT_BIAS: d_bias,
                names.HIDDEN_BIAS: d_bias,
                names.HEAD_WEIGHT: d_logits.T @ _rows(self._hidden[1:]),
                names.HEAD_BIAS: d_logits.sum(axis=0),
            }
        )

    def _by_logits(self, weights: Floats, entropy_weights: Floats, decay: float) -> Singles:
        decays = decay ** np.arange(len(self._real))[:, None]
        of_log_p = (self._real * weights).astype(np.float32)
        of_entropy = (self._real * entropy_weights * decays).astype(np.float32)
        p = np.exp(self._log_p)
        log_p = np.where(p > 0, self._log_p, 0)
        entropy = -np.vecdot(p, log_p)[..., None]
        slopes = -p * (of_log_p[..., None] + of_entropy[..., None] * (log_p + entropy))
        slopes[self._chosen] += of_log_p
        return slopes

    def _by_gates(self, d_hidden: Singles, recurrent: Singles) -> Singles:
        """By the gates' arguments, given the slopes that the head passes to each hidden state."""
        input_gate, forget_gate, candidate, output_gate = self._gates.swapaxes(0, 1)
        squashed = np.tanh(self._cell[1:])
        # All that does not depend on later steps is done for every step at once.
        hidden_by_cell = output_gate * (1 - squashed * squashed)
        slopes = (
            candidate * input_gate * (1 - input_gate),
            self._cell[:-1] * forget_gate * (1 - forget_gate),
            input_gate * (1 - candidate * candidate),
            squashed * output_gate * (1 - output_gate),
        )
        d_gates = np.stack(slopes, axis=2)
        flat, d_cell = d_gates.reshape(*d_hidden.shape[:2], -1), np.zeros_like(d_hidden[0])
        for t in reversed(range(len(d_gates))):
            d_cell += d_hidden[t] * hidden_by_cell[t]
            d_gates[t, :, :3] *= d_cell[:, None]
            d_gates[t, :, 3] *= d_hidden[t]
            if t:
                d_cell *= forget_gate[t]
                d_hidden[t - 1] += flat[t] @ recurrent
        return flat


def _rows(array: Singles) -> Singles:
    return array.reshape(-1, array.shape[-1])
