"""Integrating a system over every interval at once, with its sensitivities.

Each interval is a lane of the interpreter's vectors, with a step size of its own. The method is
Dormand and Prince's 5(4) pair. The variational equations ride along, on the same steps.
"""

import math
from typing import NamedTuple

import numpy as np

from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.system import System
from udsr_cli.expression.compilation import entry_point, kernel
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.interpreter import (
    Flags,
    Ints,
    Tokens,
    aligned,
    assign,
    back_propagate,
    evaluate_node,
    find_ends,
    node_values,
)
from udsr_cli.expression.operators import CONST, VARIABLE
from udsr_cli.expression.row_loops import VECTOR_ROWS, row_loop
from udsr_cli.fitting.linear_algebra import add_multiple, multiply, zero_undefined
from udsr_cli.models.curve import Curve

LANES = VECTOR_ROWS
_STAGES = 7
# A row for each stage: its time, then its weights. The last row weighs the stages for the error.
_TABLEAU = np.array(
    [
        [0, 0, 0, 0, 0, 0, 0, 0],
        [1 / 5, 1 / 5, 0, 0, 0, 0, 0, 0],
        [3 / 10, 3 / 40, 9 / 40, 0, 0, 0, 0, 0],
        [4 / 5, 44 / 45, -56 / 15, 32 / 9, 0, 0, 0, 0],
        [8 / 9, 19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729, 0, 0, 0],
        [1, 9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656, 0, 0],
        [1, 35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84, 0],
        [0, 71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40],
    ]
)
_NOW, _TRIAL = _STAGES, _STAGES + 1  # the slabs that follow those of the stages' increments
_ELAPSED, _STEP, _AT, _ACCEPTED = range(4)
# A state at rest shows no error even in an unstable step. Its slope in its own start does.
_SLOPE_ERROR = 0.02

_accept = row_loop(lambda out, new, accepted: (accepted > 0.0).where(new, out))


class _Program(NamedTuple):
    """A tree for each state, one after the other, and the memory to run them in."""

    tokens: Tokens
    values: Floats
    slots: Ints  # of each node, as in `Curve`
    wanted: Flags
    ends: Ints
    columns: Floats
    tape: Floats
    adjoints: Floats
    # A slab has a row of lanes for each state, and then for its derivative in each start and
    # each parameter.
    slabs: Floats
    flat: Floats  # the same memory, with each slab as one row
    lanes: Floats
    cubics: Floats
    tableau: Floats


@kernel
def _increments(p: _Program, n: int, count: int, source: int, out: int) -> None:
    """The step times the rates at slab `source`, and at `count` of its derivatives."""
    tokens, step = p.tokens, p.lanes[_STEP]
    for i in range(n):
        assign(p.columns[i], p.slabs[source, i])
    for i in range(len(p.cubics)):
        for lane in range(LANES):
            value = 0.0
            for power in range(3, -1, -1):
                value = value * p.lanes[_AT, lane] + p.cubics[i, power, lane]
            p.columns[n + i, lane] = value
    for node in range(len(tokens) - 1, -1, -1):
        evaluate_node(tokens, p.values, p.ends, node, p.columns, 0, LANES, p.tape)
    assign(p.flat[out, : (1 + count) * n * LANES], 0.0)
    root = 0
    for i in range(n):
        multiply(p.slabs[out, i], node_values(tokens, root, p.columns, 0, LANES, p.tape), step)
        if count:
            assign(p.adjoints[root], step)
            # The last two are never read, since the user's own operators are written out.
            back_propagate(
                tokens, p.ends, p.wanted, root, p.columns, p.tape, p.adjoints, p.slabs, p.tape
            )
            for node in range(root, p.ends[root]):
                if tokens[node] >= CONST and p.wanted[node]:
                    slope, slot = p.adjoints[node], p.slots[node]
                    zero_undefined(slope)  # as that of a root is not, at 0
                    if slot:
                        row = (n + abs(slot)) * n + i
                        add_multiple(p.slabs[out, row], slope, slot / abs(slot))
                        continue
                    for row in range(n, (1 + count) * n, n):
                        state = p.slabs[source, row + tokens[node] - VARIABLE]
                        add_multiple(p.slabs[out, row + i], slope, state)
        root = p.ends[root]


