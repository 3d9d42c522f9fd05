"""Kernels that fit and score a population, and remember what they found."""

import math
from typing import NamedTuple

import numpy as np
from numba import boolean, int64
from numpy.typing import NDArray

from udsr_cli.expression.compilation import entry_point, inlined, kernel
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.interpreter import (
    Ints,
    Tokens,
    arity,
    find_ends,
    node_values,
    second_argument,
)
from udsr_cli.expression.operators import ADD, CONST, DIV, LINEAR, LOG, MUL, ONE, POW, SUB, VARIABLE
from udsr_cli.expression.row_kernels import assign
from udsr_cli.fitting import least_squares as ls
from udsr_cli.fitting import linear_algebra as la
from udsr_cli.proposers.dsr_gp.linear_token import LinearBasis, LinearWorkspace, solve_linear
from udsr_cli.proposers.dsr_gp.population import Population, copy_member
from udsr_cli.proposers.dsr_gp.precision import is_doubtful
from udsr_cli.proposers.dsr_gp.streams import Stream, mix, open_stream, uniform
from udsr_cli.selection.bound import NODE_NATS, compiled_bound


class Rules(NamedTuple):
    iterations: int
    least_gain: float
    scale_terms: bool
    # Whether a tree is fitted as the logarithm of a product, times powers of these inputs.
    scale_factors: bool
    inputs: Ints
    scaled_starts: bool
    restart_probability: float
    prices: Floats  # see `selection.bound`
    per_nat: float
    tolerance: float


class Memory(NamedTuple):
    """The best fit of each tree seen lately, in a table indexed by the low bits of its key."""

    keys: NDArray[np.uint64]
    errors: Floats
    sizes: Ints
    fitness: Floats
    constants: Floats


class Scratch(NamedTuple):
    fitting: ls.Workspace
    linear: LinearWorkspace
    stream: Stream
    tokens: Tokens  # the tree as it was last fitted
    values: Floats


@inlined
def _key(tokens: Tokens) -> np.uint64:
    key = np.uint64(0xCBF29CE484222325)
    for token in tokens:
        key = (key ^ np.uint64(token + 1)) * np.uint64(0x100000001B3)
    return mix(key)


@inlined
def _place(memory: Memory, key: np.uint64) -> int:
    return int64(key & np.uint64(len(memory.keys) - 1))


@kernel
def _starting_value(parent: int, beside: Floats, stream: Stream) -> float:
    """A constant that neither swamps what it acts on nor vanishes beside it."""
    if parent == POW:
        exponent = 7 * uniform(stream) - 3
        return math.floor(exponent + 0.5) if uniform(stream) < 0.5 else exponent
    scale = math.sqrt(la.squared_length(beside) / len(beside))
    scale = scale if 0 < scale < math.inf else 1.0
    sign = 1.0 if uniform(stream) < 0.6 else -1.0
    if parent == ADD or parent == SUB:
        return sign * scale * math.exp(2.5 * uniform(stream) - 1.5)
    size = math.exp(4 * uniform(stream) - 1.5)
    return sign * (size / scale if parent == MUL else scale / size)


@kernel
def _first_pass(
    tokens: Tokens, values: Floats, sample: ls.Sample, work: ls.Workspace, stream: Stream
) -> None:
    """Fill the tape beside the path to LINEAR, which `moving` marks, and start new constants."""
    rows = len(sample.y)
    for i in range(len(tokens) - 1, -1, -1):
        work.moving[i] = tokens[i] == LINEAR
        if arity(tokens[i]):
            first, second = i + 1, second_argument(tokens, work.ends, i)
            work.moving[i] = work.moving[first] or work.moving[second]
            for child, other in ((first, second), (second, first)):
                if tokens[child] == CONST and math.isnan(values[child]):
                    beside = node_values(tokens, other, sample.columns, 0, rows, work.tape)
                    value = 1.0 if work.moving[i] else _starting_value(tokens[i], beside, stream)
                    values[child] = value
                    assign(work.tape[child], value)
        elif i == 0 and math.isnan(values[0]):
            values[0] = 1.0
        if not work.moving[i]:
            ls.fill_node(tokens, values, i, sample, work)


@kernel
def _hold_factors(tokens: Tokens, root: int, work: ls.Workspace) -> None:
    """A term gets a coefficient anyway, so its own constant factors need no fitting."""
    i = root
    while i < work.ends[root]:
        if tokens[i] == MUL or tokens[i] == DIV:
            i += 1
        else:
            work.moving[i] = False
            i = work.ends[i]


@kernel
def _spell(tree: Tokens, values: Floats, rules: Rules, scratch: Scratch) -> int:
    """Copy the tree to the scratch, under `scale_factors` as a sum of logs. Returns its length."""
    tokens, length, next_factor = scratch.tokens, 0, 0
    find_ends(tree, scratch.fitting.ends)
    for index in rules.inputs:
        tokens[length], tokens[length + 1], tokens[length + 2] = ADD, LOG, VARIABLE + index
        length += 3
    for i, token in enumerate(tree):
        if rules.scale_factors and i == next_factor:
            if token == MUL or token == DIV:
                token, next_factor = ADD, i + 1
            else:
                tokens[length], next_factor = LOG, scratch.fitting.ends[i]
                length += token != CONST
        tokens[length] = ONE if rules.scale_factors and token == LINEAR else token
        scratch.values[length] = values[i]
        length += 1
    return length


