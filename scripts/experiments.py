"""Measures prediction intervals and suggested points on generated short, noisy experiments.

    python scripts/experiments.py coverage FOLDER [--count 200] [--seconds 2]
    python scripts/experiments.py loop FOLDER [--count 60] [--seconds 2]
    python scripts/experiments.py speed FOLDER [--count 6]

Each experiment is one of the laws below, with its own constants, units and noise. FOLDER keeps the
results, so an experiment that it holds is not solved again.
"""

import argparse
import json
import os
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd

from udsr_cli import load
from udsr_cli.benchmark.judge import SAME_FORM, why_not_the_law
from udsr_cli.cli.main import main as udsr
from udsr_cli.data.table import table_from_arrays
from udsr_cli.expression.formula import variable
from udsr_cli.expression.parsing import parse
from udsr_cli.models.model import NewRows
from udsr_cli.runs.result import Result
from udsr_cli.runs.settings import make_settings
from udsr_cli.runs.solve import solve

LEVEL, LOW, HIGH, WIDE = 0.9, 0.4, 3.0, 8.0
FIRST_ROWS, BATCHES, BATCH = 10, 3, 5
# In x, or x and z. The constants a, b and c are drawn from 0.5 to 2.
LAWS = [
    *("a + b*x", "a*x**2 + b", "x**(a + 0.2)", "a + b/x", "a + b*log(x)", "x/(b + x)"),
    *("exp(-a*x/2)", "a/3 + exp(-b*x)", "1 - exp(-a*x)", "1/(1 + exp(2*a - b*x))"),
    *("x*exp(-a*x/2)", "exp(-b*(x - a)**2/4)", "1/(a + x**2)", "sqrt(a + x**2)", "a*x + b/x"),
    *("exp(-a/x)", "x**2/(a + x**2)", "1.5 + sin(a*x + b)", "x/(a + x + b*x**2/4)", "tanh(a*x/2)"),
    *("x**3/(exp(a*x) - 1)", "log(1 + a*x)", "a*x + b*sqrt(x)", "exp(-a*x) + b*exp(-c*x/6)/3"),
    *("x**a*z**(b/2)", "a*x + b*z + c", "x*exp(-a/z)"),
    *("x*z/(a*x + z)", "x/(a + z)", "a*x**2 + b/z"),
]


class Experiment:
    def __init__(self, seed: int) -> None:
        rng = self.rng = np.random.default_rng(seed)
        text, constants = LAWS[seed % len(LAWS)], rng.uniform(0.5, 2, 3)
        self.names = ["x", "z"][: 1 + ("z" in text)]
        self.units, size = 10 ** rng.uniform(-1, 1, len(self.names)), 10 ** rng.uniform(-1, 1)
        inputs = [variable(i) / unit for i, unit in enumerate(self.units)]
        values = [parse(repr(value), []) for value in constants.tolist()]
        self.law = size * parse(text, [*self.names, *"abc"]).substitute([*inputs, *values])
        self.noise, self.is_relative = 10 ** rng.uniform(-2, -1.1), rng.random() < 0.5
        self.spread = self.law.evaluate(self.draw(1000, LOW, HIGH)).std()

    def draw(self, count: int, low: float, high: float) -> np.ndarray:
        return self.rng.uniform(low, high, (count, len(self.names))) * self.units

    def measure(self, X: np.ndarray) -> np.ndarray:
        f = self.law.evaluate(X)
        sigma = self.noise * (f if self.is_relative else self.spread)
        return f + sigma * self.rng.normal(size=len(f))

    def solved(self, X: np.ndarray, y: np.ndarray, path: Path, seconds: float) -> Result:
        if not path.exists():
            settings = make_settings({"budget.seconds": seconds, "threads": 1})
            result = solve(table_from_arrays(X, y, self.names), settings, strict=True)
            path.write_text(json.dumps(result.to_json()))
        return Result.from_json(json.loads(path.read_text()))


