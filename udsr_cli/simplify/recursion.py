"""Recursive simplification: test each problem, and go on with the sub-problems that hold up."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import Problem
from udsr_cli.simplify import modularity, symmetry
from udsr_cli.simplify.kernel import typical
from udsr_cli.simplify.proposal import Proposal
from udsr_cli.simplify.separability import separability
from udsr_cli.simplify.settings import SimplifySettings
from udsr_cli.simplify.survey import Survey, survey_problem
from udsr_cli.simplify.transforms import output_transforms, usable_transforms
from udsr_cli.simplify.tree import Node, Split, Tree
from udsr_cli.simplify.units import Units, dimensional_analysis

MAX_INPUTS = 30
LEAST_ROWS, LEAST_ROWS_PER_INPUT = 40, 15
MAX_UNEXPLAINED = 0.6

# How many times the surrogate's error a structure may have. A sharp surrogate's error is its own,
# and varies from fit to fit. A larger one may be the table's noise, which does not.
_SHARP = 3e-4
_SHARP_SLACK, _TEST_SLACK, _REFIT_SLACK = 5.0, 2.0, 1.25
# A reduction that cuts the error this far leaves no doubt, so its rivals are not tried.
_CONVINCING = 0.2
_MAX_RIVALS = 3
# Below this share of the target's variation, what differs between two surrogates is rounding.
_NEGLIGIBLE = 3e-5
# Over a narrow range a product looks like a sum, unless the surrogate's error is below this.
_TELLS_SUMS = 5e-3
_MAX_TOLERANCE = 1e-3


class _Step(NamedTuple):
    proposal: Proposal
    survey: Survey | None = None  # of its one part, if that was fitted to verify it


def simplify(
    problem: Problem,
    limits: Limits,
    settings: SimplifySettings,
    rng: np.random.Generator,
    budget: Budget,
    units: Units | None = None,
) -> Tree:
    """The tree of sub-problems; if the budget ends first, as much of it as was found."""
    recursion = _Recursion(problem, replace(limits, required=frozenset()), settings, rng, budget)
    with np.errstate(all="ignore"):
        starts = [0]
        if units is not None:
            starts = recursion.attach(0, _Step(dimensional_analysis(problem, units)))
        if settings.enabled and starts:
            recursion.grow(starts[0])
    return recursion.tree


class _Recursion:
    def __init__(
        self,
        problem: Problem,
        limits: Limits,
        settings: SimplifySettings,
        rng: np.random.Generator,
        budget: Budget,
    ) -> None:
        self.limits, self.settings, self.rng, self.budget = limits, settings, rng, budget
        self.tree = Tree([Node(problem)])
        self.surveys: dict[int, Survey] = {}

    def grow(self, start: int) -> None:
        waiting, splits = deque([start]), len(self.tree.splits)
        while waiting and self._room() > 0:
            index = waiting.popleft()
            if obstacle := self._obstacle(index):
                if index == start:
                    self.tree.notes.append(f"No structure was looked for: {obstacle}.")
                continue
            survey = self.surveys[index]
            for step in self._verified(survey) if self.settings.thresholds else self._best(survey):
                if len(step.proposal.parts) <= self._room():
                    waiting += self.attach(index, step)
        if self.settings.output_transforms:
            proposals = output_transforms(self.tree.nodes[start].problem, self.limits)
            for proposal in islice(proposals, max(self._room(), 0)):
                self.attach(start, _Step(proposal))
        if self.budget.exhausted and not self.tree.notes:
            self.tree.notes.append("The budget ended before every test had run.")
        elif len(self.tree.splits) == splits == 0 and not self.tree.notes:
            self.tree.notes.append("No symmetry or separability was found.")

    def attach(self, parent: int, step: _Step) -> list[int]:
        """Add a proposal to the tree, and return its new nodes."""
        nodes, proposal = self.tree.nodes, step.proposal
        children = list(range(len(nodes), len(nodes) + len(proposal.parts)))
        for part in proposal.parts:
            problem = part.problem
            if part.approximate and step.survey is not None:
                # Its inputs hold estimated constants, whose error shows in its surrogate's.
                tolerance = max(min(3 * step.survey.unexplained, _MAX_TOLERANCE), problem.tolerance)
                problem = replace(problem, tolerance=tolerance)
            approximate = part.approximate or nodes[parent].approximate
            nodes.append(Node(problem, parent, part.inputs, approximate))
        if step.survey is not None:
            self.surveys[children[0]] = replace(step.survey, problem=nodes[-1].problem)
        self.tree.splits.append(Split(parent, tuple(children), proposal.template, proposal.test))
        return children

    def _room(self) -> int:
        return self.settings.max_subproblems + 1 - len(self.tree.nodes)

    def _obstacle(self, index: int) -> str | None:
        """Why a node cannot be tested. If it can, it has a survey afterwards."""
        problem = self.tree.nodes[index].problem
        rows, inputs = len(problem.train), problem.n_inputs
        if inputs < 2:
            return "there is only one variable"
        if inputs > MAX_INPUTS:
            return f"{inputs} inputs are too many (the limit is {MAX_INPUTS})"
        if rows < (needed := max(LEAST_ROWS, LEAST_ROWS_PER_INPUT * inputs)):
            return f"{rows} training rows are too few for {inputs} inputs ({needed} are needed)"
        if np.mean(problem.train.y == np.median(problem.train.y)) > 0.5:
            return "the target has one value in most rows"
        if index not in self.surveys and not self.budget.exhausted:
            self.surveys[index] = survey_problem(problem, self.settings, self.rng, self.budget)
        if self.budget.exhausted:
            return "the budget ended first"
        if self.settings.thresholds and not self.surveys[index].unexplained < MAX_UNEXPLAINED:
            return "the surrogate predicts held-out rows little better than a constant does"
        return None

    def _best(self, survey: Survey) -> Iterator[_Step]:
        """AI Feynman 2.0's rule: the test with the least error wins, however large that is."""
        for proposals in self._null_space_tests(survey):
            if proposal := next(filter(None, proposals), None):
                yield _Step(proposal)
                return
        rivals = [*self._merges(survey), *self._separations(survey)]
        if rivals:
            yield _Step(min(rivals, key=lambda proposal: proposal.error))

    def _verified(self, survey: Survey) -> Iterator[_Step]:
        """What holds to within the surrogate's error. Reductions go first: they keep the real y."""
        for proposals in self._null_space_tests(survey):
            if step := self._verify(survey, proposals):
                yield step
                return
        merges = [p for p in self._merges(survey) if _holds(survey, p.error, _TEST_SLACK)]
        merges.sort(key=lambda p: (p.parts[0].approximate, p.parts[0].problem.n_inputs, p.error))
        if step := self._verify(survey, merges):
            yield step
            if not step.proposal.parts[0].approximate:
                return
        for proposal in self._separations(survey):
            if _holds(survey, proposal.error, _TEST_SLACK):
                yield _Step(proposal)

    def _null_space_tests(self, survey: Survey) -> Iterator[Iterable[Proposal | None]]:
        if self.settings.irrelevant_inputs:
            yield symmetry.irrelevant_inputs(survey)
        # Sums go first where they can, since ratios of their terms would hide them.
        tests = [
            (self.settings.translation, symmetry.translation),
            (self.settings.scaling, symmetry.scaling),
        ]
        for enabled, test in tests if survey.error < _TELLS_SUMS else reversed(tests):
            if enabled:
                yield test(survey)

    def _merges(self, survey: Survey) -> Iterator[Proposal]:
        settings, limits = self.settings, self.limits
        for enabled, proposals in (
            (settings.pair_symmetry, symmetry.pair_symmetry(survey)),
            (settings.compositionality, modularity.compositionality(survey, limits)),
            (
                settings.generalized_symmetry,
                modularity.generalized_symmetry(survey, limits, self.rng),
            ),
            (settings.generalized_additivity, modularity.generalized_additivity(survey, limits)),
        ):
            if enabled and not self.budget.exhausted:
                yield from filter(None, proposals)

    def _separations(self, survey: Survey) -> Iterator[Proposal]:
        if self.settings.separability and not self.budget.exhausted:
            transforms = usable_transforms(survey.problem.train.y, self.limits)
            yield from separability(survey, transforms * self.settings.transformed_separability)

    def _verify(self, survey: Survey, proposals: Iterable[Proposal | None]) -> _Step | None:
        """The first of rival reductions whose own surrogate does as well as any."""
        trials: list[tuple[float, _Step]] = []
        for proposal in islice(filter(None, proposals), _MAX_RIVALS):
            if self.budget.exhausted:
                break
            if proposal.parts:
                part = proposal.parts[0].problem
                refit = survey_problem(part, self.settings, self.rng, self.budget)
                trials.append((refit.error, _Step(proposal, refit)))
            else:
                ratios = survey.held.y / proposal.template.evaluate(survey.held.X)
                error = typical(ratios - np.median(ratios)) / typical(ratios)
                trials.append((error, _Step(proposal)))
            if _holds(survey, trials[-1][0], _CONVINCING):
                return trials[-1][1]
        least = min([survey.error, *(error for error, _ in trials)])
        return next((step for error, step in trials if error <= _REFIT_SLACK * least), None)


def _holds(survey: Survey, error: float, slack: float) -> bool:
    """Whether a structure with this error does as well as the surrogate, or is sharp as it is."""
    if error < _SHARP:
        slack = _SHARP_SLACK
    return error <= max(slack * survey.error, _NEGLIGIBLE * survey.error / survey.unexplained)
