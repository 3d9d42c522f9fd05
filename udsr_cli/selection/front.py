"""`Front`: what a search keeps of one problem, the best distinct forms and the Pareto front."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.fit import Fit
from udsr_cli.fitting.problem import Problem
from udsr_cli.selection.settings import AnswerSettings

F = TypeVar("F", bound=Fit[Any])


class Front(ABC, Generic[F]):
    """All that the engine knows of a problem's fits. The answer, `best`, never gets worse."""

    def __init__(self, problem: Problem, limits: Limits, settings: AnswerSettings | None) -> None:
        self.problem, self.limits = problem, limits
        self.settings = settings or AnswerSettings()
        self.members: list[F] = []  # by rising size and falling error
        self.rivals: list[F] = []  # distinct forms, the best first, and every guess

    @property
    def best(self) -> F | None:
        """None only while the limits have admitted nothing."""
        return self.rivals[0] if self.rivals else None

    @property
    def fits(self) -> list[F]:
        return list(dict.fromkeys(self.members + self.rivals))

    @property
    def exact(self) -> bool:
        return bool(self.rivals) and self.rivals[0].exact

    @abstractmethod
    def insert(self, fit: F | None) -> bool:
        """Keep the fit wherever it belongs, and say whether it is now a member."""

    @abstractmethod
    def leaves_only_noise(self, fit: F) -> bool:
        """Whether its residuals hold no pattern that a better form could explain."""

    @abstractmethod
    def to_json(self) -> list[dict[str, Any]]:
        """Its fits, for a checkpoint."""

    @abstractmethod
    def restore(self, stored: list[dict[str, Any]]) -> None:
        """Take back what `to_json` gave, scored afresh."""


def pareto(fits: list[F], answer: F) -> list[F]:
    """The Pareto front by rising size and falling error, and the answer whatever its error."""
    kept: list[F] = []
    distinct = dict.fromkeys([answer, *fits])
    for fit in sorted(distinct, key=lambda f: (f.size, f is not answer, f.error)):
        if fit is answer:
            kept = [other for other in kept if other.error > fit.error]
        elif kept and (kept[-1].exact or kept[-1].error <= fit.error or kept[-1].size == fit.size):
            continue
        kept.append(fit)
    return kept
