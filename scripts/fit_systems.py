"""How often `fit` with `time`, from no start, reaches the fit that begins at the true values.

python scripts/fit_systems.py [COUNT [SEED]]

Each problem draws its constants, starts, noise, and the units of its states and time. SciPy makes
the data and the reference fit, and integrates udsr's answer. A residual is the geometric mean of
the states' RMS errors, which is what a fit with a variance for each state minimises.
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import sympy
from scipy.integrate import odeint
from scipy.optimize import least_squares

from udsr_cli.data.formats import read_columns
from udsr_cli.errors import UsageError
from udsr_cli.runs.fit import fit as fit_file
from udsr_cli.runs.settings import FitSettings

TOLERANCE = 1.01


class Kind(NamedTuple):
    """Typical values. Each constant is drawn within a factor of two of its own."""

    rates: dict[str, str]
    constants: dict[str, str]  # in the units: U of the first state, V of the others, T of time
    starts: list[list[float]]
    times: np.ndarray
    shared_unit: bool = False


GROWTH = "m*s/(K + s)*J/(J + p)"
KINDS = {
    "competition": Kind(
        {"x": "r*x*(1 - (x + a*y)/K)", "y": "q*y*(1 - (y + b*x)/J)"},
        {"r": "0.8/T", "q": "0.7/T", "a": "0.8*U/V", "b": "0.7*V/U", "K": "U", "J": "V"},
        [[0.03, 0], [0.03, 0.03], [0, 0.03]],
        np.arange(22.0),
    ),
    "inhibited growth": Kind(
        {"x": f"({GROWTH} - d)*x", "s": f"-{GROWTH}*x/Y", "p": f"Z*{GROWTH}*x/Y"},
        {"m": "0.5/T", "K": "2*V", "J": "30*V", "d": "0.03/T", "Y": "0.1*U/V", "Z": "1.3"},
        [[0.2, 20, 1], [0.2, 30, 5], [0.3, 12, 2]],
        np.linspace(0, 14, 25),
    ),
    "Robertson": Kind(
        {"x": "-a*x + c*y*z", "y": "a*x - b*y**2 - c*y*z", "z": "b*y**2"},
        {"a": "0.04/T", "b": "3e7/U/T", "c": "1e4/U/T"},
        [[1, 0, 0]],
        np.r_[0, np.geomspace(1e-5, 1e4, 45)],
        shared_unit=True,
    ),
    "enzyme": Kind(
        {"s": "-a*e*s + b*c", "e": "-a*e*s + (b + k)*c", "c": "a*e*s - (b + k)*c"},
        {"a": "3e3/U/T", "b": "1e3/T", "k": "100/T"},
        [[1, 1e-4, 0], [0.3, 2e-4, 0]],
        np.r_[0, np.geomspace(2e-5, 400, 30)],
        shared_unit=True,
    ),
    "epidemic": Kind(
        {"s": "-b*s*i", "i": "b*s*i - g*i"},
        {"b": "1.2/U/T", "g": "0.25/T"},
        [[1, 0.003]],
        np.arange(30.0),
        shared_unit=True,
    ),
    "predation": Kind(
        {"x": "r*x*(1 - x/K) - a*x*y/(H + x)", "y": "c*x*y/(H + x) - d*y"},
        {"r": "1/T", "K": "3*U", "a": "U/V/T", "H": "U", "c": "0.9/T", "d": "0.3/T"},
        [[1, 0.5], [2.5, 0.2]],
        np.linspace(0, 30, 40),
    ),
    "viral load": Kind(
        {"v": "p*i - c*v", "x": "-b*x*v", "i": "b*x*v - d*i"},
        {"b": "3/U/T", "d": "1/T", "p": "20*U/V/T", "c": "8/T"},
        [[0.01, 1, 0.002]],
        np.linspace(0, 8, 40),
    ),
    "repression": Kind(
        {"x": "a/(1 + (y/K)**n) - d*x", "y": "b*x - g*y"},
        {"a": "2*U/T", "K": "V", "n": "3", "d": "0.5/T", "b": "V/U/T", "g": "0.4/T"},
        [[0.1, 0.1], [0.2, 3]],
        np.linspace(0, 15, 30),
    ),
    "elimination": Kind(
        {"x": "-k*x", "y": "k*x/W - M*y/(K + y)"},
        {"k": "1.5/T", "W": "U/V", "M": "0.2*V/T", "K": "0.4*V"},
        [[0.5, 0], [3, 0]],
        np.array([0, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24]),
    ),
    "signed rates": Kind(
        {"x": "a*x + b*x*y", "y": "c*x*y + d*y"},
        {"a": "1/T", "b": "-0.5/V/T", "c": "0.3/U/T", "d": "-0.8/T"},
        [[4, 1.5]],
        np.linspace(0, 20, 60),
    ),
}


class Problem(NamedTuple):
    kind: Kind
    constants: np.ndarray
    starts: np.ndarray  # trajectories × states
    times: np.ndarray
    measured: np.ndarray  # trajectories × times × states


def integrator(kind: Kind, times: np.ndarray, sizes: np.ndarray) -> Callable[..., np.ndarray]:
    """From constants and starts to trajectories × times × states."""
    states, constants = sympy.symbols(list(kind.rates)), sympy.symbols(list(kind.constants))
    names = {symbol.name: symbol for symbol in (*states, *constants)}
    rates = [sympy.sympify(rate, names) for rate in kind.rates.values()]
    function = sympy.lambdify([states, sympy.Dummy(), constants], rates)

    def paths(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
        options = {"rtol": 1e-9, "atol": 1e-13 * sizes, "mxstep": 5000}
        return np.array([odeint(function, each, times, (values,), **options) for each in starts])

    return paths


def draw(kind: Kind, rng: np.random.Generator) -> Problem:
    first, others = 10 ** rng.uniform(-6, 9, 2)
    if kind.shared_unit:
        others = first
    units = {"U": first, "V": others, "T": 10 ** rng.uniform(-2, 4)}
    typical = [float(sympy.sympify(each).subs(units)) for each in kind.constants.values()]
    constants = typical * 2 ** rng.uniform(-1, 1, len(typical))
    sizes = np.array([first, *[others] * (len(kind.rates) - 1)])
    starts = kind.starts * sizes * rng.uniform(0.8, 1.25, np.shape(kind.starts))
    times = kind.times * units["T"]
    true = integrator(kind, times, sizes)(constants, starts)
    noise = rng.choice([0.003, 0.01, 0.03, 0.08]) * rng.normal(size=true.shape)
    if rng.random() < 0.5:
        measured = true * (1 + noise)
    else:  # what is absent from a trajectory is recorded as 0
        measured = true + noise * true.std(axis=(0, 1)) * true.any(axis=1, keepdims=True)
    return Problem(kind, constants, starts, times, measured)


def errors_of(problem: Problem, constants: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each state's RMS error."""
    paths = integrator(problem.kind, problem.times, problem.measured.std(axis=(0, 1)))
    return np.sqrt(np.mean((paths(constants, starts) - problem.measured) ** 2, axis=(0, 1)))


