"""The controller's training task: supervised, or by policy gradients (uDSR's appendix D.4)."""

from dataclasses import asdict
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.interpreter import Ints, Tokens
from udsr_cli.expression.sampling import Traversals, trace_trees
from udsr_cli.networks.alphabet import Alphabet
from udsr_cli.networks.controller import Controller
from udsr_cli.networks.encoder_inputs import EncoderInputs, encoder_inputs
from udsr_cli.networks.modules.arrays import arrays_of
from udsr_cli.networks.modules.controller import ConditionedController, hierarchical_entropy
from udsr_cli.networks.modules.encoder import TorchState
from udsr_cli.pretrain.problems.generator import ProblemGenerator, Problems
from udsr_cli.pretrain.problems.trees import uniform_arity
from udsr_cli.pretrain.record import Figures
from udsr_cli.pretrain.settings import ControllerSettings
from udsr_cli.proposers.dsr_gp.population import Population, sample_population
from udsr_cli.proposers.dsr_gp.scoring import Scorer
from udsr_cli.proposers.settings import LinearSettings, SearchSettings

# Training draws from streams with a spawn key, so no seed reaches these problems.
_VALIDATION_SEED = 1
_VALIDATION_SAMPLES = 40  # trees for each problem


class Batch(NamedTuple):
    problems: Problems
    inputs: EncoderInputs


def advantages(reward: Floats, risk: float) -> Floats:
    """Equation 9's weight for each log p, from problems × samples of rewards.

    The quantile is interpolated. Rounded up, it could be the best sample, and every weight 0.
    """
    threshold = np.quantile(reward, 1 - risk, axis=1, keepdims=True)
    return np.maximum(reward - threshold, 0) / (risk * reward.size)


def _reward_figures(reward: Floats) -> Figures:
    """From problems × samples: the mean of all, and of each problem's best twentieth."""
    top = np.sort(reward)[:, -max(1, round(0.05 * reward.shape[1])) :]
    return {"reward": float(reward.mean()), "top_reward": float(top.mean(axis=1).mean())}


class ControllerTask:
    def __init__(self, settings: ControllerSettings, objective: str) -> None:
        self._settings = settings
        self._supervised = objective == "sl"
        self._generate = ProblemGenerator(
            settings.generator, settings.network.rows, settings.linear
        )
        self._grammar = self._generate.grammar
        self.optimiser = settings.optimiser
        self.batch_size = settings.batch_size if self._supervised else settings.rl.batch_size
        self.config = asdict(settings.network)
        self._alphabet = Alphabet(self._grammar)
        self.tokens = [op.token_name(token) for token in self._alphabet.tokens]

    def build(self) -> ConditionedController:
        network = ConditionedController(self._settings.network, len(self.tokens))
        prior = uniform_arity(self._grammar.logits)
        network.controller.head.bias.data[:] = torch.from_numpy(prior[self._alphabet.tokens])
        return network

    def make_batch(self, rng: np.random.Generator, count: int | None = None) -> Batch:
        problems = self._generate(count or self.batch_size, rng)
        return Batch(problems, encoder_inputs(problems.tables, self._settings.network))

    def loss(
        self, network: ConditionedController, batch: Batch, rng: np.random.Generator
    ) -> tuple[Tensor, Figures]:
        state = network.encoder(batch.inputs)
        if self._supervised:
            return self._label_loss(network, batch.problems, state), {}

        rl = self._settings.rl
        trees = self._sample_and_score(network, batch.problems, state, rl.samples, rng)
        reward = trees.rewards.reshape(-1, rl.samples)
        # The entropy bonus is on the best samples too, so that one pass serves both terms.
        best = np.argsort(-reward, kind="stable")[:, : int(np.ceil(rl.risk * rl.samples))]
        of_problem = np.repeat(np.arange(len(best)), best.shape[1])
        weights = advantages(reward, rl.risk)[of_problem, best.ravel()]
        top = trees.take(of_problem * rl.samples + best.ravel())
        trace = self._trace(top.tokens, top.lengths, batch.problems.mask[of_problem])
        index = torch.from_numpy(of_problem).to(state[0].device)
        hidden, cell = (part.index_select(0, index) for part in state)
        log_p, entropy = network.controller(trace, (hidden, cell))
        gain = (log_p * torch.from_numpy(weights).to(log_p)).sum()
        gain += rl.entropy_weight * hierarchical_entropy(entropy, rl.entropy_decay).mean()
        return -gain, _reward_figures(reward)

    def validate(self, network: ConditionedController) -> Figures:
        problems, state = self._validation.problems, network.encoder(self._validation.inputs)
        rng = np.random.default_rng(_VALIDATION_SEED)
        trees = self._sample_and_score(network, problems, state, _VALIDATION_SAMPLES, rng)
        reward = trees.rewards.reshape(-1, _VALIDATION_SAMPLES)
        label_loss = self._label_loss(network, problems, state).item()
        return {"label_loss": label_loss, **_reward_figures(reward)}

    @cached_property
    def _validation(self) -> Batch:
        rng = np.random.default_rng(_VALIDATION_SEED)
        return self.make_batch(rng, self._settings.validation_problems)

    def _label_loss(
        self, network: ConditionedController, problems: Problems, state: TorchState
    ) -> Tensor:
        """The mean negative log-probability of the trees that made the problems."""
        trace = self._trace(problems.tokens, problems.lengths, problems.mask)
        return -network.controller(trace, state)[0].mean()

    def _trace(self, tokens: Tokens, lengths: Ints, mask: Floats) -> Traversals:
        trace = trace_trees(self._grammar, tokens, lengths)
        trace.priors[:] += mask[:, None]
        return self._alphabet.translated(trace)

    def _sample_and_score(
        self,
        network: ConditionedController,
        problems: Problems,
        state: TorchState,
        samples: int,
        rng: np.random.Generator,
    ) -> Population:
        """So many trees for each problem, scored as the search scores them."""
        of_problem = np.repeat(np.arange(len(problems.lengths)), samples)
        hidden, cell = (part.detach().cpu().numpy() for part in state)
        controller = Controller(arrays_of(network.controller), self._alphabet, (hidden, cell))
        policy, mask = controller.policy(of_problem), problems.mask[of_problem]
        trees = sample_population(
            self._grammar, len(of_problem), rng, lambda k, *seen: policy(k, *seen) + mask[k]
        )
        # Factoring LINEAR's basis is most of what a scorer costs.
        full, cheap = SearchSettings(), SearchSettings(lm=LinearSettings(degree=1))
        for k in range(len(problems.lengths)):
            settings = full if problems.mask[k, op.LINEAR] == 0 else cheap
            scorer = Scorer(problems.problem(k), settings.dsr.rows, self._grammar, settings)
            scorer.score(trees, k * samples, (k + 1) * samples, int(rng.integers(2**62)))
        return trees
