"""The rows that are searched, and the terms that a sum may hold."""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, variable
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.regression import Span, unit_rows
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.closed_forms.atoms import functions_of
from udsr_cli.proposers.closed_forms.moves import ball
from udsr_cli.proposers.closed_forms.terms import monomials, term_values
from udsr_cli.proposers.peeling.links import IDENTITY, LINKS

# What a node must take off the misfit. An approximation gains from every term, so this is far more
# than noise alone would call for.
NODE_PRICE = 0.012
_FUNCTION_COST, _CALL_COST = 1.5, 4.0
_SOFTENING = 1.5
_MOST_TERMS = 18


class Terms(NamedTuple):
    """Terms to screen, the plainest first."""

    powers: Floats
    costs: Floats
    values: Floats
    units: Floats  # the values, at unit length
    squares: Floats  # of those

    def head(self, count: int) -> "Terms":
        return Terms(*(array[:count] for array in self))


class Sample:
    """An atom is an input or a function of one, and a term is a product of powers of atoms."""

    def __init__(self, rows: Rows, inputs: list[int], limits: Limits, precision: float) -> None:
        self.X, self.y, self.n_inputs = rows.X, rows.y, len(inputs)
        self.most_terms = min(_MOST_TERMS, 1 + limits.max_size // 5)
        free = replace(limits, required=frozenset())
        self._functions = {
            g for g in LINKS if g != IDENTITY and free.admits(apply(g, variable(0)), 0)
        }
        plain = [variable(i) for i in inputs]
        tokens = list(filter(self.allows, (op.LOG, op.EXP, op.SIN, op.COS)))
        self.atoms: list[Formula] = plain + functions_of(plain, tokens, rows.X)
        self._values = np.array([atom.evaluate(rows.X) for atom in self.atoms])
        self._logs = np.log(np.maximum(np.abs(self._values), 1e-150))
        self._negative = (self._values < 0).astype(np.float64)
        self.width = len(self.atoms)
        self.inputs = np.array([[i in atom.variables for i in inputs] for atom in self.atoms])

        size = np.hypot(self.y, np.median(np.abs(self.y)) or np.abs(self.y).max())
        self.floor = precision * size  # what rounding leaves of an exact fit
        self.logs = np.maximum(self._logs[: len(inputs)], self._logs[: len(inputs)].mean() - 20)
        self.power_laws = Span(np.vstack([self.logs, np.ones(len(rows))]))
        # What the logarithm of a residual's size may be linear in.
        traits = [self.logs, self._values[: len(inputs)], np.log(size), np.log(rows.weights)]
        self.envelopes = Span(np.vstack([*traits, np.ones(len(rows))])).axes

        single = np.eye(self.width)
        x, functions = single[: len(inputs)], single[len(inputs) :]
        roots = 0.5 * x[~self._negative[: len(inputs)].any(axis=1) & self.allows(op.SQRT)]
        decays = -functions[[atom.tokens[0] == op.EXP for atom in self.atoms[len(inputs) :]]]
        curves, steps = np.vstack([roots, -roots, functions, decays]), np.vstack([0 * x[0], x, -x])
        swaps = np.reshape([a - b for a, b in combinations(x, 2)], (-1, self.width))
        self.moves = self._listed(np.vstack([steps, 2 * steps, swaps, -swaps, curves, -functions]))
        mixed = (curves[:, None] + steps).reshape(-1, self.width)
        products = monomials(len(x), 3 if len(x) > 4 else 4) @ x
        wider = (ball(len(x)) @ x)[:, None] + steps[: None if len(x) <= 7 else 1]
        self.terms = self._listed(np.vstack([*wider, products, mixed]))

    def _listed(self, powers: Floats) -> Terms:
        powers = np.unique(powers if self.allows(op.RECIPROCAL) else np.abs(powers), axis=0)
        powers = powers[np.argsort(self.cost(powers), kind="stable")]
        values = self.evaluate(powers)
        usable = np.abs(values).max(axis=1) < 1e100
        units = unit_rows(values[usable])[0]
        return Terms(powers[usable], self.cost(powers[usable]), values[usable], units, units**2)

    def allows(self, function: int) -> bool:
        return function == IDENTITY or function in self._functions

    def evaluate(self, powers: Floats) -> Floats:
        """The values (terms × rows) of the terms with these powers (terms × atoms)."""
        return term_values(powers, self._logs, self._negative)

    def cost(self, powers: Floats, calls: np.ndarray | int = 0) -> Floats:
        """Roughly each term's nodes, with a surcharge for roots, poles, functions and calls."""
        sizes = np.abs(powers)
        plain = (sizes + (sizes > 0) + (powers < 0) + 2 * (sizes != np.floor(sizes))).sum(axis=-1)
        functions = sizes[..., self.n_inputs :].sum(axis=-1)
        return 2 + plain / 2 + _FUNCTION_COST * functions**2 + _CALL_COST * (calls > 0)

    def weights(self, residuals: Floats, floor: Floats | float, steepness: Floats | None) -> Floats:
        """Those of a Cauchy likelihood whose scale is the envelope of the residuals (… × rows).

        The envelope is a regression of their logarithms, on the inputs and on `steepness`.
        """
        logs = np.log(np.abs(residuals) + floor)
        envelope = logs @ self.envelopes.T @ self.envelopes
        if steepness is not None:
            steepness = steepness - steepness @ self.envelopes.T @ self.envelopes
            slope = np.vecdot(steepness, logs) / (np.vecdot(steepness, steepness) + 1)
            envelope += steepness * slope[..., None]
        scale = _SOFTENING * np.exp(envelope) + floor
        return 1 / np.sqrt(scale * scale + residuals * residuals)

    def nearest_term(self, values: Floats) -> Floats:
        """The product of whole powers of the inputs that best follows the values' sizes."""
        logs = np.log(np.abs(values))
        logs = np.where(np.isfinite(logs), logs, np.median(np.nan_to_num(logs)))
        powers = np.zeros(self.width)
        powers[: self.n_inputs] = np.clip(np.round(self.power_laws.solve(logs)[:-1]), -6, 6)
        return np.nan_to_num(powers)
