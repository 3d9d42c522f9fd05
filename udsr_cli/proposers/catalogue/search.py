"""Fitting each standard model to a table, the likeliest first."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from udsr_cli.catalogue.cases import is_a_case
from udsr_cli.catalogue.entries import read_catalogue
from udsr_cli.catalogue.odds import Candidate, candidates
from udsr_cli.expression.limits import LARGEST_MAX_SIZE
from udsr_cli.fitting.starts import Multistart
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.inputs import curve_inputs
from udsr_cli.proposers.protocol import Stepper, Task
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.refine import hurdle, refine
from udsr_cli.selection.specified import SpecifiedFitter
from udsr_cli.tuning import RIVAL_NATS

FOUND_BY = "catalogue"
_ROWS = 96  # on which starts are tried
_FEWEST_ROWS = 6  # of a group on which they are tried too
_EFFORT = 16
_FIRST = 12  # models in each set of inputs, that are fitted whatever the others have shown
# Where their error is this many times the answer's, the inputs that they lack matter.
_WORSE = 3.0
_PARAMETER_NATS = 2.5  # about the least that the Occam factor charges for one


class CatalogueSearch(Stepper):
    """Offers the front each model in each of the likeliest inputs."""

    def __init__(self, task: Task, front: CurveFront, rng: np.random.Generator) -> None:
        super().__init__(front)
        assert task.context is not None
        problem = front.problem
        inputs = curve_inputs(problem)
        catalogue = read_catalogue(task.settings.catalogue)
        self._candidates = candidates(catalogue, task.context, inputs, problem.n_inputs)
        # Between the two weightings, so that a start is good for either.
        weights = np.sqrt(problem.train.weights * problem.weightings[-1].train.weights)
        samples = [replace(problem.train, weights=weights, groups=None)]
        self._specified = None if problem.is_plain else SpecifiedFitter(front.judge, rng)
        if self._specified:
            samples += self._specified.samples(_FEWEST_ROWS)[1:]
        self._samples = [rows.take(slice(_ROWS)) for rows in samples]
        self._starts = cache(lambda sample, inputs: Multistart(self._samples[sample], inputs, rng))

    @property
    def finished(self) -> bool:
        return self.done >= len(self._candidates) or self.front.exact

    def _work(self) -> Iterator[int]:
        front, judge = self.front, self.front.judge
        nlls = defaultdict[frozenset[int], list[float]](list)  # the `quick_nll` of each model tried
        criteria = [math.inf] * len(self._samples)  # the least so far
        for candidate in self._candidates[self.done :]:
            model, tried = candidate.model, nlls[frozenset(candidate.inputs)]
            self.done += 1
            is_late = len(tried) >= _FIRST
            is_partial = len(candidate.inputs) < front.problem.n_inputs
            bar = front.nll_at(LARGEST_MAX_SIZE) + math.log(_WORSE)
            if is_late and is_partial and min(tried) > bar:
                continue
            is_admitted = judge.limits_of(model).admits(model.formula, 0)
            if not is_admitted or model.count > self._samples[0].most_parameters:
                continue
            nll = math.inf
            for sample, rows in enumerate(self._samples):
                starts = self._starts(sample, candidate.inputs)
                start, error = starts.best(model, _EFFORT, positive=candidate.entry.positive)
                start, error = starts.slowest(start, error, {})
                if not error < math.inf:
                    continue
                if self._specified is None:
                    nll = self._offer_plain(candidate, start)
                    continue
                # A fit to groups or counts is dear, so the later models must show promise first.
                criterion = len(rows) * math.log(error + 1e-300) + (model.nats or 0)
                criterion += _PARAMETER_NATS * model.count
                criteria[sample] = min(criteria[sample], criterion)
                is_new = nll == math.inf
                if is_new and (not is_late or criterion < criteria[sample] + RIVAL_NATS):
                    nll = self._offer(candidate, self._specified.standard(start, FOUND_BY))
            tried.append(nll)
            yield 1 + _EFFORT * (model.count - len(model.linear)) // 2

    def _offer_plain(self, candidate: Candidate, start: Curve) -> float:
        """Returns the model's `quick_nll`."""
        front, judge = self.front, self.front.judge
        model, nll = judge.sketch(start)
        if nll < hurdle(front, model.formula) + 0.3:
            model = judge.settle(model, 3)
            fit, best = judge.assess(model, FOUND_BY), front.best
            if fit and not fit.exact:
                self._offer(candidate, fit)
            # With a parameter snapped or pruned it is another form, and may be a better one.
            if fit and (fit.error < 1e-6 or not best or fit.score < best.score + RIVAL_NATS):
                refine(front, model.formula, FOUND_BY)
            if fit and fit.exact and not front.exact:  # the search may not spell it
                front.insert(fit)
        return nll

    def _offer(self, candidate: Candidate, fit: CurveFit | None) -> float:
        """Insert it if it is a case of its entry. Returns its `quick_nll`."""
        if fit and is_a_case(candidate.entry, fit, self.front.judge.rows.X, candidate.inputs[0]):
            self.front.insert(fit)
        return fit.quick_nll if fit else math.inf
