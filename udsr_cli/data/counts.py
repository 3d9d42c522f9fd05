"""Counts, and the trials or the exposure that they are divided by."""

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats


def check_counts(counts: Floats, sizes: Floats, target: str, per: str, trials: bool) -> None:
    """Missing values pass."""
    rules = [
        (counts < 0, "A count cannot be negative"),
        (np.abs(counts - counts.round()) > 0, "A count is a whole number"),
        (sizes < 0, f"{'Trials' if trials else 'An exposure'} cannot be negative"),
        (trials & (np.abs(sizes - sizes.round()) > 0), "Trials are a whole number"),
        (trials & (counts > sizes), "A count cannot exceed its trials"),
        ((sizes == 0) & (counts > 0), "Nothing can be counted without exposure"),
    ]
    for broken, rule in rules:
        for row in np.flatnonzero(broken & np.isfinite(counts + sizes))[:1]:
            raise UsageError(
                f"{rule}, but row {row + 1} has {counts[row]:g} in {target!r} "
                f"and {sizes[row]:g} in {per!r}."
            )
