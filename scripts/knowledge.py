"""Measures groups, counts and templates on generated tables, one core a table.

    python scripts/knowledge.py SUITE OUT.jsonl [--seconds 20] [--seeds 3] [--only TEXT ...]

SUITE is groups-1 or groups-10 (the percent of noise), binomial, poisson, or templates. The right
form is `udsr benchmark`'s same form, for each of the first groups. A table that OUT already holds
is not solved again.
"""

import argparse
import json
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from udsr_cli.benchmark.judge import why_missed
from udsr_cli.benchmark.protocol import Instance, make_instance
from udsr_cli.benchmark.suites import load_suite
from udsr_cli.data.labels import Groups
from udsr_cli.data.table import Table, table_from_arrays
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Formula, variable
from udsr_cli.expression.parsing import parse
from udsr_cli.expression.printing import to_text
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.runs.settings import make_settings
from udsr_cli.runs.solve import solve

GROUPS, GROUP_ROWS, JUDGED_GROUPS, LAWS = 10, 100, 2, 20
# The eight kinds of law of Tenachi et al. (2024), with other constants: the formula, and the ranges
# of the inputs and of the constants that vary. The noise is a share of each group's spread.
GROUPED = {
    "oscillator": ("{a}*cos(1.83*t + {b})", {"t": (0, 9)}, [(0.7, 3), (0.2, 2.9)]),
    "decay": ("{a}*exp(-t/{b})", {"t": (0.3, 6)}, [(0.5, 4), (1.1, 3.2)]),
    "free-fall": ("-1.86*t**2 + {a}*t + {b}", {"t": (0, 3)}, [(2, 9), (1, 12)]),
    "damped-a": ("exp(-{a}*t)*cos(2.17*t + {b})", {"t": (0, 8)}, [(0.15, 0.6), (0.2, 1.4)]),
    "damped-b": ("exp(-0.27*t)*cos({a}*t + {b})", {"t": (0, 8)}, [(0.9, 2.3), (0.2, 1.4)]),
    "photons": ("1/(exp(4.8*nu/{a}) - 1)", {"nu": (1, 5)}, [(3, 12)]),
    "ideal-gas": ("{a}*8.31*T/V", {"T": (1, 5), "V": (1, 5)}, [(0.6, 4.5)]),
    "terminal": ("sqrt(2*m*3.71/(0.82*A*{a}))", {"m": (1, 10), "A": (1, 5)}, [(0.8, 6)]),
}
TERMS = ["{u}", "{u}", "{u}**2", "{u}*{v}", "{u}/{v}", "log({u})", "1/{u}", "sin({w}*{u})"]
RATES = ["{a}*{u}", "{a}/{u}**2", "{a}*exp(-{w}*{u})", "{a}*{u}*{v}", "{a}*{u}/({w} + {u})"]


class Case(NamedTuple):
    name: str
    table: Table
    keys: dict[str, Any]
    instances: list[Instance]  # one, or one for each group that is judged


def instance(law: Formula, fresh: np.ndarray) -> Instance:
    y = law.evaluate(fresh)
    return Instance((), fresh, y, fresh, y, fresh, law, noisy=True)


def grouped(noise: float, seeds: int) -> Iterator[Case]:
    for seed in range(seeds):
        for k, (name, (text, inputs, constants)) in enumerate(GROUPED.items()):
            rng, ends = np.random.default_rng([seed, k]), np.transpose(list(inputs.values()))
            values = rng.uniform(*np.transpose(constants), (GROUPS, len(constants)))
            laws = [parse(text.format(a=v[0], b=v[-1]), list(inputs)) for v in values]
            X = rng.uniform(*ends, (GROUPS, GROUP_ROWS, len(inputs)))
            y = np.array([law.evaluate(own) for law, own in zip(laws, X, strict=True)])
            y += noise * y.std(axis=1)[:, None] * rng.normal(size=y.shape)
            groups = Groups.of("run", np.repeat(np.arange(GROUPS), GROUP_ROWS).astype(str))
            table = table_from_arrays(np.vstack(X), y.ravel(), list(inputs), groups=groups)
            fresh = rng.uniform(*ends, (500, len(inputs)))
            judged = [instance(law, fresh) for law in laws[:JUDGED_GROUPS]]
            yield Case(f"{name}/{seed}", table, {}, judged)


