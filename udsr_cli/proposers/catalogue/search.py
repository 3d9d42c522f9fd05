"""Fitting the standard models to a table, and finding the one that an answer is a case of."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, permutations

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, variable
from udsr_cli.fitting.starts import Multistart
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.catalogue.entries import INPUTS, CatalogueEntry, read_catalogue
from udsr_cli.proposers.protocol import State, Stepper, Task
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.judge import Judge
from udsr_cli.selection.refine import hurdle, refine
from udsr_cli.tuning import RIVAL_NATS

FOUND_BY = "catalogue"
_ROWS = 96  # on which starts are tried
_EFFORT = 16
_MOST_INPUTS = 4
# Where the staples' error is this many times the answer's, the inputs that they lack matter.
_WORSE = 3.0
_FAR = 10.0  # times the largest input, beyond which a knee or a centre was never seen


class CatalogueSearch(Stepper):
    """Offers the front each model in each of the likeliest inputs, the staples first."""

    def __init__(self, task: Task, front: CurveFront, rng: np.random.Generator) -> None:
        super().__init__(front)
        self._entries = read_catalogue(task.settings.catalogue)
        self._rng = rng
        self._done = 0  # entries

    @property
    def finished(self) -> bool:
        return self._done >= len(self._entries) or self.front.exact

    def state(self) -> dict[str, np.ndarray]:
        return {"done": np.array(self._done)}

    def restore(self, state: State) -> None:
        self._done = max(int(state["done"]), 0)

    def _work(self) -> Iterator[int]:
        front, problem, judge = self.front, self.front.problem, self.front.judge
        # Between the two weightings, so that a start is good for either.
        weights = np.sqrt(problem.train.weights * problem.weightings[-1].train.weights)
        rows = replace(problem.train, weights=weights).take(slice(_ROWS))
        likeliest = by_dependence(problem.quick)[:_MOST_INPUTS]
        starts = cache(lambda inputs: Multistart(rows, inputs, self._rng))
        least: dict[tuple[int, ...], float] = {}  # the best `quick_nll` in each set of inputs
        for entry in self._entries[self._done :]:
            width = len(entry.model.formula.variables)
            is_late = entry.model.nats != self._entries[0].model.nats and width < problem.n_inputs
            for inputs in combinations(likeliest, width):
                bar = front.nll_at(front.limits.max_size) + math.log(_WORSE)
                if is_late and least.get(inputs, -math.inf) > bar:
                    continue
                for model in _placed(entry, inputs, problem.n_inputs):
                    is_admitted = front.limits.admits(model.formula, 0)
                    if not is_admitted or model.count > rows.most_parameters:
                        continue
                    cost = 1 + _EFFORT * (model.count - len(model.linear)) // 2
                    model, error = starts(inputs).best(model, _EFFORT, positive=entry.positive)
                    model, error = starts(inputs).slowest(model, error, {})
                    model, nll = judge.sketch(model) if error < math.inf else (model, math.inf)
                    least[inputs] = min(nll, least.get(inputs, math.inf))
                    if nll < hurdle(front, model.formula) + 0.3:
                        _offer(front, entry, judge.settle(model, 3))
                    yield cost
            self._done += 1


def _offer(front: CurveFront, entry: CatalogueEntry, model: Curve) -> None:
    fit = front.judge.assess(model, FOUND_BY)
    if fit and _is_a_case(entry, fit, front.judge.rows) and not fit.exact:
        front.insert(fit)
    # With a parameter snapped or pruned it is another form, and may be a better one.
    if fit and (
        fit.error < 1e-6 or not front.best or fit.score < front.best.score + 2 * RIVAL_NATS
    ):
        refine(front, model.formula, FOUND_BY)


@np.errstate(all="ignore")
def identify(
    fit: CurveFit, entries: list[CatalogueEntry], judge: Judge, rng: np.random.Generator
) -> CurveFit:
    """The fit, with the title of the simplest entry that has the same curve, if there is one.

    Where the entry has as many parameters and keeps the limits, its form replaces the fit's.
    """
    rows, inputs = judge.rows.take(slice(_ROWS)), sorted(fit.formula.variables)
    if fit.model.title or fit.is_degenerate or not 0 < len(inputs) <= len(INPUTS):
        return fit
    curve = Rows(rows.X, fit.formula.evaluate(rows.X), rows.weights)
    starts = Multistart(curve, inputs, rng)
    most = min(len(fit.formula.constants) + 2, rows.most_parameters)
    for entry in sorted(entries, key=lambda entry: entry.model.count):
        formula, count = entry.model.formula, entry.model.count
        alike = len(formula.variables) == len(inputs) and _functions(formula) == _functions(
            fit.formula
        )
        for model in _placed(entry, inputs, len(rows.columns)) if alike else ():
            if not fit.model.count <= count <= most:
                break
            model, error = starts.best(model, _EFFORT // 2, positive=entry.positive)
            match = judge.assess(model, fit.found_by, final=True) if error < 1e-11 else None
            if not (match and _is_a_case(entry, match, judge.rows)):
                continue
            if np.abs(model.values / match.covariance.errors).min() > 1e-4:
                if count == fit.model.count and not fit.exact and fit.model.nats is None:
                    fits = match.size <= judge.limits.max_size
                    return match if fits and judge.limits.keeps_shapes(match.formula) else fit
                return replace(fit, model=replace(fit.model, title=model.title))
    return fit


def _is_a_case(entry: CatalogueEntry, fit: CurveFit, rows: Rows) -> bool:
    """A model whose parameter has the wrong sign, or has run away, is another curve."""
    known = fit.covariance.errors < np.inf
    known[entry.positive] = (fit.covariance.errors < 1.5 * fit.model.values)[entry.positive]
    sizes = np.abs(rows.X[:, sorted(fit.formula.variables)]).max(axis=0)
    for k, units in enumerate(() if fit.dimensions is None else fit.dimensions.round(2)):
        if -units[:-1].min() == 1 == np.abs(units).sum() and fit.model.roles[k] != "rate":
            known[k] &= abs(fit.model.values[k]) < _FAR * sizes[units.argmin()]
    return bool(known.all()) and not fit.is_degenerate


def _placed(entry: CatalogueEntry, inputs: Sequence[int], of: int) -> Iterator[Curve]:
    """The model in each order of the inputs that makes it another, priced for that choice."""
    model = entry.model
    orders: dict[Formula | None, Formula] = {}
    for order in permutations(inputs):
        formula = model.formula.substitute([variable(i) for i in order])
        # Parameters all alike, so that a*x + b*z and a*z + b*x are one.
        alike = replace(model, formula=formula).with_values([math.e] * model.count).formula
        shape = algebra.tidy(alike) if len(inputs) > 1 else None
        orders.setdefault(shape, formula)
    nats = (model.nats or 0) + math.log(math.comb(of, len(inputs)) * len(orders))
    return (replace(model, formula=formula, nats=nats) for formula in orders.values())


def _functions(formula: Formula) -> set[int]:
    return {op.SIN if t == op.COS else t for t in formula.tokens if op.EXP <= t < op.CONST}


def by_dependence(rows: Rows) -> list[int]:
    """The inputs that vary, first those along which the target's rank changes most smoothly.

    Each is taken alone, as a standard curve takes it. `strongest` looks for a set that adds up.
    """
    ranks = rows.y.argsort().argsort()
    roughness = [np.square(np.diff(ranks[x.argsort(kind="stable")])).sum() for x in rows.columns]
    return [int(i) for i in np.argsort(roughness, kind="stable") if np.ptp(rows.columns[i])]
