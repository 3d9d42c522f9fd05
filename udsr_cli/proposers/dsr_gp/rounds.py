"""One round of the search: a batch is scored, and GP runs its generations from it.

A round is cut into jobs of some milliseconds. Each is one kernel call, which needs no GIL.
"""

from collections.abc import Callable

from udsr_cli.expression.compilation import entry_point
from udsr_cli.expression.grammar import Grammar
from udsr_cli.inference.least_squares import Sample
from udsr_cli.proposers.dsr_gp.linear_token import Basis
from udsr_cli.proposers.dsr_gp.native_gp import Breeder, breed, make_breeder
from udsr_cli.proposers.dsr_gp.population import SIZES, Population, empty_population
from udsr_cli.proposers.dsr_gp.scoring import Scorer
from udsr_cli.proposers.dsr_gp.scoring_kernels import Memory, Rules, Scratch, record, score
from udsr_cli.proposers.dsr_gp.settings import GpSettings

_JOB_WORK = 1 << 20  # trees × rows


@entry_point
def _advance(
    trees: tuple[Population, Population, Population],
    halls: tuple[Population, Population],
    elites: Population,
    begin: int,
    end: int,
    seed: int,
    breeding: bool,
    breeder: Breeder,
    rules: Rules,
    sample: Sample,
    basis: Basis,
    memory: Memory,
    scratch: Scratch,
) -> None:
    """Do the candidates from `begin` to `end`, counted through the whole round.

    Generation 0 is `trees[0]`, and the others take turns in `trees[1]` and `trees[2]`.
    """
    first, size = len(trees[0].lengths), len(trees[1].lengths)
    while begin < end:
        generation, start = (0, begin) if begin < first else divmod(begin - first + size, size)
        current = trees[2 - generation % 2 if generation else 0]
        stop = min(len(current.lengths), start + end - begin)
        if breeding and generation:
            parents = trees[1 + generation % 2 if generation > 1 else 0]
            breed(parents, current, start, stop, seed + 3 * generation, breeder)
        score(
            current, start, stop, seed + 3 * generation + 2, rules, sample, basis, memory, scratch
        )
        record(current, start, stop, memory, halls[min(generation, 1)], elites, generation > 0)
        begin += stop - start


class Round:
    """`first` is generation 0, and later ones have `size` members."""

    def __init__(
        self,
        first: Population,
        size: int,
        grammar: Grammar,
        scorer: Scorer,
        gp: GpSettings,
        seed: int,
    ) -> None:
        width = first.tokens.shape[1]
        self.first, self.elites = first, empty_population(gp.elites, width)
        self.offspring = empty_population(size, width), empty_population(size, width)
        # The best tree of each size.
        self.best_sampled = empty_population(SIZES, width)
        self.best_bred = empty_population(SIZES, width)
        self._scorer, self._seed, self._size = scorer, seed, size
        self._breeder, self._deap = make_breeder(grammar, gp), None
        if gp.engine == "deap":
            from udsr_cli.proposers.dsr_gp.deap_gp import DeapBreeder

            self._deap = DeapBreeder(grammar, gp, scorer.case_errors)
        generations = gp.generations if gp.enabled and first.lengths.any() else 0
        self._done, self._total = 0, len(first.lengths) + generations * size

    @property
    def is_over(self) -> bool:
        return self._done == self._total

    def next_job(self, most: float) -> tuple[Callable[[], None], int]:
        """A job that any thread may run, or that may be dropped, and the candidates in it."""
        begin, scorer = self._done, self._scorer
        end = begin + int(min(most, _JOB_WORK // scorer.sample.rows, self._total - begin))
        trees = self.first, *self.offspring
        if self._deap is not None:  # which breeds here, a generation at a time
            generation, start = divmod(begin - len(self.first.lengths) + self._size, self._size)
            end = min(end, len(self.first.lengths) + max(generation, 0) * self._size)
            if generation > 0 and start == 0 and begin < end:
                parents = trees[1 + generation % 2 if generation > 1 else 0]
                self._deap.breed(parents, trees[2 - generation % 2], self._seed + 3 * generation)

        def job() -> None:
            halls, breeding = (self.best_sampled, self.best_bred), self._deap is None
            data = scorer.rules, scorer.sample, scorer.basis, scorer.memory, scorer.scratch
            _advance(
                trees, halls, self.elites, begin, end, self._seed, breeding, self._breeder, *data
            )
            self._done = end

        return job, end - begin
