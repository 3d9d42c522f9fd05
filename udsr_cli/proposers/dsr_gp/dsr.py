"""Deep symbolic regression: sampling from the controller, and its two training objectives."""

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar import Grammar
from udsr_cli.expression.sampling import sample_trees, trace_trees
from udsr_cli.fitting.problem import Problem
from udsr_cli.networks.alphabet import Alphabet
from udsr_cli.networks.conditioned import Pretrained
from udsr_cli.networks.finetuning import ControllerTuner
from udsr_cli.networks.settings import MAX_INPUTS, LsptSettings
from udsr_cli.networks.weights import shared
from udsr_cli.proposers.dsr_gp.population import Population, empty_population, join
from udsr_cli.proposers.dsr_gp.scoring import Scorer
from udsr_cli.proposers.dsr_gp.settings import DsrSettings

_QUEUE_WEIGHT = 200.0


def rewards(population: Population) -> Floats:
    """1/(1 + NRMSE), with the error raised by the cost of size. An undefined tree gets 0."""
    return 1 / (1 + np.exp(np.minimum(population.fitness, 700)))


def risk_seeking_weights(reward: Floats, risk: float) -> tuple[np.ndarray, Floats]:
    """The samples at or above the (1 - risk) quantile, and the weight of each one's log p."""
    threshold = np.quantile(reward, 1 - risk, method="higher")
    top = np.flatnonzero(reward >= threshold)
    return top, (reward[top] - threshold) / len(top)


class Dsr:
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
        self._anchor: ControllerTuner | None = None  # which never learns
        alphabet = self.alphabet = Alphabet(len(grammar.logits), grammar.library)
        if lspt.enabled and problem.n_inputs <= MAX_INPUTS:
            start = shared(Pretrained, lspt.path).start(problem.train, grammar)
            self.tuner = ControllerTuner(alphabet.narrowed(start.controller), start.state)
            self._anchor = ControllerTuner(alphabet.narrowed(start.controller), start.state)
            # No controller is trained on the other operators, so that is no news.
            if unknown := [n for n in start.unknown if n not in op.TOKEN_NAMES[op.STEP : op.CONST]]:
                self.notes.append(
                    f"The pre-trained controller has not seen {', '.join(unknown)}. "
                    "Each started as the mean of the tokens of its arity."
                )
            return
        self.tuner = ControllerTuner.untrained(len(alphabet.tokens), settings.hidden_size, seed)
        if lspt.enabled:
            self.notes.append(
                f"The pre-trained controller takes up to {MAX_INPUTS} inputs, so the search on "
                f"{problem.n_inputs} started from an untrained one."
            )

    @property
    def is_pretrained(self) -> bool:
        return self._anchor is not None

    def sample(self, grammar: Grammar) -> Population:
        """Learning settles on the best fits, which may be long series far from the law."""
        count, anchor, tuner = self._settings.batch_size, self._settings.anchor, self.tuner
        if self._anchor and anchor and self._rng.random() < anchor:
            tuner = self._anchor
        batch = empty_population(count, self._grammar.max_length)
        policy = self.alphabet.policy(tuner.policy(count))
        tokens, batch.lengths[:] = sample_trees(grammar, count, self._rng, policy)
        batch.tokens[:, : grammar.max_length] = tokens
        return batch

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
        top, weights = risk_seeking_weights(rewards(trees), settings.risk)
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
        trace = self.alphabet.trace(trace)
        of_log_p, of_entropy = (
            np.bincount(kinds, w).astype(float) for w in (weights, entropy_weights)
        )
        self.tuner.learn(
            trace, of_log_p, of_entropy, settings.entropy_decay, settings.learning_rate
        )


def _distinct(trees: Population) -> tuple[np.ndarray, np.ndarray]:
    """The first tree with each sequence of tokens, and for every tree, which of those it has."""
    tokens = np.where(np.arange(trees.tokens.shape[1]) < trees.lengths[:, None], trees.tokens, -1)
    sequences = tokens.view(f"V{tokens[0].nbytes}")[:, 0]
    return np.unique(sequences, return_index=True, return_inverse=True)[1:]
