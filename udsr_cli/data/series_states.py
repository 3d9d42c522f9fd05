"""Adding hidden states and known initial values to a `Series`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from udsr_cli.data.series import LARGEST_SIZE, Series
from udsr_cli.errors import UsageError
from udsr_cli.expression.parsing import as_parsed
from udsr_cli.wording import did_you_mean, listed


def with_hidden(series: Series, states: Sequence[str], hidden: Collection[str]) -> Series:
    """The series with a column of NaN for each of the `states` that is `hidden`."""
    if not hidden:
        return series
    values = np.full((len(series.times), len(states)), np.nan)
    values[:, [name not in hidden for name in states]] = series.values
    measured = iter(series.states)
    headers = tuple(name if name in hidden else next(measured) for name in states)
    return replace(series, values=values, states=headers)


def with_initial(series: Series, initial: Mapping[str, float]) -> Series:
    """With these first values of states or velocities, which go by header or by symbol."""
    if not initial:
        return series
    headers = list(series.variables.values())[: series.order * len(series.states)]
    places = {name: i for name, i in series.names.items() if i < len(headers)}
    known = {}
    for name, value in initial.items():
        if (place := places.get(name, places.get(as_parsed(name)))) is None:
            hint = did_you_mean(name, places) or f"The states are {listed(headers, 12)}."
            raise UsageError(f"initial names {name!r}, which is no state. {hint}")
        if not abs(value) < LARGEST_SIZE:
            raise UsageError(
                f"The initial value of {name!r} must be a number below {LARGEST_SIZE:g}."
            )
        known[headers[place]] = float(value)
    notes = series.notes
    first_times = {series.times[each.start] for each in series.stretches}
    if first_times != {0}:
        when = f"{series.time} = {min(first_times):g}, the first time"
        if len(first_times) > 1:
            when = "each trajectory's own first time"
        notes += (f"initial holds at {when}. To start earlier, add a row with only its time.",)
    return replace(series, initial=known, notes=notes)
