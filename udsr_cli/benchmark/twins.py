"""A law's twin: the same structure with other signs and constants.

A twin depends on the seed and the law's name alone. It must be defined where the law is, and vary
about as much, which keeps out new poles and flat curves.
"""

import numpy as np
import sympy

from udsr_cli.benchmark.refit import free_constants
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.symbolic import to_sympy

ATTEMPTS = 200
TOLERANCE = 5  # the factor by which a twin's traits may differ from its law's


def twin(law: Formula, X: Floats, rng: np.random.Generator) -> Formula:
    """`X` covers the inputs' ranges. A law with nothing else to change changes its own sign."""
    y = law.evaluate(X)
    usual = _traits(law, X)
    leaves = _leaves(law, X)
    for attempt in range(ATTEMPTS):
        changed = _changed(law, 0.5 * (1 - attempt / ATTEMPTS), rng)  # ever fewer signs
        values, traits = changed.evaluate(X), _traits(changed, X)
        alike = (traits <= TOLERANCE * usual) & (usual <= TOLERANCE * traits)
        new = not np.allclose(np.abs(values), np.abs(y), atol=0)
        if new and np.isfinite(values).all() and alike.all() and _leaves(changed, X) >= leaves:
            return changed
    return -law


def _changed(law: Formula, flip: float, rng: np.random.Generator) -> Formula:
    def other(size: float) -> float:
        if size in range(1, 10):  # a twin should be no harder, so these stay whole
            return rng.choice([n for n in (size - 1, size + 1, size + 2) if n > 1])
        return float(f"{size * rng.uniform(1.1, 1.5) ** rng.choice([-1, 1]):.3g}")

    # A constant that stands in several places stays one.
    sizes = sorted(set(map(abs, law.constants)))
    new = {size: other(size) * (-1 if rng.random() < flip else 1) for size in sizes}
    opposite = {op.ADD: op.SUB, op.SUB: op.ADD}
    tokens = tuple(opposite.get(t, t) if rng.random() < flip else t for t in law.tokens)
    pairs = zip(law.constants, free_constants(law), strict=True)
    return Formula(tokens).with_constants(np.sign(c) * new[abs(c)] if f else c for c, f in pairs)


@np.errstate(all="ignore")
def _traits(law: Formula, X: Floats) -> Floats:
    """How much it varies, how far its extremes reach (a pole shows here), and each input's part."""
    y = law.evaluate(X)
    deviations = np.abs(y - np.median(y))
    others = (np.where(column, X[::-1], X) for column in np.eye(X.shape[1]))
    parts = [np.nanmedian(np.append(np.abs(law.evaluate(each) - y), 0)) for each in others]
    return np.array([np.median(np.abs(y)), deviations.max(), *parts]) / np.median(deviations)


def _leaves(law: Formula, X: Floats) -> int:
    """How often the inputs occur, once SymPy has cancelled what it can."""
    return int(to_sympy(law, sympy.symbols(f"x:{X.shape[1]}")).count(sympy.Symbol))
