"""Measures how far the catalogue already knows a list of laws, and how far headers mislead it.

    python scripts/catalogue_checks.py overlap LAWS.yaml [pmlb.cache]
    python scripts/catalogue_checks.py misleading

`overlap` counts the laws of some measured tables that the catalogue and the prior's corpus hold.
`misleading` solves 30 clear laws of the catalogue under the headers of another field. A law is
clear if its parameters are well determined and it comes back with `about=none`.
"""

import sys
from itertools import permutations
from pathlib import Path

import numpy as np
from learn_prior import INPUTS, corpus
from learn_unlisted import FRESH_ROWS, named_law

from udsr_cli.benchmark.judge import why_missed
from udsr_cli.benchmark.protocol import Instance, make_instance
from udsr_cli.benchmark.suites import load_suite
from udsr_cli.catalogue.context import Context
from udsr_cli.catalogue.entries import read_catalogue
from udsr_cli.data.table import table_from_arrays
from udsr_cli.expression.formula import variable
from udsr_cli.expression.limits import NO_LIMITS
from udsr_cli.fitting.problem import make_problem
from udsr_cli.fitting.starts import Multistart
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.runs.settings import make_settings
from udsr_cli.runs.solve import solve
from udsr_cli.selection.judge import Judge

CATALOGUE = read_catalogue("on")
HEADERS = [
    ("dose", "response"),
    ("substrate (mM)", "rate"),
    ("time (h)", "plasma concentration"),
    ("age", "body weight"),
    ("shear rate", "viscosity"),
    ("wavelength (nm)", "intensity"),
]
ROWS, NOISE, LAWS = 60, 0.005, 30
CLEAR = 0.05  # the largest error of any parameter, over its value


def holds(models, case, instance, rng):
    """Whether some model with as many parameters as the law is the same curve."""
    X, used = instance.X_fresh[:64], sorted(instance.law.variables)
    starts = Multistart(Rows(X, instance.law.evaluate(X), np.ones(len(X))), used, rng)
    for model in models:
        own = sorted(model.formula.variables)
        if (model.count, len(own)) != (len(case.fitted), len(used)):
            continue
        for order in permutations(used):
            places = [variable(order[own.index(i)] if i in own else 0) for i in range(own[-1] + 1)]
            placed = Curve(model.formula.substitute(places), model.slots)
            if starts.best(placed, 16)[1] < 1e-9:
                return True
    return False


def overlap(suite, cache="."):
    sources = {
        "catalogue": [entry.model for entry in CATALOGUE.entries.values()],
        "corpus": [Curve.parse(text, INPUTS) for text in dict.fromkeys(corpus())],
    }
    cases, rng = load_suite(suite), np.random.default_rng(0)
    for name, models in sources.items():
        held = [c for c in cases if holds(models, c, make_instance(c, cache=Path(cache)), rng)]
        print(f"The {name} holds {len(held)} of {len(cases)} laws.")


def clear_table(entry, rng):
    """An instance whose rows determine the entry's parameters well, or None."""
    for _ in range(50):
        if drawn := named_law(entry.model, ROWS + FRESH_ROWS, rng):
            law, X, y = drawn
            y = y[:ROWS] + NOISE * y.std() * rng.normal(size=ROWS)
            problem = make_problem(X[:ROWS], y, (np.arange(ROWS), np.arange(0)))
            fit = Judge(problem, NO_LIMITS).assess(Curve(law, entry.model.slots), "")
            if fit and (fit.covariance.errors < CLEAR * np.abs(fit.model.values)).all():
                return Instance((), X[:ROWS], y, X[:0], y[:0], X[ROWS:], law, noisy=True)
    return None


def answer_to(instance, headers, about):
    """The answer's name, or None if it is the law."""
    settings = make_settings({"budget.seconds": 10, "threads": 1, "about": about})
    table = table_from_arrays(instance.X, instance.y, headers[:1], headers[1])
    answer = solve(table, settings).best
    return (answer.id or answer.form) if why_missed(answer.formula, instance) else None


def misleading():
    rng = np.random.default_rng(0)
    found = done = unclear = 0
    entries = [e for e in CATALOGUE.entries.values() if e.general_name or not e.field]
    for entry in (entries[k] for k in rng.permutation(len(entries))):
        if done == LAWS or len(entry.inputs) != 1 or not (instance := clear_table(entry, rng)):
            continue
        columns = (Context.read(pair, None, CATALOGUE.quantities).columns for pair in HEADERS)
        wrong = [
            h for h, own in zip(HEADERS, columns, strict=True) if own[0].isdisjoint(entry.inputs[0])
        ]
        x, y = headers = wrong[done % len(wrong)]
        if answer_to(instance, headers, "none"):
            unclear += 1
            continue
        if other := answer_to(instance, headers, None):
            print(f"{entry.id} as {y} against {x}: {other}")
        found += other is None
        done += 1
    print(f"Of {done} clear laws, {found} come back. {unclear} others were missed with about=none.")


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        {"overlap": overlap, "misleading": misleading}[sys.argv[1]](*sys.argv[2:])
