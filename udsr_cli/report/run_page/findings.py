"""What the page says about a run beyond its result: a baseline, standard errors and warnings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from udsr_cli.data.table import Table
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.limits import NO_LIMITS
from udsr_cli.expression.printing import to_text
from udsr_cli.inference.judge import Judge
from udsr_cli.inference.model import Model
from udsr_cli.inference.problem import Problem, Rows
from udsr_cli.inference.smoothness import Probes
from udsr_cli.stages.result import Result, Rival
from udsr_cli.stages.scoring import Split, describe, r2, rms

FEW_ROWS_PER_CONSTANT = 10
FEW_ROWS = 20
NO_GAIN_R2 = 0.01
OVERFIT_R2 = 0.1


@dataclass(frozen=True)
class Findings:
    result: Result
    table: Table
    problem: Problem
    split: Split

    @cached_property
    def scored_rows(self) -> Rows:
        """The held-out rows, or the training rows where there are none."""
        if not self.result.held_out:
            return self.problem.train
        table = self.table
        weights = (
            np.ones(len(table.y)) if table.weights is None else table.weights / table.weights.max()
        )
        return Rows(table.X, table.y, weights, self.problem.train.robust).take(self.split[1])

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
    def answer(self) -> Rival:
        """A result from before there were rivals has no standard errors, so they are found here."""
        answer = self.result.rivals[0]
        if answer.probability is not None or answer.parameters:
            return answer
        with np.errstate(all="ignore"):
            fit = Judge(self.problem, NO_LIMITS).assess(Model.of(answer.member.formula), "", True)
        return describe(fit, answer.member, 1.0, self.table, False) if fit else answer

    @cached_property
    def warnings(self) -> list[str]:
        best, rows, found = self.result.best, len(self.table.y), []
        fitted = len(self.answer.parameters)
        if rows < max(FEW_ROWS, FEW_ROWS_PER_CONSTANT * fitted):
            found.append(
                f"Few rows: {rows}, for {fitted} fitted constant{'s' * (fitted != 1)}. "
                "Other formulas may fit as well."
            )
        for divisor in Probes(self.problem.train).poles(best.formula):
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
