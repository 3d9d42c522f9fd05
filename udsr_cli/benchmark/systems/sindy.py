"""PySINDy (Kaptanoglu et al., 2022) as a solver to compare with, its set-up chosen by validation.

The library, the weak form's width or smoothed differences, the scaling and STLSQ's threshold are
all searched. Each set-up is fitted to the first four fifths of the series, and judged by
integrating over all of it. The best is fitted again to the whole.
"""

import math
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from udsr_cli.benchmark.solvers import SystemAnswer
from udsr_cli.data.series import Series
from udsr_cli.dynamics.simulation import simulate
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.parsing import parse
from udsr_cli.expression.terms import total

_LIBRARIES = ((1, False), (2, False), (3, False), (1, True), (2, True))  # degree, and sinusoids
_WIDTHS = (0.05, 0.015, None)  # half of a test function, as a share of the series
_THRESHOLDS = np.geomspace(1e-3, 0.5, 10)
_TRAINING = 0.8  # the share of the series that each set-up is fitted to
_TEST_FUNCTIONS = 200


class _Regression(NamedTuple):
    terms: list[Formula]
    features: Floats
    rates: Floats


@dataclass(frozen=True)
class Sindy:
    seed: int
    seconds: float | None
    evaluations: int | None

    def warm_up(self) -> None:
        import pysindy  # noqa: F401

    def solve(self, series: Series) -> SystemAnswer:
        started = time.perf_counter()
        tried = set()
        best: tuple[float, Any] = math.inf, (_LIBRARIES[0], None, _THRESHOLDS[0], False)
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")  # that a threshold left no term
            for setup, formulas in self._candidates(series):
                if (key := (setup[1], *(each.tokens for each in formulas))) not in tried:
                    tried.add(key)
                    best = min(best, (_validation(formulas, series), setup), key=lambda b: b[0])
                is_late = time.perf_counter() - started > 0.95 * (self.seconds or math.inf)
                if is_late or len(tried) >= (self.evaluations or math.inf):
                    break
            library, width, *sparsity = best[1]
            whole = self._regression(series, len(series.times), library, width)
            formulas = _sparse(whole, *sparsity)
        stage = {"seconds": time.perf_counter() - started, "evaluations": len(tried)}
        return SystemAnswer(formulas, "sindy", "finished", {"sindy": stage})

    def _candidates(self, series: Series) -> Iterator[tuple[Any, list[Formula]]]:
        for library, width in product(_LIBRARIES, _WIDTHS):
            rows = int(_TRAINING * len(series.times))
            regression = self._regression(series, rows, library, width)
            for sparsity in product(_THRESHOLDS, (False, True)):
                yield (library, width, *sparsity), _sparse(regression, *sparsity)

    def _regression(
        self, series: Series, rows: int, library: tuple[int, bool], width: float | None
    ) -> _Regression:
        import pysindy as ps

        t, x = series.times[:rows], series.values[:rows]
        degree, sinusoids = library
        functions = ps.PolynomialLibrary(degree)
        functions = functions + ps.FourierLibrary() if sinusoids else functions
        names = functions.fit(x).get_feature_names(list(series.states))
        terms = [parse(name.replace(" ", "*"), series.states) for name in names]
        if width is None:
            slopes = ps.SmoothedFiniteDifference(smoother_kws={"window_length": 7, "axis": 0})
            return _Regression(terms, np.asarray(functions.transform(x)), slopes(x, t))
        np.random.seed(self.seed)  # noqa: NPY002  (PySINDy places its test functions by that one)
        # PySINDy fails on a test function that holds fewer than two points.
        half = max(
            width * np.ptp(series.times), 2 * np.median(np.diff(t)), 0.51 * max(t[2:] - t[:-2])
        )
        weak = ps.WeakPDELibrary(functions, spatiotemporal_grid=t, K=_TEST_FUNCTIONS, H_xt=half)
        axes = ps.AxesArray(x, {"ax_time": 0, "ax_coord": 1})
        features = np.asarray(weak.fit([axes]).transform([axes])[0])
        return _Regression(terms, features, np.asarray(weak.convert_u_dot_integral(axes)))


def _sparse(regression: _Regression, threshold: float, scaled: bool) -> list[Formula]:
    """If `scaled`, the threshold is on a term's share of its rate, and else on its coefficient."""
    import pysindy as ps

    terms, features, rates = regression
    across, down = (np.linalg.norm(each, axis=0) + 1e-300 for each in (features, rates))
    if not scaled:
        across, down = np.ones_like(across), np.ones_like(down)
    fitted = ps.STLSQ(threshold, alpha=1e-8).fit(features / across, rates / down)
    rows = (np.asarray(fitted.coef_) * down[:, None] / across).tolist()
    return [total([c * term for c, term in zip(row, terms, strict=True) if c]) for row in rows]


def _validation(formulas: list[Formula], series: Series) -> float:
    """BIC of the paths over pieces, of which the last is held out. Chaos bars one long path."""
    from scipy.signal import savgol_filter

    smooth = savgol_filter(series.values, 7, 4, axis=0)
    error = 0.0
    for rows in np.array_split(np.arange(len(series.times)), round(1 / (1 - _TRAINING))):
        path = simulate(formulas, series.times[rows], smooth[rows[0]], (), 1e-5, 200).path
        error += np.sum((path - series.values[rows]) ** 2)
        if not np.isfinite(error):
            return math.inf
    count, terms = len(series.times), sum(len(each.constants) for each in formulas)
    return count * math.log(error + 1e-300) + terms * math.log(count)
