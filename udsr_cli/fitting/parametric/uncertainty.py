"""A value and its standard error, as a paper would print them."""

import math


def with_error(value: float, standard_error: float | None) -> str:
    """The error to two digits and the value to the same place, but to no more than 15 digits."""
    if standard_error is None:
        return f"{value:.6g} (not determined)"
    if not value or not standard_error:
        return f"{value:.15g} ± {standard_error:.2g}"
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(standard_error)) + 2
    shown = f"{value:#.{max(digits, 2)}g}" if digits < 15 else f"{value:.15g}"
    return f"{shown.rstrip('.')} ± {f'{standard_error:#.2g}'.rstrip('.')}"
