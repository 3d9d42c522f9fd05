"""What the page says about a run beyond its result: a baseline and warnings."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from udsr_cli.expression.formula import Floats
from udsr_cli.expression.printing import to_text
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.report.run_page.baseline import means, regression
from udsr_cli.report.run_page.scene import Scene
from udsr_cli.runs.goodness import r2, rms
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.runs.result import Result
from udsr_cli.selection.smoothness import Probes
from udsr_cli.wording import counted

FEW_ROWS_PER_CONSTANT = 10
FEW_ROWS = 20
NO_GAIN_R2 = 0.01
OVERFIT_R2 = 0.1


@dataclass(frozen=True)
class Findings:
    scene: Scene
    problem: Problem

    @property
    def result(self) -> Result:
        return self.scene.result

    @property
    def answer(self) -> ReportedFit:
        return self.scene.answer

    @property
    def scored_rows(self) -> Rows:
        """The held-out rows, or the training rows where there are none."""
        return (
            self.problem.train
            if self.scene.held is None
            else self._as_posed(self.scene.parts["held out"])
        )

    def _as_posed(self, rows: Rows) -> Rows:
        weights = rows.weights / self.scene.rows.weights.max()
        return replace(rows, weights=weights, robust=self.problem.train.robust)

    @property
    def count(self) -> bool:
        """Whether the target is one."""
        return self.problem.plainest.is_discrete

    @cached_property
    def predictions(self) -> dict[str, Floats]:
        """On `scored_rows`: the formula's, a regression's and the mean's."""
        train, rows, count = self.problem.train, self.scored_rows, self.count
        varying = len(self.scene.varying)
        slopes = varying > train.X.shape[1]
        name = f"{self._regression[0].upper()}{self._regression[1:]}"
        name += " in each group" if slopes else " with group intercepts" * (varying > 0)
        weights = train.weights**2 if count else np.ones(len(train))
        mean = "Each group's mean" if varying else "The mean"
        return {
            "This formula": self.scene.predict(rows),
            name: regression(train, rows, self.problem.plainest, varying > 0, slopes),
            mean: means(train, rows, weights, varying > 0),
        }

    @cached_property
    def scores(self) -> dict[str, tuple[float, float]]:
        """R² and RMSE on `scored_rows`, of the formula and of what it has to beat."""
        y = self.scored_rows.y
        return {name: (r2(y, p), rms(y - p)) for name, p in self.predictions.items()}

    @cached_property
    def losses(self) -> dict[str, float]:
        """Likewise the deviance of counts, or the sum of the user's own loss. Else empty."""
        rows, each = self.scored_rows, self.predictions.items()
        return (
            {name: self._loss(rows, p) for name, p in each}
            if not self.problem.plainest.has_scale
            else {}
        )

    @cached_property
    def group_scores(self) -> dict[str, tuple[int, float]]:
        """Each label's number of rows, and their RMSE or, for counts, their deviance."""
        found = {}
        for label, own in zip(
            self.scene.table.labels, map(self._as_posed, self.scene.groups), strict=True
        ):
            f = self.scene.predict(own)
            found[label] = len(own), self._loss(own, f) if self.count else rms(own.y - f)
        return found

    def _loss(self, rows: Rows, f: Floats) -> float:
        with np.errstate(all="ignore"):
            return self.problem.plainest.evaluate(rows, f, 0, 0.0).nll * (2 if self.count else 1)

    @property
    def _regression(self) -> str:
        kinds = {"binomial": "logistic", "poisson": "Poisson"}
        return f"{kinds.get(self.problem.plainest.name, 'linear')} regression"

    @cached_property
    def warnings(self) -> list[str]:
        best, rows, found = self.answer, len(self.scene.table.y), []
        shared = len(self.answer.parameters)
        further = len(self.scene.varying) * (len(self.scene.table.labels) - 1)
        if rows - further < max(FEW_ROWS, FEW_ROWS_PER_CONSTANT * shared):
            fitted = shared + further
            found.append(
                f"Few rows: {rows}, for {counted(fitted, 'fitted constant')}. "
                "Other formulas may fit as well."
            )
        found += self._poles()
        if np.ptp(self.scene.table.y) == 0:
            found.append("The target has the same value in every row.")
        else:
            found += self._lost_comparison()
        score = _explained(self.scored_rows, self.scene.predict(self.scored_rows))
        if 1 - best.error**2 - score > OVERFIT_R2:
            found.append("The formula fits the training rows much better than the held-out rows.")
        return found

    def _poles(self) -> list[str]:
        """Of the typical formula, or else of the first group that has any."""
        best, probes = self.answer, Probes(self.problem.train)
        assert isinstance(best.model, Curve)
        names = ["the formula", *(f"the formula of {label!r}" for label in self.scene.table.labels)]
        for name, formula in zip(names, best.model.curves, strict=False):
            if divisors := probes.poles(formula):
                return [
                    f"A pole may lie inside the data's range: {name} divides by "
                    f"{to_text(d, self.scene.table.symbols, best.digits)}, which passes through "
                    "zero."
                    for d in divisors
                ]
        return []

    def _lost_comparison(self) -> list[str]:
        rows, by_groups = self.scored_rows, bool(self.scene.varying)
        if self.losses:
            ours, linear, mean = self.losses.values()
            # A loss of the user's may have any offset, so no share of it has a meaning.
            margin = NO_GAIN_R2 * mean if self.count else 1e-9 * abs(ours)
        else:
            ours, linear, mean = (1 - _explained(rows, p) for p in self.predictions.values())
            mean = min(mean, 1.0) if by_groups else 1.0
            margin = NO_GAIN_R2 * mean
        if ours > mean - margin or not self.answer.model.inputs:
            what = "each group's mean" if by_groups else "the mean of the target"
            return [f"The formula is no better than {what}."]
        is_beaten = ours > linear + margin
        return [f"A {self._regression} predicts better than the formula."] * is_beaten


def _explained(rows: Rows, prediction: Floats) -> float:
    """R² under the run's own loss, so that rows which the user discounts raise no alarm."""
    return 1 - min(rows.loss(rows.y - prediction) / rows.spread, 1e100) ** 2
