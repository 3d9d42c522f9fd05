"""What a test of structure proposes: sub-problems, and how their formulas make the whole's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from udsr_cli.expression.formula import Floats, Formula, constant, variable
from udsr_cli.fitting.problem import Problem
from udsr_cli.proposers.simplify.surrogate import FittedSurrogate

# Rows may be lost where a new input is undefined, as v/c is at c = 0, but not many.
_LEAST_SHARE_KEPT = 0.9

ONE = constant(1)


@dataclass(frozen=True)
class PartProposal:
    problem: Problem
    inputs: tuple[Formula, ...]
    approximate: bool = False


@dataclass(frozen=True)
class Proposal:
    test: str
    template: Formula  # its variables are the problem's inputs, and then the parts' targets
    parts: tuple[PartProposal, ...]
    # The structure's error on the held-out rows, as `FittedSurrogate.error`, if the test says.
    error: float = np.inf
    # The same structure written another way, which a search may find easier.
    alternative: Proposal | None = None
    fitted: FittedSurrogate | None = None  # of its one part, if that was fitted to verify it


@np.errstate(all="ignore")
def reduction(
    problem: Problem,
    test: str,
    inputs: Sequence[Formula],
    prefactor: Formula = ONE,
    approximate: bool = False,
    error: float = np.inf,
) -> Proposal | None:
    """y = prefactor·g(inputs), where g keeps the real rows. None if undefined on too many."""
    if not inputs:
        return Proposal(test, prefactor, (), error)
    factor = prefactor.evaluate(problem.train.X)
    child = derive(problem, inputs, problem.train.y / factor, factor)
    if child is None:
        return None
    g = variable(problem.n_inputs)
    template = g if prefactor == ONE else prefactor * g
    return Proposal(test, template, (PartProposal(child, tuple(inputs), approximate),), error)


def first_of(equivalents: Iterable[Proposal | None]) -> Proposal | None:
    """The first that is defined, with the second as its alternative."""
    defined = filter(None, equivalents)
    first, second = next(defined, None), next(defined, None)
    return first and replace(first, alternative=second)


def derive(
    problem: Problem, inputs: Sequence[Formula], y: Floats, gain: Floats | None = None
) -> Problem | None:
    """The problem with new inputs and target, or None if those are undefined on too many rows.

    `gain` is the old target's derivative by the new one, where that is not 1.
    """
    rows, gain = problem.train, np.ones(len(y)) if gain is None else gain
    if rows.censoring is not None:  # where the new target falls, an upper limit is a lower one
        rows = replace(rows, censoring=np.where(gain < 0, -rows.censoring, rows.censoring))
    gain = np.abs(gain)
    X = np.column_stack([formula.evaluate(rows.X) for formula in inputs])
    defined = np.isfinite(np.c_[X, y, gain]).all(axis=1) & (gain > 0)
    train, gain = replace(rows, X=X, y=y).take(defined), gain[defined]
    if len(train) < _LEAST_SHARE_KEPT * len(problem.train):
        return None
    # Weighting by the gain keeps the parent's loss. Uncapped, it would let a few rows rule a fit.
    train = replace(train, weights=train.weights * np.minimum(gain / np.median(gain), 1))
    return Problem.derived(train, problem.tolerance_for(train), problem.noise_may_be_relative)
