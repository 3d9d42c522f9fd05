"""Write a list of laws that simplification and the closed forms miss, half of them in the lab.

    python scripts/compose_laws.py udsr_cli/benchmark/lists/composed.yaml --laws 200 --seed 0
    python scripts/compose_laws.py outputs/tuning.yaml --laws 100 --seed 1

A law has one or two curves of the sciences. This shares no code with the generators that the
networks learn from, and no search has a say in which laws are kept. What is missed depends on the
machine's speed, so the suite is the committed list. Tune on another seed's.
"""

import argparse
import re
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np

from udsr_cli.benchmark.cases import Case, Input, LabCase
from udsr_cli.benchmark.judge import why_missed
from udsr_cli.benchmark.protocol import LAB_NOISE, LAB_ROWS, make_instance
from udsr_cli.benchmark.refit import free_constants
from udsr_cli.data.table import table_from_arrays
from udsr_cli.errors import UsageError
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.expression.printing import to_text
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.runs.settings import BudgetSettings, Settings
from udsr_cli.runs.solve import run_stage
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.refine import refine

ROWS = 300
# For a positive u, which is scaled to about 1. Each {c} is a constant near 1.
CURVES = (
    *("exp(-{u})", "(1 - exp(-{u}))", "exp(-({u})**2)", "exp(-({u} - {c})**2)", "exp(-1/({u}))"),
    *("1/(1 + {u})", "1/(1 + ({u})**2)", "1/({c} + ({u} - {c})**2)", "1/(1 + {u})**2"),
    *("1/(1 + exp({u} - {c}))", "1/(exp({u}) - 1)", "log(1 + {u})"),
    *("sqrt(1 + {u})", "sqrt(1 + ({u})**2)", "1/sqrt(1 + ({u})**2)"),
    *("sin({u})", "cos({u})", "(1 + {c} + cos({u}))", "(1 + {c} + sin({u}))"),
)
ARGUMENTS = (*["{x}"] * 6, "{x}*{y}", "{x}*{y}", "{x}/{y}", "{x}/{y}", "{x}**2", "({x} + {c}*{y})")
JOINS = ("{a}*{b}", "{a}*{b}", "{a} + {k}*{b}", "{a} - {k}*{b}", "{a}/(1 + {k}*{b})", "nested")
FACTORS = ("{x}", "{x}", "{x}**2", "1/{x}", "{x}*{y}")
SECOND_CURVE = 0.5  # the share of the laws
# The most that the lab's noise may leave open of any constant, as a share of it.
LOOSEST = 0.15


class Composer:
    def __init__(self, random: Random) -> None:
        self.random = random
        lows = [random.choice([0.1, 0.2, 0.5, 1]) for _ in range(random.choice([1, 2, 2, 3, 3, 4]))]
        self.inputs = tuple(
            Input(f"x{i}", low, random.choice([3, 4, 5, 8])) for i, low in enumerate(lows, 1)
        )
        self.names = [each.name for each in self.inputs]
        rng = np.random.default_rng(random.getrandbits(32))
        self.X = np.column_stack([each.draw(LAB_ROWS, rng) for each in self.inputs])

    def size(self, text: str) -> float:
        return float(np.median(np.abs(parse(text, self.names).evaluate(self.X))))

    def near(self, value: float, spread: float = 2.0) -> str:
        return f"{value * spread ** self.random.uniform(-1, 1):.3g}"

    def filled(self, patterns: tuple[str, ...]) -> str:
        patterns = tuple(p for p in patterns if "{y}" not in p or len(self.names) > 1)
        x, y, *_ = self.random.sample(self.names, len(self.names)) * 2
        return self.random.choice(patterns).format(x=x, y=y, c=self.near(1))

    def curve(self, argument: str) -> str:
        curve = self.random.choice(CURVES)
        turns = 2.5 if re.search("sin|cos", curve) else 1.2
        u = f"{self.near(turns / self.size(argument))}*{argument}"
        return re.sub("{c}", lambda _: self.near(1.2, 1.6), curve).format(u=u)

    def term(self) -> str:
        curve = self.curve(self.filled(ARGUMENTS))
        return f"({self.filled(FACTORS)}*{curve})" if self.random.random() < 0.4 else f"({curve})"

    def law(self) -> str:
        a, join = self.term(), self.random.choice(JOINS)
        b = self.term() if self.random.random() < SECOND_CURVE else f"({self.filled(FACTORS)})"
        k = self.near((1 if "/" in join else self.size(a)) / self.size(b))
        whole = self.curve(a) if join == "nested" else join.format(a=a, b=b, k=k)
        return to_text(parse(f"{self.near(2, 4)}*({whole})", self.names), self.names, 6)


