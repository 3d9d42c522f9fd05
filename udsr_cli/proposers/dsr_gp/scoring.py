"""Fitting and scoring trees on a sample of rows."""

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, constant
from udsr_cli.expression.grammar import Grammar, make_grammar
from udsr_cli.expression.grammar_settings import GrammarSettings
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.terms import total
from udsr_cli.fitting import least_squares as ls
from udsr_cli.fitting.problem import Problem
from udsr_cli.proposers.dsr_gp import scoring_kernels as kernels
from udsr_cli.proposers.dsr_gp.linear_token import make_basis, make_linear_workspace, polynomial
from udsr_cli.proposers.dsr_gp.population import Population
from udsr_cli.proposers.dsr_gp.precision import suits_single
from udsr_cli.proposers.dsr_gp.settings import ConstantSettings
from udsr_cli.proposers.dsr_gp.streams import new_stream
from udsr_cli.proposers.settings import LinearSettings, SearchSettings
from udsr_cli.selection.bound import NODE_NATS
from udsr_cli.selection.prior import token_prices

_MEMORY_PLACES = 1 << 15
_MOST_POWERS = 9  # inputs, beyond which their exponents are not solved for


def _empty_memory(places: int, max_constants: int) -> kernels.Memory:
    return kernels.Memory(
        np.zeros(places, dtype=np.uint64),
        np.zeros(places),
        np.zeros(places, dtype=np.int64),
        np.zeros(places),
        np.zeros((places, max_constants)),
    )


def scales_terms(settings: SearchSettings, grammar: Grammar) -> bool:
    return settings.constants.scale_terms and {op.ADD, op.MUL} <= set(grammar.library.tolist())


class Scorer:
    """Scores trees on the first `rows` training rows."""

    def __init__(
        self,
        problem: Problem,
        rows: int,
        grammar: Grammar,
        settings: SearchSettings,
        factors: bool = False,
        operators: Iterable[int] = (),
        remembers: bool = True,
    ) -> None:
        """With `factors`, the target is fitted by the logarithms of each tree's factors.

        `operators` must hold those of the grammar's that the user defined. Unless it `remembers`,
        no tree's fit is kept for the next time.
        """
        self._operators = {int(token): token for token in operators}
        inputs = np.flatnonzero(problem.train.X.min(axis=0) > 0)
        inputs = inputs if factors and len(inputs) <= _MOST_POWERS else inputs[:0]
        room = (2 if factors else 1) * grammar.max_length + 3 * len(inputs)
        self._rows = problem.train.take(slice(rows))
        self.sample = ls.make_sample(self._rows)
        with np.errstate(invalid="ignore"):  # a monomial that overflows is left out
            self.basis = make_basis(self.sample, settings.lm)
        self.memory = _empty_memory(_MEMORY_PLACES if remembers else 1, grammar.max_constants)
        constants, parsimony = settings.constants, settings.gp.parsimony
        self.rules = kernels.Rules(
            iterations=constants.iterations,
            least_gain=0.1 / max(constants.iterations, 1) ** 2,
            scale_terms=scales_terms(settings, grammar),
            scale_factors=factors,
            inputs=inputs,
            scaled_starts=constants.scaled_starts,
            restart_probability=float(constants.restart_probability),
            prices=token_prices(),
            # A node costs what the score charges, or on a long table at least the user's price.
            per_nat=max(parsimony / NODE_NATS, 1 / len(problem.train)) if parsimony else 0.0,
            tolerance=float(problem.tolerance),
        )
        self.scratch = kernels.Scratch(
            ls.make_workspace(room, self.sample, self._operators.values()),
            make_linear_workspace(self.basis),
            new_stream(),
            np.zeros(room, dtype=np.int16),
            np.zeros(room),
        )

    def score(self, population: Population, start: int, stop: int, seed: int) -> None:
        """In double precision."""
        data = self.sample, self.basis, self.memory, self.scratch
        kernels.score(population, start, stop, seed, False, self.rules, *data)

    def screen(self, population: Population, start: int, stop: int, seed: int) -> None:
        """As `score`, but in single precision wherever that can tell a tree's error."""
        if self._single is None:
            self.score(population, start, stop, seed)
            return
        (sample, scratch), shared = self._single, (self.basis, self.memory)
        kernels.score(population, start, stop, seed, False, self.rules, sample, *shared, scratch)
        if np.isnan(population.errors[start:stop]).any():
            data = self.sample, *shared, self.scratch
            kernels.score(population, start, stop, seed, True, self.rules, *data)

    def errors_in_double(self, trees: Population) -> Floats:
        """Of scored trees, with their constants as they are."""
        copies = trees.take(np.arange(len(trees.lengths)))
        self._replay(copies)
        return copies.errors

    def formula(self, population: Population, index: int) -> Formula:
        """What a scored tree stands for, with its coefficients and LINEAR written out."""
        n_terms, scratch = self._replay(population.take(np.array([index]))), self.scratch
        tokens, values, work = scratch.tokens.tolist(), scratch.values.tolist(), scratch.fitting

        def subtree(root: int) -> Formula:
            spelled: list[int] = []
            constants: list[float] = []
            for i in range(root, work.ends[root]):
                if tokens[i] == op.LINEAR:
                    part = polynomial(self.basis, scratch.linear.beta)
                elif tokens[i] in (op.CONST, op.ONE):
                    part = constant(values[i] if tokens[i] == op.CONST else 1.0)
                else:
                    part = Formula((self._operators.get(tokens[i], tokens[i]),))
                spelled += part.tokens
                constants += part.constants
            return Formula(tuple(spelled), tuple(constants))

        if n_terms == 0:
            return subtree(0)
        terms = (subtree(work.terms[k]) * work.coefficients[k + 1] for k in range(n_terms))
        return total([constant(work.coefficients[0]), *terms])

    def case_errors(self, population: Population, index: int) -> Floats:
        """A scored tree's absolute error on each row of the sample, for lexicase selection."""
        if not math.isfinite(population.errors[index]):
            return np.full(self.sample.rows, 1e300)
        self.formula(population, index)
        return np.abs(self.scratch.fitting.residuals[: self.sample.rows])

    @cached_property
    def _single(self) -> tuple[ls.Sample, kernels.Scratch] | None:
        if not suits_single(self._rows):
            return None
        sample = ls.make_sample(self._rows, np.float32)
        fitting = ls.make_workspace(len(self.scratch.tokens), sample, self._operators.values())
        return sample, self.scratch._replace(fitting=fitting)

    def _replay(self, trees: Population) -> int:
        """Solve for what is linear, and fit nothing else."""
        rules = self.rules._replace(iterations=0, scaled_starts=True)
        data = self.sample, self.basis, _empty_memory(1, 0), self.scratch
        return kernels.score(trees, 0, len(trees.lengths), 0, False, rules, *data)


def scorer_for_given_trees(
    problem: Problem, limits: Limits, length: int, iterations: int
) -> Scorer:
    """For trees of up to this `length` that no search breeds. Each is fitted afresh on all rows."""
    settings = SearchSettings(
        constants=ConstantSettings(iterations=iterations), lm=LinearSettings(degree=1)
    )
    room = GrammarSettings(max_length=length, max_constants=0)
    grammar = make_grammar(room, limits, problem.n_inputs, ())
    rows = len(problem.train)
    return Scorer(problem, rows, grammar, settings, operators=limits.operators, remembers=False)
