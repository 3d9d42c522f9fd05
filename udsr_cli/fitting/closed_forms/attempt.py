"""Carrying out one attempt of the plan."""

from collections.abc import Iterator, Sequence

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, variable
from udsr_cli.fitting.closed_forms import atoms, null_vector, regression
from udsr_cli.fitting.closed_forms.factoring import as_factors
from udsr_cli.fitting.closed_forms.lattice import Effort, Lattice
from udsr_cli.fitting.closed_forms.plan import Arguments, Attempt, Method
from udsr_cli.fitting.closed_forms.proposals import polish, propose
from udsr_cli.fitting.closed_forms.terms import Basis, Relation
from udsr_cli.fitting.closed_forms.transforms import TRANSFORMS
from udsr_cli.fitting.front import Front
from udsr_cli.fitting.problem import Rows
from udsr_cli.fitting.settings import LinearSettings

_ROWS = 1200
_QUICK_ROWS = 96
_THOROUGH_ROWS = 500
_MAX_MONOMIALS = 230
# Noise may push this share of the rows out of a transform's domain.
_OUTSIDE = 0.15


class Trial:
    """An attempt on some rows. `steps` does the work, and yields the evaluations of each step."""

    def __init__(
        self, attempt: Attempt, rows: Rows, front: Front, settings: LinearSettings
    ) -> None:
        self.attempt, self.front, self.settings = attempt, front, settings
        self.transform = TRANSFORMS[attempt.transform]
        self.floor = max(3 * front.problem.tolerance, 1e-11)

        rows = rows.take(slice(_ROWS))
        weights = rows.weights
        if not attempt.thorough:
            # Let no large target drown the others: the law shows in the small ones too.
            sizes = np.abs(weights * rows.y)
            weights = weights / np.hypot(1, sizes / (np.median(sizes) or sizes.max() or 1))
        factor = attempt.view.factor.evaluate(rows.X)
        y = rows.y / factor
        self.sign = -1.0 if attempt.transform in ("log", "sqrt") and np.median(y) < 0 else 1.0
        y = self.sign * y
        weights = weights * np.abs(factor) / self.transform.slope(y)
        usable = self.transform.holds(y) & np.isfinite(weights) & (weights > 0)
        self.applies = usable.mean() >= 1 - _OUTSIDE and usable.sum() >= 3
        self.rows = Rows(rows.X, self.transform.forward(y), weights).take(usable)
        self.originals = rows.take(usable)
        if self.applies and attempt.transform != "identity":
            # Where the transform is flat, its slope at a noisy y is no guide.
            cap = 3 * np.quantile(self.rows.weights, 0.8)
            np.minimum(self.rows.weights, cap, out=self.rows.weights)

    def steps(self) -> Iterator[int]:
        attempt, limits = self.attempt, self.front.limits
        if not self.applies or not attempt.view.inputs:
            return
        if not limits.allows(*_functions_in(self.transform.inverse(variable(0)))):
            return
        inputs = list(attempt.view.inputs)
        if attempt.centred:
            inputs = atoms.centred(inputs, self.rows.X)
            if inputs == list(attempt.view.inputs):
                return
        match attempt.method:
            case Method.POWER_PRODUCT:
                formulas = regression.power_products(self.rows, limits)
                propose(self.front, polish(self.front, formulas, always=True))
                yield len(formulas)
            case Method.POLYNOMIAL:
                relation = regression.polynomial(self._basis(inputs, _ROWS), self.settings)
                yield self._offer([relation] if relation else [])
            case Method.NULL_VECTOR:
                yield from self._null_vector(inputs)
            case Method.LATTICE:
                yield from self._lattice(inputs)

    def _basis(self, atoms: Sequence[Formula], n_rows: int) -> Basis:
        rows = self.rows.take(slice(n_rows))
        return Basis(atoms, rows.X, rows.y, rows.weights)

    def _null_vector(self, inputs: list[Formula]) -> Iterator[int]:
        basis = self._basis(inputs, 2 * _MAX_MONOMIALS + 30)
        most = _MAX_MONOMIALS if self.attempt.transform in ("identity", "square") else 60
        degrees = null_vector.degrees(basis.width - 1, basis.n_rows, most)
        for degree in degrees if basis.width > 1 else []:
            relation = null_vector.null_vector(basis, degree, self.attempt.rational, self.floor)
            if relation is not None:
                yield degree + self._offer([relation])
                return
        yield len(degrees)

    def _lattice(self, inputs: list[Formula]) -> Iterator[int]:
        attempt, view, X = self.attempt, self.attempt.view, self.rows.X[:_THOROUGH_ROWS]
        tokens = list(filter(self.front.limits.allows, map(op.token_named, attempt.functions)))
        if attempt.transform == "log":
            tokens = [op.LOG]  # these become powers
        match attempt.arguments:
            case Arguments.INPUTS:
                functions = atoms.functions_of(inputs, tokens, X)
            case Arguments.COMPOUNDS:
                functions = atoms.functions_of(atoms.compounds(view), tokens, X)
            case Arguments.RATES:
                functions = atoms.with_rates(view, tokens, self.rows.take(slice(len(X))))
        if attempt.functions and not functions and attempt.transform != "log":
            return
        lattice = self._search(inputs, functions, attempt.rational, attempt.rounds)
        yield from lattice.run()
        if attempt.arguments is Arguments.RATES:
            # The grid only gave starts. Fit the rates, and search again with the best of them.
            relations = [r for r in lattice.relations(each=3) if len(r.powers) <= 4]
            fitted = polish(self.front, map(self._formula, relations), always=True)
            calls = [call for formula in fitted[:3] for call in atoms.calls_in(formula, tokens)]
            arguments = list(dict.fromkeys(argument for _, argument in calls))
            propose(self.front, fitted)
            if self.front.exact:
                yield len(relations)
                return
            functions = [apply(token, argument) for argument in arguments for token in tokens]
            lattice = self._search(inputs, functions, self.settings.forms.rational, 3)
            yield from lattice.run()
            relations = lattice.relations(each=2)
            propose(self.front, polish(self.front, map(self._formula, relations), always=True))
            yield len(relations)
        else:
            yield self._offer(lattice.relations(each=3 if attempt.thorough else 1))

    def _search(
        self, inputs: list[Formula], functions: list[Formula], rational: bool, rounds: int
    ) -> Lattice:
        n_rows = _THOROUGH_ROWS if self.attempt.thorough else _QUICK_ROWS
        basis = self._basis([*inputs, *functions], n_rows)
        effort = Effort(rounds, min(self.settings.max_terms, rounds + 3), rational, self.floor)
        return Lattice(basis, sum(atom in inputs for atom in basis.atoms), effort)

    def _offer(self, relations: list[Relation]) -> int:
        formulas = [self._formula(relation) for relation in relations]
        if self.settings.forms.factoring:
            for relation in relations:
                formulas.append(self._formula(relation, min(1e-6 + 10 * relation.error, 0.1)))
        formulas = list(dict.fromkeys(formulas))
        propose(self.front, polish(self.front, formulas))
        return len(formulas)

    def _formula(self, relation: Relation, tolerance: float | None = None) -> Formula:
        formula = self.attempt.view.factor * self.transform.undo(as_factors(relation, tolerance))
        sign = self.sign
        if self.attempt.transform == "square":
            rows = self.originals.take(slice(_QUICK_ROWS))
            sign = -1.0 if np.median(formula.evaluate(rows.X) * rows.y) < 0 else 1.0
        return sign * formula


def _functions_in(formula: Formula) -> set[int]:
    return {token for token in formula.tokens if op.EXP <= token < op.CONST}
