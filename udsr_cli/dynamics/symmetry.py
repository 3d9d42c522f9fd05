"""Relabelling the states of a system, for coupled units whose equations are alike."""

from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.outline import EquationSite
from udsr_cli.expression.formula import Formula, variable


def twins(grid: Grid, formula: Formula, source: int, target: int) -> list[Formula]:
    """The rate of `source` as one of `target`, with the two swapped or with all states rotated."""
    swapped = list(range(grid.equations))
    swapped[source], swapped[target] = target, source
    orders = dict.fromkeys([_inputs(grid, swapped), _rotated(grid, target - source)])
    return [formula.substitute(list(map(variable, order))) for order in orders]


def ring_sites(grid: Grid) -> list[EquationSite]:
    """For each way to split the states into equal units, a site for each state of a unit."""
    count, sites = grid.equations, []
    for size in range(1, count):
        if count % size:
            continue
        shifts = range(0, count, size)
        orders = tuple(_rotated(grid, shift) for shift in shifts)
        for first in range(size):
            places = tuple((first + shift, None) for shift in shifts)
            sites.append(EquationSite(places, grid.n_inputs, grid.n_inputs - 1, orders))
    return sites


def _rotated(grid: Grid, shift: int) -> tuple[int, ...]:
    return _inputs(grid, [(i + shift) % grid.equations for i in range(grid.equations)])


def _inputs(grid: Grid, states: list[int]) -> tuple[int, ...]:
    """Velocities follow their states, and drives and time stay."""
    moved = (k * grid.equations + i for k in range(grid.order) for i in states)
    return *moved, *range(grid.width, grid.n_inputs)