def counted(loss: str, first: int) -> Iterator[Case]:
    """One trial, or one unit of exposure, a row. Every second Poisson rate needs no link."""
    for k in range(first, first + LAWS):
        rng = np.random.default_rng([k, loss == "poisson"])
        names = ["x", "z", "v"][: 1 + k % 3]
        X, fresh = (rng.uniform(0.3, 5, (n, len(names))) for n in (3000, 500))
        is_rate, terms = loss == "poisson" and k % 2, []
        while len(terms) < max(len(names), 1 + k // 3 % 2) - (len(names) == 3 and k % 2):
            u, v = names[len(terms) % len(names)], names[(len(terms) + 1) % len(names)]
            pattern = rng.choice(
                [t for t in (RATES if is_rate else TERMS) if u != v or "v" not in t]
            )
            term = pattern.format(u=u, v=v, w=round(rng.uniform(0.8, 2.2), 2), a=1)
            if term not in terms:
                terms.append(term)
        columns = np.array([parse(term, names).evaluate(X) for term in terms])
        sizes = rng.uniform(0.7, 1.3, len(terms)) / columns.std(axis=1)
        if is_rate:
            sizes, level, link = 15 * sizes, rng.uniform(2, 6), "{}"
        else:
            sizes *= rng.choice([-1, 1], len(terms)) * (0.6 if loss == "poisson" else 1.8)
            level = rng.uniform(-0.7, 0.7) + 2 * (loss == "poisson") - np.median(sizes @ columns)
            link = "exp({})" if loss == "poisson" else "1/(1 + exp(-({})))"
        inner = " + ".join(f"{size:.3g}*({term})" for size, term in zip(sizes, terms, strict=True))
        law = parse(link.format(f"{level:.3g} + {inner}"), names)
        X = X[:1000] if loss == "poisson" else X
        f = law.evaluate(X)
        y = rng.poisson(f) if loss == "poisson" else rng.random(len(f)) < f
        yield Case(str(k), table_from_arrays(X, y, names), {"loss": loss}, [instance(law, fresh)])


def templates() -> Iterator[Case]:
    """The hole takes the place of the largest sub-tree of at most half of the nodes."""
    for case in load_suite("livermore2"):
        drawn = make_instance(case)
        assert drawn.law is not None
        tree, names = Subtrees(drawn.law), list(drawn.names)
        small = (n for n in tree.varying if 2 * (tree.ends[n] - n) <= len(drawn.law.tokens))
        node = max(small, key=lambda n: tree.ends[n] - n)
        call = f"f({', '.join(names[i] for i in sorted(tree[node].variables))})"
        template = to_text(tree.replaced(node, variable(len(names))), [*names, call])
        # Not `table_from_arrays`, so that a table which is refused counts as a miss.
        table = Table(drawn.X, drawn.y, None, drawn.names, drawn.names, "y")
        yield Case(case.name, table, {"template": template}, [replace(drawn, noisy=False)])


def measure(case: Case, seconds: float) -> dict[str, Any]:
    keys = {"budget.seconds": seconds, "threads": 1, "catalogue": "off", **case.keys}
    started = time.process_time()
    try:
        table_from_arrays(case.table.X, case.table.y)
        result = solve(case.table, make_settings(keys), strict=True)
    except UsageError as error:
        return {"name": case.name, "miss": str(error), **case.keys}
    cpu = time.process_time() - started
    formulas = result.best.model.curves[1:] or [result.best.formula] * JUDGED_GROUPS
    with np.errstate(all="ignore"):
        misses = [
            why_missed(formula, each)
            for formula, each in zip(formulas, case.instances, strict=False)
        ]
    return {
        "name": case.name,
        "miss": next(filter(None, misses), None),
        "seconds": round(result.seconds, 1),
        "cpu_seconds": round(cpu, 1),
        "law": to_text(case.instances[0].law, case.table.symbols, 3),
        "answer": result.text(result.best),
        "form": result.rivals[0].form,
        "varying": [each.name for each in result.best.parameters if each.varies],
        **case.keys,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite")
    parser.add_argument("out", type=Path)
    parser.add_argument("--seconds", type=float, default=20.0)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first", type=int, default=0, help="the first law of counts")
    parser.add_argument("--only", nargs="*", help="the tables to solve, by name")
    given = parser.parse_args()
    kind, _, percent = given.suite.partition("-")
    cases = {
        "groups": lambda: grouped(float(percent) / 100, given.seeds),
        "binomial": lambda: counted(kind, given.first),
        "poisson": lambda: counted(kind, given.first),
        "templates": templates,
    }[kind]()
    given.out.touch()
    records = [json.loads(line) for line in given.out.read_text().splitlines()]
    for case in cases:
        is_wanted = not given.only or case.name in given.only
        if is_wanted and all(record["name"] != case.name for record in records):
            records.append(measure(case, given.seconds))
            with given.out.open("a") as file:
                print(json.dumps(records[-1]), file=file)
    print(f"{sum(not record['miss'] for record in records)} of {len(records)} have the right form.")


if __name__ == "__main__":
    main()
