"""A value and its standard error, as a paper would print them."""

import math


def with_error(value: float, standard_error: float | None) -> str:
    """The error to two digits and the value to the same place, but to no more than 15 digits."""
    if standard_error is None:
        return f"{value:.6g} ± unknown"
    if standard_error <= 1e-13 * abs(value) or not math.isfinite(standard_error):
        return f"{value:.15g} ± {standard_error:.2g}"
    place = math.floor(math.log10(standard_error)) - 1
    power = math.floor(math.log10(max(abs(value), standard_error)))
    if power >= -3 and place <= 0:
        return f"{value:.{-place}f} ± {standard_error:.{-place}f}"
    if 0 < abs(value) < 10.0**place:  # which would read as zero
        return f"{value:.3g} ± {standard_error:.2g}"
    value, standard_error = value / 10.0**power, standard_error / 10.0**power
    return f"({value:.{power - place}f} ± {standard_error:.{power - place}f})e{power}"
