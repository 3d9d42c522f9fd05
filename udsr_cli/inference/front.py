"""The Pareto front of size against error, and the answer chosen from it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Floats, Formula, constant
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.numbers import as_simple_number
from udsr_cli.inference.description import count_free_constants, formula_nats
from udsr_cli.inference.problem import Problem
from udsr_cli.inference.required import idle_inputs
from udsr_cli.inference.settings import AnswerSettings
from udsr_cli.inference.smoothness import Probes

# Rows beyond these add no evidence: a gain too small to show on them is not worth a longer formula.
MAX_EVIDENCE_ROWS = 2000
# Some laws do have poles, so one between the rows is not barred. It must clearly earn its place.
_POLE_NATS, _POLE_NATS_PER_ROW = 10.0, 0.1
# A series gains digits with every term. To count as exact a formula must explain more than that.
_DIGITS_PER_CONSTANT = 1.5
_DIGITS_PER_NODE = 0.5
_ALL_DIGITS = 5e-14
# With more, a rational function can match a smooth law to the last digit, so the search goes on.
_MOST_UNROUNDED_CONSTANTS = 6


@dataclass(frozen=True)
class Candidate:
    formula: Formula
    size: int  # `algebra.size`: SymPy's count, but for constants, which are always one node
    error: float  # on the training rows; see `Problem.error`
    description_length: float  # of the formula and its residuals, in nats
    exact: bool
    found_by: str


class Front:
    """Every stage offers its formulas here. The answer, `best`, never gets worse."""

    def __init__(
        self, problem: Problem, limits: Limits, settings: AnswerSettings | None = None
    ) -> None:
        self.problem = problem
        self.limits = limits
        self.settings = settings or AnswerSettings()
        self.members: list[Candidate] = []  # by rising size and falling error
        self._probes = Probes(problem.train)
        self.offer(constant(problem.train.centre), "mean")

    @property
    def best(self) -> Candidate | None:
        """The member with the shortest description. None only while `require` admits nothing."""
        return min(self.members, key=_preference, default=None)

    @property
    def exact(self) -> bool:
        return any(member.exact for member in self.members)

    def error_at(self, size: int) -> float:
        """The error that a formula of this size has to beat."""
        return min((m.error for m in self.members if m.size <= size), default=math.inf)

    def offer(self, formula: Formula, found_by: str) -> bool:
        """Tidy and score the formula as it is, and say whether it joined. See also `refine`."""
        tidied = algebra.tidy(formula, self.problem.positive)
        # Tidying may bring in an operator that the user left out: x + x becomes 2*x.
        candidate = self.assess(tidied, found_by) or self.assess(formula, found_by)
        return candidate is not None and self.insert(candidate)

    def assess(self, formula: Formula, found_by: str) -> Candidate | None:
        """Score a formula. None if it breaks the limits or is undefined on any row."""
        size = algebra.size(formula)
        if not all(map(math.isfinite, formula.constants)) or not self.limits.admits(formula, size):
            return None
        problem, train, held = self.problem, self.problem.train, self.problem.validation
        predictions = [
            evaluate(formula, rows.columns) for rows in (train, held) if rows is not None
        ]
        error, pooled = _errors(problem, *predictions)
        if not math.isfinite(pooled):
            return None
        free = count_free_constants(formula)
        exact = self._is_exact(formula, pooled, free, size, predictions[0])
        nats_per_row = problem.nats_per_row(pooled, problem)
        if (relative := problem.relative) is not None:
            _, relative_error = _errors(relative, *predictions)
            nats_per_row = min(nats_per_row, problem.nats_per_row(relative_error, relative))
        rows = min(sum(map(len, predictions)), MAX_EVIDENCE_ROWS)
        # Each free constant must be stated as precisely as the fit, so it cancels one row's gain.
        residuals = max(rows - free, 0) * nats_per_row
        length = residuals + formula_nats(formula, size, rows, problem.n_inputs)
        if self._probes.runs_wild(formula):
            length += _POLE_NATS + _POLE_NATS_PER_ROW * rows
        return Candidate(formula, size, error, length, exact, found_by)

    def to_json(self) -> list[dict[str, Any]]:
        return [{**m.formula.to_json(), "found_by": m.found_by} for m in self.members]

    def restore(self, stored: list[dict[str, Any]]) -> None:
        """Take back the members that `to_json` gave, scored afresh."""
        for member in stored:
            candidate = self.assess(Formula.from_json(member), str(member["found_by"]))
            if candidate is not None:
                self.insert(candidate)

    def _is_exact(
        self, formula: Formula, error: float, free: int, size: int, prediction: Floats
    ) -> bool:
        train, tolerance = self.problem.train, self.problem.tolerance
        if error > tolerance or free + 2 > len(train):
            return False
        if error > max(10 ** -(_DIGITS_PER_CONSTANT * free + _DIGITS_PER_NODE * size), _ALL_DIGITS):
            return False
        unrounded = (
            c for c in formula.constants if float(f"{c:.8g}") != c and not as_simple_number(c)
        )
        if len(set(map(abs, unrounded))) > _MOST_UNROUNDED_CONSTANTS:
            return False
        # A term such as 1e-17*x must not end the search for a law that does hold x.
        if self.limits.required and idle_inputs(formula, self.limits.required, self.problem):
            return False
        # Where the target spans decades, its large values alone can make the error small.
        slack = max(1000 * tolerance, 1e-8) * np.abs(train.y)
        return bool(np.mean((np.abs(train.y - prediction) <= slack) | (train.y == 0)) >= 0.6)

    def insert(self, candidate: Candidate) -> bool:
        """Add what `assess` gave, unless a member is as good."""
        if any(
            _preference(m) <= _preference(candidate)
            for m in self.members
            if m.size == candidate.size
        ):
            return False
        pool = [m for m in self.members if m.size != candidate.size] + [candidate]
        best = min(pool, key=_preference)
        members: list[Candidate] = []
        for member in sorted(pool, key=lambda m: m.size):
            if member is best:
                members = [m for m in members if m.error > member.error]
            elif members and (members[-1].exact or members[-1].error <= member.error):
                continue
            members.append(member)
        if not any(member is candidate for member in members):
            return False
        self.members = members
        return True


def _preference(candidate: Candidate) -> tuple[bool, float]:
    return not candidate.exact, candidate.description_length


def _errors(problem: Problem, train: Floats, held: Floats | None = None) -> tuple[float, float]:
    """From the predictions: the error on the training rows, and on those and the held-out ones."""
    error = problem.error(train, problem.train)
    if held is None or problem.validation is None:
        return error, error
    held_error = problem.error(held, problem.validation)
    return error, math.hypot(error, held_error) / math.sqrt(2)
