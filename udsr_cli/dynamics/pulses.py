"""Finding the pulses that `step` and `sign` make of time, which an integrator could pass over."""

from collections.abc import Iterable

import numpy as np

from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.fitting.thresholds import JUMPS

_SCANNED = 20_000  # times, between which the zeros of an argument are interpolated
_SAME = 1e-9  # jumps within this share of the span are one


@np.errstate(all="ignore")
def pulse_times(formulas: Iterable[Formula], time: int, times: Floats, widest: float) -> Floats:
    """The rising times midway between jumps that are at most `widest` apart, among the `times`.

    `time` is the index of that variable. Only jumps that depend on nothing else are found.
    """
    found: list[float] = []
    for formula in map(Formula.written_out, formulas):
        for node, token in enumerate(formula.tokens):
            if token in JUMPS and (argument := Subtrees(formula)[node + 1]).variables == {time}:
                t, spacing = np.linspace(times.min(), times.max(), _SCANNED, retstep=True)
                f = argument.evaluate(np.tile(t[:, None], time + 1))
                cells = np.flatnonzero(np.diff(f > 0))
                found.extend(t[cells] + spacing * f[cells] / (f[cells] - f[cells + 1]))
    jumps = np.sort(found)
    widths = np.diff(jumps)
    return (jumps[:-1] + widths / 2)[(widths > _SAME * np.ptp(times)) & (widths <= widest)]
