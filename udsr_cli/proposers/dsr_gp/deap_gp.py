"""The paper's genetic programming, on DEAP: the reference for the native engine."""

import math
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from deap import base, gp, tools

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar import Grammar
from udsr_cli.expression.sampling import GrammarCheck
from udsr_cli.proposers.dsr_gp.population import Population
from udsr_cli.proposers.dsr_gp.settings import GpSettings


class _Individual(gp.PrimitiveTree):
    fitness: Any


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """DEAP draws from Python's global generator. Lend it ours, and put its own back."""
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)


def _selection(settings: GpSettings) -> Callable[[list[_Individual], int], list[_Individual]]:
    size = settings.tournament_size
    return {
        "tournament": partial(tools.selTournament, tournsize=size),
        "double_tournament": partial(
            tools.selDoubleTournament, fitness_size=size, parsimony_size=1.4, fitness_first=True
        ),
        "roulette": tools.selRoulette,
        "stochastic_universal": tools.selStochasticUniversalSampling,
        "random": tools.selRandom,
        "best": partial(_truncation, tools.selBest),
        "nsga2": partial(_truncation, tools.selNSGA2),
        "spea2": partial(_truncation, tools.selSPEA2),
        "lexicase": tools.selLexicase,
        "epsilon_lexicase": tools.selAutomaticEpsilonLexicase,
    }[settings.selection]


def _truncation(
    select: Callable[..., list[_Individual]], trees: list[_Individual], count: int
) -> list[_Individual]:
    """These operators pick without replacement, so asked for all they would select nothing."""
    return random.choices(select(trees, max(1, count // 2)), k=count)


class DeapBreeder:
    def __init__(
        self,
        grammar: Grammar,
        settings: GpSettings,
        case_errors: Callable[[Population, int], Floats],
    ) -> None:
        self._settings, self._case_errors = settings, case_errors
        self._check = GrammarCheck(grammar)
        self._primitives = gp.PrimitiveSet("formula", 0)
        for token in grammar.library.tolist():
            # The trees are scored by our kernels, so a primitive needs a name and no function.
            if op.arity(token):
                self._primitives.addPrimitive(None, op.arity(token), name=op.token_name(token))
            else:
                self._primitives.addTerminal(math.nan, name=op.token_name(token))
        grow = partial(gp.genFull, min_=0, max_=settings.mutation_depth)
        self._mutations = (
            partial(gp.mutUniform, expr=grow, pset=self._primitives),
            partial(gp.mutNodeReplacement, pset=self._primitives),
            partial(gp.mutInsert, pset=self._primitives),
            gp.mutShrink,
        )

    def breed(self, parents: Population, offspring: Population, seed: int) -> None:
        settings = self._settings
        with _seeded(seed):
            chosen = _selection(settings)(self._trees(parents), len(offspring.lengths))
            random.shuffle(chosen)
            for k in range(1, len(chosen), 2):
                if random.random() < settings.crossover:
                    chosen[k - 1 : k + 1] = self._vary(gp.cxOnePoint, *chosen[k - 1 : k + 1])
            for k, tree in enumerate(chosen):
                if random.random() < settings.mutation:
                    (tree,) = self._vary(random.choice(self._mutations), tree)
                offspring.lengths[k] = len(tree)
                offspring.tokens[k, : len(tree)] = _tokens(tree)
                offspring.values[k, : len(tree)] = [getattr(n, "fitted", math.nan) for n in tree]

    def _vary(
        self, operator: Callable[..., tuple[_Individual, ...]], *trees: _Individual
    ) -> list[_Individual]:
        """An operator whose result breaks the grammar is undone."""
        children = operator(*map(_Individual, trees))
        pairs = zip(children, trees, strict=True)
        return [child if self._check(_tokens(child)) else tree for child, tree in pairs]

    def _trees(self, population: Population) -> list[_Individual]:
        members = np.flatnonzero(population.lengths).tolist()
        reward = population.rewards.tolist()
        objectives = [self._objectives(population, k, reward[k]) for k in members]
        fitness = type("Fitness", (base.Fitness,), {"weights": (1.0,) * len(objectives[0])})
        trees = []
        for k, values in zip(members, objectives, strict=True):
            tokens = population.tokens[k, : population.lengths[k]].tolist()
            trees.append(_Individual(map(self._node, tokens, population.values[k])))
            trees[-1].fitness = fitness(values)
        return trees

    def _objectives(self, population: Population, k: int, reward: float) -> tuple[float, ...]:
        """To be maximised. The reward stays positive, as the roulette wheel needs."""
        if self._settings.selection.endswith("lexicase"):
            return tuple((-self._case_errors(population, k)).tolist())
        two = self._settings.selection in ("nsga2", "spea2")
        return (reward, -float(population.lengths[k])) if two else (reward,)

    def _node(self, token: int, value: float) -> Any:
        if token == op.CONST:
            return _Constant(value)
        return self._primitives.mapping[op.token_name(token)]


class _Constant(gp.Terminal):
    """A CONST that takes its fitted value along into the offspring."""

    def __init__(self, fitted: float) -> None:
        super().__init__(op.token_name(op.CONST), True, object)
        self.fitted = fitted


def _tokens(tree: _Individual) -> list[int]:
    return [op.token_named(node.name) for node in tree]
