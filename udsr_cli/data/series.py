"""`Series`: states measured over time, from which differential equations are found."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, pairwise

import numpy as np
from numpy.typing import NDArray

from udsr_cli.data.symbols import columns_by_name, symbols_for

# The limit on a value's size, and on its reciprocal: scoring takes ratios of variances.
LARGEST_SIZE = 1e50


@dataclass(frozen=True, eq=False)
class Series:
    """Rows by trajectory, and within each by time. A gap is NaN, as is all of a hidden state."""

    times: NDArray[np.float64]
    values: NDArray[np.float64]  # rows × states
    drives: NDArray[np.float64]  # rows × drives
    trajectory: NDArray[np.int64]  # of each row, counted from 0
    states: tuple[str, ...]  # as the user wrote them
    inputs: tuple[str, ...] = ()  # the drives' headers
    time: str = "t"
    order: int = 1
    labels: tuple[str, ...] = ()  # of the trajectories, if a column tells them apart
    group: str | None = None  # that column
    # Where the times were dates: `origin`, which is time 0, and `unit`.
    calendar: dict[str, str] | None = None
    notes: tuple[str, ...] = ()
    lines: NDArray[np.intp] | None = None  # of each row in its file, if it came from one
    # The known first values of every trajectory, by the header of a state or a velocity.
    initial: dict[str, float] = field(default_factory=dict)

    @cached_property
    def is_hidden(self) -> NDArray[np.bool_]:
        """For each state, whether it was never measured."""
        return np.asarray(np.isnan(self.values).all(axis=0))

    @property
    def hidden(self) -> tuple[str, ...]:
        return tuple(compress(self.states, self.is_hidden))

    @property
    def stretches(self) -> list[slice]:
        """The rows of each trajectory."""
        ends = [0, *(np.flatnonzero(np.diff(self.trajectory)) + 1).tolist(), len(self.times)]
        return [slice(*pair) for pair in pairwise(ends)]

    @cached_property
    def variables(self) -> dict[str, str]:
        """What an equation may use, by symbol: the states, their velocities, drives and time."""
        headers = [*self.states, *self.inputs, self.time]
        symbols = list(symbols_for(headers))
        count = len(self.states)
        if self.order == 2:
            dotted = symbols_for([*symbols, *(f"{symbol}_dot'" for symbol in symbols[:count])])
            symbols[count:count] = dotted[-count:]
            headers[count:count] = (f"{state}'" for state in self.states)
        return dict(zip(symbols, headers, strict=True))

    @property
    def ranges(self) -> tuple[tuple[float, float], ...]:
        """Of each variable. A velocity or a hidden state, which is not measured, has only 0."""
        velocities = np.zeros((len(self.times), (self.order - 1) * len(self.states)))
        values = np.where(self.is_hidden, 0, self.values)
        table = np.column_stack([values, velocities, self.drives, self.times])
        return tuple(zip(np.nanmin(table, 0).tolist(), np.nanmax(table, 0).tolist(), strict=True))

    @property
    def symbols(self) -> tuple[str, ...]:
        return tuple(self.variables)

    @property
    def names(self) -> dict[str, int]:
        return columns_by_name(self.symbols, self.variables.values())
