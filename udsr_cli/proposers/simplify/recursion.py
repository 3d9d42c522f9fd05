"""Recursive simplification: test each problem, and go on with the sub-problems that hold up."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from udsr_cli.expression.formula import variable
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import Problem
from udsr_cli.proposers.simplify.examiner import Examiner
from udsr_cli.proposers.simplify.proposal import PartProposal, Proposal, derive
from udsr_cli.proposers.simplify.separability import usable_transforms
from udsr_cli.proposers.simplify.settings import SimplifySettings
from udsr_cli.proposers.simplify.surrogate import FittedSurrogate
from udsr_cli.proposers.simplify.units import Units, dimensional_analysis
from udsr_cli.proposers.subproblems import Node, Tree

_MAX_INPUTS = 30
_LEAST_ROWS = 40
_LEAST_ROWS_PER_INPUT = 15
_MAX_UNEXPLAINED = 0.6  # see `FittedSurrogate.unexplained`
_MAX_TOLERANCE = 1e-3  # of a sub-problem whose rows hold estimated constants
# The tests square the values and their slopes, which must stay within float64's range.
_LARGEST = 1e75


def simplify(
    problem: Problem,
    limits: Limits,
    settings: SimplifySettings,
    rng: np.random.Generator,
    budget: Budget,
    units: Units | None = None,
) -> Tree:
    """The tree of sub-problems; if the budget ends first, as much of it as was found."""
    examiner = Examiner(replace(limits, required=frozenset()), settings, rng, budget)
    recursion = _Recursion(problem, examiner)
    with np.errstate(all="ignore"):
        starts: tuple[int, ...] = (0,)
        if units is not None:
            starts = recursion.attach(0, dimensional_analysis(problem, units))
        if settings.enabled and starts:
            try:
                recursion.grow(starts[0])
            except np.linalg.LinAlgError:  # the search needs no tree, so this must not end the run
                recursion.tree.notes.append("The tests stopped early, on degenerate columns.")
    recursion.tree.examined.update(range(len(recursion.tree.nodes)))
    return recursion.tree


class _Recursion:
    def __init__(self, problem: Problem, examiner: Examiner) -> None:
        self.examiner, self.settings, self.budget = examiner, examiner.settings, examiner.budget
        self.tree = Tree([Node(problem)])
        self.surrogates: dict[int, FittedSurrogate] = {}
        self.alternatives: list[tuple[int, Proposal]] = []

    def grow(self, start: int) -> None:
        tree, waiting = self.tree, deque([start])
        while waiting and self._has_room(1):
            index = waiting.popleft()
            if obstacle := self._obstacle(index):
                if index == 0:
                    tree.notes.append(f"No structure was looked for: {obstacle}.")
                continue
            for proposal in self.examiner.proposals(self.surrogates[index]):
                if self._has_room(len(proposal.parts)):
                    waiting += self.attach(index, proposal)
        if not tree.notes and self.budget.exhausted:
            tree.notes.append("The budget ended before every test had run.")
        elif not tree.notes and not tree.splits:
            tree.notes.append("No symmetry or separability was found.")

        extras = self.alternatives[::-1] if self.settings.alternatives else []
        if self.settings.output_transforms:
            proposals = _output_transforms(tree.nodes[start].problem, self.examiner.limits)
            extras += [(start, proposal) for proposal in proposals]
        for parent, proposal in extras:
            if self._has_room(1):
                self.attach(parent, proposal)

    def attach(self, parent: int, proposal: Proposal) -> tuple[int, ...]:
        """Add a proposal to the tree, and return its new nodes."""
        nodes = []
        for part in proposal.parts:
            problem = part.problem
            if part.approximate and proposal.fitted is not None:
                # Its rows hold estimated constants, whose error shows in its surrogate's.
                tolerance = min(3 * proposal.fitted.unexplained, _MAX_TOLERANCE)
                problem = replace(problem, tolerance=max(tolerance, problem.tolerance))
            approximate = part.approximate or self.tree.nodes[parent].approximate
            nodes.append(Node(problem, parent, part.inputs, approximate))
        children = self.tree.divide(parent, nodes, proposal.template, proposal.test)
        if proposal.fitted is not None:
            self.surrogates[children[0]] = replace(proposal.fitted, problem=nodes[-1].problem)
        if proposal.alternative and children and not proposal.parts[0].approximate:
            self.alternatives.append((parent, proposal.alternative))
        return children

    def _has_room(self, count: int) -> bool:
        return len(self.tree.nodes) - 1 + count <= self.settings.max_subproblems

    def _obstacle(self, index: int) -> str | None:
        """Why a node cannot be tested. If it can, it has a surrogate afterwards."""
        problem = self.tree.nodes[index].problem
        rows, inputs = len(problem.train), problem.n_inputs
        if inputs < 2:
            return "there is only one input"
        if inputs > _MAX_INPUTS:
            return f"{inputs} inputs are too many (the limit is {_MAX_INPUTS})"
        if rows < (needed := max(_LEAST_ROWS, _LEAST_ROWS_PER_INPUT * inputs)):
            return f"{rows} training rows are too few for {inputs} inputs ({needed} are needed)"
        if np.mean(problem.train.y == np.median(problem.train.y)) > 0.5:
            return "the target has one value in most rows"
        sizes = np.abs(np.c_[problem.train.X, problem.train.y]).max(axis=0)
        if ((sizes > _LARGEST) | ((sizes > 0) & (sizes < 1 / _LARGEST))).any():
            return f"a column's size is not between {1 / _LARGEST:g} and {_LARGEST:g}"
        if index not in self.surrogates and not self.budget.exhausted:
            self.surrogates[index] = self.examiner.fit(problem)
        if self.budget.exhausted:
            return "the budget ended first"
        if self.settings.thresholds and not self.surrogates[index].unexplained < _MAX_UNEXPLAINED:
            return "the surrogate predicts held-out rows little better than a constant does"
        return None


def _output_transforms(problem: Problem, limits: Limits) -> Iterator[Proposal]:
    """A sub-problem for each usable transform of the target, with the same inputs."""
    inputs = tuple(map(variable, range(problem.n_inputs)))
    for transform in usable_transforms(problem.train.y, limits):
        if child := derive(problem, inputs, transform.forward(problem.train.y)):
            template = transform.inverse.substitute([variable(problem.n_inputs)])
            yield Proposal("output_transform", template, (PartProposal(child, inputs),))
