"""Which tests of symmetry and separability run on a problem, and which findings are believed."""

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
from udsr_cli.proposers.simplify.separate_term import separate_terms
from udsr_cli.proposers.simplify.settings import SimplifySettings
from udsr_cli.proposers.simplify.surrogate import FittedSurrogate, fit_surrogate

# How many times the surrogate's error a structure may have. An error below _SHARP is a surrogate's
# own, and varies from fit to fit. A larger one may be the table's noise, which does not.
_SHARP = 3e-4
_SHARP_SLACK = 5.0
_TEST_SLACK = 2.5
_REFIT_SLACK = 1.25  # for a structure with a surrogate of its own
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

    def fit(self, problem: Problem) -> FittedSurrogate:
        return fit_surrogate(problem, self.settings, self.rng, self.budget)

    def proposals(self, fitted: FittedSurrogate) -> Iterator[Proposal]:
        """The ways to divide a problem: none, one, or an inexact reduction and a separation."""
        return self._verified(fitted) if self.settings.thresholds else self._least_error(fitted)

    def _least_error(self, fitted: FittedSurrogate) -> Iterator[Proposal]:
        """AI Feynman 2.0's rule: the test with the least error wins, however large that is."""
        for proposals in self._gradient_tests(fitted):
            if proposal := next(filter(None, proposals), None):
                yield proposal
                return
        rivals = [*self._merges(fitted), *self._separations(fitted)]
        if rivals:
            yield min(rivals, key=lambda proposal: proposal.error)

    def _verified(self, fitted: FittedSurrogate) -> Iterator[Proposal]:
        """What holds to within the surrogate's error. Reductions go first: they keep the real y."""
        for proposals in self._gradient_tests(fitted):
            if reduction := self._verify(fitted, proposals):
                yield reduction
                return
        merges = [p for p in self._merges(fitted) if _holds(fitted, p.error, _TEST_SLACK)]
        merges.sort(key=lambda p: (p.parts[0].approximate, p.parts[0].problem.n_inputs, p.error))
        if reduction := self._verify(fitted, merges):
            yield reduction
            if not reduction.parts[0].approximate:
                return
        slack = _REFIT_SLACK if self.settings.backfitting else _TEST_SLACK
        yield from (p for p in self._separations(fitted) if _holds(fitted, p.error, slack))

    def _gradient_tests(self, fitted: FittedSurrogate) -> Iterator[Iterable[Proposal | None]]:
        """Each yields rival reductions, the boldest first, and works only when it is asked to."""
        settings = self.settings
        # Sums go first where they can, since ratios of their terms would hide them.
        symmetries = [
            (settings.translation, symmetry.translation),
            (settings.scaling, symmetry.scaling),
        ]
        tests = [
            (settings.irrelevant_inputs, symmetry.irrelevant_inputs),
            *(symmetries if fitted.error < _TELLS_SUMS else reversed(symmetries)),
            (settings.separate_terms, separate_terms),
        ]
        return (test(fitted) for enabled, test in tests if enabled and not self.budget.exhausted)

    def _merges(self, fitted: FittedSurrogate) -> Iterator[Proposal]:
        """The reductions in which several inputs become one."""
        settings, limits, rng = self.settings, self.limits, self.rng
        for enabled, proposals in (
            (settings.pair_symmetry, symmetry.pair_symmetry(fitted)),
            (settings.compositionality, modularity.compositionality(fitted, limits)),
            (settings.generalized_symmetry, modularity.generalized_symmetry(fitted, limits, rng)),
            (settings.generalized_additivity, modularity.generalized_additivity(fitted, limits)),
        ):
            if enabled and not self.budget.exhausted:
                yield from filter(None, proposals)

    def _separations(self, fitted: FittedSurrogate) -> Iterator[Proposal]:
        settings = self.settings
        if not settings.separability or self.budget.exhausted:
            return
        transforms = usable_transforms(fitted.problem.train.y, self.limits)
        best = best_separation(fitted, transforms if settings.transformed_separability else [])
        if settings.thresholds and not _holds(fitted, best.error, _TEST_SLACK):
            return
        found = best.by_backfitting(self.fit) if settings.backfitting else best.by_slices()
        if found:
            yield found

    def _verify(
        self, fitted: FittedSurrogate, proposals: Iterable[Proposal | None]
    ) -> Proposal | None:
        """The first of rival reductions that, with a surrogate of its own, does as well as any."""
        trials: list[tuple[float, Proposal]] = []
        for proposal in islice(filter(None, proposals), _MAX_RIVALS):
            if self.budget.exhausted:
                break
            refit = self.fit(proposal.parts[0].problem) if proposal.parts else None
            error = fitted.error_of(_prediction(fitted, proposal, refit))
            if _holds(fitted, error, _CONVINCING):
                return replace(proposal, fitted=refit)
            trials.append((error, replace(proposal, fitted=refit)))
        least = min([fitted.error, *(error for error, _ in trials)])
        for error, reduction in trials:
            # Where the first surrogate already bears a reduction out, a poorer refit is bad luck.
            borne_out = reduction.error <= _REFIT_SLACK * least
            if error <= (_TEST_SLACK if borne_out else _REFIT_SLACK) * least:
                return reduction
        return None


def _prediction(
    fitted: FittedSurrogate, proposal: Proposal, refit: FittedSurrogate | None
) -> np.ndarray:
    """The held-out targets as a reduction gives them, with a surrogate or a constant for g."""
    X = fitted.held.X
    if refit is None:
        product = proposal.template.evaluate(X)
        return product * np.nanmedian(fitted.held.y / product)
    inputs = np.column_stack([formula.evaluate(X) for formula in proposal.parts[0].inputs])
    prediction = proposal.template.evaluate(np.c_[X, refit.surrogate.predict(inputs)])
    # The sub-problem has left out the few rows on which its inputs are undefined.
    return np.where(np.isfinite(inputs).all(axis=1), prediction, fitted.surrogate.predict(X))


def _holds(fitted: FittedSurrogate, error: float, slack: float) -> bool:
    """Whether a structure that predicts with this error does about as well as the surrogate."""
    slack = _SHARP_SLACK if error < _SHARP else slack
    return error <= max(slack * fitted.error, _NEGLIGIBLE * fitted.error / fitted.unexplained)
