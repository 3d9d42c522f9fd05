"""Do true shapes help beyond the data? Solves short noisy tables without and with them.

    python scripts/shaped_tables.py [--seconds 2] [--seed 0]

The error is the RMSE against the law, on the part of the domain that the rows do not reach, as a
share of the law's spread over the whole domain.
"""

import argparse

import numpy as np

from udsr_cli.data.table import table_from_arrays
from udsr_cli.expression.parsing import parse
from udsr_cli.runs.settings import make_settings
from udsr_cli.runs.solve import solve

ROWS, NOISE = 20, 0.08  # the noise is a share of the law's spread on the rows
REACH = 3  # the domain is this many times as wide as the data, in each input

# The law, the range of each input in the data, and the shapes that it has over the domain.
LAWS = [
    ("7.3*x/(1.9 + x)", (0.2, 5), "increasing(x) concave(x) positive"),
    ("4.1*exp(-0.6*x) + 0.7", (0, 4), "decreasing(x) convex(x) positive"),
    ("1/(1 + exp(4.4 - 1.3*x))", (0, 5), "increasing(x) within(0,1)"),
    ("2.2*log(1 + 1.7*x)", (0.1, 6), "increasing(x) concave(x)"),
    ("0.8*x**1.6 + 2.5", (0.5, 6), "increasing(x) convex(x)"),
    ("1 - exp(-(x/3.1)**2.3)", (0.2, 4.5), "increasing(x) within(0,1)"),
    ("5.5/(1 + (x/2.4)**2.8)", (0.2, 5), "decreasing(x) positive"),
    ("sqrt(2.7 + 1.4*x**2)", (0, 4), "increasing(x) convex(x)"),
    ("3.4*tanh(0.45*x)", (0, 4), "increasing(x) concave(x)"),
    ("3.2*exp(-1.8*x) + 1.9*exp(-0.25*x)", (0, 5), "decreasing(x) convex(x) positive"),
    ("2.6/x + 0.55*x", (0.5, 5), "convex(x) positive"),
    ("exp(-4.6*exp(-0.9*x))", (0, 4), "increasing(x) within(0,1)"),
    ("1.7*x**0.35*z**0.55", (0.5, 5), "increasing(x) increasing(z) concave(x) concave(z)"),
    ("6.2*x/(x + 1.3*(1 + z/2.1))", (0.3, 5), "increasing(x) decreasing(z) positive"),
    ("1/(1 + exp(0.8*z - 1.1*x))", (0, 4), "increasing(x) decreasing(z) within(0,1)"),
    ("2.4*sqrt(x) + 5.1*exp(-0.7*z)", (0.2, 4), "increasing(x) decreasing(z) positive"),
]


def errors(index: int, seconds: float, seed: int) -> list[float]:
    text, (low, high), shapes = LAWS[index]
    names, rng = ["x", "z"][: 1 + ("z" in text)], np.random.default_rng([seed, index])
    law, end = parse(text, names), low + REACH * (high - low)
    X, everywhere = (rng.uniform(low, b, (n, len(names))) for b, n in ((high, ROWS), (end, 4000)))
    y = law.evaluate(X)
    table = table_from_arrays(X, y + NOISE * y.std() * rng.normal(size=ROWS), names, "y", None)
    beyond, found = everywhere[everywhere.max(axis=1) > high], []
    for keys in ({}, {"shape": shapes.split(), "domain": {name: [low, end] for name in names}}):
        settings = make_settings({"budget.seconds": seconds, "threads": 1, "seed": seed, **keys})
        result = solve(table, settings, strict=True)
        misses = result.best.formula.evaluate(beyond) - law.evaluate(beyond)
        error = np.sqrt(np.mean(misses**2)) / law.evaluate(everywhere).std()
        found.append(float(np.nan_to_num(error, nan=np.inf)))
        verdicts = " ".join(result.best.shapes.values())
        print(f"  {found[-1]:9.3g}  {result.text(result.best)}  {verdicts}", flush=True)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=2.0)
    parser.add_argument("--seed", type=int, default=0)
    arguments, rows = parser.parse_args(), []
    for index, (text, *_) in enumerate(LAWS):
        print(text)
        rows.append(errors(index, arguments.seconds, arguments.seed))
    free, shaped = np.array(rows).T
    print(f"Median error: {np.median(free):.3f} without shapes, {np.median(shaped):.3f} with them.")
    print(f"Lower on {sum(shaped < 0.95 * free)} tables, higher on {sum(free < 0.95 * shaped)}.")


if __name__ == "__main__":
    main()
