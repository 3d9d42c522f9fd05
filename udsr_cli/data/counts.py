"""Checking counts against their trials or exposure."""

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats


def check_counts(counts: Floats, sizes: Floats, target: str, per: str, trials: bool) -> None:
    """Raise UsageError for the first impossible row. Missing values pass.

    `sizes` are the trials if `trials`, or else the exposure. `target` and `per` are the two
    headers.
    """
    rules = [
        (counts < 0, "A count cannot be negative"),
        (np.abs(counts - counts.round()) > 0, "A count is a whole number"),
        (sizes < 0, f"{'Trials' if trials else 'An exposure'} cannot be negative"),
        (trials & (np.abs(sizes - sizes.round()) > 0), "Trials are a whole number"),
        (trials & (counts > sizes), "A count cannot exceed its trials"),
        ((sizes == 0) & (counts > 0), "Nothing can be counted without exposure"),
    ]
    for broken, rule in rules:
        broken = broken & np.isfinite(counts + sizes)
        if broken.any():
            row = broken.argmax()
            raise UsageError(
                f"{rule}, but row {row + 1} has {counts[row]:g} in {target!r} "
                f"and {sizes[row]:g} in {per!r}."
            )
