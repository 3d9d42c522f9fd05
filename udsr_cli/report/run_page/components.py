"""Splits a composite such as `3*gaussian + line` into its parts, so that each can be drawn."""

import re

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.models.curve import Curve
from udsr_cli.runs.reported_fit import ReportedFit


def components(fit: ReportedFit, X: Floats, group: int) -> list[tuple[str, Floats]]:
    """Each part's title and its values on `X`. Empty unless the fit is a sum of parts.

    The background, which is linear in its parameters, comes last. The others stand on it.
    """
    curve = fit.written
    assert isinstance(curve, Curve)
    count = sum(int(re.findall(r"^\s*(\d*)", term)[0] or 1) for term in (fit.id or "").split("+"))
    # The parts were added from the left, so the formula begins with all the additions.
    if count == 1 or curve.formula.tokens[: count - 1] != (op.ADD,) * (count - 1):
        return []
    tree = Subtrees(curve.curves[group + 1 if curve.varying else 0])
    background: list[tuple[str, Floats]] = []
    others: list[tuple[str, Floats]] = []
    seen: set[int] = set()  # parameters
    node, first = count - 1, 0  # where the next part begins among the tokens, and the constants
    for _ in range(count):
        part = tree[node]
        slots = curve.slots[first : first + len(part.constants)]
        used = {abs(slot) - 1 for slot in slots if slot}
        own = sorted(used - seen)  # a tied parameter is named for the first part that has it
        title = " × ".join(dict.fromkeys(curve.meanings[k].split(": ")[0] for k in own))
        (background if used <= set(curve.linear) else others).append((title, part.evaluate(X)))
        node, first = tree.ends[node], first + len(slots)
        seen |= used
    level = sum((values for _, values in background), np.zeros(len(X)))
    titles = " + ".join(title for title, _ in background)
    raised = [(title, level + values) for title, values in others]
    return [*raised, (titles, level)] if background else raised
