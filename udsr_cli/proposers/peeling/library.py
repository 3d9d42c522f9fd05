"""The terms that a sum may hold, with their values on the rows of one round."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, variable
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.polynomial import AtomValues, monomials
from udsr_cli.fitting.regression import Span, power_law, unit_rows
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.closed_forms.atoms import functions_of
from udsr_cli.proposers.closed_forms.moves import ball
from udsr_cli.proposers.peeling.links import IDENTITY, LINKS

# What a node must take off a row's negative log-likelihood. An approximation gains from every term,
# so this is far more than noise alone would call for.
NODE_PRICE = 0.012
_FUNCTION_COST = 1.5  # in nodes
_CALL_COST = 4.0
_SOFTENING = 1.5  # the Cauchy likelihood's scale, in units of the residuals' envelope
_MOST_TERMS = 18


class TermList(NamedTuple):
    """Terms to screen, the plainest first."""

    powers: Floats
    costs: Floats
    values: Floats
    units: Floats  # the values, at unit length

    def head(self, count: int) -> "TermList":
        return TermList(*(array[:count] for array in self))


class Library(AtomValues):
    """An atom is an input or a function of one, and a term is a product of powers of atoms."""

    def __init__(
        self,
        rows: Rows,
        inputs: list[int],
        limits: Limits,
        precision: float,
        factors: Sequence[Formula] = (),
    ) -> None:
        """`factors` are further atoms, which may be any formulas."""
        self._arguments = rows, inputs, limits, precision
        self.X, self.y, self.n_inputs = rows.X, rows.y, len(inputs)
        self.most_terms = min(_MOST_TERMS, 1 + limits.max_size // 5)
        free = replace(limits, required=frozenset())
        self.functions = {
            g for g in LINKS if g != IDENTITY and free.admits(apply(g, variable(0)), 0)
        }
        plain = [variable(i) for i in inputs]
        tokens = list(filter(self.allows, (op.LOG, op.EXP, op.SIN, op.COS)))
        self.atoms: list[Formula] = plain + functions_of(plain, tokens, rows.X)
        self.n_standard = len(self.atoms)
        self.atoms += factors
        self._factor_sizes = np.array([len(factor.tokens) - 1 for factor in factors])
        values = np.array([atom.evaluate(rows.X) for atom in self.atoms])
        super().__init__(values, least=1e-150)
        self.width = len(self.atoms)
        self.inputs = np.array([[i in atom.variables for i in inputs] for atom in self.atoms])

        size = np.hypot(self.y, np.median(np.abs(self.y)) or np.abs(self.y).max())
        self.floor = precision * size  # what rounding leaves of an exact fit
        columns, logs = values[: len(inputs)], self.logs[: len(inputs)]
        self._columns = columns
        logs = np.maximum(logs, logs.mean() - 20)
        # What the logarithm of a residual's size may be linear in.
        traits = [logs, columns, np.log(size), np.log(rows.weights), np.ones(len(rows))]
        self._envelopes = Span(np.vstack(traits))

        # `terms` are the candidates for a new sum, and `moves` lead from a term to its neighbours.
        single = np.eye(self.width)
        x, functions = single[: len(inputs)], single[len(inputs) :]
        roots = 0.5 * x[(columns >= 0).all(axis=1) & self.allows(op.SQRT)]
        decays = -functions[[atom.tokens[0] == op.EXP for atom in self.atoms[len(inputs) :]]]
        curves, steps = np.vstack([roots, -roots, functions, decays]), np.vstack([0 * x[0], x, -x])
        swaps = np.reshape([a - b for a, b in combinations(x, 2)], (-1, self.width))
        self.moves = self._listed(np.vstack([steps, 2 * steps, swaps, -swaps, curves, -functions]))
        mixed = (curves[:, None] + steps).reshape(-1, self.width)
        products = monomials(len(x), 3 if len(x) > 4 else 4) @ x
        wider = (ball(len(x)) @ x)[:, None] + steps[: None if len(x) <= 7 else 1]
        self.terms = self._listed(np.vstack([*wider, products, mixed]))

    def with_atoms(self, atoms: Iterable[Formula]) -> "Library":
        """With these too, after its own."""
        new = [atom for atom in atoms if atom not in self.atoms]
        return Library(*self._arguments, self.atoms[self.n_standard :] + new)

    def _listed(self, powers: Floats) -> TermList:
        powers = np.unique(powers if self.allows(op.RECIPROCAL) else np.abs(powers), axis=0)
        powers = powers[np.argsort(self.cost(powers), kind="stable")]
        values = self.evaluate(powers)
        usable = np.abs(values).max(axis=1) < 1e100
        units = unit_rows(values[usable])[0]
        return TermList(powers[usable], self.cost(powers[usable]), values[usable], units)

    def allows(self, function: int) -> bool:
        return function == IDENTITY or function in self.functions

    def cost(self, powers: Floats, calls: np.ndarray | int = 0) -> Floats:
        """Roughly each term's nodes, with a surcharge for roots, poles, functions and calls."""
        sizes = np.abs(powers)
        plain = (sizes + (sizes > 0) + (powers < 0) + 2 * (sizes != np.floor(sizes))).sum(axis=-1)
        functions = sizes[..., self.n_inputs : self.n_standard].sum(axis=-1)
        plain += (sizes[..., self.n_standard :] > 0) @ self._factor_sizes
        return 2 + plain / 2 + _FUNCTION_COST * functions**2 + _CALL_COST * (calls > 0)

    def weights(self, residuals: Floats, floor: Floats | float, steepness: Floats | None) -> Floats:
        """Those of a Cauchy likelihood whose scale is the envelope of the residuals (… × rows).

        The envelope is a regression of their logarithms, on the inputs and on `steepness`.
        """
        logs = np.log(np.abs(residuals) + floor)
        envelope = logs - self._envelopes.remainder(logs)
        if steepness is not None:
            steepness = self._envelopes.remainder(steepness)
            slope = np.vecdot(steepness, logs) / (np.vecdot(steepness, steepness) + 1)
            envelope += steepness * slope[..., None]
        scale = _SOFTENING * np.exp(envelope) + floor
        return 1 / np.sqrt(scale * scale + residuals * residuals)

    def nearest_term(self, values: Floats) -> Floats:
        """The product of whole powers of the inputs that best follows the values' sizes."""
        powers = np.zeros(self.width)
        powers[: self.n_inputs] = power_law(self._columns, values)[0].round().clip(-6, 6)
        return powers
