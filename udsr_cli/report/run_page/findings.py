"""What the page says about a run beyond its result: a baseline, standard errors and warnings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from udsr_cli.data.table import Table
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, constant, variable
from udsr_cli.expression.printing import to_text
from udsr_cli.inference.parametric.least_squares import standard_errors
from udsr_cli.inference.parametric.model import Model
from udsr_cli.inference.problem import Problem, Rows
from udsr_cli.stages.result import Result
from udsr_cli.stages.scoring import r2, rms

FEW_ROWS_PER_CONSTANT = 10
FEW_ROWS = 20
NO_GAIN_R2 = 0.01
OVERFIT_R2 = 0.1

# A formula with a name for each fitted constant, and each name's `value` and `standard_error`.
Constants = tuple[str, dict[str, dict[str, float | None]]]


@dataclass(frozen=True)
class Findings:
    result: Result
    table: Table
    problem: Problem
    named: Constants | None = None  # where the user named them

    @property
    def scored_rows(self) -> Rows:
        """The held-out rows, or the training rows where there are none."""
        return self.problem.train if self.problem.validation is None else self.problem.validation

    @cached_property
    def linear_prediction(self) -> Floats:
        """Ordinary least squares, since the scores that it is shown with are unweighted."""
        train = self.problem.train
        centre, span = train.X.mean(axis=0), np.ptp(train.X, axis=0)
        known, new = ((r.X - centre) / np.where(span, span, 1) for r in (train, self.scored_rows))
        return train.y.mean() + new @ np.linalg.lstsq(known, train.y - train.y.mean())[0]

    @cached_property
    def scores(self) -> dict[str, tuple[float, float]]:
        """R² and RMSE on `scored_rows`, of the formula and of what it has to beat."""
        rows = self.scored_rows
        predictions = {
            "This formula": self.result.best.formula.evaluate(rows.X),
            "Linear regression": self.linear_prediction,
            "The mean": np.full(len(rows), self.problem.train.y.mean()),
        }
        return {name: (r2(rows.y, p), rms(rows.y - p)) for name, p in predictions.items()}

    @cached_property
    def constants(self) -> Constants:
        if self.named is not None:
            return self.named
        symbols = self.result.symbols
        model, values = Model.of_constants(self.result.best.formula, len(symbols))
        stem = "c"
        while any(f"{stem}{i + 1}" in symbols for i in range(len(values))):
            stem += "c"
        names = [f"{stem}{i + 1}" for i in range(len(values))]
        errors = standard_errors(model, self.problem.train, values)
        return to_text(model.formula, [*symbols, *names]), {
            name: {"value": float(value), "standard_error": error}
            for name, value, error in zip(names, values, errors, strict=True)
        }

    @cached_property
    def warnings(self) -> list[str]:
        best, rows, found = self.result.best, len(self.table.y), []
        fitted = len(self.constants[1])
        if rows < max(FEW_ROWS, FEW_ROWS_PER_CONSTANT * fitted):
            found.append(
                f"Few rows: {rows}, for {fitted} fitted constant{'s' * (fitted != 1)}. "
                "Other formulas may fit as well."
            )
        for divisor in _poles(best.formula, self.problem.train.X):
            found.append(
                "A pole may lie inside the data's range: the formula divides by "
                f"{to_text(divisor, self.result.symbols, best.digits)}, which passes through zero."
            )
        score = _explained(self.scored_rows, best.formula.evaluate(self.scored_rows.X))
        linear = _explained(self.scored_rows, self.linear_prediction)
        if np.ptp(self.table.y) == 0:
            found.append("The target has the same value in every row.")
        elif score < NO_GAIN_R2 or not best.formula.variables:
            found.append("The formula is no better than the mean of the target.")
        elif score < linear - NO_GAIN_R2:
            found.append("A linear regression predicts better than the formula.")
        if 1 - best.error**2 - score > OVERFIT_R2:
            found.append("The formula fits the training rows much better than the held-out rows.")
        if self.result.status == "interrupted":
            found.append("The run was interrupted. The same command with the same out= resumes it.")
        return found


def _explained(rows: Rows, prediction: Floats) -> float:
    """R² under the run's own loss, so that rows which the user discounts raise no alarm."""
    return 1 - min(rows.loss(rows.y - prediction) / rows.spread, 1e100) ** 2


def _poles(formula: Formula, X: Floats) -> list[Formula]:
    """The divisors that change sign on the rows, or between them."""
    divisors: list[Formula] = []
    # Each subtree goes with the factors that make it zero: (x - 3)**2 itself never changes sign.
    Node = tuple[Formula, list[Formula]]

    def visit(token: int, *arguments: Node) -> Node:
        whole = apply(token, *(argument for argument, _ in arguments))
        (a, zeros_a), (b, zeros_b) = arguments[0], arguments[-1]
        inverse = token == op.POW and not b.variables and b.evaluate(X[:1])[0] < 0
        if token == op.RECIPROCAL or inverse:
            divisors.extend(zeros_a)
            return whole, []
        if token == op.DIV:
            divisors.extend(zeros_b)
        elif token == op.TAN:
            divisors.append(apply(op.COS, a))
        if token == op.MUL:
            return whole, zeros_a + zeros_b
        keeps_zeros = token in (op.DIV, op.POW, op.NEG, op.SQUARE, op.SQRT, op.ABS)
        return whole, zeros_a if keeps_zeros else [whole]

    formula.fold(lambda i: (variable(i), [variable(i)]), lambda v: (constant(v), []), visit)
    rng = np.random.default_rng(0)
    ends, share = X[rng.integers(len(X), size=(2, 2000))], rng.random((2000, 1))
    points = np.vstack([X, share * ends[0] + (1 - share) * ends[1]])
    values = {divisor: divisor.evaluate(points) for divisor in divisors}
    return [divisor for divisor, v in values.items() if (v < 0).any() and (v > 0).any()]