@kernel
def _try_step(p: _Program, n: int, count: int) -> None:
    size = (1 + count) * n * LANES
    for stage in range(_STAGES):
        trial = p.flat[_TRIAL, :size]
        assign(trial, p.flat[_NOW, :size])
        for earlier in range(stage):
            add_multiple(trial, p.flat[earlier, :size], p.tableau[stage, earlier + 1])
        assign(p.lanes[_AT], p.lanes[_ELAPSED])
        add_multiple(p.lanes[_AT], p.lanes[_STEP], p.tableau[stage, 0])
        # The last stage serves only the error, which leaves out the slopes in the parameters.
        _increments(p, n, count if stage < _STAGES - 1 else min(count, n), _TRIAL, stage)


@kernel
def _error(p: _Program, row: int, lane: int, allowed: float) -> float:
    """Of the step that was tried, as a multiple of what is allowed."""
    error = 0.0
    for stage in range(_STAGES):
        error += p.tableau[_STAGES, stage + 1] * p.slabs[stage, row, lane]
    error = abs(error) / allowed
    return error if error < 1e4 else 1e4  # NaN too


@entry_point
def _integrate(
    p: _Program,
    starts: Floats,
    spans: Floats,
    forcing: Floats,
    tolerances: Floats,
    most_steps: int,
    first: Flags,
    width: int,
    out: Floats,
) -> bool:
    """With a `width` of 1 lane, each interval but a `first` starts where the last one ended."""
    nodes, n, count = out.shape[0], out.shape[1], out.shape[2] - 1
    find_ends(p.tokens, p.ends)
    for block in range(0, nodes, width):
        used = min(width, nodes - block)
        assign(p.flat[_NOW], 0.0)
        for lane in range(LANES):
            k = block + min(lane, used - 1)
            p.lanes[_ELAPSED, lane], p.lanes[_STEP, lane] = 0.0, spans[k]
            for i in range(n):
                goes_on = width == 1 and not first[k]
                p.slabs[_NOW, i, lane] = out[k - 1, i, 0] if goes_on else starts[k, i]
                if count:
                    p.slabs[_NOW, (1 + i) * n + i, lane] = 1.0
            for i in range(len(forcing)):
                for power in range(4):
                    p.cubics[i, power, lane] = forcing[i, power, k]
        steps, busy = 0, True
        while busy:
            steps, busy = steps + 1, False
            if steps > most_steps:
                return False
            _try_step(p, n, count)
            for lane in range(used):
                step, worst = p.lanes[_STEP, lane], 1e-3
                for i in range(n):
                    worst = max(worst, _error(p, i, lane, tolerances[block + lane, i]))
                    if count:
                        row = (1 + i) * n + i
                        allowed = _SLOPE_ERROR * max(abs(p.slabs[_NOW, row, lane]), 1.0)
                        worst = max(worst, _error(p, row, lane, allowed))
                accepted = step > 0 and worst <= 1
                p.lanes[_ACCEPTED, lane] = accepted
                p.lanes[_ELAPSED, lane] += step * accepted
                left = spans[block + lane] - p.lanes[_ELAPSED, lane]
                left *= left > 1e-12 * spans[block + lane]
                p.lanes[_STEP, lane] = min(0.85 * step / math.sqrt(math.sqrt(worst)), left)
                busy |= left > 0
            for row in range((1 + count) * n):
                _accept(p.slabs[_NOW, row], p.slabs[_TRIAL, row], p.lanes[_ACCEPTED])
        for lane in range(used):
            for i in range(n):
                for column in range(1 + count):
                    out[block + lane, i, column] = p.slabs[_NOW, column * n + i, lane]
    return True


@entry_point
def _rates(p: _Program, points: Floats, elapsed: Floats, forcing: Floats, out: Floats) -> None:
    """See `Flow.rates`."""
    nodes, columns, n = points.shape
    find_ends(p.tokens, p.ends)
    assign(p.lanes[_STEP], 1.0)
    for block in range(0, nodes, LANES):
        for lane in range(LANES):
            k = min(block + lane, nodes - 1)
            p.lanes[_AT, lane] = elapsed[k]
            for column in range(columns):
                for i in range(n):
                    p.slabs[_NOW, column * n + i, lane] = points[k, column, i]
            for i in range(len(forcing)):
                for power in range(4):
                    p.cubics[i, power, lane] = forcing[i, power, k]
        _increments(p, n, columns - 1, _NOW, _TRIAL)
        for lane in range(min(LANES, nodes - block)):
            for column in range(columns):
                for i in range(n):
                    out[block + lane, column, i] = p.slabs[_TRIAL, column * n + i, lane]