@kernel
def _fit_tree(
    tree: Tokens,
    found: Floats,
    rules: Rules,
    sample: ls.Sample,
    basis: LinearBasis,
    scratch: Scratch,
) -> tuple[float, float, int, int]:
    """The error, the fitness, the price in nodes, and how many terms were given coefficients.

    The error is NaN if it takes double precision to tell.
    """
    work, n_terms, fitted, nats = scratch.fitting, 0, 0, 0.0
    tokens, values = scratch.tokens[: _spell(tree, found, rules, scratch)], scratch.values
    find_ends(tokens, work.ends)
    _first_pass(tokens, values, sample, work, scratch.stream)
    has_linear = work.moving[0]
    if has_linear:
        nats = rules.prices[VARIABLE] * solve_linear(tokens, sample, basis, work, scratch.linear)
        for beta in scratch.linear.beta:
            fitted += beta != 0
        ls.forward(tokens, values, boolean(False), sample, work)
    for i, token in enumerate(tokens):
        work.moving[i] = token == CONST and not has_linear
    if rules.scale_terms and not has_linear:
        n_terms = ls.find_terms(tokens, work.ends, work.terms)
        fitted += n_terms - len(rules.inputs)
        for k in range(n_terms):
            _hold_factors(tokens, work.terms[k], work)
    error = ls.fit(tokens, values, n_terms, rules.iterations, rules.least_gain, sample, work)
    nats += fitted * rules.prices[CONST]
    place = 0
    for i, token in enumerate(tree):
        nats += rules.prices[min(token, VARIABLE)]
        if token == CONST:
            while tokens[place] != CONST:
                place += 1
            found[i], place, fitted = values[place], place + 1, fitted + 1
    fitness = compiled_bound(max(error, rules.tolerance), nats, fitted, rules.per_nat)
    if la.is_single(sample.y) and is_doubtful(tokens, error, n_terms, sample, work):
        error = math.nan
    return error, fitness, int(nats / NODE_NATS), n_terms


@entry_point
def score(
    population: Population,
    start: int,
    stop: int,
    seed: int,
    doubtful_only: bool,
    rules: Rules,
    sample: ls.Sample,
    basis: LinearBasis,
    memory: Memory,
    scratch: Scratch,
) -> int:
    """Returns the number of scaled terms in the last tree fitted, whose fit stays in `scratch`.

    Single precision leaves a doubtful tree with an error of NaN, for a second call in double.
    """
    n_terms = 0
    for k in range(start, stop):
        if doubtful_only and not math.isnan(population.errors[k]):
            continue
        tokens, values = population.tokens[k, : population.lengths[k]], population.values[k]
        key = population.keys[k] = _key(tokens)
        place = _place(memory, key)
        open_stream(scratch.stream, seed, k)
        known = memory.keys[place] == key
        error, size = (memory.errors[place], memory.sizes[place]) if known else (math.inf, 0)
        fitness = memory.fitness[place] if known else math.inf
        again = known and uniform(scratch.stream) < rules.restart_probability
        constants = 0
        for i, token in enumerate(tokens):
            if token == CONST:
                constants += 1
                if not rules.scaled_starts:
                    values[i] = 1.0
                elif again and uniform(scratch.stream) < 0.5:
                    values[i] = math.nan
        if len(tokens) and (not known or (again and constants)):
            fitted, new, size, n_terms = _fit_tree(tokens, values, rules, sample, basis, scratch)
            if math.isnan(fitted):
                population.errors[k] = fitted
                continue
            known = known and not fitted < error
            error, fitness = min(error, fitted), min(fitness, new)
        if known:
            constants = 0
            for i, token in enumerate(tokens):
                if token == CONST:
                    values[i] = memory.constants[place, constants]
                    constants += 1
        population.errors[k], population.sizes[k], population.fitness[k] = error, size, fitness
    return n_terms


@kernel
def _offer_elite(population: Population, k: int, elites: Population, worst: int) -> int:
    """Replace the same tree, or else the worst elite. Returns the place of the new worst."""
    place = worst
    for j, key in enumerate(elites.keys):
        place = j if key == population.keys[k] else place
    if population.fitness[k] < elites.fitness[place]:
        copy_member(population, k, elites, place)
        for j, fitness in enumerate(elites.fitness):
            worst = j if fitness > elites.fitness[worst] else worst
    return worst


@entry_point
def record(
    population: Population,
    start: int,
    stop: int,
    memory: Memory,
    hall: Population,
    elites: Population,
    bred: bool,
) -> None:
    """Update the memory, the best tree of each size (`hall`) and the best distinct bred trees."""
    worst = 0
    for j, fitness in enumerate(elites.fitness):
        worst = j if fitness > elites.fitness[worst] else worst
    for k in range(start, stop):
        key, error = population.keys[k], population.errors[k]
        place = _place(memory, key)
        if memory.keys[place] != key or error < memory.errors[place]:
            memory.keys[place], memory.errors[place] = key, error
            memory.sizes[place], memory.fitness[place] = population.sizes[k], population.fitness[k]
            constants = 0
            for i in range(population.lengths[k]):
                if population.tokens[k, i] == CONST:
                    memory.constants[place, constants] = population.values[k, i]
                    constants += 1
        size = min(population.sizes[k], len(hall.errors) - 1)
        if error < hall.errors[size]:
            copy_member(population, k, hall, size)
        if bred and population.fitness[k] < elites.fitness[worst]:
            worst = _offer_elite(population, k, elites, worst)