def coverage(seed: int, folder: Path, seconds: float) -> list[float]:
    """Inside the data's range and beyond it, with all rivals and with the answer alone."""
    e = Experiment(seed)
    X = e.draw(round(15 * (100 / 15) ** e.rng.random()), LOW, HIGH)
    result = e.solved(X, e.measure(X), folder / f"{seed}.json", seconds)
    low, width, found = X.min(axis=0), np.ptp(X, axis=0), []
    shares = e.rng.uniform(0, 1.5, (3000, len(e.names)))
    is_inside = (shares <= 1).all(axis=1)
    y = e.measure(new := low + width * shares)
    for alone in (None, result.best):
        lower, upper = result.posterior(alone).interval(NewRows(new), LEVEL)
        holds = (lower <= y) & (y <= upper)
        found += [holds[is_inside].mean(), holds[~is_inside].mean()]
    return found


def loop(seed: int, folder: Path, seconds: float) -> list[float]:
    """Whether it ends at the right form with suggested points, and with random ones."""
    found = []
    for way in ("suggested", "random"):
        e = Experiment(seed)
        y = e.measure(X := e.draw(FIRST_ROWS, LOW, HIGH))
        domain = {name: [LOW / 4 * u, WIDE * u] for name, u in zip(e.names, e.units, strict=True)}
        for batch in range(BATCHES):
            new = e.draw(BATCH, LOW / 4, WIDE)
            if way == "suggested":
                result = e.solved(X, y, folder / f"{seed}-{way}-{batch}.json", seconds)
                new = np.array(
                    [list(each.settings.values()) for each in result.suggest(BATCH, domain)]
                )
            X, y = np.vstack([X, new]), np.append(y, e.measure(new))
        answer = e.solved(X, y, folder / f"{seed}-{way}.json", seconds).best.formula
        fresh = e.draw(500, LOW / 4, WIDE)
        with np.errstate(all="ignore"):
            found.append(float(why_not_the_law(answer, e.law, fresh, SAME_FORM) is None))
    return found


def speed(seed: int, folder: Path, seconds: float) -> list[float]:
    """CPU seconds for a million rows, without intervals and with: by the command, and in Python."""
    e, run, new = Experiment(5 * seed), folder / str(seed), folder / "new.csv"
    X, settings = e.draw(30, LOW, HIGH), make_settings({"budget.seconds": seconds, "threads": 1})
    solve(table_from_arrays(X, e.measure(X), e.names), settings, run)
    model, rows = load(run), pd.DataFrame(e.draw(1_000_000, LOW, 1.5 * HIGH), columns=e.names)
    rows.to_csv(new, index=False)

    def command(*keys: str) -> None:
        with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
            udsr(["predict", str(run), str(new), *keys])

    def timed(work: Callable, *arguments: object) -> float:
        start = time.process_time()
        work(*arguments)
        return time.process_time() - start

    by_command = [timed(command), timed(command, f"interval={LEVEL}")]
    return [*by_command, timed(model.predict, rows), timed(model.predict_interval, rows, LEVEL)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["coverage", "loop", "speed"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int)
    parser.add_argument("--first", type=int, default=0, help="the first experiment's seed")
    parser.add_argument("--seconds", type=float, default=2.0)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    work, count = {"coverage": (coverage, 200), "loop": (loop, 60), "speed": (speed, 6)}[given.what]
    seeds = range(given.first, given.first + (given.count or count))
    shares = np.mean([work(seed, given.folder, given.seconds) for seed in seeds], axis=0)
    words = {
        "coverage": "Inside {:.1%}, beyond {:.1%}. The answer alone: {:.1%}, {:.1%}.",
        "loop": "The right form: {:.0%} with suggested points, {:.0%} with random ones.",
        "speed": "The command: {:.2f} s, with intervals {:.2f}. In Python: {:.3f} s and {:.3f}.",
    }
    print(words[given.what].format(*shares))


if __name__ == "__main__":
    main()
