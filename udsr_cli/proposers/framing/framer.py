"""Poses views of a framed problem, lifts what is found for them, and poses them anew."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import constant, variable
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.fit import GUESS
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.framing.enumeration import short_fillings
from udsr_cli.proposers.framing.flexible import criterion, flexible, thinned
from udsr_cli.proposers.framing.lifting import Lifter
from udsr_cli.proposers.framing.views import raw_view, view
from udsr_cli.proposers.protocol import News, Proposer, State, Task
from udsr_cli.proposers.simplify.tree import SEED, Division, Node, Solved, Split, Tree
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.required import stand_ins
from udsr_cli.selection.specified import SpecifiedFitter

POOLED, LARGEST, WORST = "all_rows", "largest_group", "worst_group"
_FEWEST_ROWS = 8  # of a group that is searched alone
# All work on a view is lost with it, so each renewal needs a larger gain: in nats for each row.
_MOST_RENEWALS, _GAIN, _GAIN_ALONE = 6, 0.04, 1.0
_UNLIKELY = 0.3  # the share of a view on the other side of the link
_TURNS = 8  # that the first views are searched for at least
_RIVALS, _LONGEST = 16, 40
_EVALUATIONS = 300  # that take about as long as a lift


class Framer(Proposer):
    def __init__(self, task: Task, front: CurveFront, rng: np.random.Generator) -> None:
        super().__init__(front)
        self._task, self._judge, self._fitter = task, front.judge, SpecifiedFitter(front.judge, rng)
        self._frame, self._lifter = self._fitter.frame, Lifter(front, self._fitter, task.limits)
        self._divisions: Sequence[Division] = ()
        self._tried: set[int] = set()
        self._criteria: list[float] = []  # of the base, each time that views were posed
        self._values = [1.0] * len(self._frame.template.names)  # of the latest base
        self._is_done, self._beginning = False, self._begin()
        self._is_beginning = False

    def hear(self, news: News) -> None:
        self._divisions = news.divisions

    @np.errstate(all="ignore")
    def run(self, budget: Budget) -> None:
        self._is_done = True
        # A fit may outlast this turn, but not the search, whose end sets `stop`.
        judge = self._judge
        judge.budget = Budget(stop=budget.stop)
        if judge.is_hurried and self.front.best:
            self._is_done = False
            return
        if self._is_beginning or not (self._divisions or self._criteria):
            # With many groups even the first fits are slow, so they pause once there is an answer.
            self._is_beginning = any(budget.exhausted and self.front.best for _ in self._beginning)
            self._is_done = not (self._is_beginning or judge.is_hurried)
            return
        for count, (key, lift) in enumerate(self._candidates()):
            if self.front.exact or (count and budget.exhausted):
                self._is_done = False
                break
            self._lifter.lift(*lift)
            budget.spend(_EVALUATIONS)
            if not judge.is_hurried:  # or else a resumed run does it in full
                self._tried.add(key)
        if not judge.is_hurried:
            self._renew()

    @property
    def finished(self) -> bool:
        return self._is_done

    def state(self) -> dict[str, np.ndarray]:
        return {
            "tried": np.fromiter(self._tried, np.int64),
            "criteria": np.array(self._criteria),
            "values": np.array(self._values),
        }

    def restore(self, state: State) -> None:
        self._tried, self._criteria = set(state["tried"].tolist()), state["criteria"].tolist()
        self._values = state["values"].reshape(len(self._values)).tolist()

    def _begin(self) -> Iterator[None]:
        frame, judge = self._frame, self._judge
        if not frame.template.holes and (model := frame.fill((), (), False)):
            self.front.insert(self._fitter.written(model, "template", {}))
            return
        if frame.is_blank:
            level, required = constant(judge.problem.train.centre), self._task.limits.required
            for formula in (level, *stand_ins(required, judge.problem), *self._task.guesses):
                found_by = GUESS if formula in self._task.guesses else "mean"
                self._lifter.lift([Curve.of(formula)], (), False, found_by)
            if not judge.problem.plainest.is_discrete:
                self._criteria.append(math.inf)
                for test, group in self._groups(None):
                    self._post(Node(raw_view(judge, group), 0), test)
                return
        linkings = (True,) if frame.is_blank else frame.linkings
        fits = []
        for fit in (fit for linked in linkings for fit in flexible(self._fitter, linked)):
            fits.append(fit)
            self._stand_in(fit)
            if len(judge.full.blocks) > 1 or judge.is_hurried:
                yield
        base = min(fits, key=lambda f: criterion(f) + frame.link_nats(f.model.linked), default=None)
        if base:
            self._pose(base)
        else:  # no polynomial keeps the template defined, but each row may still be solved
            self._criteria.append(math.inf)
            holes = [Curve.loose(constant(1.0))] * len(frame.template.holes)
            model = frame.template.fill(holes)
            for hole in range(len(holes)):
                if model and (problem := view(judge, frame.template, model, hole)):
                    self._post(Node(problem, 0), POOLED, hole)
        if frame.template.is_many_valued and len(frame.template.calls) == 1:
            linked = bool(base and base.model.linked)
            short = short_fillings(frame.outer(linked), self._values, judge.rows, self._task.limits)
            for formula in takewhile(lambda _: not self.front.exact, short):
                self._lifter.lift(
                    [Curve.of(algebra.tidy(formula))], self._values, linked, "template"
                )

    def _stand_in(self, fit: CurveFit) -> None:
        """Offer a polynomial of the first degree at most, so that there is an answer."""
        template, judge = self._frame.template, self._judge
        holes, values = template.take_apart(fit.model)
        if any(hole.count > 1 + template.arity(k) for k, hole in enumerate(holes)):
            return
        found_by = "linear" if self._frame.is_blank else "template"
        holes = [Curve.of(algebra.tidy(hole.formula)) for hole in thinned(template, fit)]
        was_hurried = judge.is_hurried
        if not was_hurried:
            self._lifter.lift(holes, values, fit.model.linked, found_by)
        if judge.is_hurried:  # a lift that is cut short may fit worse than its start
            self._lifter.adopt(fit, found_by)
        if was_hurried and self.front.best is None:
            self._lifter.lift(holes, values, fit.model.linked, found_by)

    def _renew(self) -> None:
        fits = [fit for fit in self.front.rivals if fit.model.holes]
        if not fits or not 0 < len(self._criteria) <= _MOST_RENEWALS or self.front.exact:
            return
        parts = [division.parts[0] for division in self._current()]
        turns = [part.turns for part in parts if not (part.best and part.best.exact)]
        if turns and np.mean(turns) < _TURNS * len(self._criteria):
            return
        gain = 2 + _GAIN * len(self._judge.rows) * (len(self._criteria) - 1)
        template, has_groups = self._frame.template, self._fitter.grouper is not None
        if len(template.calls) == 1 and not (template.names or has_groups):
            # With nothing else to fit, one solution of the template is as good as the next.
            gain += _GAIN_ALONE * len(self._judge.rows) * fits[0].likelihood.has_scale
        if fits[0].formula.variables and criterion(fits[0]) < self._criteria[-1] - gain:
            self._pose(fits[0], is_answer=True)

    def _pose(self, base: CurveFit, is_answer: bool = False) -> None:
        frame, is_count = self._frame, base.likelihood.is_discrete
        self._criteria.append(criterion(base))
        self._values = frame.template.take_apart(base.model)[1]
        linkings = frame.linkings if frame.is_blank else (base.model.linked,)
        for linked in linkings:
            about = self._recast(base, linked)
            # A rate is as often plain as exponential, and a probability seldom is.
            is_likely = about is base or (not is_answer and math.isinf(base.likelihood.support[1]))
            for hole, filling in enumerate(frame.template.take_apart(about.model)[0]):
                seeds = (filling.formula,) * (is_answer and about is base)
                for test, group in self._groups(base):
                    if test == LARGEST and is_answer and frame.is_blank and not frame.link:
                        continue  # it is the same about any base
                    if problem := view(self._judge, frame.outer(linked), about.model, hole, group):
                        share = 1.0 if is_likely else _UNLIKELY
                        node = Node(problem, 0, seeds=seeds, share=share, is_coarse=is_count)
                        self._post(node, test, hole, linked)

    def _recast(self, base: CurveFit, linked: bool) -> CurveFit:
        """The same curve with the link put round the hole, or taken into it."""
        model, frame = base.model, self._frame
        if model.linked == linked or frame.link is None:
            return base
        hole, first = frame.template.take_apart(model)[0][0], frame.template.n_inputs
        inside = frame.link[linked].substitute([hole.symbolic(first)])
        other = frame.outer(linked).fill([Curve.bind(inside, first, hole.values.tolist())])
        assert other is not None
        return replace(
            base,
            model=replace(other, linked=linked, varying=model.varying, by_group=model.by_group),
        )

    def _groups(self, base: CurveFit | None) -> list[tuple[str, int | None]]:
        """Which rows are looked at: all, the largest group, and the one that is fitted worst."""
        rows, blocks = self._judge.rows, self._judge.full.blocks
        found: list[tuple[str, int | None]] = [(POOLED, None)]
        able = np.flatnonzero(blocks.sizes >= max(_FEWEST_ROWS, 0.7 * blocks.sizes.max()))
        if len(blocks) == 1 or not len(able):
            return found
        # Of about equal groups, that whose target varies most shows the form best.
        largest = max(able.tolist(), key=lambda g: rows.y[blocks.rows_of(g)].std())
        found.append((LARGEST, largest))
        if base is not None and len(able) > 1:
            f = self._judge.predict(base.model)
            weights = base.likelihood.evaluate(rows, f, 0, self._judge.problem.precision).weights
            misses = blocks.sums(np.square((rows.y - f) * weights)[None])[:, 0] / blocks.sizes
            found.append(
                (WORST, max((g for g in able.tolist() if g != largest), key=misses.__getitem__))
            )
        return found

    def _post(self, node: Node, test: str, hole: int = 0, linked: bool = False) -> None:
        root = self.front.problem
        tree = self.tree = self.tree or Tree([Node(root)])
        tree.splits.append(
            Split(0, (len(tree.nodes),), variable(root.n_inputs), test, hole, linked)
        )
        tree.nodes.append(node)

    def _current(self) -> list[Division]:
        return list({each.split.line: each for each in reversed(self._divisions)}.values())

    def _candidates(self) -> Iterator[tuple[int, tuple[list[Curve], list[float], bool, str]]]:
        """The untried fits of the views: each one's answer first, and then by turns."""
        current = self._current()
        queues = [
            (place, fit, division.split)
            for division in current
            for place, fit in enumerate(_ranked(division.parts[0]))
        ]
        for _, fit, split in sorted(queues, key=lambda each: each[0]):
            for holes, values in self._company(fit, split, current):
                # A form is tried again from values that are far from those of its last try.
                forms = [
                    (*hole.key, np.round(np.log(np.abs(hole.values)) * 2).tolist())
                    for hole in holes
                ]
                key = zlib.crc32(repr((forms, split.linked)).encode())
                if key not in self._tried:
                    answer = self.front.best  # which a seed came from
                    found_by = answer.found_by if answer and fit.found_by == SEED else fit.found_by
                    yield key, (holes, values, split.linked, found_by)

    def _company(
        self, fit: CurveFit, split: Split, divisions: list[Division]
    ) -> Iterator[tuple[list[Curve], list[float]]]:
        """The fit in its hole, with the others as their views have them, or as the answer has."""
        template, hole = self._frame.template, split.hole or 0
        others = {
            other.hole: parts[0].best.model
            for other, parts in divisions
            if other.linked == split.linked and other.test in (POOLED, split.test) and parts[0].best
        } | {hole: fit.model}
        if len(others) == len(template.holes):
            yield [others[k] for k in range(len(others))], self._values
        best = self.front.best
        if (
            len(template.holes) > 1
            and best
            and best.model.holes
            and best.model.linked == split.linked
        ):
            holes, values = template.take_apart(best.model)
            yield [*holes[:hole], fit.model, *holes[hole + 1 :]], values


def _ranked(part: Solved) -> list[CurveFit]:
    """The best forms, then the best of each size. A longer one may pay once all rows are seen."""
    curves: dict[tuple[int, float], CurveFit] = {}  # one spelling of each
    for fit in (*part.rivals, *part.members):
        is_wanted = len(curves) < _RIVALS or fit in part.members
        if is_wanted and (fit is part.best or fit.size <= _LONGEST):
            curves.setdefault((fit.model.count, round(fit.nll, 2)), fit)
    return list(curves.values())
