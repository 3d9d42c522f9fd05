"""A formula's scores beside those of the baselines, and the warnings of a run's page."""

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
from udsr_cli.selection.poles import Probes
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
    def answer(self) -> ReportedFit:
        return self.scene.answer

    @property
    def scored_rows(self) -> Rows:
        """The held-out rows, or the training rows where there are none."""
        if self.scene.held is None:
            return self.problem.train
        return self._as_posed(self.scene.parts["held out"])

    def _as_posed(self, rows: Rows) -> Rows:
        weights = rows.weights / self.scene.rows.weights.max()
        return replace(rows, weights=weights, robust=self.problem.train.robust)

    @property
    def is_count(self) -> bool:
        return self.problem.plainest.is_discrete

    @cached_property
    def predictions(self) -> dict[str, Floats]:
        """On `scored_rows`: the formula's, a regression's and the mean's."""
        train, rows = self.problem.train, self.scored_rows
        varying = len(self.scene.varying)
        slopes = varying > train.X.shape[1]
        name = f"{self._regression[0].upper()}{self._regression[1:]}"
        if slopes:
            name += " in each group"
        elif varying:
            name += " with group intercepts"
        weights = train.weights**2 if self.is_count else np.ones(len(train))
        mean = "Each group's mean" if varying else "The mean"
        return {
            "This formula": self.scene.predict(rows),
            name: regression(train, rows, self.problem.plainest, varying > 0, slopes),
            mean: means(train, rows, weights, varying > 0),
        }

    @cached_property
    def scores(self) -> dict[str, tuple[float, float]]:
        """R² and RMSE on `scored_rows`, of the formula and of what it has to beat."""
        rows = self.scored_rows
        return {
            name: (r2(rows.nearest(f), f), rms(rows.misses(f)))
            for name, f in self.predictions.items()
        }

    @cached_property
    def losses(self) -> dict[str, float]:
        """Likewise the deviance of counts, or the sum of the user's own loss. Else empty."""
        if self.problem.plainest.has_scale:
            return {}
        return {name: self._loss(self.scored_rows, p) for name, p in self.predictions.items()}

    @cached_property
    def group_scores(self) -> dict[str, tuple[int, float]]:
        """Each label's number of rows, and their RMSE or, for counts, their deviance."""
        found = {}
        for label, rows in zip(self.scene.table.labels, self.scene.groups, strict=True):
            own = self._as_posed(rows)
            f = self.scene.predict(own)
            found[label] = len(own), self._loss(own, f) if self.is_count else rms(own.misses(f))
        return found

    def _loss(self, rows: Rows, f: Floats) -> float:
        with np.errstate(all="ignore"):
            return self.problem.plainest.evaluate(rows, f, 0, 0.0).nll * (2 if self.is_count else 1)

    @property
    def _regression(self) -> str:
        kinds = {"binomial": "logistic", "poisson": "Poisson"}
        return f"{kinds.get(self.problem.plainest.name, 'linear')} regression"

    @cached_property
    def warnings(self) -> list[str]:
        found = []
        rows = len(self.scene.table.y)
        shared = len(self.answer.parameters)
        further = len(self.scene.varying) * (len(self.scene.table.labels) - 1)
        if shared:
            is_few = rows - further < max(FEW_ROWS, FEW_ROWS_PER_CONSTANT * shared)
            chosen = counted(shared + further, "fitted constant")
        else:  # only the form can have been suited to the rows
            is_few = rows <= self.answer.size
            chosen = f"a formula of {counted(self.answer.size, 'node')}"
        if is_few:
            found.append(f"Few rows: {rows}, for {chosen}. Other formulas may fit as well.")
        found += self._poles()
        if np.ptp(self.scene.table.y) == 0:
            found.append("The target has the same value in every row.")
        else:
            found += self._beaten()
        score = _explained(self.scored_rows, self.scene.predict(self.scored_rows))
        if 1 - self.answer.error**2 - score > OVERFIT_R2:
            found.append("The formula fits the training rows much better than the held-out rows.")
        return found

    def _poles(self) -> list[str]:
        """Warnings of the typical formula's poles, or else of the first group that has any."""
        best = self.answer
        probes = Probes(self.problem.train)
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

    def _beaten(self) -> list[str]:
        """A warning if a baseline does as well as the formula."""
        rows = self.scored_rows
        by_groups = bool(self.scene.varying)
        if self.losses:
            ours, linear, mean = self.losses.values()
            # A loss of the user's may have any offset, so no share of it has a meaning.
            margin = NO_GAIN_R2 * mean if self.is_count else 1e-9 * abs(ours)
        else:
            ours, linear, mean = (1 - _explained(rows, p) for p in self.predictions.values())
            mean = min(mean, 1.0) if by_groups else 1.0
            margin = NO_GAIN_R2 * mean
        if ours > mean - margin or not self.answer.model.inputs:
            what = "each group's mean" if by_groups else "the mean of the target"
            return [f"The formula is no better than {what}."]
        if ours > linear + margin:
            return [f"A {self._regression} predicts better than the formula."]
        return []


def _explained(rows: Rows, prediction: Floats) -> float:
    """R² under the run's own loss, so that rows which the user discounts raise no alarm."""
    return 1 - min(rows.loss(rows.misses(prediction)) / rows.spread, 1e100) ** 2
