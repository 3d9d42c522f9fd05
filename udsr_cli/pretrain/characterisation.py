"""The reward and entropy of a controller's samples before fine-tuning (uDSR's appendix D.2)."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.networks.alphabet import Alphabet
from udsr_cli.networks.conditioned import Pretrained
from udsr_cli.networks.controller import Controller
from udsr_cli.proposers.dsr_gp.finetune import search_grammar
from udsr_cli.proposers.dsr_gp.population import Population, sample_population
from udsr_cli.proposers.dsr_gp.scoring import Scorer
from udsr_cli.proposers.settings import LinearSettings, SearchSettings

MEASURES = ("mean reward", "top 5% reward", "entropy", "top 5% entropy")


class Characterisation(NamedTuple):
    """Each array of figures is problems × MEASURES."""

    n_inputs: np.ndarray
    untrained: Floats
    own: dict[str, Floats]
    # The same weights, shown the data of another problem with as many inputs.
    misled: dict[str, Floats]


def characterise(
    controllers: Mapping[str, Pretrained], problems: Sequence[Problem], linear: bool, samples: int
) -> Characterisation:
    """Under the search's default grammar. A problem with no other of its width is left out."""
    rng = np.random.default_rng(0)
    widths = np.array([problem.n_inputs for problem in problems])
    kept, measured = [], []
    for index, problem in enumerate(problems):
        peers = np.flatnonzero((widths == problem.n_inputs) & (np.arange(len(widths)) != index))
        if not len(peers):
            continue
        shown = problem.train, problems[rng.choice(peers)].train
        for trees, _ in _sampled(controllers, problem, shown, linear, samples, rng):
            measured.append(_measure(trees))
        kept.append(index)
    shape = len(kept), 1 + 2 * len(controllers), len(MEASURES)
    untrained, *rest = np.reshape(measured, shape).swapaxes(0, 1)
    own, misled = rest[: len(controllers)], rest[len(controllers) :]
    return Characterisation(
        widths[kept],
        untrained,
        dict(zip(controllers, own, strict=True)),
        dict(zip(controllers, misled, strict=True)),
    )


def best_samples(
    controllers: Mapping[str, Pretrained], problem: Problem, linear: bool, samples: int
) -> Iterator[list[Formula]]:
    """The top 5% of an untrained controller's samples, and then of each controller's."""
    rng = np.random.default_rng(0)
    for trees, scorer in _sampled(controllers, problem, [problem.train], linear, samples, rng):
        yield [scorer.formula(trees, i) for i in _top(trees) if np.isfinite(trees.errors[i])]


def _sampled(
    controllers: Mapping[str, Pretrained],
    problem: Problem,
    shown: Sequence[Rows],
    linear: bool,
    samples: int,
    rng: np.random.Generator,
) -> Iterator[tuple[Population, Scorer]]:
    """Trees scored on `problem`: an untrained controller's, then each one's on each of `shown`."""
    settings = SearchSettings(lm=LinearSettings(enabled=linear))
    grammar = search_grammar(settings, Limits(), problem.n_inputs)
    scorer = Scorer(problem, settings.dsr.rows, grammar, settings)
    sources = [Controller.untrained(Alphabet(grammar), 1, np.random.default_rng(0))]
    sources += [each.controller(rows, grammar) for rows in shown for each in controllers.values()]
    for source in sources:
        trees = sample_population(grammar, samples, rng, source.policy(np.zeros(samples, int)))
        scorer.score(trees, 0, samples, int(rng.integers(2**62)))
        yield trees, scorer


def _top(trees: Population) -> np.ndarray:
    return np.argsort(trees.errors, kind="stable")[: round(0.05 * len(trees.errors))]


def _measure(trees: Population) -> list[float]:
    reward, top = 1 / (1 + trees.errors), _top(trees)
    return [reward.mean(), reward[top].mean(), *map(column_entropy, (trees, trees.take(top)))]


def column_entropy(trees: Population) -> float:
    """The empirical entropy of the token at each place, averaged. An ended tree has a blank."""
    places = np.arange(max(trees.lengths.max(), 1))
    tokens = np.where(trees.filled, trees.tokens, -1)[:, places]
    _, counts = np.unique(tokens * len(places) + places, return_counts=True)
    shares = counts / len(tokens)
    return float(-(shares @ np.log(shares)) / len(places))
