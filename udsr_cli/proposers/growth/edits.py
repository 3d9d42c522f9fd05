"""Edits to a fitted formula: the grafts that its residuals ask for, cuts, and random changes."""

from collections.abc import Iterator

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, constant, variable
from udsr_cli.proposers.growth.products import power_grafts, product_grafts
from udsr_cli.proposers.growth.shapes import Shapes
from udsr_cli.proposers.growth.sites import TRIED, Grafts, sites_of
from udsr_cli.proposers.growth.tangent import Tangent
from udsr_cli.selection.moves import flattened, refitted

_MOST_INPUTS = 24
_LONGEST_ARGUMENT = 12
_ARGUMENTS, _CURVES = 48, 10  # screened at once: this many curves of each argument
_AT_THE_ROOT = 0.6


class Editor:
    def __init__(self, columns: Floats, shapes: Shapes, rng: np.random.Generator) -> None:
        self._columns, self._shapes, self._rng = columns, shapes, rng

    def plain_grafts(self, at: Tangent, price: float) -> Grafts:
        """The best grafts of a constant, an input or a part of the formula, at any site.

        `price` is what a node costs, in units of the squared error's logarithm.
        """
        parts, values = self._parts(at)
        parts = [constant(1.0), *parts]
        values = np.vstack([np.ones(values.shape[1]), values / np.abs(values).max(axis=1)[:, None]])
        sites = sites_of(at)
        yield len(sites) * len(parts)
        gains = at.gains(np.array([site.direction(at) for site in sites]), values)
        nodes = np.array([len(part.tokens) + 1 if part.variables else 0 for part in parts])
        worth = -np.log1p(-gains) - price * nodes
        order = np.argsort(-np.where(gains > 0, worth, -np.inf), axis=None)[:TRIED]
        chosen = [np.unravel_index(k, worth.shape) for k in order if gains.flat[k] > 0]
        return [sites[s].grafted(at, 0.0 * parts[p] if p else constant(0.0)) for s, p in chosen]

    def product_and_power_grafts(self, at: Tangent, price: float) -> Grafts:
        return (yield from product_grafts(at, *self._parts(at), price)) + power_grafts(at, price)

    def curved_grafts(self, at: Tangent, price: float) -> Grafts:
        """The best of many random curves of random arguments, at one site."""
        yield _ARGUMENTS * _CURVES
        rng, shapes, sites = self._rng, self._shapes, sites_of(at)
        site = sites[0 if rng.random() < _AT_THE_ROOT else rng.integers(len(sites))]
        arguments = _Arguments(*self._parts(at), rng)
        curves = rng.integers(len(shapes.curves), size=(_ARGUMENTS, _CURVES))
        features = shapes.evaluate(
            curves.ravel(), np.repeat(np.arange(_ARGUMENTS), _CURVES), arguments.values
        )
        gains = at.gains(site.direction(at)[None], features, shifted=True).reshape(curves.shape)
        nodes = shapes.nodes[curves] + arguments.nodes[:, None]
        # At half price, since a random curve gains more once its rates have been fitted.
        worth = np.where(gains > 0, -np.log1p(-gains) - 0.5 * price * nodes, -np.inf)
        grafts = []
        for k in np.argsort(-worth.max(axis=1))[:TRIED]:
            if np.isfinite(worth[k].max()):
                curve = shapes.curves[curves[k, worth[k].argmax()]]
                graft = 0.0 * algebra.tidy(curve.substitute([arguments.formula(k)]))
                grafts.append(site.grafted(at, graft + 0.0))
        return grafts

    def cuts(self, at: Tangent, price: float) -> Iterator[Formula]:
        """Shorter formulas, without one of the constants that matter least."""
        for k in np.argsort(at.losses)[:TRIED]:
            if not at.losses[k] < 20 * price:
                return
            for cut in _without_constant(at, int(at.free[k])):
                saved = max(len(at.formula.tokens) - len(cut.tokens), 2)
                if at.losses[k] < 1.5 * price * saved:
                    yield cut

    def shaken(self, at: Tangent) -> Formula:
        """A random change, to leave a local optimum: a part goes, or gets another curve."""
        rng, tree, tokens = self._rng, at.tree, at.formula.tokens
        if not tree.varying:
            return at.formula
        node = tree.varying[rng.integers(len(tree.varying))]
        if rng.random() < 0.5:
            return flattened(at.trace, at.tree, node)
        inner = node + 1 if op.arity(tokens[node]) == 1 else node
        arguments = _Arguments([tree[inner]], at.values[inner][None], rng, simple=True)
        curves = rng.integers(len(self._shapes.curves), size=_ARGUMENTS)
        features = self._shapes.evaluate(curves, np.arange(_ARGUMENTS), arguments.values)
        # Of these, the one that is most like the part without being the same.
        weights = at.adjoints[node] ** 2 / (at.adjoints[node] @ at.adjoints[node])
        a, b = features - (features @ weights)[:, None], at.values[node] - at.values[node] @ weights
        likeness = (a @ (weights * b)) ** 2 / (a**2 @ weights * (b**2 @ weights))
        k = int(np.where(likeness < 0.999, likeness, 0)[:8].argmax())
        curve = self._shapes.curves[curves[k]].substitute([arguments.formula(k)])
        return refitted(at.trace, at.tree, node, curve, features[k])

    def _parts(self, at: Tangent) -> tuple[list[Formula], Floats]:
        """Some of the inputs, and the formula's short subtrees, with their values."""
        tree, tokens = at.tree, at.formula.tokens
        inputs = self._rng.permutation(len(self._columns))[:_MOST_INPUTS].tolist()
        inputs = sorted({*inputs, *at.formula.variables})
        nodes = [
            i
            for i in tree.varying
            if 1 < tree.ends[i] - i <= _LONGEST_ARGUMENT
            and not (tokens[i] in (op.MUL, op.ADD) and tokens[i + 1] == op.CONST)
        ]
        parts = [*map(variable, inputs), *(tree[i] for i in nodes)]
        return parts, np.vstack([self._columns[inputs], at.values[nodes]])


