"""Recombination: the sub-problems' formulas go back up the tree, and each parent's front judges."""

import hashlib
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula
from udsr_cli.inference.budget import Budget
from udsr_cli.inference.front import Front
from udsr_cli.inference.judge import Fit
from udsr_cli.inference.moves import snaps
from udsr_cli.inference.refine import MOVES, refine
from udsr_cli.inference.required import with_inputs
from udsr_cli.proposers.simplify.tree import Split, Tree

# Refitting takes milliseconds, and far more on long formulas, which are seldom laws.
_MAX_REFITTED_SIZE = 35
# How many of each approximate part's members are passed up.
_SHORTLIST = 3


def combine(tree: Tree, fronts: Sequence[Front], budget: Budget) -> None:
    """Pass up what is new in `fronts`, one for each node. The best go up even with no budget."""
    for index, split in reversed(list(enumerate(tree.splits))):
        front = fronts[split.parent]
        for rank, members in enumerate(_choices(tree, split, fronts)):
            if rank > 0 and (budget.exhausted or front.exact):
                break
            parts = [member.formula for member in members]
            key = hashlib.sha256(repr((index, parts)).encode()).hexdigest()[:16]
            if key in tree.tried:
                continue
            tree.tried.add(key)
            formula = tree.assemble(split, parts)
            if not members:
                # Pruning could drop an input that the dimension needs.
                kinds = (snaps,) if split.test == "units" else MOVES
                refine(front, _with_factor(formula, front), "simplify", kinds)
                continue
            found_by = max(members, key=lambda member: member.size).found_by
            if split.test == "units":  # a refit could part the exponents within a group
                front.offer(algebra.shortest(formula, front.problem.positive), found_by)
                continue
            formula = with_inputs(formula, front.limits.required, front.problem)
            # Only the parent's rows can put right the constants of an approximate part.
            likely = rank == 0 or tree.nodes[split.children[0]].approximate
            short = all(member.exact or member.size <= _MAX_REFITTED_SIZE for member in members)
            if not (likely and short and refine(front, formula, found_by)):
                front.offer(formula, found_by)


def _choices(tree: Tree, split: Split, fronts: Sequence[Front]) -> Iterator[tuple[Fit, ...]]:
    """One member for each child, the likeliest choice first."""
    return itertools.product(
        *(_ranked(fronts[child], tree.nodes[child].approximate) for child in split.children)
    )


def _ranked(front: Front, shortlist: bool) -> list[Fit]:
    """The answer, then the members that gain most on the one before them, as a law does."""
    errors = [max(member.error, 1e-300) for member in front.members]
    gains = np.diff(np.log([1.0, *errors]))
    best = front.best
    ranked = [front.members[i] for i in np.argsort(gains, kind="stable")]
    ranked.sort(key=lambda member: member is not best)
    return ranked[:_SHORTLIST] if shortlist else ranked


def _with_factor(formula: Formula, front: Front) -> Formula:
    rows = front.problem.train
    with np.errstate(all="ignore"):
        return float(np.nanmedian(rows.y / formula.evaluate(rows.X))) * formula