class Flow:
    """One form on one grid, for any values of its parameters."""

    def __init__(self, system: System, grid: Grid) -> None:
        model, n, count = system.joint, grid.width, len(system.equations)
        if count != grid.equations or max(model.formula.tokens) - VARIABLE >= grid.n_inputs:
            raise ValueError("the system does not match the series")
        if model.formula.definitions:
            written = model.symbolic(grid.n_inputs).written_out()
            model = Curve.bind(written, grid.n_inputs, model.values.tolist())
        velocities = range(VARIABLE + count, VARIABLE + n)
        tokens = np.array([*velocities, *model.formula.tokens[count - 1 :]], dtype=np.int16)
        values, slots = np.zeros(len(tokens)), np.zeros(len(tokens), dtype=np.int64)
        values[tokens == CONST], slots[tokens == CONST] = model.formula.constants, model.slots
        wanted = np.where(tokens == CONST, slots != 0, tokens < VARIABLE + n)
        self._nodes = np.flatnonzero(slots)
        self._which, self._signs = np.abs(slots[self._nodes]) - 1, np.sign(slots[self._nodes])
        self.grid = grid
        self._count = n + model.count
        slabs = aligned(_STAGES + 2, (1 + self._count) * n, LANES)
        self._program = _Program(
            tokens=tokens,
            values=values,
            slots=slots,
            wanted=wanted,
            ends=np.empty(len(tokens), dtype=np.int64),
            columns=aligned(grid.n_inputs, LANES),
            tape=aligned(len(tokens), LANES),
            adjoints=aligned(len(tokens), LANES),
            slabs=slabs,
            flat=slabs.reshape(len(slabs), -1),
            lanes=aligned(4, LANES),
            cubics=aligned(len(grid.forcing), 4, LANES),
            tableau=_TABLEAU,
        )

    def across(
        self, values: Floats, path: Floats, tolerances: Floats, steps: int, grid: Grid | None = None
    ) -> Floats | None:
        """Nodes × states × (where the interval ends, and its slopes in each start and parameter).

        None if an interval takes more than that many steps, as a stiff or exploding system does.
        """
        return self._run(values, path, tolerances, steps, grid or self.grid, LANES, self._count)

    def freely(self, values: Floats, path: Floats, tolerances: Floats, steps: int) -> Floats | None:
        """The path from each trajectory's first node alone."""
        ends = self._run(values, path, tolerances, steps, self.grid, 1, 0)
        if ends is None:
            return None
        return np.where(self.grid.first[:, None], path, np.roll(ends[:, :, 0], 1, axis=0))

    def seeded(self, path: Floats, parameters: int = 0) -> Floats:
        """Nodes × columns × states: the path, and its derivatives in itself and in parameters."""
        n = self.grid.width
        points = np.zeros((len(path), 1 + n + parameters, n))
        points[:, 0] = path
        points[:, 1 : 1 + n] = np.eye(n)
        return points

    def rates(self, values: Floats, points: Floats, share: float, grid: Grid) -> Floats:
        """The right side of the variational equations, that share of the way through each interval.

        `points` and the result are laid out as by `seeded`, with all of the parameters or none.
        """
        self._program.values[self._nodes] = values[self._which] * self._signs
        out = np.empty(points.shape)
        _rates(self._program, points, share * grid.spans, grid.forcing, out)
        return out

    def _run(
        self,
        values: Floats,
        path: Floats,
        tolerances: Floats,
        steps: int,
        grid: Grid,
        width: int,
        count: int,
    ) -> Floats | None:
        self._program.values[self._nodes] = values[self._which] * self._signs
        out = np.empty((len(grid), grid.width, 1 + count))
        path, tolerances = np.ascontiguousarray(path), np.ascontiguousarray(tolerances)
        arguments = path, grid.spans, grid.forcing, tolerances, steps, grid.first, width, out
        return out if _integrate(self._program, *arguments) and np.isfinite(out.sum()) else None
