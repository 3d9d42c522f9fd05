"""The user's own operators inside kernels. Each is data, a short program, so none is compiled.

Step k of a program fills register k from earlier ones. Registers 0 and 1 hold the arguments.
"""

from collections.abc import Iterable

import numpy as np
from numba import int64

from udsr_cli.expression.compilation import kernel
from udsr_cli.expression.formula import Defined, Floats
from udsr_cli.expression.operators import CONST, DEFINED
from udsr_cli.expression.row_kernels import apply_operator, assign, chain_rule
from udsr_cli.expression.row_loops import row_loop

# Of a step: its token, the registers that it reads, a bit for each argument that it depends on,
# and its number. Step 0 holds the count of steps instead of a token, and the result's register.
_TOKEN, _FIRST, _SECOND, _DEPENDS, _NUMBER = range(5)

# Kernels check no bounds, so an empty slot has a program too.
_UNDEFINED = (3, 2, 0, 1, 0), (0, 0, 0, 2, 0), (CONST, 0, 0, 0, np.nan)

_add = row_loop(lambda out, term: out + term)


def make_programs(tokens: Iterable[int]) -> Floats:
    """Slots × steps × fields, for the user's operators among these tokens."""
    steps = {token: _steps(token) for token in set(tokens) if isinstance(token, Defined)}
    programs = np.zeros((CONST - DEFINED, max([3, *map(len, steps.values())]), 5))
    programs[:, :3] = _UNDEFINED
    for token, program in steps.items():
        programs[token - DEFINED, : len(program)] = program
    return programs


def count_registers(programs: Floats) -> int:
    """A value and a slope for each step, and one to spare."""
    return 2 * programs.shape[1] + 1


def _steps(token: Defined) -> list[tuple[float, ...]]:
    steps: list[tuple[float, ...]] = [(0, 0, 0, 1, 0), (0, 0, 0, 2, 0)]

    def register(*step: float) -> int:
        if step not in steps[2:]:
            steps.append(step)
        return steps.index(step, 2)

    def operation(token: int, *at: int) -> int:
        depends = int(steps[at[0]][_DEPENDS]) | int(steps[at[-1]][_DEPENDS])
        return register(token, at[0], at[1] if len(at) == 2 else -1, depends, 0)

    result = token.definition.body.fold(int, lambda c: register(CONST, 0, 0, 0, c), operation)
    return [(len(steps), result, 0, 1, 0), *steps[1:]]


@kernel
def run_program(
    program: Floats, a: Floats, b: Floats, side: int, adjoint: Floats, registers: Floats
) -> int:
    """The register that holds the value or, if `side` is 0 or 1, adjoint · ∂value/∂argument."""
    count = int64(program[0, _TOKEN])
    assign(registers[0], a)
    assign(registers[1], b)
    assign(registers[count + side if side >= 0 else count], adjoint)
    for k in range(2, count):
        token, first = int64(program[k, _TOKEN]), int64(program[k, _FIRST])
        second = int64(program[k, _SECOND])
        if token == CONST:
            assign(registers[k], program[k, _NUMBER])
            continue
        u, v = registers[first], registers[second if second >= 0 else first]
        apply_operator(token, u, v, registers[k])
        if side >= 0:
            assign(registers[count + k], 0.0)
            for own in range(1 + (second >= 0)):
                source, term = second if own else first, registers[2 * count]
                if int64(program[source, _DEPENDS]) >> side & 1:
                    chain_rule(token, own, u, v, registers[k], registers[count + source], term)
                    _add(registers[count + k], term)
    return int64(program[0, _FIRST]) + (count if side >= 0 else 0)
