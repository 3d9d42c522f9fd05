"""Recombination: the sub-problems' formulas go back up the tree, and each parent's front judges."""

import hashlib
import itertools
from collections.abc import Sequence

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.fit import MEAN
from udsr_cli.proposers.protocol import News, Proposer, State
from udsr_cli.proposers.simplify.tree import Division, Solved
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.moves import snaps
from udsr_cli.selection.refine import MOVES, refine
from udsr_cli.selection.required import with_inputs

# Refitting takes milliseconds, and far more on long formulas, which are seldom laws.
_MAX_REFITTED_SIZE = 35
# How many of each approximate part's members are passed up.
_SHORTLIST = 3


class Combiner(Proposer):
    """Passes up what is new among the parts. The best go up even with no budget."""

    def __init__(self, front: CurveFront) -> None:
        super().__init__(front)
        self._divisions: Sequence[Division] = ()
        self._tried: set[int] = set()
        self._is_done = False

    def hear(self, news: News) -> None:
        self._divisions = news.divisions

    def run(self, budget: Budget) -> None:
        self._is_done = True
        for division in self._divisions:
            choices = itertools.product(*map(_ranked, division.parts))
            for rank, members in enumerate(choices):
                text = repr((division.split, [member.formula for member in members]))
                key = int.from_bytes(hashlib.sha256(text.encode()).digest()[:7])
                if key in self._tried:
                    continue
                if rank > 0 and (budget.exhausted or self.front.exact):
                    self._is_done = False
                    break
                self._tried.add(key)
                self._offer(division, members, rank == 0)

    @property
    def finished(self) -> bool:
        return self._is_done

    def state(self) -> dict[str, np.ndarray]:
        return {"tried": np.fromiter(self._tried, np.int64)}

    def restore(self, state: State) -> None:
        self._tried = set(state["tried"].tolist())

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


def _ranked(part: Solved) -> list[CurveFit]:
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
