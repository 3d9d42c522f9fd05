"""A batch of trees as flat arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from udsr_cli.expression.compilation import inlined
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar import Grammar
from udsr_cli.expression.interpreter import Flags, Ints, Tokens
from udsr_cli.expression.sampling import Policy, sample_trees

SIZES = 200  # the places in a hall of fame, which keeps the best tree of each size


class Population(NamedTuple):
    tokens: Tokens
    values: Floats  # the constant at each node; NaN for one that has never been fitted
    lengths: Ints  # 0 for an empty place
    # Scoring fills these.
    errors: Floats
    sizes: Ints  # the price of the formula which the tree stands for, in nodes
    fitness: Floats  # the lower the better
    keys: NDArray[np.uint64]  # a hash of the tokens

    @property
    def filled(self) -> Flags:
        """Which places of `tokens` belong to their tree."""
        return np.arange(self.tokens.shape[1]) < self.lengths[:, None]

    @property
    def rewards(self) -> Floats:
        """1/(1 + NRMSE), with the error raised by the cost of size. An undefined tree gets 0."""
        return 1 / (1 + np.exp(np.minimum(self.fitness, 700)))

    def take(self, index: np.ndarray | slice) -> "Population":
        return Population._make(array[index] for array in self._asdict().values())

    def ranked(self) -> "Population":
        """The distinct, defined members, best first."""
        order = np.argsort(self.fitness, kind="stable")
        order = order[np.isfinite(self.fitness[order])]
        _, first = np.unique(self.keys[order], return_index=True)
        return self.take(order[np.sort(first)])


def empty_population(count: int, max_length: int) -> Population:
    return Population(
        np.zeros((count, max_length), dtype=np.int16),
        np.full((count, max_length), np.nan),
        np.zeros(count, dtype=np.int64),
        np.full(count, np.inf),
        np.zeros(count, dtype=np.int64),
        np.full(count, np.inf),
        np.zeros(count, dtype=np.uint64),
    )


def sample_population(
    grammar: Grammar, count: int, rng: np.random.Generator, policy: Policy, width: int = 0
) -> Population:
    """Unscored trees, with room for `width` tokens if that is more than the grammar allows."""
    trees = empty_population(count, max(width, grammar.max_length))
    tokens, trees.lengths[:] = sample_trees(grammar, count, rng, policy)
    trees.tokens[:, : grammar.max_length] = tokens
    return trees


def join(*populations: Population) -> Population:
    return Population(*(np.concatenate(arrays) for arrays in zip(*populations, strict=True)))


@inlined
def copy_member(source: Population, i: int, target: Population, j: int) -> None:
    target.lengths[j] = source.lengths[i]
    for node in range(source.lengths[i]):
        target.tokens[j, node] = source.tokens[i, node]
        target.values[j, node] = source.values[i, node]
    target.errors[j], target.sizes[j] = source.errors[i], source.sizes[i]
    target.fitness[j], target.keys[j] = source.fitness[i], source.keys[i]
