"""Learn how likely the law is to be missing from a run's rivals, from runs on simulated laws.

    python scripts/learn_unlisted.py run outputs/runs.jsonl --first 0 --laws 600
    python scripts/learn_unlisted.py fit outputs/runs.jsonl

`run` adds to the file, and may be repeated or run beside itself on other seeds. `fit` writes the
coefficients. The laws are the catalogue's, the prior's corpus's and random ones: no benchmark's.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from learn_prior import INPUTS, corpus
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from udsr_cli.benchmark.judge import RANKED_RIVALS, why_missed
from udsr_cli.benchmark.protocol import Instance
from udsr_cli.catalogue.entries import read_catalogue
from udsr_cli.data.table import table_from_arrays
from udsr_cli.expression.formula import variable
from udsr_cli.models.curve import Curve
from udsr_cli.pretrain.problems.writer import TEXTBOOK, LawOdds, draw_law
from udsr_cli.runs.settings import make_settings
from udsr_cli.runs.solve import solve
from udsr_cli.selection.unlisted import COEFFICIENTS, Evidence

FRESH_ROWS = 600
LONG = LawOdds({2: 20, 3: 35, 4: 30, 5: 15}, top_sum=0.5, function=0.65, sharing=0.15)


def named_law(model, count, rng):
    """The model at random values and on random rows, or None if it is not fit to be measured."""
    used = sorted(model.formula.variables)
    places = [variable(used.index(i) if i in used else 0) for i in range(max(used) + 1)]
    law = model.with_values(np.exp(rng.normal(0, 0.6, model.count))).formula.substitute(places)
    X = rng.uniform(
        rng.uniform(0.05, 1, len(used)), rng.uniform(2, 8, len(used)), (count, len(used))
    )
    y = law.evaluate(X)
    is_tame = np.isfinite(y).all() and 0.2 < np.ptp(y) / np.median(np.abs(y)) < 300
    return (law, X, y) if is_tame else None


def draw(rng):
    """An instance, and the key `catalogue` for it."""
    source = rng.choice(["catalogue", "corpus", "textbook", "long"], p=[0.2, 0.35, 0.25, 0.2])
    rows = int(10 ** rng.uniform(1, 2.1 if rng.random() < 0.8 else 3))
    entries = [each.model for each in read_catalogue("on").entries.values() if each.inputs]
    drawn = None
    while drawn is None:
        if source == "catalogue":
            drawn = named_law(entries[rng.integers(len(entries))], rows + FRESH_ROWS, rng)
        elif source == "corpus":
            drawn = named_law(Curve.parse(rng.choice(corpus()), INPUTS), rows + FRESH_ROWS, rng)
        else:
            odds = TEXTBOOK if source == "textbook" else LONG
            drawn = draw_law(int(rng.integers(1, 5)), rows + FRESH_ROWS, rng, odds)
    law, X, y = drawn
    rows = max(rows, 8 * X.shape[1])
    columns = X.shape[1] + 1
    units = 10 ** rng.uniform(-1, 1, columns) if rng.random() < 0.6 else np.ones(columns)
    law = units[0] * law.substitute([variable(i) / unit for i, unit in enumerate(units[1:])])
    X, y = X * units[1:], y[:rows] * units[0]
    if not (source == "long" and rows > 60 and rng.random() < 0.7):
        scale = np.abs(y) if rng.random() < 0.6 else y.std()
        y = y + 10 ** rng.uniform(-2.5, -1) * scale * rng.normal(size=rows)
    instance = Instance((), X[:rows], y, X[:0], y[:0], X[rows:], law, noisy=True)
    return instance, "on" if source == "catalogue" or rng.random() < 0.4 else "off"


@np.errstate(all="ignore")
def run(path, seeds, seconds):
    for seed in seeds:
        instance, catalogue = draw(np.random.default_rng(seed))
        settings = make_settings({"budget.seconds": seconds, "threads": 1, "catalogue": catalogue})
        result = solve(table_from_arrays(instance.X, instance.y), settings, strict=True)
        if result.evidence is None:
            continue
        rivals = enumerate(result.rivals[:RANKED_RIVALS], 1)
        ranks = (k for k, each in rivals if not why_missed(each.formula, instance))
        record = {"seed": seed, "rank": next(ranks, None), **result.evidence._asdict()}
        with path.open("a") as file:
            print(json.dumps(record), file=file)


def fit(path):
    records = list(map(json.loads, path.read_text().splitlines()))
    X = np.array([[record[name] for name in Evidence._fields] for record in records])
    is_unlisted = np.array([record["rank"] is None for record in records])
    regression = LogisticRegression(C=3, max_iter=1000).fit(X, is_unlisted)
    weights = [*regression.intercept_, *regression.coef_[0]]
    stored = dict(zip(("intercept", *Evidence._fields), np.round(weights, 3).tolist(), strict=True))
    COEFFICIENTS.write_text(json.dumps(stored, indent=1) + "\n")

    unlisted = cross_val_predict(regression, X, is_unlisted, cv=10, method="predict_proba")[:, 1]
    claimed = (1 - unlisted) * expit([record["lead"] for record in records])
    is_right = np.array([record["rank"] == 1 for record in records])
    print(
        f"{len(records)} runs, cross-validated: the answer's probability, and how often it is right"
    )
    for low, high in zip([0, 0.1, 0.3, 0.5, 0.7, 0.9], [0.1, 0.3, 0.5, 0.7, 0.9, 1], strict=True):
        if (chosen := (low < claimed) & (claimed <= high)).any():
            print(f"{claimed[chosen].mean():.0%}  {is_right[chosen].mean():.0%} of {chosen.sum()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["run", "fit"])
    parser.add_argument("path", type=Path)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first law")
    parser.add_argument("--laws", type=int, default=600)
    parser.add_argument("--seconds", type=float, default=4)
    arguments = parser.parse_args()
    if arguments.action == "fit":
        fit(arguments.path)
    else:
        seeds = range(arguments.first, arguments.first + arguments.laws)
        run(arguments.path, seeds, arguments.seconds)
