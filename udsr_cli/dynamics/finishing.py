"""The last fits of a series' rivals, and when two of them are one system."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cache

import numpy as np

from udsr_cli.dynamics.judge import SystemJudge
from udsr_cli.dynamics.system_fit import SystemFit
from udsr_cli.selection.ranking import Finisher

_FEWEST = 5  # rivals that are kept, however late it is
_SAME_PATH = 0.05  # in units of the noise
_ROUNDING = 1e-6


class SystemFinisher(Finisher[SystemFit]):
    """`judge` is the search's, and `whole` has all of a series of which that saw a sample."""

    considered = 10

    def __init__(self, judge: SystemJudge, whole: SystemJudge) -> None:
        self._judge, self._whole = judge, whole

    def contenders(self, fits: list[SystemFit]) -> list[tuple[SystemFit, float]]:
        """Systems with the same terms differ only in which constants are held, and count as one."""
        leader = self.leader(fits)
        by_terms = defaultdict[Hashable, list[SystemFit]](list)
        for fit in sorted(fits, key=lambda each: each.behind(leader)):
            terms = fit.model.guess if fit.is_guess else self._judge.prior.skeleton(fit.model)
            by_terms[terms].append(fit)
        pooled = []
        for first, *others in by_terms.values():
            log_odds = [first.behind(leader) - other.behind(leader) for other in others]
            pooled.append((first, float(np.logaddexp.reduce([0, *log_odds]))))
        return sorted(pooled, key=lambda each: each[0].behind(leader) - each[1])

    def finished(self, fits: list[SystemFit]) -> list[SystemFit | None]:
        """Each rival's last fit. Once the budget is spent, few are kept, and with no refit."""
        done: list[SystemFit | None] = []
        fewest = _FEWEST if self._whole is self._judge else 1
        for fit in fits:
            kept = [each for each in done if each]
            is_late = bool(kept) and self._judge.budget.exhausted
            if is_late and len(kept) >= fewest and not fit.is_guess:
                done.append(None)
                continue
            if self._whole is self._judge:
                final: SystemFit | None = fit if is_late else self._refitted(fit)
            else:
                final = self._on_whole(fit, kept)
            done.append(final if final and self._whole.free_path(final) is not None else None)
        return done

    def leader(self, fits: list[SystemFit]) -> SystemFit:
        return min(fits, key=lambda fit: fit.score)

    def sameness(self, leader: SystemFit) -> Callable[[SystemFit, SystemFit], bool]:
        """A test of whether two systems are one: their rates agree even off the fitted path."""
        path = leader.point.path
        jitter = 1 + 0.1 * np.sin(np.arange(path.size)).reshape(path.shape)
        X = self._whole.grid.inputs(np.roll(path, -1, axis=0) * jitter)
        share = max(_SAME_PATH * leader.error / math.sqrt(len(X)), _ROUNDING)
        rates = cache(lambda fit: np.nan_to_num([each.evaluate(X) for each in fit.model.formulas]))

        def are_same(first: SystemFit, second: SystemFit) -> bool:
            differences = np.abs(rates(first) - rates(second)).mean(axis=1)
            return bool((differences <= share * np.abs(rates(second)).mean(axis=1)).all())

        return are_same

    def _refitted(self, fit: SystemFit) -> SystemFit:
        again = self._judge.fit(fit.model, fit, fit.found_by, effort=3)
        return again if again and again.plain_score < fit.plain_score + 1 else fit

    def _on_whole(self, fit: SystemFit, earlier: list[SystemFit]) -> SystemFit | None:
        if earlier:
            return self._whole.fit(fit.model, earlier[0], fit.found_by)
        rough = replace(fit, point=fit.point._replace(path=self._whole.grid.rough))
        return self._whole.fit(fit.model, rough, fit.found_by, process_noise=True)
