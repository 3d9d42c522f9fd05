"""The verdict `sound`: an answer fits a measured table as well as its law, and is no wilder."""

import numpy as np

from udsr_cli.benchmark.protocol import Instance, between_neighbours
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula

VARIANCE_RATIO = 1.25
PLAIN_NUMBERS = {0.5, 1, 1.5, 2, 3}
_ALGEBRA = {op.ADD, op.SUB, op.MUL, op.DIV, op.POW, op.NEG, op.SQUARE, op.SQRT, op.RECIPROCAL}
_STEPS = 65  # from a row to its neighbour


def why_not_sound(model: Formula, instance: Instance) -> str | None:
    law, X, y = instance.law, instance.X, instance.y
    assert law is not None
    starts, ends = between_neighbours(X)

    def variance(formula: Formula) -> Floats:
        values, freedom = formula.evaluate(X), len(y) - _constants(formula)
        errors = np.log(values / y) if instance.scale == "log" else values - y
        return np.fmin(errors @ errors / max(freedom, 0), np.inf)  # infinite if undefined

    def turning_points(formula: Formula) -> int:
        values = formula.evaluate(np.unique(np.linspace(starts, ends, _STEPS))[:, None])
        rises = np.diff(values)
        rises = rises[np.abs(rises) > 1e-12 * np.abs(values[1:])]  # a plateau's rounding is no turn
        return int(np.count_nonzero(np.diff(rises > 0)))

    counts = [
        ("constants", _constants(model), _constants(law) + 1),
        ("nesting", _nesting(model), max(_nesting(law), 1)),
    ]
    if X.shape[1] == 1:
        counts.append(("turning points", turning_points(model), turning_points(law)))
    faults = []
    if variance(model) > VARIANCE_RATIO * variance(law):
        faults.append(f"{variance(model) / variance(law):.3g} times the law's variance")
    if _has_sinusoid(model) and not _has_sinusoid(law):
        faults.append("a sinusoid")
    if not _is_finite(model, starts, ends):
        faults.append("not finite between the rows")
    faults += [f"{what} {count}, over {most}" for what, count, most in counts if count > most]
    return "; ".join(faults) or None


def _constants(formula: Formula) -> int:
    """A number that stands in several places is one constant."""
    return len(set(map(abs, formula.constants)) - PLAIN_NUMBERS)


def _has_sinusoid(formula: Formula) -> bool:
    return not op.PERIODIC.isdisjoint(formula.tokens)


def _nesting(formula: Formula) -> int:
    """How deep its functions nest. Roots and fixed powers do not count, but 2**x does."""

    def on_operator(token: int, *depths: int) -> int:  # -1 stands for a number
        function = token not in _ALGEBRA or (token == op.POW and depths[1] >= 0)
        deepest = max(depths)
        return deepest + 1 if function and deepest >= 0 else deepest

    return formula.fold(lambda _: 0, lambda _: -1, on_operator)


def _is_finite(model: Formula, starts: Floats, ends: Floats) -> bool:
    """No grid hits a pole, so this closes in on the sharpest bend of each stretch."""
    limit = 1e3 * np.abs(model.evaluate(np.vstack([starts, ends]))).max()
    each = range(len(ends))
    for _ in range(8):
        points = np.linspace(starts, ends, _STEPS)
        values = model.evaluate(np.vstack(list(points))).reshape(_STEPS, -1)
        if not (np.isfinite(values) & (np.abs(values) <= limit)).all():
            return False
        bend = np.abs(np.diff(values, 2, axis=0)).argmax(axis=0)
        starts, ends = points[bend, each], points[bend + 2, each]
    return True
