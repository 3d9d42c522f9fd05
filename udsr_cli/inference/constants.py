"""Fitting the constants of one formula."""

from collections.abc import Sequence

import numpy as np
from numba import boolean, int64

from udsr_cli.expression.compilation import entry_point
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.interpreter import Tokens, find_ends
from udsr_cli.expression.operators import CONST, POW, VARIABLE, arity
from udsr_cli.inference import least_squares as ls
from udsr_cli.inference.problem import Rows

_LEAST_GAIN = 1e-10


@entry_point
def _fit_tree(
    tokens: Tokens, values: Floats, iterations: int, sample: ls.Sample, work: ls.Workspace
) -> float:
    """Fit, and leave the Jacobian in the adjoints."""
    no_terms = int64(0)  # a literal would make Numba compile its callees once more
    find_ends(tokens, work.ends)
    ls.forward(tokens, values, boolean(True), sample, work)
    error = ls.fit(tokens, values, no_terms, iterations, _LEAST_GAIN, sample, work)
    ls.differentiate(tokens, no_terms, sample, work)
    return error


class ConstantFitter:
    """Fits one formula's constants again and again, with different ones held."""

    def __init__(self, formula: Formula, rows: Rows) -> None:
        self.sample = ls.make_sample(rows)
        self._work = ls.make_workspace(len(formula.tokens), self.sample)
        self.load(formula)

    def load(self, formula: Formula) -> None:
        """Turn to another formula on the same rows."""
        if max(formula.tokens) - VARIABLE >= len(self.sample.columns):
            raise ValueError("the formula uses an input that the rows lack")
        if len(formula.tokens) > len(self._work.ends):
            self._work = ls.make_workspace(2 * len(formula.tokens), self.sample)
        self._tokens = np.array(formula.tokens, dtype=np.int16)
        self._values = np.zeros(len(self._tokens))
        self._nodes = np.flatnonzero(self._tokens == CONST)
        self._values[self._nodes] = formula.constants
        self._work.moving[:] = False

    def fit(self, start: Floats, free: np.ndarray, iterations: int = 30) -> tuple[Floats, float]:
        """The fitted constants and their normalised error."""
        self._values[self._nodes] = start
        self._work.moving[self._nodes] = free
        error = _fit_tree(self._tokens, self._values, iterations, self.sample, self._work)
        return self._values[self._nodes], error

    def jacobian(self, free: np.ndarray) -> Floats:
        """Rows × free constants at the last fit, weighted as its residuals were."""
        return self._work.adjoints[self._nodes[free], : self.sample.rows].T

    def trace(self) -> tuple[Floats, Floats, Floats]:
        """Each node's values, the weighted prediction's derivative in them, and the weights."""
        work, tokens, rows = self._work, self._tokens, self.sample.rows
        work.moving[:] = True
        _fit_tree(tokens, self._values, 0, self.sample, work)
        work.moving[:] = False
        values, inputs = work.tape[: len(tokens), :rows].copy(), tokens >= VARIABLE
        values[inputs] = self.sample.columns[tokens[inputs] - VARIABLE, :rows]
        return values, work.adjoints[: len(tokens), :rows].copy(), work.weights[:rows].copy()


def is_exponent(formula: Formula) -> np.ndarray:
    """For each constant, whether it is the whole exponent of a power."""
    slots, found = [False], []
    for token in formula.tokens:
        exponent = slots.pop()
        if token == CONST:
            found.append(exponent)
        slots += [token == POW, False][2 - arity(token) :]
    return np.array(found, dtype=bool)


def free_constants(formula: Formula) -> np.ndarray:
    """All but exponents such as 2, 3/2 and 1/3, which belong to the formula's form."""
    simple = [(12 * value).is_integer() for value in formula.constants]
    return ~(is_exponent(formula) & np.array(simple, dtype=bool))


def fit_constants(
    formula: Formula,
    rows: Rows,
    free: Sequence[bool] | np.ndarray | None = None,
    iterations: int = 30,
) -> Formula:
    """Levenberg-Marquardt from the formula's own constants, on those marked `free`."""
    mask = free_constants(formula) if free is None else np.array(free, dtype=bool)
    constants, _ = ConstantFitter(formula, rows).fit(np.array(formula.constants), mask, iterations)
    return formula.with_constants(constants)
