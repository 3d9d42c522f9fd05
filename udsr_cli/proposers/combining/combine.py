"""Recombination: the sub-problems' formulas go back up the tree, and each parent's front judges."""

import itertools
from collections.abc import Sequence

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.fit import MEAN
from udsr_cli.proposers.protocol import Joiner, fingerprint
from udsr_cli.proposers.subproblems import Division, PartResult
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.moves import snaps
from udsr_cli.selection.refine import MOVES, refine
from udsr_cli.selection.required import with_inputs

# Refitting takes milliseconds, and far more on long formulas, which are seldom laws.
_MAX_REFITTED_SIZE = 35
# How many of each approximate part's members are passed up.
_SHORTLIST = 3


class Combiner(Joiner):
    """Passes up what is new among the parts. The best go up even with no budget."""

    def run(self, budget: Budget) -> None:
        self.is_waiting = True
        for division in reversed(self.divisions):
            choices = itertools.product(*map(_ranked, division.parts))
            for rank, members in enumerate(choices):
                key = fingerprint(division.split, [member.formula for member in members])
                if key in self.tried:
                    continue
                if rank > 0 and (budget.exhausted or self.front.exact):
                    self.is_waiting = False
                    break
                self.tried.add(key)
                self._offer(division, members, rank == 0)

    def _offer(self, division: Division, members: Sequence[CurveFit], is_likeliest: bool) -> None:
        front, (split, parts) = self.front, division
        formula = division.assemble(members, front.problem.n_inputs)
        if not members:
            # Pruning could drop an input that the dimension needs.
            kinds = (snaps,) if split.test == "units" else MOVES
            refine(front, _with_factor(formula, front), "simplify", kinds)
            return
        found_by = max(members, key=lambda member: member.size).found_by
        if found_by == MEAN:  # every part is a constant, so the split is the whole form
            found_by = "simplify"
        if split.test == "units":  # a refit could part the exponents within a group
            front.offer(algebra.shortest(formula, front.problem.positive), found_by)
            return
        formula = with_inputs(formula, front.limits.required, front.problem)
        # Only the parent's rows can put right the constants of an approximate part.
        likely = is_likeliest or parts[0].approximate
        short = all(member.exact or member.size <= _MAX_REFITTED_SIZE for member in members)
        if not (likely and short and refine(front, formula, found_by)):
            front.offer(formula, found_by)


def _ranked(part: PartResult) -> list[CurveFit]:
    """The answer, then the members that gain most on the one before them, as a law does."""
    errors = [max(member.error, 1e-300) for member in part.members]
    gains = np.diff(np.log([1.0, *errors]))
    ranked = [part.members[i] for i in np.argsort(gains, kind="stable")]
    ranked.sort(key=lambda member: member is not part.best)
    return ranked[:_SHORTLIST] if part.approximate else ranked


def _with_factor(formula: Formula, front: CurveFront) -> Formula:
    rows = front.problem.train
    with np.errstate(all="ignore"):
        return float(np.nanmedian(rows.y / formula.evaluate(rows.X))) * formula
