"""How often the 90% intervals of `solve` with `time` hold a new measurement.

    python scripts/series_coverage.py [COUNT]

Each series is one trajectory of a textbook system, with random constants, length and noise.
"""

import sys

import numpy as np
from scipy.integrate import solve_ivp

from udsr_cli.data.series import Series
from udsr_cli.models.model import NewRows
from udsr_cli.runs.settings import make_settings
from udsr_cli.runs.solve import solve

LEVEL = 0.9
KEYS = {
    "time": "t",
    "threads": 1,
    "budget.seconds": None,
    "budget.evaluations": 10_000,
    "tpsr": "off",
}
# The rates for constants near 1, a usual start, and the time that it is watched for.
SYSTEMS = [
    (lambda s, c: [c[0] - c[1] * s[0]], [4], 4),
    (lambda s, c: [c[0] * s[0] * (1 - s[0] / (8 * c[1]))], [0.6], 7),
    (lambda s, c: [-2 * c[0] * s[0] / (2 * c[1] + s[0])], [7], 6),
    (lambda s, c: [-c[0] * s[0], c[0] * s[0] - 0.4 * c[1] * s[1]], [5, 0.5], 6),
    (
        lambda s, c: [s[0] * (c[0] - 0.5 * c[1] * s[1]), s[1] * (0.3 * c[2] * s[0] - c[3])],
        [5, 1.5],
        12,
    ),
    (lambda s, c: [s[1], -2 * c[0] * s[0] - 0.3 * c[1] * s[1]], [1, 0.3], 12),
    (
        lambda s, c: [-0.2 * c[0] * s[0] * s[1], s[1] * (0.2 * c[0] * s[0] - 0.5 * c[1])],
        [9, 0.5],
        8,
    ),
    (lambda s, c: [s[1], c[0] * (1 - s[0] ** 2) * s[1] - c[1] * s[0]], [1, 0.5], 14),
]


def coverage(seed: int) -> list[float]:
    """Within the series, over a quarter of its length beyond it, and on a new trajectory."""
    rng = np.random.default_rng(seed)
    rates, usual, span = SYSTEMS[seed % len(SYSTEMS)]
    constants = rng.uniform(0.7, 1.4, 4)
    noise = rng.uniform(0.01, 0.05)
    is_relative = rng.random() < 0.5

    def path(start: np.ndarray, times: np.ndarray) -> np.ndarray:
        ends = times[0], times[-1]
        return solve_ivp(
            lambda _, s: rates(s, constants), ends, start, t_eval=times, rtol=1e-10, atol=1e-12
        ).y.T

    times = np.linspace(0, span, rng.integers(30, 121))
    start, other = usual * rng.uniform(0.7, 1.3, (2, len(usual)))
    spread = path(start, times).std(axis=0)

    def measured(start: np.ndarray, times: np.ndarray) -> np.ndarray:
        f = path(start, times)
        return f + noise * (f if is_relative else spread) * rng.normal(size=f.shape)

    values, names = measured(start, times), ("x", "y")[: len(usual)]
    series = Series(times, values, values[:, :0], np.zeros(len(times), int), names)
    posterior = solve(series, make_settings(KEYS), strict=True).posterior()

    def holds(values: np.ndarray, times: np.ndarray, is_new: bool) -> np.ndarray:
        X = np.column_stack([np.full(values.shape, np.nan), times])
        if is_new:
            X[0, :-1] = values[0]
        lower, upper = posterior.interval(NewRows(X, np.full(len(X), -1 if is_new else 0)), LEVEL)
        return ((lower <= values) & (values <= upper))[1:]

    longer = np.linspace(0, 1.25 * span, 251)
    same = holds(measured(start, longer), longer, False)
    return [same[:200].mean(), same[200:].mean(), holds(measured(other, times), times, True).mean()]


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    shares = np.array(list(map(coverage, range(count))))
    for name, column in zip(("within", "beyond", "new trajectory"), shares.T, strict=True):
        print(f"{name}: {column.mean():.1%} ± {column.std() / count**0.5:.1%}")
