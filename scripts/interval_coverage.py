"""How often 95% intervals hold the truth: `python scripts/interval_coverage.py WHAT`.

The experiments are dose-responses, decays and peaks of 8 to 40 rows, in arbitrary units.

fit     parameters and inverse predictions, with the true model
solve   ec(50), or fwhm for a peak, over the rivals and for the answer alone
groups  the share of tests that find a difference between groups that have none
"""

import argparse
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

import udsr_cli


class Experiment(NamedTuple):
    kind: str
    table: pd.DataFrame  # its input, and then its target
    formula: str
    truth: dict[str, float]
    feature: tuple[str, float]
    unknown: tuple[float, float]  # an input, and a new measurement there


def draw(seed: int, copies: int = 1) -> Experiment:
    """The design is repeated `copies` times."""
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(8, 41))
    unit, height = 10 ** rng.uniform(-2, 2), 10 ** rng.uniform(-1, 3)
    kind = ("dose-response", "decay", "peak")[seed % 3]
    if kind == "dose-response":
        K, h = unit * 10 ** rng.uniform(-0.4, 0.4), rng.uniform(0.8, 2.5)
        truth = {"bottom": height * rng.uniform(0, 0.2), "top": height, "K": K, "h": h}
        formula, headers = "bottom + (top - bottom)/(1 + (dose/K)**h)", ("dose", "response")
        x = np.resize(np.append(0, np.geomspace(unit / 30, 30 * unit, 7)), rows)
        feature, unknown = ("ec(50)", K), K * 2 ** rng.uniform(-1, 1)
    elif kind == "decay":
        k = rng.uniform(2.5, 6) / unit
        truth = {"c": height * rng.uniform(0, 0.3), "A": height, "k": k}
        formula, headers = "c + A*exp(-k*time)", ("time", "signal")
        x = np.linspace(0, unit, rows)
        feature, unknown = ("ec(50)", np.log(2) / k), rng.uniform(0.3, 1.5) / k
    else:
        m, s = unit * rng.uniform(2.4, 2.6), unit * rng.uniform(0.1, 0.18)
        truth = {"A": height, "m": m, "s": s}
        formula, headers = "A*exp(-(wavelength - m)**2/(2*s**2))", ("wavelength", "intensity")
        x = unit * np.linspace(2, 3, rows)
        feature, unknown = ("fwhm", s * np.sqrt(8 * np.log(2))), m + s * rng.uniform(0.6, 1.5)
    x = np.append(np.tile(x, copies), unknown)
    y = pd.eval(formula, local_dict={**truth, headers[0]: x}, engine="python")
    y += height * rng.uniform(0.02, 0.08) * rng.standard_normal(len(x))
    table = pd.DataFrame(dict(zip(headers, (x[:-1], y[:-1]), strict=True)))
    return Experiment(kind, table, formula, truth, feature, (x[-1], y[-1]))


def holds(row: pd.Series, truth: float) -> bool:
    return bool(row["lower"] <= truth <= row["upper"])


def check_fit(seed: int, seconds: float) -> dict[str, list[bool]]:
    experiment = draw(seed)
    truth, (x, y) = experiment.truth, experiment.unknown
    bounds = {name: [0, np.inf] for name in truth.keys() & {"h", "s"}}  # which have a mirror image
    model = udsr_cli.fit(experiment.table, experiment.formula, bounds=bounds)
    found = model.derive(*truth).set_index("quantity")
    branch = {"wavelength": [truth["m"], np.inf]} if experiment.kind == "peak" else {}
    inverse = model.invert(y, domain=branch).iloc[0]
    return {
        "parameters": [holds(found.loc[name], value) for name, value in truth.items()],
        "inverse predictions": [holds(inverse, x)],
    }


def check_solve(seed: int, seconds: float) -> dict[str, list[bool]]:
    experiment = draw(seed)
    table, (name, truth) = experiment.table, experiment.feature
    model = udsr_cli.SymbolicRegressor(budget_seconds=seconds, threads=1)
    model.fit(table.iloc[:, :1], table.iloc[:, 1])
    return {
        "over the rivals": [holds(model.derive(name).iloc[0], truth)],
        "the answer alone": [holds(model.derive(name, rival=1).iloc[0], truth)],
    }


def check_groups(seed: int, seconds: float) -> dict[str, list[bool]]:
    count = 2 + seed % 2
    experiment = draw(seed, count)
    table = experiment.table
    table.insert(0, "batch", np.repeat(list("abc"[:count]), len(table) // count))
    model = udsr_cli.fit(table, experiment.formula, group="batch")
    return {"said to differ": [test["p"] < 0.05 for test in model.differences_.values()]}


def main() -> None:
    checks = {"fit": check_fit, "solve": check_solve, "groups": check_groups}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=checks)
    parser.add_argument("--first", type=int, default=0, help="the first experiment's seed")
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seconds", type=float, default=2.0, help="for each solve")
    arguments = parser.parse_args()
    results = defaultdict(lambda: defaultdict(list))
    for seed in range(arguments.first, arguments.first + arguments.count):
        for name, found in checks[arguments.what](seed, arguments.seconds).items():
            results[name][draw(seed).kind] += found
            results[name]["all"] += found
    for name, kinds in results.items():
        shares = (f"{kind} {np.mean(each):.1%} of {len(each)}" for kind, each in kinds.items())
        print(f"{name}: {'; '.join(shares)}")


if __name__ == "__main__":
    main()
