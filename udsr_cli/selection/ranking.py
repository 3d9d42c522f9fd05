"""From what a front has kept to the answer and its rivals: distinct models, with probabilities."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, Generic

import numpy as np

from udsr_cli.selection.front import F
from udsr_cli.tuning import HOPELESS_NATS

_LISTED = 10


class Finisher(ABC, Generic[F]):
    """What `rank` needs to know of one kind of model."""

    considered: ClassVar[int] = 24  # the most forms that get a last fit, beside the guesses

    @abstractmethod
    def contenders(self, fits: list[F]) -> list[tuple[F, float]]:
        """The best first, each with the nats that it gains from the variants that it stands for."""

    @abstractmethod
    def finished(self, fits: list[F]) -> list[F | None]:
        """Each fitted to the last digit, or None if it has to be left out."""

    @abstractmethod
    def leader(self, fits: list[F]) -> F:
        """The fit that the others are measured against."""

    @abstractmethod
    def sameness(self, leader: F) -> Callable[[F, F], bool]:
        """A test of whether two fits are spellings of one model."""

    def merged(self, first: F, second: F) -> F:
        """The spelling to show, of two that are the same. The first has the better score."""
        return second if second.is_guess else first


@np.errstate(all="ignore")
def rank(finisher: Finisher[F], fits: list[F]) -> list[tuple[F, float]]:
    """The distinct models among the fits, each with its probability, the likeliest first.

    Every guess is among them. The list is empty if no fit can be finished.
    """
    contenders = finisher.contenders(fits)
    first = contenders[0][0]
    shortlist = [
        (fit, gain)
        for place, (fit, gain) in enumerate(contenders)
        if fit.is_guess
        or (place < finisher.considered and fit.behind(first) - gain < HOPELESS_NATS)
    ]
    finished = finisher.finished([fit for fit, _ in shortlist])
    gains = {fit: gain for fit, (_, gain) in zip(finished, shortlist, strict=True) if fit}
    if not gains:
        return []
    leader = finisher.leader(list(gains))
    nats = {fit: fit.behind(leader) - gain for fit, gain in gains.items()}
    for fit in sorted(nats, key=lambda each: len(each.model.parameters)):
        if shorter := [nats[other] for other in nats if fit.gives_way_to(other)]:
            nats[fit] = max(nats[fit], min(shorter) + 1)
    distinct = _distinct(finisher, sorted(nats, key=nats.__getitem__))
    rivals = zip(distinct.values(), probabilities([nats[fit] for fit in distinct]), strict=True)
    return [(fit, p) for place, (fit, p) in enumerate(rivals) if place < _LISTED or fit.is_guess]


def probabilities(nats: list[float]) -> list[float]:
    """Shares that sum to 1, for fits that are so many nats behind any one of them."""
    odds = np.exp(min(nats) - np.array(nats))
    return list(map(float, odds / odds.sum()))


def _distinct(finisher: Finisher[F], ranked: list[F]) -> dict[F, F]:
    """The first fit of each model, and the spelling in which that is shown."""
    are_same = finisher.sameness(ranked[0])
    shown: dict[F, F] = {}
    for fit in ranked:
        twin = next((first for first in shown if are_same(first, fit)), None)
        if twin is None or (fit.is_guess and (shown[twin].is_guess or fit.gives_way_to(twin))):
            shown[fit] = fit
        else:
            shown[twin] = finisher.merged(shown[twin], fit)
    return shown
