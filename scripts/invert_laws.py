"""Solve each law of a suite for one of its inputs, and write the list of the solutions.

    python scripts/invert_laws.py udsr_cli/benchmark/lists/inverted.yaml

A law's inputs are tried in the order of their hashes. The first is taken for which SymPy has a
solution that gives the input back over the law's whole ranges, and is no product of powers.
A law with no such input is left out. No search has a say.
"""

import argparse
import hashlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import sympy

from udsr_cli.benchmark.cases import Case
from udsr_cli.benchmark.inverted import VALUE
from udsr_cli.benchmark.suites import load_suite
from udsr_cli.expression.parsing import parse
from udsr_cli.expression.symbolic import count_nodes, from_sympy, to_sympy

ROWS = 20_000


def is_product(expression: sympy.Expr) -> bool:
    if expression.is_Mul:
        return all(map(is_product, expression.args))
    if expression.is_Pow:
        return is_product(expression.base) and expression.exp.is_number
    return expression.is_Symbol or expression.is_number


def solved_for(law: Case, place: int) -> sympy.Expr | None:
    """The shortest spelling of the input in terms of the others and the law's value, if any."""
    names = [each.name for each in law.inputs]
    formula = parse(law.formula, names)
    X = law.draw(ROWS, np.random.default_rng(0))
    X = np.column_stack([X, formula.evaluate(X)])
    X = X[np.isfinite(X[:, -1])]
    symbols = [
        sympy.Symbol(name, **{"positive" if column.min() > 0 else "real": True})
        for name, column in zip([*names, VALUE], X.T, strict=True)
    ]

    def holds(solution: sympy.Expr) -> bool:
        with suppress(ValueError):
            return np.allclose(from_sympy(solution, symbols).evaluate(X), X[:, place], rtol=1e-6)
        return False

    equation = to_sympy(formula, symbols) - symbols[-1]
    options = {"check": False, "simplify": False, "cubics": False, "quartics": False}
    with suppress(NotImplementedError):
        for solution in filter(holds, sympy.solve(equation, symbols[place], **options)):
            rewritings = sympy.simplify, sympy.factor, sympy.expand
            spellings = [solution, *(rewrite(solution) for rewrite in rewritings)]
            return min(filter(holds, spellings), key=count_nodes)
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--suite", default="feynman")
    parser.add_argument("--seed", type=int, default=0, help="another one picks other inputs")
    arguments = parser.parse_args()
    lines = [f"# Written by scripts/invert_laws.py, with --seed {arguments.seed}."]
    for law in load_suite(arguments.suite):
        if VALUE in (each.name for each in law.inputs):
            continue
        keys = [f"{arguments.seed} {law.name} {each.name}".encode() for each in law.inputs]
        for place in sorted(range(len(keys)), key=lambda i: hashlib.sha256(keys[i]).digest()):
            solution = solved_for(law, place)
            if solution is not None and not is_product(solution):
                target = law.inputs[place].name
                lines += [f"{law.name}:", f"  target: {target}", f"  solution: {solution}"]
                break
    arguments.out.write_text("\n".join([*lines, ""]))


if __name__ == "__main__":
    main()
