"""Deep symbolic regression: sampling from the controller, and its two training objectives."""

import copy

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar import Grammar
from udsr_cli.expression.sampling import trace_trees
from udsr_cli.fitting.problem import Problem
from udsr_cli.networks.alphabet import Alphabet
from udsr_cli.networks.conditioned import Pretrained
from udsr_cli.networks.controller import Controller
from udsr_cli.networks.finetuning import Adam, Replay
from udsr_cli.networks.settings import MAX_INPUTS, LsptSettings
from udsr_cli.networks.weights import shared
from udsr_cli.proposers.dsr_gp.population import (
    Population,
    empty_population,
    join,
    sample_population,
)
from udsr_cli.proposers.dsr_gp.scoring import Scorer
from udsr_cli.proposers.dsr_gp.settings import DsrSettings

_QUEUE_WEIGHT = 200.0  # of the log-probability of a tree from the queue


def risk_seeking_weights(reward: Floats, risk: float) -> tuple[np.ndarray, Floats]:
    """The samples at or above the (1 - risk) quantile, and the weight of each one's log p."""
    threshold = np.quantile(reward, 1 - risk, method="higher")
    top = np.flatnonzero(reward >= threshold)
    return top, (reward[top] - threshold) / len(top)


class Dsr:
    """One search's controller, and the priority queue of its best trees."""

    def __init__(
        self,
        grammar: Grammar,
        settings: DsrSettings,
        lspt: LsptSettings,
        problem: Problem,
        rng: np.random.Generator,
    ) -> None:
        self._grammar, self._settings, self._rng = grammar, settings, rng
        seed = int(rng.integers(2**62))
        self.queue = empty_population(0, grammar.max_length)
        self.notes: list[str] = []
        self._scorer: Scorer | None = None  # that the queue's fitness is by
        self.pretrained: Controller | None = None  # as it was before any learning
        if lspt.enabled and problem.n_inputs <= MAX_INPUTS:
            weights = shared(Pretrained, lspt.path)
            self.pretrained = weights.controller(problem.train, grammar)
            # No controller is trained on the rarer operators, so that is no news.
            names = (op.token_name(t) for t in grammar.library if not op.STEP <= t < op.CONST)
            if unknown := [name for name in names if name not in weights.places]:
                self.notes.append(
                    f"The pre-trained controller has not seen {', '.join(unknown)}. "
                    "Each started as the mean of the tokens of its arity."
                )
        elif lspt.enabled:
            self.notes.append(
                f"The pre-trained controller takes up to {MAX_INPUTS} inputs, so the search on "
                f"{problem.n_inputs} started from an untrained one."
            )
        self.controller = copy.deepcopy(self.pretrained) or Controller.untrained(
            Alphabet(grammar), settings.hidden_size, np.random.default_rng(seed)
        )
        self.optimiser = Adam(self.controller, settings.learning_rate)

    def sample(self, grammar: Grammar) -> Population:
        """A batch under the search's grammar, or a narrower one."""
        count, anchor, source = self._settings.batch_size, self._settings.anchor, self.controller
        # Learning settles on the best fits, which may be long series far from the law.
        if self.pretrained and anchor and self._rng.random() < anchor:
            source = self.pretrained
        policy = source.policy(np.zeros(count, dtype=np.int64))
        return sample_population(grammar, count, self._rng, policy, self._grammar.max_length)

    def rescore(self, scorer: Scorer) -> None:
        """Fitness on other rows or under other weights cannot be compared with this scorer's."""
        if self._scorer not in (None, scorer):
            scorer.score(self.queue, 0, len(self.queue.lengths), 0)
        self._scorer = scorer

    def enqueue(self, trees: Population) -> None:
        self.queue = join(self.queue, trees).ranked().take(slice(self._settings.queue_size))

    def learn(self, trees: Population) -> None:
        """From the scored batch and GP's elites."""
        settings, trees = self._settings, trees.take(trees.lengths > 0)
        if not settings.enabled or not np.isfinite(trees.fitness).any():
            return
        top, weights = risk_seeking_weights(trees.rewards, settings.risk)
        entropy_weights = np.full(len(top), settings.entropy_weight / len(top))
        examples = trees.take(top)
        if settings.objective == "priority_queue":
            self.enqueue(trees.take(np.argmin(trees.fitness, keepdims=True)))
            drawn = self.queue.take(self._rng.integers(len(self.queue.lengths), size=1))
            examples = join(examples, drawn)
            weights = np.append(np.zeros(len(top)), _QUEUE_WEIGHT)
            entropy_weights = np.append(entropy_weights, 0.0)
        # A controller that has settled draws its best tree hundreds of times, and all are on top.
        first, kinds = _distinct(examples)
        trace = trace_trees(self._grammar, examples.tokens[first], examples.lengths[first])
        of_log_p, of_entropy = (
            np.bincount(kinds, w).astype(float) for w in (weights, entropy_weights)
        )
        replay = Replay(self.controller, trace)
        self.optimiser.ascend(replay.gradient(of_log_p, of_entropy, settings.entropy_decay))


def _distinct(trees: Population) -> tuple[np.ndarray, np.ndarray]:
    """The first tree with each sequence of tokens, and for every tree, which of those it has."""
    tokens = np.where(trees.filled, trees.tokens, -1)
    sequences = tokens.view(f"V{tokens[0].nbytes}")[:, 0]
    return np.unique(sequences, return_index=True, return_inverse=True)[1:]
