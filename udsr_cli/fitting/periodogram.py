"""The periodogram of unevenly spaced rows, from which a sinusoid's frequency gets its start."""

import numpy as np

from udsr_cli.expression.formula import Floats


def periodogram(x: Floats, y: Floats, width: float, bins: int) -> tuple[Floats, Floats]:
    """Angular frequencies from 0 to π/width, and the amplitude of y at each.

    The rows are summed in bins of that `width` along x, so that a fast Fourier transform serves.
    The more `bins` there are beyond the range of x, the finer the frequencies.
    """
    binned = np.bincount(np.round(x / width).astype(int) % bins, y, bins)
    return 2 * np.pi * np.fft.rfftfreq(bins, width), np.abs(np.fft.rfft(binned))
