"""The values that one part of a fit should have, and the short curves that come closest."""

from collections.abc import Generator

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula, variable
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.terms import total, varying_terms
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.dsr_gp.population import Population, join
from udsr_cli.proposers.dsr_gp.scoring import scorer_for_given_trees
from udsr_cli.proposers.enumeration.curves import TOKENS
from udsr_cli.selection.bound import NODE_NATS
from udsr_cli.selection.judge import Judge
from udsr_cli.selection.prior import token_nats

_BINS = 32
_SMOOTH = 0.05  # the share of the residuals' size by which neighbours differ, if there is no noise
_SCALES = (0.7, 3.0, 13.0)  # starts for the input's factor, over its greatest size
_ITERATIONS = 6
_BATCH = 700  # curves
_CONSTANT_NATS = 4.0  # about what the score charges for one
_MOST_CLOSE = 200  # curves that fit about as well as the best, and are tried without an offset
_TIDIED = 16  # of those, which are priced
_BEST = 3


def binned_target(judge: Judge, model: Curve, node: int, index: int) -> Rows:
    """A few rows of input `index`, and of what the model's `node` should be there.

    That is the node's value, plus the change that the rows around ask for, to first order.
    The weights are 1/σ, where noise is whatever in the residuals does not follow this input.
    """
    working, at = judge.aim(model), judge.full.trace(model)
    target = judge.rows.y if judge.rows.censoring is None else working.target
    residuals, x = (target - at.values[0]) * at.weights, judge.rows.X[:, index]
    order, slopes = np.argsort(x, kind="stable"), at.slopes[node]
    steps = np.abs(np.diff((residuals / slopes)[order]) * slopes[order[1:]])
    bins = np.array_split(order, min(_BINS, len(x)))
    middles = [rows[len(rows) // 2] for rows in bins]
    sigma = np.sqrt(np.mean(residuals**2))
    if np.median(steps) < _SMOOTH * sigma:  # there is no noise, and a mean would blur the curve
        bins, sigma = [np.array([row]) for row in middles], np.median(steps) / _BINS
    precisions = np.array([slopes[rows] @ slopes[rows] for rows in bins]) + 1e-300
    changes = np.array([slopes[rows] @ residuals[rows] for rows in bins]) / precisions
    weights = np.sqrt(precisions) / max(sigma, 1e-100)
    return Rows(x[middles, None], at.values[node][middles] + changes, weights)


def best_curves(rows: Rows, curves: Population) -> Generator[int, None, list[Formula]]:
    """The likeliest few of the curves on a `binned_target`. Yields the fits of each step."""
    reach = float(np.abs(rows.X).max())
    scaled = Rows(rows.X / reach, rows.y, rows.weights)
    scorer = scorer_for_given_trees(Problem(scaled, 0.0), Limits(), TOKENS, _ITERATIONS)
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

    trees = join(*fitted)
    unit = len(rows) * scaled.spread**2 / 2  # nats, at an error of 1
    nlls = unit * trees.errors**2
    prices = NODE_NATS * trees.sizes
    order = np.argsort(nlls + prices)[:_MOST_CLOSE]
    order = order[nlls[order] < nlls[order].min(initial=np.inf) + 3 * _CONSTANT_NATS]
    # On a narrow range any curve fits with an offset. The law is the one that needs none.
    fitter, found = Fitter(scaled), []
    for k in order.tolist():
        formula = scorer.formula(trees, k)
        bare = total(varying_terms(formula))
        model, error = fitter.fit(Curve.of(bare), _ITERATIONS + 1)
        found.append((nlls[k], prices[k] + _CONSTANT_NATS, formula))
        found.append((unit * error**2, prices[k], model.formula))
        yield 50
    priced = []
    for nll, _, formula in sorted(found, key=lambda each: each[0] + each[1])[:_TIDIED]:
        model = Curve.of(algebra.tidy(formula.substitute([variable(0) / reach])))
        nats = nll + _CONSTANT_NATS * model.count + token_nats(model.formula)
        priced.append((nats, round(nll, 3), model.formula))
    distinct: dict[float, Formula] = {}  # spellings of one curve fit equally well
    for _, nll, formula in sorted(priced, key=lambda each: each[0]):
        distinct.setdefault(nll, formula)
    return list(distinct.values())[:_BEST]
