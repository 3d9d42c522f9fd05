"""The search under a template, groups or a link.

The other proposers get working problems of plain least squares, made about a *base*: the best fit
so far. Their best forms are refitted under the true likelihood. Once that gives a much better base,
the working problems are made anew.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import constant, variable
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.fit import GUESS, MEAN
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.framing.fillings import short_fillings
from udsr_cli.proposers.framing.polynomial_start import half_aic, polynomial_fits, thinned
from udsr_cli.proposers.framing.refitting import Refitter
from udsr_cli.proposers.framing.working import (
    LARGEST,
    POOLED,
    depends_on_base,
    raw_problem,
    subsets,
    working_problem,
)
from udsr_cli.proposers.protocol import Joiner, State, Task, fingerprint
from udsr_cli.proposers.subproblems import SEED, Node, PartResult, Split, Tree
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.required import stand_ins
from udsr_cli.selection.specified import SpecifiedFitter
from udsr_cli.tuning import PROGRESS_NATS

_MOST_RENEWALS = 6
# All work on a working problem is lost with it, so each renewal needs this much more, for each row.
_GAIN = 0.04
_UNLIKELY = 0.3  # the share of the time for a working problem on the other side of the link
_TURNS = 8  # that the first working problems are searched for at least
_RIVALS = 16  # of each working problem, that are refitted beside its best of each size
_LONGEST = 40  # nodes. Of longer formulas, only a working problem's answer is refitted
_EVALUATIONS = 300  # that take about as long as a refit


class SpecifiedSearch(Joiner):
    def __init__(self, task: Task, front: CurveFront, rng: np.random.Generator) -> None:
        super().__init__(front)
        self._task, self._judge = task, front.judge
        self._fitter = SpecifiedFitter(front.judge, rng)
        self._refitter = Refitter(front, self._fitter, task.limits)
        self._specification = self._fitter.specification
        self._template = self._specification.template
        self._criteria: list[float] = []  # the `half_aic` of each base so far
        self._values = [1.0] * len(self._template.names)  # of the latest base
        self._beginning = self._begin()
        self._is_beginning = False

    @np.errstate(all="ignore")
    def run(self, budget: Budget) -> None:
        self.is_waiting = True
        # A fit may outlast this turn, but not the search, whose end sets `stop`.
        judge = self._judge
        judge.budget = Budget(stop=budget.stop)
        if judge.is_hurried and self.front.best:
            self.is_waiting = False
            return
        if self._is_beginning or not (self.divisions or self._criteria):
            # With many groups even the first fits are slow, so they pause once there is an answer.
            self._is_beginning = False
            for _ in self._beginning:
                if budget.exhausted and self.front.best:
                    self._is_beginning = True
                    break
            self.is_waiting = not (self._is_beginning or judge.is_hurried)
            return
        for count, (key, arguments) in enumerate(self._candidates()):
            if self.front.exact or (count and budget.exhausted):
                self.is_waiting = False
                break
            self._refitter.refit(*arguments)
            budget.spend(_EVALUATIONS)
            if not judge.is_hurried:  # or else a resumed run does it in full
                self.tried.add(key)
        if not judge.is_hurried:
            self._renew()

    def state(self) -> dict[str, np.ndarray]:
        own = {"criteria": np.array(self._criteria), "values": np.array(self._values)}
        return super().state() | own

    def restore(self, state: State) -> None:
        super().restore(state)
        self._criteria = state["criteria"].tolist()
        self._values = state["values"].reshape(len(self._values)).tolist()

    def _begin(self) -> Iterator[None]:
        """Find a first answer and pose the first working problems. It may pause at each yield."""
        specification, judge = self._specification, self._judge
        if not self._template.holes and (model := specification.fill((), (), False)):
            self.front.insert(self._fitter.written(model, "template", {}))
            return
        if specification.is_blank:
            level, required = constant(judge.problem.train.centre), self._task.limits.required
            for formula in (level, *stand_ins(required, judge.problem), *self._task.guesses):
                found_by = GUESS if formula in self._task.guesses else MEAN
                self._refitter.refit([Curve.of(formula)], (), False, found_by)
            if not judge.problem.plainest.is_discrete:
                self._criteria.append(math.inf)
                for test, group in subsets(judge, None).items():
                    self._add_problem(Node(raw_problem(judge, group), 0), test)
                return
        # A template of the user's may be the prediction itself, or stand inside the link.
        linkings = [False, True] if specification.link else [False]
        if specification.is_blank:
            linkings = [True]
        fits = []
        for fit in (fit for linked in linkings for fit in polynomial_fits(self._fitter, linked)):
            fits.append(fit)
            self._offer_first_answer(fit)
            yield
        price = specification.link_nats
        if base := min(fits, key=lambda f: half_aic(f) + price(f.model.linked), default=None):
            self._pose(base)
        else:  # no polynomial keeps the template defined, but each row may still be solved
            self._criteria.append(math.inf)
            holes = [Curve.loose(constant(1.0))] * len(self._template.holes)
            model = self._template.fill(holes)
            for hole in range(len(holes)):
                if model and (problem := working_problem(judge, self._template, model, hole)):
                    self._add_problem(Node(problem, 0), POOLED, hole)
        if self._template.is_many_valued and len(self._template.calls) == 1:
            linked = bool(base and base.model.linked)
            outer = specification.outer(linked)
            short = short_fillings(outer, self._values, judge.rows, self._task.limits)
            for formula in takewhile(lambda _: not self.front.exact, short):
                holes = [Curve.of(algebra.tidy(formula))]
                self._refitter.refit(holes, self._values, linked, "template")

    def _offer_first_answer(self, fit: CurveFit) -> None:
        """Offer a polynomial of the first degree at most, so that there is an answer."""
        template, judge = self._template, self._judge
        holes, values = template.take_apart(fit.model)
        if any(hole.count > 1 + template.arity(k) for k, hole in enumerate(holes)):
            return
        found_by = "linear" if self._specification.is_blank else "template"
        holes = [Curve.of(algebra.tidy(hole.formula)) for hole in thinned(template, fit)]
        was_hurried = judge.is_hurried
        if not was_hurried:
            self._refitter.refit(holes, values, fit.model.linked, found_by)
        if judge.is_hurried:  # a refit that is cut short may fit worse than its start
            self._refitter.adopt(fit, found_by)
        if was_hurried and self.front.best is None:
            self._refitter.refit(holes, values, fit.model.linked, found_by)

    def _renew(self) -> None:
        """Pose the problems anew, if they have had their turns and the answer has gained."""
        fits = [fit for fit in self.front.rivals if fit.model.holes]
        if not fits or not 0 < len(self._criteria) <= _MOST_RENEWALS or self.front.exact:
            return
        parts = [division.parts[0] for division in self.divisions]
        turns = [part.turns for part in parts if not (part.best and part.best.exact)]
        if turns and np.mean(turns) < _TURNS * len(self._criteria):
            return
        rows = self._judge.rows
        gain = PROGRESS_NATS + _GAIN * len(rows) * (len(self._criteria) - 1)
        if fits[0].likelihood.has_scale and not depends_on_base(self._template, rows):
            gain += len(rows)  # a new base helps only if it picks other solutions of the template
        if fits[0].formula.variables and half_aic(fits[0]) < self._criteria[-1] - gain:
            self._pose(fits[0], is_answer=True)

    def _pose(self, base: CurveFit, is_answer: bool = False) -> None:
        """Add a working problem about the base for each hole, subset and side of the link."""
        specification = self._specification
        is_count = base.likelihood.is_discrete
        self._criteria.append(half_aic(base))
        self._values = self._template.take_apart(base.model)[1]
        has_both_sides = specification.is_blank and specification.link
        chosen = subsets(self._judge, base)
        if is_answer and specification.is_blank and not specification.link:
            chosen.pop(LARGEST, None)  # which is the same about any base
        for linked in [False, True] if has_both_sides else [base.model.linked]:
            about, outer = self._recast(base, linked), specification.outer(linked)
            # A rate is as often plain as exponential, and a probability seldom is.
            is_likely = about is base or (not is_answer and math.isinf(base.likelihood.support[1]))
            for hole, filling in enumerate(self._template.take_apart(about.model)[0]):
                seeds = (filling.formula,) if is_answer and about is base else ()
                for test, group in chosen.items():
                    if problem := working_problem(self._judge, outer, about.model, hole, group):
                        share = 1.0 if is_likely else _UNLIKELY
                        node = Node(problem, 0, seeds=seeds, share=share, is_coarse=is_count)
                        self._add_problem(node, test, hole, linked)

    def _recast(self, base: CurveFit, linked: bool) -> CurveFit:
        """The same curve with the link put round the hole, or taken into it."""
        model, specification = base.model, self._specification
        if model.linked == linked or specification.link is None:
            return base
        hole, first = self._template.take_apart(model)[0][0], self._template.n_inputs
        inverse, link = specification.link
        inside = (link if linked else inverse).substitute([hole.symbolic(first)])
        other = specification.outer(linked).fill([Curve.bind(inside, first, hole.values.tolist())])
        assert other is not None
        other = replace(other, linked=linked, varying=model.varying, by_group=model.by_group)
        return replace(base, model=other)

    def _add_problem(self, node: Node, test: str, hole: int = 0, linked: bool = False) -> None:
        root = self.front.problem
        self.tree = self.tree or Tree([Node(root)])
        self.tree.divide(0, [node], variable(root.n_inputs), test, hole, linked)

    def _candidates(self) -> Iterator[tuple[int, tuple[list[Curve], list[float], bool, str]]]:
        """A key and the arguments of each refit to come: every working problem's answer first."""
        queues = [
            (place, fit, division.split)
            for division in self.divisions
            for place, fit in enumerate(_ranked(division.parts[0]))
        ]
        for _, fit, split in sorted(queues, key=lambda each: each[0]):
            for holes, values in self._fillings_with(fit, split):
                # A form is tried again from values that are far from those of its last try.
                forms = [
                    (*hole.key, np.round(np.log(np.abs(hole.values)) * 2).tolist())
                    for hole in holes
                ]
                key = fingerprint(forms, split.linked)
                if key not in self.tried:
                    answer = self.front.best  # which a seed came from
                    found_by = answer.found_by if answer and fit.found_by == SEED else fit.found_by
                    yield key, (holes, values, split.linked, found_by)

    def _fillings_with(
        self, fit: CurveFit, split: Split
    ) -> Iterator[tuple[list[Curve], list[float]]]:
        """The fit in its hole, with the others as their own problems or the answer have them."""
        template, hole = self._template, split.hole or 0
        others = {
            other.hole: parts[0].best.model
            for other, parts in self.divisions
            if other.linked == split.linked and other.test in (POOLED, split.test) and parts[0].best
        } | {hole: fit.model}
        if len(others) == len(template.holes):
            yield [others[k] for k in range(len(others))], self._values
        best = self.front.best
        if best and len(best.model.holes) > 1 and best.model.linked == split.linked:
            holes, values = template.take_apart(best.model)
            yield [*holes[:hole], fit.model, *holes[hole + 1 :]], values


def _ranked(part: PartResult) -> list[CurveFit]:
    """The best forms, then the best of each size. A longer one may pay once all rows are seen."""
    curves: dict[tuple[int, float], CurveFit] = {}  # one spelling of each
    for fit in (*part.rivals, *part.members):
        is_wanted = len(curves) < _RIVALS or fit in part.members
        if is_wanted and (fit is part.best or fit.size <= _LONGEST):
            curves.setdefault((fit.model.count, round(fit.nll, 2)), fit)
    return list(curves.values())
