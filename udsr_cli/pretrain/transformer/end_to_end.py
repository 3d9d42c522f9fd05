"""The problem generator of Kamienny et al. (2022), with the ranges of TPSR's in-domain set."""

from functools import reduce
from random import Random

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, variable
from udsr_cli.pretrain.problems.pieces import Dice, Drawn

_EXTRA_BINARY = 5  # the most binary operators beyond the number of inputs
_MAX_UNARY = 5
_MAX_ARGUMENT_NODES = 5
_MAX_CLUSTERS = 9
_CUBE = -1  # in the place of a token
_UNARY_WEIGHTS = {
    op.SQRT: 5.0,
    **dict.fromkeys((op.SQUARE, op.RECIPROCAL), 3.0),
    **dict.fromkeys((op.ABS, op.LOG, op.EXP, op.SIN, op.COS, _CUBE), 1.0),
    **dict.fromkeys((op.TAN, op.ATAN), 0.2),
}
_LARGEST_TARGET = 1e100
_ATTEMPTS = 8

# A token, followed by its arguments.
_Tree = list


def draw_problem(d: int, points: int, rng: np.random.Generator) -> Drawn:
    """A formula in `d` inputs, standardised inputs on which it is defined, and its values."""
    X = draw_inputs(d, points, rng)
    formula, y = draw_formula(X, rng)
    return formula, X, y


def draw_formula(X: Floats, rng: np.random.Generator) -> tuple[Formula, Floats]:
    random = Dice(rng).random
    d = X.shape[1]
    while True:
        # A few formulas of the same counts are tried, since the functions often fail on the data.
        binary, unary = random.randint(d - 1, d + _EXTRA_BINARY), random.randint(0, _MAX_UNARY)
        for _ in range(_ATTEMPTS):
            formula = _draw_formula(d, binary, unary, random)
            y = formula.evaluate(X)
            if np.abs(y).max() < _LARGEST_TARGET and np.ptp(y) > 1e-9 * abs(y[0]):
                return formula, y


def draw_inputs(d: int, points: int, rng: np.random.Generator) -> Floats:
    """From a mixture of rotated clusters, which are all Gaussian or all uniform."""
    clusters = int(rng.integers(1, _MAX_CLUSTERS + 1))
    weights = rng.random(clusters)
    members = rng.choice(clusters, points, p=weights / weights.sum())
    gaussian = rng.random() < 0.5
    noise = rng.normal(size=(points, d)) if gaussian else rng.uniform(-1, 1, (points, d)) * 3**0.5
    rotations = np.linalg.qr(rng.normal(size=(clusters, d, d))).Q
    shapes = np.sqrt(rng.random((clusters, d, 1))) * rotations
    X = np.einsum("pi,pij->pj", noise, shapes[members]) + rng.normal(size=(clusters, d))[members]
    return (X - X.mean(axis=0)) / X.std(axis=0)


def _draw_formula(d: int, binary: int, unary: int, random: Random) -> Formula:
    # Rémy's method: a new fork above a random node makes every shape equally likely.
    root: _Tree = [op.VARIABLE]
    nodes = [root]
    for _ in range(binary):
        node, leaf = random.choice(nodes), [op.VARIABLE]
        arguments = [node.copy(), leaf]
        nodes += arguments
        random.shuffle(arguments)
        node[:] = [random.choice((op.ADD, op.SUB, op.MUL)), *arguments]
    leaves = [node for node in nodes if len(node) == 1]
    inputs = [*range(d), *random.choices(range(d), k=len(leaves) - d)]
    random.shuffle(inputs)
    for node, index in zip(leaves, inputs, strict=True):
        node[0] += index
    for token in random.choices(list(_UNARY_WEIGHTS), list(_UNARY_WEIGHTS.values()), k=unary):
        node = random.choice([node for node in nodes if _count(node) <= _MAX_ARGUMENT_NODES])
        nodes.append(node.copy())
        node[:] = [token, nodes[-1]]
    return _affine(root, random)


def _count(tree: _Tree) -> int:
    return 1 + sum(map(_count, tree[1:]))


def _constant(random: Random) -> float:
    return random.choice((-1, 1)) * random.randint(1, 999) / 10 ** random.randint(1, 3)


def _affine(tree: _Tree, random: Random) -> Formula:
    return _sum(tree, random) + _constant(random)


def _sum(tree: _Tree, random: Random) -> Formula:
    """With a coefficient for each summand."""
    if tree[0] in (op.ADD, op.SUB):
        return apply(tree[0], *(_sum(argument, random) for argument in tree[1:]))
    return _constant(random) * _factor(tree, random)


def _factor(tree: _Tree, random: Random) -> Formula:
    token, *arguments = tree
    if not arguments:
        return variable(token - op.VARIABLE)
    if token == op.MUL:
        return reduce(Formula.__mul__, (_factor(argument, random) for argument in arguments))
    if token in (op.ADD, op.SUB):
        return _sum(tree, random)
    argument = _affine(arguments[0], random)
    return argument**3 if token == _CUBE else apply(token, argument)
