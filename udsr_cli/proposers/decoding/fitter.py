"""Fitting a decoded formula's constants on its bag of rows, and TPSR's reward for it."""

import math
import zlib
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, constant, variable
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.terms import total
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.decoding.remainders import Gapped
from udsr_cli.proposers.decoding.settings import TpsrSettings
from udsr_cli.proposers.dsr_gp.population import Population, empty_population
from udsr_cli.proposers.dsr_gp.scoring import scorer_for_given_trees

_HORIZON = 200  # the paper's L: the length by which the reward for shortness falls by a factor e
# Equation 1 is flat near a good fit: at λ = 0.1 a token outweighs any error below 2% of the mean.
# With this reward for the error's logarithm, a token must lower the error by 2% of itself.
_PER_E_FOLD = 0.025
_STARTS = 24
_ITERATIONS = 10
_MAX_NODES = 256
_ARITHMETIC = (op.ADD, op.SUB, op.MUL, op.DIV, op.POW, op.NEG, op.SQUARE, op.SQRT, op.RECIPROCAL)


class BagFit(NamedTuple):
    reward: float
    error: float  # see `Problem.error`
    tree: Population


def with_coefficients(skeleton: Formula, is_inner: bool = False) -> Formula:
    """Gives a factor, as yet NaN, to each summand of an inner sum and each function's argument.

    The summands at the top get theirs from the scorer, which solves for them, unless the
    skeleton `is_inner`: a part of a larger formula. Then it gets an offset too.
    """

    def inner(terms: list[Formula], scaled: bool) -> Formula:
        if len(terms) > 1 or scaled:
            terms = [term if _has_factor(term) else math.nan * term for term in terms]
        return total(terms)

    def visit(token: int, *arguments: list[Formula]) -> list[Formula]:
        if token in (op.ADD, op.SUB):  # the factors carry the signs
            return [term for terms in arguments for term in terms]
        return [apply(token, *(inner(terms, token not in _ARITHMETIC) for terms in arguments))]

    terms = skeleton.fold(lambda i: [variable(i)], lambda c: [constant(c)], visit)
    if not is_inner:
        return total(terms)
    has_offset = any(not term.variables for term in terms)
    return inner(terms if has_offset else [*terms, constant(math.nan)], True)


def _has_factor(term: Formula) -> bool:
    return term.tokens[:2] in ((op.CONST,), (op.MUL, op.CONST), (op.DIV, op.CONST))


class BagFitter:
    """A fit depends on the bag and the tokens alone, so that no cache can change it."""

    def __init__(
        self,
        rows: Rows,
        tolerance: float,
        limits: Limits,
        settings: TpsrSettings,
        seed: int,
        gapped: Gapped | None = None,
    ) -> None:
        self._limits, self._settings, self._seed = limits, settings, seed
        self._tolerance, self._gapped = tolerance, gapped
        problem, roomy = Problem(rows, tolerance), Limits(limits.operators, _MAX_NODES)
        self._scorer = scorer_for_given_trees(problem, roomy, _MAX_NODES, _ITERATIONS)
        # NMSE is relative to the target's mean square, and the scorer's error to its variance.
        self._relative = rows.spread / (rows.loss(rows.y) or 1.0)

    def fit(self, tokens: tuple[int, ...], predicted: Formula | None) -> BagFit:
        formula = Formula(tokens, (math.nan,) * tokens.count(op.CONST))
        scaled = self._scorer.rules.scale_terms
        gapped = self._gapped
        if predicted is not None:
            formula = predicted if len(predicted.tokens) <= _MAX_NODES else formula
        elif scaled and 3 * len(tokens) <= _MAX_NODES:
            formula = with_coefficients(formula, bool(gapped and gapped.is_inner))
        # The first start is the model's, or ones. The scorer draws the others to suit the data.
        first = formula.with_constants(np.nan_to_num(formula.constants, nan=1.0).tolist())
        later = formula.with_constants([math.nan] * len(formula.constants))
        has_constants = bool(formula.constants)
        if gapped and len(formula.tokens) + len(gapped.formula.tokens) <= _MAX_NODES:
            first, later = gapped.filled(first), gapped.filled(later)
        trees = empty_population(_STARTS if has_constants else 1, len(first.tokens))
        trees.tokens[:], trees.lengths[:] = first.tokens, len(first.tokens)
        trees.values[:, trees.tokens[0] == op.CONST] = later.constants
        trees.values[0, trees.tokens[0] == op.CONST] = first.constants
        seed = zlib.crc32(trees.tokens[0].tobytes(), self._seed)
        self._scorer.score(trees, 0, len(trees.lengths), seed)

        best = trees.take(np.argmin(trees.errors, keepdims=True))
        error = float(best.errors[0])
        if not math.isfinite(error) or self._is_too_large(best):
            return BagFit(0.0, math.inf, best)
        if self._settings.reward == "nmse":
            accuracy = 1 / (1 + min(error * self._relative, 1e100) ** 2)
        else:
            accuracy = 1 - _PER_E_FOLD * math.log(min(max(error, self._tolerance, 1e-300), 1))
        return BagFit(
            accuracy + self._settings.lam * math.exp(-len(tokens) / _HORIZON), error, best
        )

    def formula(self, fit: BagFit) -> Formula:
        return self._scorer.formula(fit.tree, 0)

    def _is_too_large(self, tree: Population) -> bool:
        """The grammar counts tokens, not coefficients. An exact fit may yet shed those."""
        if 4 * tree.lengths[0] + 2 <= self._limits.max_size or tree.errors[0] <= self._tolerance:
            return False
        return algebra.size(algebra.tidy(self._scorer.formula(tree, 0))) > self._limits.max_size