def is_fair(text: str, composer: Composer) -> bool:
    """Whether it uses every input, has no pole, and has constants that the lab's rows can fix."""
    law, rng = parse(text, composer.names), np.random.default_rng(0)
    dense = law.evaluate(np.column_stack([each.draw(5000, rng) for each in composer.inputs]))
    is_bounded = np.abs(dense).max() < 30 * np.median(np.abs(dense))
    if len(law.variables) < len(composer.names) or not is_bounded:
        return False
    y, constants = law.evaluate(composer.X), np.array(law.constants)
    moves = np.eye(len(constants))[np.array(free_constants(law)) & (np.abs(constants) != 1)]
    moved = [law.with_constants(constants * (1 + 1e-6 * move)) for move in moves]
    slopes = np.array([(each.evaluate(composer.X) - y) / 1e-6 for each in moved])
    slopes /= np.maximum(np.abs(y), 0.1 * np.median(np.abs(y)))
    return np.linalg.svd(slopes, compute_uv=False)[-1] > LAB_NOISE / LOOSEST


def is_missed(case: Case) -> bool:
    """Under noise the law must also outscore what was found, or no search could do better."""
    instance = make_instance(case)
    X, y, law = instance.X, instance.y, instance.law
    table = table_from_arrays(X, y, instance.names, target="target")
    settings = replace(Settings(), catalogue="off", threads=1, budget=BudgetSettings(2.5, None))
    with TemporaryDirectory() as folder:
        for stage in ("simplify", "linear"):
            run_stage(stage, table, settings, Path(folder))
        found = run_stage("combine", table, settings, Path(folder)).best.formula
    if not why_missed(found, instance):
        return False
    front = CurveFront(make_problem(X, y, split_rows(len(y), np.random.default_rng(0))), Limits())
    refine(front, found, "closed forms")
    refine(front, law, "law")
    return not instance.noisy or not why_missed(front.best.formula, instance)


@np.errstate(all="ignore")
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--laws", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    lines = [
        f"# Written by scripts/compose_laws.py, with --seed {arguments.seed}.",
        "format_version: 1",
        "laws:",
    ]
    random, tried = Random(arguments.seed), 0
    for kind, number in ((k, n) for k in ("exact", "lab") for n in range(arguments.laws // 2)):
        while True:
            composer = Composer(random)
            try:
                text = composer.law()
                if not is_fair(text, composer):
                    continue
            except (UsageError, ArithmeticError, np.linalg.LinAlgError):
                continue
            name, tried = f"{kind}_{number:03}", tried + 1
            case = (LabCase if kind == "lab" else Case)(name, "", text, composer.inputs, rows=ROWS)
            if is_missed(case):
                break
        ranges = ", ".join(f"{each.name}: [{each.low}, {each.high}]" for each in composer.inputs)
        lines += [f"  - name: {name}", f"    formula: {text}", f"    inputs: {{{ranges}}}"]
        lines.append("    lab: on" if kind == "lab" else f"    rows: {ROWS}")
        print(tried, name, text, flush=True)
    arguments.out.write_text("\n".join([*lines, ""]))


if __name__ == "__main__":
    main()