class _Arguments:
    """Random arguments for curves: a part, or the sum or the product of two.

    Each part is scaled to its spread, and measured from its value on a random row or from zero.
    So the search does not depend on a table's units or origins.
    """

    def __init__(
        self, parts: list[Formula], values: Floats, rng: np.random.Generator, simple: bool = False
    ) -> None:
        self._parts = parts
        sizes = np.array([len(part.tokens) for part in parts])
        chances = np.where(sizes == 1, 1.0, 0.3)
        self._pairs = pairs = rng.choice(len(parts), (2, _ARGUMENTS), p=chances / chances.sum())
        self._origins = values[pairs, rng.integers(values.shape[1], size=pairs.shape)]
        self._origins *= rng.random(pairs.shape) < 0.75
        self._scales = 1 / values.std(axis=1)[pairs]
        self._scales[1] *= rng.normal(size=_ARGUMENTS) if not simple else 1
        self._kinds = np.zeros(_ARGUMENTS, int) if simple else rng.integers(3, size=_ARGUMENTS)
        self._scales[1, self._kinds == 2] = 1 / values.std(axis=1)[pairs[1, self._kinds == 2]]
        a, b = (values[pairs] - self._origins[..., None]) * self._scales[..., None]
        a[self._kinds == 1] += b[self._kinds == 1]
        a[self._kinds == 2] *= b[self._kinds == 2]
        self.values = a
        self.nodes = sizes[pairs[0]] + (self._kinds > 0) * (sizes[pairs[1]] + 3)

    def formula(self, k: int) -> Formula:
        a, b = (
            (self._parts[self._pairs[side, k]] - self._origins[side, k]) * self._scales[side, k]
            for side in (0, 1)
        )
        return (a, a + b, a * b)[self._kinds[k]]


def _without_constant(at: Tangent, node: int) -> Iterator[Formula]:
    tree, tokens = at.tree, at.formula.tokens
    # It is zero, and takes its term with it.
    term, parent = node, tree.parents[node]
    while parent >= 0 and (
        tokens[parent] == op.MUL or (tokens[parent] == op.DIV and term == parent + 1)
    ):
        term, parent = parent, tree.parents[parent]
    if parent >= 0 and tokens[parent] in (op.ADD, op.SUB):
        rest = tree[tree.ends[term] if term == parent + 1 else parent + 1]
        negated = tokens[parent] == op.SUB and term == parent + 1
        yield tree.replaced(parent, -rest if negated else rest)
        # Or it may as well be infinite, and the rest of its sum goes.
        if parent:
            yield flattened(at.trace, at.tree, parent)
    # Or it is the rate of a curve that is nearly straight.
    while parent >= 0 and (op.arity(tokens[parent]) == 2 or tokens[parent] == op.NEG):
        parent = tree.parents[parent]
    if parent >= 0:
        yield refitted(at.trace, at.tree, parent, tree[parent + 1], at.values[parent + 1])
