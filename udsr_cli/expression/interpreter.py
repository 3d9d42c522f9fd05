"""The interpreter: flat token arrays evaluated on blocks of rows, forwards and in reverse.

A tree is `tokens` in prefix order, with `values[i]` the constant at node i. A node's first argument
follows it, and its second starts where the first ends. Node i's values go to row i of a tape.
"""

import math
from collections.abc import Sequence

import numpy as np
from numba import int64
from numpy.typing import DTypeLike, NDArray

from udsr_cli.expression import operators as op
from udsr_cli.expression.compilation import entry_point, inlined, kernel, pasted
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.operators import CONST, DEFINED, ONE, VARIABLE
from udsr_cli.expression.programs import run_program
from udsr_cli.expression.row_kernels import apply_operator, assign, chain_rule
from udsr_cli.expression.row_loops import VECTOR_ROWS

Tokens = NDArray[np.int16]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

BLOCK_ROWS = 128  # the tape of a typical tree then stays in the first-level cache

arity = inlined(op.arity)


def aligned(*shape: int, dtype: DTypeLike = np.float64) -> Floats:
    """Zeros that start on a cache line. Vector loads that straddle two lines cost double."""
    size = math.prod(shape)
    buffer = np.zeros(size + 16, dtype)
    start = -buffer.ctypes.data % 64 // buffer.itemsize
    return buffer[start : start + size].reshape(shape)


def to_arrays(formulas: Sequence[Formula]) -> tuple[Tokens, Floats, Ints]:
    """The tokens, values and lengths of a batch of formulas, with definitions written out."""
    formulas = [formula.written_out() for formula in formulas]
    lengths = np.array([len(formula.tokens) for formula in formulas], dtype=np.int64)
    tokens = np.zeros((len(formulas), lengths.max()), dtype=np.int16)
    values = np.zeros(tokens.shape)
    for row, formula in enumerate(formulas):
        tokens[row, : lengths[row]] = formula.tokens
    values[tokens == CONST] = [value for formula in formulas for value in formula.constants]
    return tokens, values, lengths


@kernel
def find_ends(tokens: Tokens, ends: Ints) -> None:
    """ends[i] is the index after the subtree at node i."""
    for i in range(len(tokens) - 1, -1, -1):
        end = i + 1
        for _ in range(arity(tokens[i])):
            end = ends[end]
        ends[i] = end


@pasted
def node_values(
    tokens: Tokens, i: int, columns: Floats, start: int, stop: int, tape: Floats
) -> Floats:
    """Inputs are read where they lie."""
    if tokens[i] >= VARIABLE:
        return columns[tokens[i] - VARIABLE, start:stop]
    return tape[i, : stop - start]


@inlined
def second_argument(tokens: Tokens, ends: Ints, i: int) -> int:
    """A unary operator gets its one argument twice."""
    return ends[i + 1] if arity(tokens[i]) == 2 else i + 1


@inlined
def evaluate_node(
    tokens: Tokens,
    values: Floats,
    ends: Ints,
    i: int,
    columns: Floats,
    start: int,
    stop: int,
    tape: Floats,
) -> None:
    token = tokens[i]
    if token < CONST:
        a = node_values(tokens, i + 1, columns, start, stop, tape)
        b = node_values(tokens, second_argument(tokens, ends, i), columns, start, stop, tape)
        apply_operator(token, a, b, tape[i, : stop - start])
    elif token <= ONE:
        assign(tape[i, : stop - start], values[i] if token == CONST else 1.0)


@kernel
def evaluate_defined(
    tokens: Tokens,
    ends: Ints,
    i: int,
    columns: Floats,
    tape: Floats,
    programs: Floats,
    registers: Floats,
) -> None:
    """What `evaluate_node` leaves undone: a node that is one of the user's own operators."""
    rows = columns.shape[1]
    a = node_values(tokens, i + 1, columns, 0, rows, tape)
    b = node_values(tokens, second_argument(tokens, ends, i), columns, 0, rows, tape)
    result = run_program(programs[tokens[i] - DEFINED], a, b, int64(-1), a, registers)
    assign(tape[i], registers[result])


@kernel
def back_propagate(
    tokens: Tokens,
    ends: Ints,
    wanted: Flags,
    root: int,
    columns: Floats,
    tape: Floats,
    adjoints: Floats,
    programs: Floats,
    registers: Floats,
) -> None:
    """From the adjoint of `root`, find that of every wanted node below it."""
    rows = columns.shape[1]
    for i in range(root, ends[root]):
        if wanted[i] and tokens[i] < CONST:
            second = second_argument(tokens, ends, i)
            a = node_values(tokens, i + 1, columns, 0, rows, tape)
            b = node_values(tokens, second, columns, 0, rows, tape)
            for side in range(arity(tokens[i])):
                child = second if side else i + 1
                if wanted[child] and tokens[i] < DEFINED:
                    chain_rule(tokens[i], side, a, b, tape[i], adjoints[i], adjoints[child])
                elif wanted[child]:
                    program = programs[tokens[i] - DEFINED]
                    result = run_program(program, a, b, side, adjoints[i], registers)
                    assign(adjoints[child], registers[result])


@entry_point
def _evaluate_batch(
    tokens: Tokens,
    values: Floats,
    lengths: Ints,
    columns: Floats,
    ends: Ints,
    tape: Floats,
    out: Floats,
) -> None:
    rows = columns.shape[1]
    block = min(BLOCK_ROWS, rows & -VECTOR_ROWS)
    for k in range(len(lengths)):
        tree = tokens[k, : lengths[k]]
        find_ends(tree, ends)
        for first in range(0, rows, block):
            # The last block reaches back over the one before it, to make whole vectors.
            stop = min(first + block, rows)
            start = stop + ((first - stop) & -VECTOR_ROWS)
            for i in range(len(tree) - 1, -1, -1):
                evaluate_node(tree, values[k], ends, i, columns, start, stop, tape)
            assign(out[k, start:stop], node_values(tree, 0, columns, start, stop, tape))


def evaluate_batch(
    tokens: Tokens, values: Floats, lengths: Ints, columns: Floats, out: Floats | None = None
) -> Floats:
    """Trees × rows. `columns` is inputs × rows. Undefined values are not finite.

    The precision is that of `out`, or else double.
    """
    if tokens.max() - VARIABLE >= len(columns):
        raise ValueError("a formula uses an input that the rows lack")
    rows = columns.shape[1]
    out = np.empty((len(lengths), rows)) if out is None else out
    if rows < VECTOR_ROWS:
        padded = np.ones((len(columns), VECTOR_ROWS))
        wider = np.empty((len(lengths), VECTOR_ROWS), out.dtype)
        padded[:, :rows] = columns
        out[:] = evaluate_batch(tokens, values, lengths, padded, wider)[:, :rows]
        return out
    ends = np.empty(tokens.shape[1], dtype=np.int64)
    tape = aligned(tokens.shape[1], BLOCK_ROWS, dtype=out.dtype)
    columns = np.require(columns, out.dtype, ["C", "W"])
    _evaluate_batch(tokens, values, lengths, columns, ends, tape, out)
    return out


def evaluate(formula: Formula, columns: Floats) -> Floats:
    return evaluate_batch(*to_arrays([formula]), columns)[0]
