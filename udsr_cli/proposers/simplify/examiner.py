"""Which tests run on a problem, in what order, and which of their proposals are believed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import Problem
from udsr_cli.proposers.simplify import modularity, symmetry
from udsr_cli.proposers.simplify.proposal import Proposal
from udsr_cli.proposers.simplify.separability import best_separation, usable_transforms
from udsr_cli.proposers.simplify.settings import SimplifySettings
from udsr_cli.proposers.simplify.survey import Survey, survey_problem
from udsr_cli.proposers.simplify.terms import separate_terms

# How many times the surrogate's error a structure may have. An error below _SHARP is a surrogate's
# own, and varies from fit to fit. A larger one may be the table's noise, which does not.
_SHARP = 3e-4
_SHARP_SLACK, _TEST_SLACK, _REFIT_SLACK = 5.0, 2.5, 1.25
# Below this share of the target's variation, what differs between two surrogates is rounding.
_NEGLIGIBLE = 3e-5
# A reduction that cuts the error this far leaves no doubt, so its rivals are not tried.
_CONVINCING = 0.2
_MAX_RIVALS = 3  # reductions of one test that get a surrogate
# Over a narrow range a product looks like a sum, unless the surrogate's error is below this.
_TELLS_SUMS = 5e-3


@dataclass
class Examiner:
    limits: Limits
    settings: SimplifySettings
    rng: np.random.Generator
    budget: Budget

    def survey(self, problem: Problem) -> Survey:
        return survey_problem(problem, self.settings, self.rng, self.budget)

    def proposals(self, survey: Survey) -> Iterator[Proposal]:
        """The ways to divide a problem: none, one, or an inexact reduction and a separation."""
        return self._verified(survey) if self.settings.thresholds else self._least_error(survey)

    def _least_error(self, survey: Survey) -> Iterator[Proposal]:
        """AI Feynman 2.0's rule: the test with the least error wins, however large that is."""
        for proposals in self._gradient_tests(survey):
            if proposal := next(filter(None, proposals), None):
                yield proposal
                return
        rivals = [*self._merges(survey), *self._separations(survey)]
        if rivals:
            yield min(rivals, key=lambda proposal: proposal.error)

    def _verified(self, survey: Survey) -> Iterator[Proposal]:
        """What holds to within the surrogate's error. Reductions go first: they keep the real y."""
        for proposals in self._gradient_tests(survey):
            if reduction := self._verify(survey, proposals):
                yield reduction
                return
        merges = [p for p in self._merges(survey) if _holds(survey, p.error, _TEST_SLACK)]
        merges.sort(key=lambda p: (p.parts[0].approximate, p.parts[0].problem.n_inputs, p.error))
        if reduction := self._verify(survey, merges):
            yield reduction
            if not reduction.parts[0].approximate:
                return
        slack = _REFIT_SLACK if self.settings.backfitting else _TEST_SLACK
        yield from (p for p in self._separations(survey) if _holds(survey, p.error, slack))

    def _gradient_tests(self, survey: Survey) -> Iterator[Iterable[Proposal | None]]:
        """Each yields rival reductions, the boldest first, and works only when it is asked to."""
        settings = self.settings
        # Sums go first where they can, since ratios of their terms would hide them.
        symmetries = [
            (settings.translation, symmetry.translation),
            (settings.scaling, symmetry.scaling),
        ]
        tests = [
            (settings.irrelevant_inputs, symmetry.irrelevant_inputs),
            *(symmetries if survey.error < _TELLS_SUMS else reversed(symmetries)),
            (settings.separate_terms, separate_terms),
        ]
        return (test(survey) for enabled, test in tests if enabled and not self.budget.exhausted)

    def _merges(self, survey: Survey) -> Iterator[Proposal]:
        settings, limits, rng = self.settings, self.limits, self.rng
        for enabled, proposals in (
            (settings.pair_symmetry, symmetry.pair_symmetry(survey)),
            (settings.compositionality, modularity.compositionality(survey, limits)),
            (settings.generalized_symmetry, modularity.generalized_symmetry(survey, limits, rng)),
            (settings.generalized_additivity, modularity.generalized_additivity(survey, limits)),
        ):
            if enabled and not self.budget.exhausted:
                yield from filter(None, proposals)

    def _separations(self, survey: Survey) -> Iterator[Proposal]:
        settings = self.settings
        if not settings.separability or self.budget.exhausted:
            return
        transforms = usable_transforms(survey.problem.train.y, self.limits)
        best = best_separation(survey, transforms if settings.transformed_separability else [])
        if settings.thresholds and not _holds(survey, best.error, _TEST_SLACK):
            return
        found = best.by_backfitting(self.survey) if settings.backfitting else best.by_slices()
        if found:
            yield found

    def _verify(self, survey: Survey, proposals: Iterable[Proposal | None]) -> Proposal | None:
        """The first of rival reductions that, with a surrogate of its own, does as well as any."""
        trials: list[tuple[float, Proposal]] = []
        for proposal in islice(filter(None, proposals), _MAX_RIVALS):
            if self.budget.exhausted:
                break
            refit = self.survey(proposal.parts[0].problem) if proposal.parts else None
            error = survey.error_of(_prediction(survey, proposal, refit))
            if _holds(survey, error, _CONVINCING):
                return replace(proposal, survey=refit)
            trials.append((error, replace(proposal, survey=refit)))
        least = min([survey.error, *(error for error, _ in trials)])
        for error, reduction in trials:
            # Where the first surrogate already bears a reduction out, a poorer refit is bad luck.
            borne_out = reduction.error <= _REFIT_SLACK * least
            if error <= (_TEST_SLACK if borne_out else _REFIT_SLACK) * least:
                return reduction
        return None


def _prediction(survey: Survey, proposal: Proposal, refit: Survey | None) -> np.ndarray:
    """The held-out targets as a reduction gives them, with a surrogate or a constant for g."""
    X = survey.held.X
    if refit is None:
        product = proposal.template.evaluate(X)
        return product * np.nanmedian(survey.held.y / product)
    inputs = np.column_stack([formula.evaluate(X) for formula in proposal.parts[0].inputs])
    prediction = proposal.template.evaluate(np.c_[X, refit.surrogate.predict(inputs)])
    # The sub-problem has left out the few rows on which its inputs are undefined.
    return np.where(np.isfinite(inputs).all(axis=1), prediction, survey.surrogate.predict(X))


def _holds(survey: Survey, error: float, slack: float) -> bool:
    """Whether a structure that predicts with this error does about as well as the surrogate."""
    slack = _SHARP_SLACK if error < _SHARP else slack
    return error <= max(slack * survey.error, _NEGLIGIBLE * survey.error / survey.unexplained)
