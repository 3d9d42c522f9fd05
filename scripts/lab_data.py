"""Bias and coverage on data as laboratories keep them: `python scripts/lab_data.py WHAT`.

censored  decays of which a third of the rows lie below a limit
inputs    saturating curves whose inputs have errors
pooled    20 groups of four rows, whose two constants are drawn from a population
forms     how often `solve` finds the law with a third of the rows censored, and with those dropped
slanted   likewise with errors in the inputs, and with those ignored
scaling   the time for 50 and for 500 pooled groups
"""

import argparse
import time

import numpy as np
import pandas as pd

import udsr_cli
from udsr_cli.expression.parsing import parse
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve

LAWS = [
    "8*exp(-0.45*x)",
    "9*x/(2.5 + x)",
    "0.3*x**1.6",
    "7/(1 + exp(-1.1*(x - 5)))",
    "6*exp(-(x - 5)**2/4.5)",
    "1.3 + 0.7*x",
    "9*x*exp(-0.6*x)",
    "8/(1 + (x/3.3)**2.4)",
    "0.4*exp(0.31*x)",
    "1.5 + 2.2*log(x)",
]


def below(y, limit):
    return [f"<{limit:.6g}" if value < limit else f"{value:.8g}" for value in y]


def censored(rng):
    truth = {"A": rng.uniform(5, 15), "k": rng.uniform(0.2, 0.5)}
    x = np.linspace(0, 10, 36)
    f = truth["A"] * np.exp(-truth["k"] * x)
    y = below(f + rng.normal(0, 0.04 * truth["A"], len(x)), np.quantile(f, 1 / 3))
    return pd.DataFrame({"x": x, "y": y}), "A*exp(-k*x)", {}, truth


def inputs(rng):
    truth = {"V": rng.uniform(5, 15), "K": rng.uniform(1.5, 4)}
    x = np.linspace(0.5, 10, 30)
    y = truth["V"] * (x / (truth["K"] + x) + rng.normal(0, 0.015, len(x)))
    table = pd.DataFrame({"x": x + rng.normal(0, 0.25, len(x)), "dx": 0.25, "y": y})
    keys = {"input_errors": {"x": "dx"}}
    if rng.random() < 0.5:  # or else the target's noise is estimated
        table.insert(2, "dy", 0.015 * truth["V"])
        keys["errors"] = "dy"
    return table, "V*x/(K + x)", keys, truth


def pooled(rng, groups=20):
    truth = {"A": rng.uniform(5, 15), "k": rng.uniform(0.2, 0.5)}
    A, k = (np.repeat(rng.normal(mean, 0.18 * mean, groups), 4) for mean in truth.values())
    x = rng.uniform(0, 2, 4 * groups) + np.tile([0, 2, 4, 6], groups)
    y = A * np.exp(-k * x) + rng.normal(0, 0.025 * truth["A"], len(x))
    table = pd.DataFrame({"subject": np.arange(len(x)) // 4, "x": x, "y": y})
    return table, "A*exp(-k*x)", {"group": "subject", "pooling": "partial"}, truth


def coverage(draw, seeds):
    misses, holds = [], []
    for seed in seeds:
        table, formula, keys, truth = draw(np.random.default_rng(seed))
        found = pd.DataFrame(udsr_cli.fit(table, formula, **keys).parameters_, dtype=float)
        truth = pd.Series(truth)
        misses.append((found.loc["value"] - truth) / found.loc["standard_error"])
        holds.append(~((truth < found.loc["lower"]) | (truth > found.loc["upper"])))
    for name, bias in pd.DataFrame(misses).mean().items():
        share = pd.DataFrame(holds)[name].mean()
        print(f"{name}: a bias of {bias:+.2f} standard errors; intervals hold {share:.0%}")


def is_law(table, law, seconds, **keys):
    """Whether the answer has no more constants than the law, and can be it."""
    model = udsr_cli.SymbolicRegressor(budget_seconds=seconds, threads=1, settings=keys)
    answer = Curve.loose(parse(model.fit(table.drop(columns="y"), table["y"]).expression_, ["x"]))
    X = np.linspace(0.5, 10, 50)[:, None]
    error = Fitter(Rows(X, law.evaluate(X), np.ones(len(X)))).fit(answer, 200, 1e-12)[1]
    return error < 1e-6 and len(model.parameters_) <= Curve.loose(law).count


def forms(seeds, seconds, is_censored):
    found = []
    for seed in seeds:
        rng, law = np.random.default_rng(seed), parse(LAWS[seed % len(LAWS)], ["x"])
        x = np.sort(rng.uniform(0.5, 10, 36))
        f = law.evaluate(x[:, None])
        y = f + rng.normal(0, (0.04 if is_censored else 0.015) * np.ptp(f), len(x))
        table, keys = pd.DataFrame({"x": x, "y": y}), {}
        if is_censored:
            whole, table = table.assign(y=below(y, np.quantile(y, 1 / 3))), table.nlargest(24, "y")
        else:
            table["x"] = np.abs(x + rng.normal(0, 0.25, len(x)))
            whole, keys = table.assign(dx=0.25), {"input_errors": {"x": "dx"}}
        found.append((is_law(whole, law, seconds, **keys), is_law(table, law, seconds)))
    known, ignored = np.sum(found, axis=0)
    print(f"Of {len(found)} tables, the law is found on {known}, and without on {ignored}.")


def scaling():
    for groups in (20, 50, 500):  # the first loads the libraries
        table, formula, keys, _ = pooled(np.random.default_rng(0), groups)
        started = time.process_time()
        udsr_cli.fit(table, formula, **keys)
        print(f"{groups} groups: {time.process_time() - started:.2f} s")


def main():
    draws = {"censored": censored, "inputs": inputs, "pooled": pooled}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=[*draws, "forms", "slanted", "scaling"])
    parser.add_argument("--first", type=int, default=0, help="the first experiment's seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=3.0, help="for each solve")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.count)
    if arguments.what in draws:
        coverage(draws[arguments.what], seeds)
    elif arguments.what == "scaling":
        scaling()
    else:
        forms(seeds, arguments.seconds, arguments.what == "forms")


if __name__ == "__main__":
    main()
