"""Choosing the answer after a search, with its rivals, their probabilities and the front."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from udsr_cli.fitting.budget import Budget
from udsr_cli.runs.analysis import Analysis
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.runs.result import NoFormula
from udsr_cli.selection.front import F, pareto
from udsr_cli.selection.ranking import rank
from udsr_cli.selection.unlisted import Evidence


class Conclusion(NamedTuple):
    rivals: tuple[ReportedFit, ...]
    front: tuple[ReportedFit, ...]
    notes: list[str]
    unlisted: float | None  # see `Result`
    evidence: Evidence | None
    differences: dict[str, Any] | None


@np.errstate(all="ignore")
def conclude(analysis: Analysis[F], budget: Budget, is_stopped: bool = False) -> Conclusion:
    """Refit and rank the root's fits. The refits are cut short when the `budget` is spent.

    A run that `is_stopped` looks for no further rivals. Raises NoFormula if there is no answer.
    """
    finisher = analysis.finisher(budget)
    usable = analysis.usable()
    if not is_stopped:
        usable += analysis.regrouped(usable)
    describe = cache(analysis.describe)
    while usable:
        if (ranked := rank(finisher, usable)) and describe(ranked[0][0]):
            break
        usable.remove(finisher.contenders(usable)[0][0])
    else:
        raise NoFormula(analysis.failure())
    if describe(known := analysis.identified(ranked[0][0])):
        ranked[0] = known, ranked[0][1]
    described = [(each, share) for fit, share in ranked if (each := describe(fit))]
    if described[0][0].exact:
        evidence = None
        unlisted: float | None = 0.0
    else:
        evidence = analysis.evidence(*ranked[0])
        unlisted = evidence.unlisted if evidence else None
    listed_share = (1 - (unlisted or 0)) / sum(share for _, share in described)
    rivals = tuple(
        replace(
            each,
            probability=share * listed_share,
            is_empirical=each.is_empirical or bool(evidence and evidence.is_empirical),
        )
        for each, share in described
    )
    members = filter(None, map(describe, analysis.board.root.members))
    # The reported sizes can differ from the search's, so the Pareto order is drawn again.
    listed = {rival: rival for rival in reversed(rivals)}
    front = pareto([listed.get(member, member) for member in members], rivals[0])
    notes = list(analysis.remarks(ranked[0][0], rivals[0]))
    differences = analysis.differences(ranked[0][0], rivals[0])
    return Conclusion(rivals, tuple(front), notes, unlisted, evidence, differences)
