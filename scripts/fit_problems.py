"""How often `udsr fit` reaches the best fit from no start, on generated problems.

    python scripts/fit_problems.py [--each 50] [--seed 0]

A fit counts if its RMSE is within 1% of what SciPy reaches from the true values.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import sympy
from scipy.optimize import least_squares

from udsr_cli.data.formats import read_columns
from udsr_cli.errors import UsageError
from udsr_cli.proposers.warm_up import prepare_kernels
from udsr_cli.runs.fit import fit
from udsr_cli.runs.settings import FitSettings

Generator = np.random.Generator


class Problem(NamedTuple):
    formula: str
    x: np.ndarray  # the same in every group
    constants: dict  # by name: a number, or an array with one for each group


def decades(rng: Generator, low: float, high: float, size: int | None = None):
    return 10 ** rng.uniform(low, high, size)


def far_off(rng: Generator, turn: int) -> Problem:
    """One curve, whose input lies far from zero or whose constants lie far from one."""
    steps, size, unit = np.arange(rng.integers(12, 60)), decades(rng, -8, 8), decades(rng, -9, 9)
    years, kelvin = rng.integers(1900, 2000) + steps, np.linspace(290, 350, len(steps))
    middle = np.quantile(years, rng.uniform(0.3, 0.7))
    rate, energy = min(rng.uniform(3, 9) / len(steps), 0.3), rng.uniform(3e3, 2e4)
    growth = {"a": size * np.exp(-rate * middle), "b": rate}
    peak = {"A": size, "m": 1e6 + middle, "w": len(steps) / rng.uniform(6, 15), "c": size / 3}
    wave = {"A": size, "w": rng.uniform(0.3, 2.5), "p": rng.uniform(0, 6), "c": 50 * size}
    problems = [
        Problem("a*exp(b*x)", years, growth),
        Problem("c + a*exp(b*x)", years, growth | {"c": 5 * size}),
        Problem("K/(1 + exp(a - b*x))", years, {"K": size, "a": rate * middle, "b": rate}),
        Problem("K/(1 + a*exp(-b*x))", years, {"K": size, "a": np.exp(rate * middle), "b": rate}),
        Problem("exp(a + b*x)", years, {"a": np.log(growth["a"]), "b": rate}),
        Problem("A*exp(-B/x)", kelvin, {"A": size * np.exp(energy / 320), "B": energy}),
        Problem("c + A*exp(-(x - m)**2/(2*w**2))", 1e6 + years, peak),
        Problem("c + A*sin(w*x + p)", years, wave),
        Problem("V*x**h/(K**h + x**h)", unit * (1 + steps), {"V": size, "K": 6 * unit, "h": 2.5}),
        Problem("c + a*x**b", unit * (9 + steps), {"a": size / unit**3.2, "b": 3.2, "c": size}),
    ]
    return problems[turn % len(problems)]


def grouped(rng: Generator, turn: int) -> Problem:
    """Three to eight groups, whose constants lie far apart."""
    count, unit = rng.integers(3, 9), decades(rng, -3, 3)
    x, years = unit * np.linspace(0, 10, rng.integers(30, 70)), np.arange(2000, 2021)
    heights, places = rng.uniform(2, 9, count), unit * rng.uniform(1, 9, count)
    peaks = {"A": heights, "m": places, "w": unit * rng.uniform(0.2, 0.5)}
    rates, energies = rng.uniform(0.05, 0.25, count), rng.uniform(3e3, 2e4, count)
    waves = {"A": 3, "w": rng.uniform(0.7, 6, count) / unit, "p": rng.uniform(0, 6, count)}
    decays = {"A": heights, "k": decades(rng, -1, 0.7, count) / unit, "c": 1}
    activation = {"A": heights * np.exp(energies / 335), "B": energies}
    problems = [
        Problem("A*exp(-(x - m)**2/(2*w**2))", x, peaks),
        Problem("c + A/(1 + ((x - m)/w)**2)", x, peaks | {"c": 2}),
        Problem("A/(1 + exp(-(x - m)/w))", x, peaks),
        Problem("c + A*exp(-k*x)", x, decays),
        Problem("A*sin(w*x + p)", x, waves),
        Problem("a*exp(b*x)", years, {"a": heights * np.exp(-rates * 2015), "b": rates}),
        Problem("a*exp(b*x)", years, {"a": heights * np.exp(-rates[0] * 2015), "b": rates[0]}),
        Problem("A*exp(-B/x)", np.linspace(300, 340, 12), activation),
        Problem("c + A*step(x - m)", x, {"A": heights, "m": places, "c": 1}),
        Problem("A*x + c*step(x - m)", x, {"A": heights / unit / 5, "m": places[0], "c": 5}),
    ]
    return problems[turn % len(problems)]


def broken(rng: Generator, turn: int) -> Problem:
    """One to three breakpoints, between levels, separate lines or joined lines."""
    count, kind = 1 + turn % 3, turn // 3 % 3
    unit, origin = decades(rng, -3, 3), rng.choice([0, -15, 100])
    rows = rng.integers(36, 120)
    x = np.linspace(0, 30, rows) if rng.random() < 0.5 else rng.uniform(0, 30, rows)
    cuts = np.quantile(
        x, np.cumsum(0.1 + rng.dirichlet([1] * (count + 1)) * (0.9 - count / 10))[:-1]
    )
    constants = {f"c{k + 1}": unit * (origin + cut) for k, cut in enumerate(cuts)}
    terms = []
    for k in range(count + 1):
        after = f"*step(x - c{k})" if k else ""
        before = f"*step(c{k + 1} - x)" if k < count else ""
        level, slope = rng.normal(0, 10), rng.choice([-1, 1]) * rng.uniform(0.5, 3)
        if kind == 0:
            terms.append(f"a{k}{after}")
            constants[f"a{k}"] = 5 * slope
        elif kind == 1 or k == 0:
            terms.append(f"(a{k} + b{k}*x){after}{before if kind == 1 else ''}")
            constants |= {f"a{k}": level - slope * (origin + 15), f"b{k}": slope / unit}
        else:
            terms.append(f"b{k}*max(x - c{k}, 0)")
            constants[f"b{k}"] = slope / unit
    return Problem(" + ".join(terms), unit * (origin + x), constants)


def attempt(problem: Problem, rng: Generator, folder: Path) -> float:
    """The RMSE of `fit` over SciPy's. Half of the grouped problems say which constants vary."""
    sizes = [np.size(value) for value in problem.constants.values()]
    group, x = np.repeat(np.arange(max(sizes)), len(problem.x)), np.tile(problem.x, max(sizes))
    own = {"step": lambda u: np.heaviside(u, 0), "larger": np.maximum}
    expression = sympy.sympify(problem.formula.replace("max", "larger"))
    function = sympy.lambdify(["x", *problem.constants], expression, [own, "numpy"])
    truth = np.hstack(list(problem.constants.values()))

    def curve(logs: np.ndarray) -> np.ndarray:
        values = np.split(truth * np.exp(logs), np.cumsum(sizes)[:-1])
        return function(x, *(each[group % len(each)] for each in values))

    clean = curve(np.zeros(len(truth)))
    noise = clean.std() * decades(rng, -2.5, -1)
    y = clean + rng.normal(0, noise, len(x))
    best = least_squares(lambda logs: (curve(logs) - y) / noise, 0 * truth, x_scale="jac")
    varying = [name for name, size in zip(problem.constants, sizes, strict=True) if size > 1]
    settings = FitSettings()
    if varying:
        settings = FitSettings(group="g", group_constants=varying if rng.random() < 0.5 else None)
    pd.DataFrame({"g": group, "x": x, "y": y}).to_csv(folder / "data.csv", index=False)
    result, _ = fit(*read_columns(folder / "data.csv", settings), problem.formula, settings, None)
    return result.best.rmse / (noise * np.sqrt(np.mean(best.fun**2)))


@np.errstate(all="ignore")
def reached(draw: Callable[[Generator, int], Problem], count: int, seed: int) -> int:
    hits = 0
    for turn in range(count):
        rng = np.random.default_rng([seed, turn])
        problem = draw(rng, turn)
        with tempfile.TemporaryDirectory() as folder:
            try:
                ratio = attempt(problem, rng, Path(folder))
            except UsageError:
                ratio = np.inf
        if ratio <= 1.01:
            hits += 1
        else:
            print(f"  {draw.__name__} {turn}: {ratio:.3g} times the RMSE, {problem.formula}")
    return hits


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--each", type=int, default=50, help="problems of each kind")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    prepare_kernels("fit", print)
    for kind in (far_off, grouped, broken):
        started = time.process_time()
        found = reached(kind, arguments.each, arguments.seed)
        seconds = (time.process_time() - started) / arguments.each
        print(f"{kind.__name__}: {found} of {arguments.each}, {seconds:.2f} CPU seconds each")
