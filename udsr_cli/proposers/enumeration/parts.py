"""What a part of a fit would have to be, and the short curves that come closest to that."""

from collections.abc import Generator

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula, variable
from udsr_cli.expression.grammar import make_grammar
from udsr_cli.expression.grammar_settings import GrammarSettings
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.terms import signed_terms, total
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.dsr_gp.population import Population, join
from udsr_cli.proposers.dsr_gp.scoring import Scorer
from udsr_cli.proposers.dsr_gp.settings import ConstantSettings, LinearSettings, SearchSettings
from udsr_cli.proposers.enumeration.curves import TOKENS
from udsr_cli.selection.judge import Judge
from udsr_cli.selection.prior import token_nats

_BINS = 32
_SCALES = (0.7, 3.0, 13.0)  # starts for the input's factor, over its greatest size
_ITERATIONS = 6
_BATCH = 700  # curves
_CONSTANT_NATS = 4.0  # about what the score charges for one
_MOST_CLOSE = 200  # curves that fit about as well as the best, and are tried without an offset
_TIDIED = 16  # of those, which are priced
_BEST = 3


def wanted(judge: Judge, model: Curve, node: int, index: int) -> Rows:
    """A few rows of input `index`, and of what the model's `node` should be there.

    That is the node's value, plus the mean change that the rows around ask for, to first order.
    The weights are 1/σ, where the model's residuals count as noise.
    """
    target, at = judge.aim(model).target, judge.full.trace(model)
    residuals = (target - at.values[0]) * at.weights
    sigma = np.sqrt(np.mean(residuals**2)) + 1e-300
    x, slopes = judge.rows.X[:, index], at.slopes[node] / sigma
    bins = np.array_split(np.argsort(x, kind="stable"), min(_BINS, len(x)))
    middles = [rows[len(rows) // 2] for rows in bins]
    precisions = np.array([slopes[rows] @ slopes[rows] for rows in bins]) + 1e-300
    changes = np.array([slopes[rows] @ residuals[rows] for rows in bins]) / sigma / precisions
    return Rows(x[middles, None], at.values[node][middles] + changes, np.sqrt(precisions))


def closest(rows: Rows, curves: Population) -> Generator[int, None, list[Formula]]:
    """The likeliest few of the curves on `wanted` rows, fitted. Yields the fits of each step."""
    reach = float(np.abs(rows.X).max())
    scaled = Rows(rows.X / reach, rows.y, rows.weights)
    settings = SearchSettings(
        constants=ConstantSettings(iterations=_ITERATIONS), lm=LinearSettings(degree=1)
    )
    grammar = make_grammar(GrammarSettings(max_length=TOKENS, max_constants=0), Limits(), 1, ())
    scorer = Scorer(Problem(scaled, 0.0), len(rows), grammar, settings, remembers=False)
    scales = (*_SCALES, reach)  # the last is for a law in the table's own units
    fitted = [curves.take(slice(0))]
    for start in range(0, len(curves.lengths), _BATCH):
        numbers = np.arange(start, min(start + _BATCH, len(curves.lengths)))
        batch = curves.take(numbers.repeat(len(scales)))
        batch.values[:] = np.tile(scales, len(numbers))[:, None]
        scorer.score(batch, 0, len(batch.lengths), 0)
        best_starts = batch.errors.reshape(len(numbers), -1).argmin(axis=1)
        fitted.append(batch.take(len(scales) * np.arange(len(numbers)) + best_starts))
        yield len(batch.lengths)

    trees, unit = join(*fitted), len(rows) * scaled.spread**2 / 2  # nats, at an error of 1
    misfits = unit * trees.errors**2
    order = np.argsort(misfits)[:_MOST_CLOSE]
    order = order[misfits[order] < misfits.min(initial=np.inf) + 3 * _CONSTANT_NATS]
    # On a narrow range any curve fits with an offset. The law is the one that needs none.
    fitter, found = Fitter(scaled), []
    for k in order.tolist():
        formula = scorer.formula(trees, k)
        bare = total(sign * term for sign, term in signed_terms(formula) if term.variables)
        model, error = fitter.fit(Curve.of(bare), _ITERATIONS + 1)
        found += [(misfits[k] + _CONSTANT_NATS, formula), (unit * error**2, model.formula)]
        yield 50
    priced = {}
    for misfit, formula in sorted(found, key=lambda each: each[0])[:_TIDIED]:
        model = Curve.of(algebra.tidy(formula.substitute([variable(0) / reach])))
        nats = misfit + _CONSTANT_NATS * model.count + token_nats(model.formula)
        priced[model.key] = nats, model.formula
    return [formula for _, formula in sorted(priced.values(), key=lambda each: each[0])[:_BEST]]
