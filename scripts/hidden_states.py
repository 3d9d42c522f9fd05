"""The bias of `fit`, and how often its 95% intervals hold, on epidemics with one state seen.

    python scripts/hidden_states.py [COUNT]

Each is an SIR epidemic with random rates, of which the infected are counted at 16 to 40 times
with noise. It is fitted twice: with the first number of susceptibles given, and with it fitted.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import stats
from scipy.integrate import solve_ivp

from udsr_cli import fit

SYSTEM = "S' = -b*S*I/1000; I' = b*S*I/1000 - g*I"


def verdicts(seed: int, folder: Path) -> Iterator[tuple[str, float, float, bool]]:
    """For each estimate: its name, its miss and its standard error as shares of the true value,
    and whether its interval holds that.
    """
    rng = np.random.default_rng(seed)
    g, infected = rng.uniform(0.1, 0.5), rng.uniform(2, 10)
    b, susceptible = g * rng.uniform(2, 5), 1000 - infected
    times = np.linspace(0, 6 / (b - g) + 4 / g, rng.integers(16, 41))

    def rates(_: float, state: np.ndarray) -> list[float]:
        infections = b * state[0] * state[1] / 1000
        return [-infections, infections - g * state[1]]

    start, ends = [susceptible, infected], (0, times[-1])
    counts = solve_ivp(rates, ends, start, t_eval=times, rtol=1e-10, atol=1e-12).y[1]
    counts += rng.uniform(0.01, 0.04) * counts.max() * rng.normal(size=len(times))

    for case, initial in (("S given", {"S": susceptible}), ("S fitted", {})):
        fit({"t": times, "I": counts}, SYSTEM, time="t", initial=initial, out=folder / case)
        result = json.loads((folder / case / "result.json").read_text())
        found = result["parameters"] | {
            name: own[0] for name, own in result["hidden_starts"].items()
        }
        t = stats.t.ppf(0.975, result["noise"]["degrees"])
        for name, each in found.items():
            true = {"b": b, "g": g, "S": susceptible}[name]
            value, error = each["value"], each["standard_error"]
            lower = each.get("lower", value - t * error)
            upper = each.get("upper", value + t * error)
            holds = (lower is None or lower <= true) and (upper is None or true <= upper)
            yield f"{case}, {name}", value / true - 1, error / true, holds


if __name__ == "__main__":
    rows = defaultdict(list)
    for seed in range(int(sys.argv[1]) if len(sys.argv) > 1 else 100):
        with TemporaryDirectory() as folder:
            for name, *verdict in verdicts(seed, Path(folder)):
                rows[name].append(verdict)
    for name, own in rows.items():
        misses, errors, holds = np.transpose(own)
        print(
            f"{name}: bias {misses.mean() / errors.mean():+.2f} of the standard error, "
            f"95% intervals hold {holds.mean():.0%}"
        )
