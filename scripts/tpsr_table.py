"""TPSR's figures in one process, without the judge's SymPy, as rows for docs/results.md.

    python scripts/tpsr_table.py feynman --evaluations 200 lam=0.1 strategy=beam,candidates=30

Each further argument is one row: keys of the `tpsr` section, joined by commas. A row that
begins with `paper,` starts from `preset=tpsr_paper`.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import time

import numpy as np

from udsr_cli.benchmark.protocol import make_instance
from udsr_cli.benchmark.suites import load_suite
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.proposers.decoding.search import Decode
from udsr_cli.proposers.decoding.settings import TpsrSettings
from udsr_cli.proposers.warm_up import prepare_kernels
from udsr_cli.runs.settings import make_settings
from udsr_cli.selection.curve_front import CurveFront


@np.errstate(all="ignore")
def r2(formula, instance):
    misses = formula.evaluate(instance.X_test) - instance.y_test
    return max(np.nan_to_num(1 - np.mean(misses**2) / instance.y_test.var()), 0)


def measure(instances, settings, evaluations):
    """`instances` are one problem's, at each test scale."""
    rng, first, started = np.random.default_rng(0), instances[0], time.process_time()
    front = CurveFront(make_problem(first.X, first.y, split_rows(len(first.y), rng)), Limits())
    Decode(front, settings, rng).run(budget := Budget(evaluations=evaluations))
    seconds, best = time.process_time() - started, front.best
    return best.exact, best.size, budget.spent, seconds, *(r2(best.formula, i) for i in instances)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["feynman", "synthetic"])
    parser.add_argument("rows", nargs="+")
    parser.add_argument("--first", type=int, help="take this many problems")
    parser.add_argument("--every", type=int, help="take every nth problem")
    parser.add_argument("--evaluations", type=int, help="the most candidates for a problem")
    arguments = parser.parse_intermixed_args()
    scales = (1, 2, 4, 8, 16) if arguments.suite == "synthetic" else (1,)
    cases = load_suite(arguments.suite)[: arguments.first : arguments.every]
    problems = [[make_instance(case, test_scale=scale) for scale in scales] for case in cases]
    prepare_kernels("search", print)
    measure(problems[0], TpsrSettings(), 3)

    print(f"{len(problems)} problems of {arguments.suite}. R² > 0.99 is at σ in {scales}.")
    print("| | R² > 0.99 | Mean R² | Exact | Mean size | Candidates | CPU s: mean, median |")
    for row in arguments.rows:
        pairs = [pair.split("=") for pair in row.removeprefix("paper,").split(",")]
        preset = "tpsr_paper" if row.startswith("paper,") else "default"
        settings = make_settings({f"tpsr.{key}": value for key, value in pairs}, preset).tpsr
        results = [measure(problem, settings, arguments.evaluations) for problem in problems]
        exact, size, spent, seconds, *scores = np.array(results).T
        print(
            f"| {row} | {', '.join(f'{np.mean(s > 0.99):.3f}' for s in scores)}",
            f"{scores[0].mean():.3f} | {exact.mean():.3f} | {size.mean():.1f} | {spent.mean():.0f}",
            f"{seconds.mean():.2f}, {np.median(seconds):.2f} |",
            sep=" | ",
            flush=True,
        )


if __name__ == "__main__":
    main()
