"""Working problems: plain least squares, whose formulas would fill a hole.

On each row the hole's value is moved until the prediction meets the target. Where the template
cannot be solved so, or the target is a count, the move is one step of Gauss-Newton, as for the
working response of a generalised linear model.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from udsr_cli.data.settings import MIN_ROWS
from udsr_cli.expression.formula import Floats, constant
from udsr_cli.fitting.problem import Problem
from udsr_cli.fitting.roots import slopes_at, solve_rows
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.models.template import Template
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.judge import Judge

# The subsets of the rows, as `Split.test` stores them.
POOLED = "all_rows"
LARGEST = "largest_group"
_WORST = "worst_group"
_ONE = Curve.loose(constant(1))
_SOLVED_SHARE = 0.9  # of the rows. With fewer, the template is linearised instead
_FAINTEST = 1e-5  # the least effect of a hole on a row, as a share of the target
_FEWEST_ROWS = 8  # of a group that is searched alone


def arguments_of(
    template: Template, holes: Sequence[Curve], values: Sequence[float], X: Floats
) -> list[Floats]:
    """For each hole, rows × arguments, with the rows of each call below those of the one before."""
    if template.is_blank:
        return [X]
    every = np.concatenate([values, *(each.values for each in holes)])
    wide = np.hstack([X, np.tile(every, (len(X), 1))])
    return [np.vstack(template.arguments(holes, hole, wide)) for hole in range(len(holes))]


def working_problem(
    judge: Judge, template: Template, model: Curve, hole: int, group: int | None = None
) -> Problem | None:
    """The problem of one hole, with all else as in `model`. None if too few rows can be solved.

    It has the rows of one `group`, or else those of all, as if each were the typical group.
    """
    problem, rows = judge.problem, judge.rows
    blocks = judge.full.blocks
    holes, values = template.take_apart(model)
    wide = np.hstack([rows.X, model.table(len(blocks))[blocks.index]])
    formula, calls = template.resolve(holes, hole)[0], len(template.calls_of(hole))
    f = judge.predict(model)
    likelihood = judge.likeliest(f, model.fitted)[0]
    is_relative = likelihood.is_relative and bool(model.formula.variables)
    own_weights = problem.weighting(is_relative).train.weights
    target, weights = likelihood.search_target(rows, f, model.linked) or (rows.y, own_weights)
    shifts: Floats = np.zeros((len(f), calls))
    is_solved = np.zeros(len(f), bool)
    if not likelihood.is_discrete:
        shifts, is_solved = solve_rows(formula, wide, calls, target)
    is_linear = is_solved.mean() < _SOLVED_SHARE * np.isfinite(f).mean()
    if is_linear and not likelihood.is_discrete and not model.varying and holes[hole] != _ONE:
        # A filling that has run away is too far from the solutions to find them.
        plain = template.fill([*holes[:hole], _ONE, *holes[hole + 1 :]], values)
        other = plain and working_problem(judge, template, plain, hole, group)
        if other and other.noise_may_be_relative:
            return other
    slopes = slopes_at(formula, wide, np.zeros_like(shifts) if is_linear else shifts)
    if is_linear:
        is_solved = np.isfinite(f)
        shifts = slopes * ((target - f) / np.square(slopes).sum(axis=1))[:, None]
    gains = np.linalg.norm(slopes, axis=1)
    if not likelihood.is_discrete and (gains[is_solved] > 0).any():  # so that no few rows rule
        gains = np.minimum(gains, np.median(gains[is_solved & (gains > 0)]))

    X = np.vstack(template.arguments(holes, hole, wide))
    first, last = template.starts(holes)[hole : hole + 2]
    own = np.tile(wide[:, template.n_inputs :][:, first:last], (calls, 1))
    level = holes[hole].symbolic(X.shape[1]).evaluate(np.hstack([X, own]))
    shifts, weights = shifts.T.ravel(), np.tile(weights * gains, calls)
    index, kept = np.tile(blocks.index, calls), np.tile(is_solved, calls)
    if group is not None:
        kept &= index == group
    elif model.varying:
        typical = holes[hole].formula.evaluate(X)
        # A group that swings further than the typical one also misses by more.
        swings = [_swing(each, index) for each in (level, typical)]
        ratio = np.where(swings[0] * swings[1] > 0, swings[0] / swings[1], 1.0)[index]
        level, shifts, weights = typical, shifts / ratio, weights * ratio
    y = level + shifts
    kept &= np.isfinite(X).all(axis=1) & np.isfinite(y * weights) & (weights > 0)
    # Where the hole hardly shows in the target, its value is lost in the rounding.
    shown = np.tile(np.linalg.norm(slopes, axis=1) / np.abs(target), calls) * np.abs(y)
    kept &= ~(shown < _FAINTEST) | (y == 0) | is_linear
    if kept.sum() < MIN_ROWS:
        return None
    order = np.arange(len(y)).reshape(calls, -1).T.ravel()  # so that a leading slice is fair
    train = Rows(X, y, weights, rows.robust).take(order[kept[order]])
    train = replace(train, weights=np.maximum(train.weights / train.weights.max(), 1e-100))
    return _posed(problem, train, may_be_relative=not is_linear)


def raw_problem(judge: Judge, group: int | None = None) -> Problem:
    """The rows as they are, where the one hole is the prediction itself."""
    problem = judge.problem
    train = problem.train if group is None else problem.train.take(judge.full.blocks.rows_of(group))
    return _posed(problem, replace(train, groups=None), problem.noise_may_be_relative)


def subsets(judge: Judge, base: CurveFit | None) -> dict[str, int | None]:
    """The rows that get a working problem: all, the largest group, and that which fits worst."""
    rows, blocks = judge.rows, judge.full.blocks
    able = np.flatnonzero(blocks.sizes >= max(_FEWEST_ROWS, 0.7 * blocks.sizes.max())).tolist()
    if len(blocks) == 1 or not able:
        return {POOLED: None}
    # Of about equal groups, that whose target varies most shows the form best.
    largest = max(able, key=lambda g: rows.y[blocks.rows_of(g)].std())
    able.remove(largest)
    if base is None or not able:
        return {POOLED: None, LARGEST: largest}
    f = judge.predict(base.model)
    weights = base.likelihood.evaluate(rows, f, 0, judge.problem.precision).weights
    misses = blocks.sums(np.square((rows.y - f) * weights)[None])[:, 0] / blocks.sizes
    return {POOLED: None, LARGEST: largest, _WORST: max(able, key=misses.__getitem__)}


def depends_on_base(template: Template, rows: Rows) -> bool:
    """Whether anything but the one call of a hole is fitted, on which its values would depend."""
    return len(template.calls) != 1 or bool(template.names) or rows.groups is not None


def _posed(whole: Problem, train: Rows, may_be_relative: bool) -> Problem:
    return Problem.derived(train, whole.tolerance_for(train), may_be_relative)


def _swing(values: Floats, index: np.ndarray) -> Floats:
    """The standard deviation within each group, or 0 where that is only rounding."""
    sizes = np.bincount(index)
    centred = values - (np.bincount(index, values) / sizes)[index]
    swing = np.sqrt(np.bincount(index, centred**2) / sizes)
    return np.where(swing > 1e-9 * np.abs(values).max(), swing, 0.0)
