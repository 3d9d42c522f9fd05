"""What the terminal says of a system, beside its equations."""

from collections.abc import Iterator

from udsr_cli.dynamics.notation import left_side
from udsr_cli.runs.series.result import SystemResult


def form_lines(result: SystemResult) -> Iterator[str]:
    best, symbols, timing = result.best, result.symbols, result.timing
    if timing.calendar:
        yield f"with {timing.time} in {timing.calendar['unit']} from {timing.calendar['origin']}"
    for symbol, equation in zip(symbols, best.equations.values(), strict=False):
        if equation.parameters:
            yield f"{left_side(symbol, timing.order)} = {equation.form}"


def noise_lines(result: SystemResult) -> Iterator[str]:
    states = (result.rivals[0].noise or {}).get("states", {})
    for state, parts in states.items() if result.status != "exact" else ():
        words = [f"{parts['absolute']:.2g}"] * bool(parts["absolute"])
        words += [f"{parts['relative']:.2g} times its value"] * bool(parts["relative"])
        drift = f", and drifts by {parts['drift']:.2g} in a unit of time" * bool(parts["drift"])
        yield f"{state} has noise of {' and '.join(words)}{drift}"
