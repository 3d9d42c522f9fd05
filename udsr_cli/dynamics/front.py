"""The best distinct systems that a search has found for a series, and their saved form."""

from __future__ import annotations

import base64
import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from udsr_cli.dynamics.judge import SystemJudge
from udsr_cli.dynamics.problem import SeriesProblem
from udsr_cli.dynamics.shooting import Point
from udsr_cli.dynamics.system import System
from udsr_cli.dynamics.system_fit import SystemFit
from udsr_cli.dynamics.variances import Variances
from udsr_cli.expression.limits import Limits
from udsr_cli.selection.front import Front, pareto
from udsr_cli.selection.settings import AnswerSettings

_KEPT = 60


class SystemFront(Front[SystemFit]):
    problem: SeriesProblem

    def __init__(
        self, problem: SeriesProblem, limits: Limits, settings: AnswerSettings | None = None
    ) -> None:
        super().__init__(problem, limits, settings)
        self.judge = SystemJudge(problem.grid)
        self.forms: dict[Hashable, SystemFit] = {}  # the best fit of each, by `SystemPrior.key`

    @property
    def closest(self) -> SystemFit:
        """The best by the plain score, which a long series of terms may win."""
        return min(self.forms.values(), key=lambda fit: fit.plain_score)

    @property
    def guesses(self) -> list[SystemFit]:
        """For each of the user's guesses, the likeliest system that holds it."""
        best = {fit.model.guess: fit for fit in reversed(self.rivals) if fit.is_guess}
        return list(best.values())

    def insert(self, fit: SystemFit | None) -> bool:
        if fit is None or not math.isfinite(fit.score):
            return False
        key = self.judge.prior.key(fit.model)
        if key in self.forms and self.forms[key].plain_score <= fit.plain_score:
            return False
        self.forms[key] = fit
        self._rank()
        if len(self.forms) > 2 * _KEPT:
            by_score = sorted(self.rivals, key=lambda each: each.plain_score)
            by_size = {each.size: each for each in reversed(by_score)}
            kept = {*by_score[: _KEPT // 4], *self.rivals[:_KEPT], *by_size.values(), *self.guesses}
            self.forms = {key: each for key, each in self.forms.items() if each in kept}
            self._rank()
        return fit in self.members

    def leaves_only_noise(self, fit: SystemFit) -> bool:
        return fit.leaves_noise

    def to_json(self) -> list[dict[str, Any]]:
        """Each with its path and noise, from which it is scored again at once."""
        return [
            {
                "equations": fit.model.to_json(),
                "found_by": fit.found_by,
                "path": base64.b64encode(fit.point.path.astype("<f8").tobytes()).decode(),
                "variances": np.array(fit.point.variances).tolist(),
            }
            for fit in self.forms.values()
        ]

    @np.errstate(all="ignore")
    def restore(self, stored: list[dict[str, Any]]) -> None:
        grid = self.problem.grid
        for each in stored:
            system = System.from_json(each["equations"])
            path = np.frombuffer(base64.b64decode(each["path"]), "<f8").reshape(grid.rough.shape)
            variances = Variances(*np.array(each["variances"], float).reshape(3, grid.width))
            point = Point(system.joint.values, path.astype(float), variances)
            self.insert(self.judge.at(system, point, str(each["found_by"])))

    def _rank(self) -> None:
        closest = self.closest
        self.rivals = sorted(self.forms.values(), key=lambda fit: fit.behind(closest))
        self.members = pareto(self.rivals, self.rivals[0])