def reference_residual(problem: Problem) -> float:
    """Of reweighted least squares in the constants and starts, begun at the truth."""
    sizes, count = problem.measured.std(axis=(0, 1)), len(problem.constants)
    paths = integrator(problem.kind, problem.times, sizes)
    present = problem.measured.any(axis=1)

    def unpacked(changes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        moved = np.zeros(present.shape)
        moved[present] = changes[count:] - 1
        return problem.constants * changes[:count], problem.starts + moved * sizes

    def misses(changes: np.ndarray, errors: np.ndarray) -> np.ndarray:
        return ((paths(*unpacked(changes)) - problem.measured) / errors).ravel()

    changes = np.ones(count + present.sum())
    for _ in range(2):
        errors = errors_of(problem, *unpacked(changes))
        options = {"x_scale": "jac", "diff_step": 1e-6, "ftol": 1e-4, "max_nfev": 30}
        changes = least_squares(misses, changes, args=(errors,), **options).x
    return float(np.exp(np.log(errors_of(problem, *unpacked(changes))).mean()))


def fitted_residual(problem: Problem) -> float:
    """Of udsr's answer, and infinite if it gives none."""
    kind = problem.kind
    table = pd.concat(
        pd.DataFrame(rows, columns=list(kind.rates)).assign(t=problem.times, run=f"run {number}")
        for number, rows in enumerate(problem.measured)
    )
    text = "; ".join(f"{state}' = {rate}" for state, rate in kind.rates.items())
    settings = FitSettings(time="t", group="run")
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "data.csv"), index=False)
        try:
            best = fit_file(*read_columns(path, settings), text, settings, None)[0].best
        except UsageError:
            return np.inf
    constants = np.array([best.to_json()["parameters"][name]["value"] for name in kind.constants])
    return float(np.exp(np.log(errors_of(problem, constants, np.array(best.model.starts))).mean()))


def problem_of(number: int, seed: int) -> tuple[str, Problem]:
    name = list(KINDS)[number % len(KINDS)]
    return name, draw(KINDS[name], np.random.default_rng([seed, number]))


def main(count: int = 60, seed: int = 0) -> None:
    reached = 0
    for number in range(count):
        name, problem = problem_of(number, seed)
        reference, started = reference_residual(problem), time.process_time()
        ratio = fitted_residual(problem) / reference
        reached += ratio <= TOLERANCE
        seconds = time.process_time() - started
        print(f"{number:3} {name:17} {ratio:8.4g} times the reference, {seconds:.1f} s", flush=True)
    print(f"{reached} of {count} reach the true fit's residual.")


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # of integrations that fail, which the residual shows
    main(*map(int, sys.argv[1:]))
