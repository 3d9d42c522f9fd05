"""Recombination: the sub-problems' formulas go back up the tree, and each parent's front judges."""

import hashlib
import itertools
from collections.abc import Sequence

import numpy as np

from udsr_cli.expression.formula import Formula
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.front import Candidate, Front
from udsr_cli.fitting.refine import refine
from udsr_cli.simplify.shortening import shorten
from udsr_cli.simplify.tree import Split, Tree

__all__ = ["combine", "shorten"]

# Of the pairs of members that two parts offer, this many are tried, the shortest descriptions first.
_MAX_PAIRS = 16


def combine(tree: Tree, fronts: Sequence[Front], budget: Budget) -> None:
    """Pass up what is new in `fronts`, one for each node. The best go up even with no budget."""
    for index, split in reversed(list(enumerate(tree.splits))):
        front = fronts[split.parent]
        for rank, members in enumerate(_choices(split, fronts)):
            if rank > 0 and (budget.exhausted or front.exact):
                break
            parts = [member.formula for member in members]
            key = hashlib.sha256(repr((index, parts)).encode()).hexdigest()[:16]
            if key in tree.tried:
                continue
            tree.tried.add(key)
            formula = tree.assemble(split, parts)
            if members:
                refine(front, formula, max(members, key=lambda member: member.size).found_by)
            else:
                refine(front, _with_factor(formula, front), "simplify")


def _choices(split: Split, fronts: Sequence[Front]) -> list[tuple[Candidate, ...]]:
    """One member for each child, the likeliest choice first."""
    choices = sorted(
        itertools.product(*(fronts[child].members for child in split.children)),
        key=lambda members: (
            sum(not member.exact for member in members),
            sum(member.description_length for member in members),
        ),
    )
    return choices[:_MAX_PAIRS] if len(split.children) > 1 else choices


def _with_factor(formula: Formula, front: Front) -> Formula:
    rows = front.problem.train
    with np.errstate(all="ignore"):
        return float(np.nanmedian(rows.y / formula.evaluate(rows.X))) * formula
