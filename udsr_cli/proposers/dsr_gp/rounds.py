"""One round of the search: a batch is scored, and GP runs its generations from it."""

from udsr_cli.expression.grammar import Grammar
from udsr_cli.proposers.dsr_gp.native_gp import breed, make_breeder
from udsr_cli.proposers.dsr_gp.population import SIZES, Population, empty_population
from udsr_cli.proposers.dsr_gp.scoring import Scorer
from udsr_cli.proposers.dsr_gp.scoring_kernels import record
from udsr_cli.proposers.dsr_gp.settings import GpSettings

_STEP_WORK = 1 << 20  # trees × rows: some milliseconds


class Round:
    """`first` is generation 0, and later ones have `size` members. `donors` guide mutations."""

    def __init__(
        self,
        first: Population,
        size: int,
        grammar: Grammar,
        scorer: Scorer,
        gp: GpSettings,
        seed: int,
        donors: Population | None = None,
    ) -> None:
        width = first.tokens.shape[1]
        self.first, self.elites = first, empty_population(gp.elites, width)
        self.offspring = empty_population(size, width), empty_population(size, width)
        # The best tree of each size.
        self.best_sampled = empty_population(SIZES, width)
        self.best_bred = empty_population(SIZES, width)
        self._scorer, self._seed, self._size = scorer, seed, size
        self._breeder = make_breeder(grammar, gp, donors or first.take(slice(0)))
        self._deap = None
        if gp.engine == "deap":
            from udsr_cli.proposers.dsr_gp.deap_gp import DeapBreeder

            self._deap = DeapBreeder(grammar, gp, scorer.case_errors)
        generations = gp.generations if gp.enabled and first.lengths.any() else 0
        self._done, self._total = 0, len(first.lengths) + generations * size

    @property
    def is_over(self) -> bool:
        return self._done == self._total

    def advance(self, most: float) -> int:
        """Do a step of at most so many candidates, and return their number."""
        begin, scorer = self._done, self._scorer
        end = begin + int(min(most, _STEP_WORK // scorer.sample.rows, self._total - begin))
        while self._done < end:
            generation, start = self._place(self._done)
            trees, seed = self._trees(generation), self._seed + 3 * generation
            stop = min(len(trees.lengths), start + end - self._done)
            if generation and self._deap is None:
                breed(self._trees(generation - 1), trees, start, stop, seed, self._breeder)
            elif generation and self._deap and not start:  # which breeds a generation at a time
                self._deap.breed(self._trees(generation - 1), trees, seed)
            scorer.screen(trees, start, stop, seed + 2)
            hall = self.best_bred if generation else self.best_sampled
            record(trees, start, stop, scorer.memory, hall, self.elites, generation > 0)
            self._done += stop - start
            if self._deap:  # whose generation takes as long as a step may
                break
        return self._done - begin

    def _place(self, candidate: int) -> tuple[int, int]:
        """Its generation, and its place in that."""
        bred = candidate - len(self.first.lengths)
        return (0, candidate) if bred < 0 else divmod(bred + self._size, self._size)

    def _trees(self, generation: int) -> Population:
        return self.offspring[1 - generation % 2] if generation else self.first
