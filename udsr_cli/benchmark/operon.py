"""Operon (Burlacu et al., 2020) as a solver to compare with.

This set-up beats its published SRBench marks.
"""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from udsr_cli.benchmark.solvers import Answer, Question
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, constant, variable

MAX_ROWS = 1000
POPULATION = 500
OPERATORS = ("add", "sub", "mul", "div", "sin", "cos", "exp", "log", "sqrt", "square")
_UNLIMITED = 2**31 - 1


@dataclass(frozen=True)
class Operon:
    seed: int
    seconds: float | None
    evaluations: int | None

    def warm_up(self) -> None:
        import pyoperon.sklearn  # noqa: F401

    def solve(self, question: Question) -> Answer:
        from pyoperon.sklearn import SymbolicRegressor

        # The rows come in random order, but for those of a measured table, which goes whole.
        rows = slice(None if question.target else MAX_ROWS)
        X, y = question.X[rows], question.y[rows]
        regressor = SymbolicRegressor(
            allowed_symbols=",".join([*OPERATORS, "constant", "variable"]),
            objectives=["r2", "length"],
            population_size=POPULATION,
            max_length=30,
            optimizer_iterations=5,
            model_selection_criterion="minimum_description_length",
            uncertainty=[0.01 * float(np.std(y))],
            # Our budget counts candidates. Operon's own also counts each step of a constant fit.
            generations=max(1, (self.evaluations or _UNLIMITED) // POPULATION - 1),
            max_evaluations=_UNLIMITED,
            max_time=None if self.seconds is None else int(self.seconds),
            n_threads=1,
            random_state=self.seed,
        )
        started = time.perf_counter()
        regressor.fit(X, y)
        stage = {
            "seconds": time.perf_counter() - started,
            "evaluations": (regressor.stats_["generations"] + 1) * POPULATION,
        }
        formula = to_formula(regressor.model_, list(regressor.variables_))
        return Answer(formula, "operon", "budget", {"operon": stage})


def to_formula(tree: Any, hashes: list[int]) -> Formula:
    """Operon's nodes are in postfix order, first argument last, and each variable has a weight."""
    stack: list[Formula] = []
    for node in tree.Nodes:
        if node.IsVariable:
            stack.append(node.Value * variable(hashes.index(node.HashValue)))
        elif node.IsConstant:
            stack.append(constant(node.Value))
        else:
            token = op.token_named(node.Type.name.lower())
            stack.append(apply(token, *(stack.pop() for _ in range(op.arity(token)))))
    return stack[0]
