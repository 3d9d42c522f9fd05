"""What a good fit leaves to explain, for the model to read in the place of the target.

The fit keeps its surer parts and gets a hole, at its top or inside one of its functions. So the
model fills what peeling has left, and on a short table it writes the answer's neighbours.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, constant, variable
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.expression.terms import signed_factors, total, varying_terms
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.selection.curve_front import CurveFront

_LONGEST = 40  # tokens. A longer fit is a series, whose residuals hold no law.
_INSIDE = 0.35  # the chance of a hole inside a function or a denominator, where there is one
_WHOLE = 0.3  # the chance that none of the parts around the hole is left out
_NEAR_ZERO = 0.2  # the share of the rows that are not divided by a factor which changes its sign
_LEAST_DEFINED = 0.5  # the share of the rows on which the hole's value must be known


class Gapped(NamedTuple):
    """A formula with a hole. A constant stands in it."""

    formula: Formula
    hole: int  # its node

    @property
    def is_inner(self) -> bool:
        """Whether the hole is not simply a further term."""
        return _path(self.formula, self.hole) != [0, self.hole] or self.formula.tokens[0] != op.ADD

    def filled(self, part: Formula) -> Formula:
        return Subtrees(self.formula).replaced(self.hole, part)

    def over(self, columns: Sequence[int]) -> "Gapped":
        """For a table of just these columns."""
        inputs = {column: variable(i) for i, column in enumerate(columns)}
        return Gapped(self.formula.fold(inputs.__getitem__, constant, apply), self.hole)

    @np.errstate(all="ignore")
    def remainder(self, rows: Rows) -> Rows | None:
        """With the hole's value as their target. None if that is seldom defined, or constant."""
        tree, y, is_usable = Subtrees(self.formula), rows.y, np.ones(len(rows), bool)
        for node, child in pairwise(_path(self.formula, self.hole)):
            token, arguments = self.formula.tokens[node], tree.arguments(node)
            side = arguments.index(child)
            other = tree[arguments[-1 - side]].evaluate(rows.X)
            if token == op.MUL and other.min() <= 0 <= other.max():
                is_usable &= np.abs(other) >= np.quantile(np.abs(other), _NEAR_ZERO)
            y = op.OPERATORS[token].inverses[side](y, other)
        is_usable &= np.isfinite(y)
        if is_usable.mean() < _LEAST_DEFINED or not np.ptp(y[is_usable]):
            return None
        return replace(rows.take(is_usable), y=y[is_usable])


def draw_gapped(front: CurveFront, rng: np.random.Generator) -> Gapped | None:
    """One of the front's fits, less some of its terms or factors, since any may be a stand-in."""
    fits = [
        fit
        for fit in front.members
        if fit.formula.variables and len(fit.formula.tokens) <= _LONGEST
    ]
    if not fits or not front.limits.allows(op.ADD, op.MUL):
        return None
    # The later members fit better, and the earlier have fewer wrong parts.
    formula = fits[rng.integers(len(fits), size=2).max()].formula
    tree, inner = Subtrees(formula), _inner_nodes(formula)
    node = int(rng.choice(inner)) if inner and rng.random() < _INSIDE else 0
    join, kept = _kept(tree[node], rng)
    return Gapped(tree.replaced(node, apply(join, kept, constant(1))), node + 1 + len(kept.tokens))


def _kept(formula: Formula, rng: np.random.Generator) -> tuple[int, Formula]:
    """ADD and some of its terms, or MUL and some of its factors."""
    terms = varying_terms(formula)
    if rng.random() < (0.75 if len(terms) > 1 else 0.25):
        return op.ADD, total(_some(terms, rng))
    kept = constant(1)
    factors = signed_factors(terms[0] if len(terms) == 1 else formula)
    for power, factor in _some([pair for pair in factors if pair[1].variables], rng):
        kept = kept * factor if power > 0 else kept / factor
    return op.MUL, kept


def _some(parts: list[Any], rng: np.random.Generator) -> list[Any]:
    count = len(parts) if rng.random() < _WHOLE else rng.integers(1, max(len(parts), 2))
    return [parts[i] for i in np.sort(rng.permutation(len(parts))[:count])]


def _inner_nodes(formula: Formula) -> list[int]:
    """The functions' arguments and the denominators, down to which the target can be inverted."""
    tree, tokens, found = Subtrees(formula), formula.tokens, []
    for node in tree.varying[1:]:
        above, parent = _path(formula, node)[:-1], tree.parents[node]
        is_inner = op.arity(tokens[parent]) == 1 or (tokens[parent] == op.DIV and node > parent + 1)
        if is_inner and all(
            tokens[i] < op.DEFINED and op.OPERATORS[tokens[i]].inverses for i in above
        ):
            found.append(node)
    return found


def _path(formula: Formula, node: int) -> list[int]:
    """From the root to that node."""
    parents, path = Subtrees(formula).parents, [node]
    while path[0]:
        path.insert(0, parents[path[0]])
    return path
