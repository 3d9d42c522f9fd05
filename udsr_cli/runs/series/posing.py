"""Setting up a series' problem from the keys: the time grid, the template and the guesses."""

from collections.abc import Sequence
from dataclasses import replace

from udsr_cli.data.series import Series
from udsr_cli.dynamics.grid import Grid, sample_rows
from udsr_cli.dynamics.notation import right_sides
from udsr_cli.dynamics.outline import Outline
from udsr_cli.errors import UsageError
from udsr_cli.expression.definitions import read_definitions
from udsr_cli.expression.formula import Formula
from udsr_cli.fitting.thresholds import jumps
from udsr_cli.models.curve import Curve
from udsr_cli.models.template import Template
from udsr_cli.runs.guesses import parse_guess
from udsr_cli.runs.settings import Settings

# A search sees a sample of this many measurements, and the last fit one of that many.
_SEARCHED, _FITTED = 3000, 200_000
_SEARCHED_IF_HIDDEN = 400  # since the search then takes many more starts


def outline_of(text: str | None, settings: Settings, series: Series) -> Outline:
    """The template `text`, state by state. A state that it gives no equation is free."""
    sides = right_sides(text, series) if text else {}
    own = read_definitions(settings.define)
    templates = tuple(
        Template.parse(sides[state], series.symbols, own) if state in sides else None
        for state in range(len(series.states))
    )
    grid = grid_of(series, "auto")
    outline = Outline(templates, grid.n_inputs, grid.positive, settings.named_bounds)
    written = written_equations(outline, settings, series)
    if unknown := set(settings.named_bounds) - {n for each in written for n in each.names}:
        name = min(unknown)
        raise UsageError(f"bounds names {name!r}, which is no constant of the equations given.")
    for curve in written:
        _check_constants(curve, series)
    return outline


def written_equations(outline: Outline, settings: Settings, series: Series) -> list[Curve]:
    """The template's equations as a search begins with them, and those of all guesses."""
    guessed = (curve for guess in guesses_of(settings, series) for curve in guess.values())
    return [*outline.first().equations, *guessed]


def guesses_of(settings: Settings, series: Series) -> list[dict[int, Curve]]:
    """For each guess, its equations by their states."""
    guesses = (right_sides(text, series) for text in settings.guesses)
    return [
        {state: _guess(side, settings, series) for state, side in sides.items()}
        for sides in guesses
    ]


def grid_of(
    series: Series, loss: str, formulas: Sequence[Formula] = (), whole: bool = False
) -> Grid:
    """The sample of the series that a search sees, or the `whole` of it as far as a fit can.

    It has nodes in the pulses of the `formulas`.
    """
    searched = _SEARCHED_IF_HIDDEN if series.hidden else _SEARCHED
    measured = len(series.states) - len(series.hidden)
    if series.hidden and len(series.times) * measured > _FITTED:
        raise UsageError(
            f"With hidden states, a series may have {_FITTED:,} values. Thin this one."
        )
    most = (_FITTED if whole else searched) // measured
    return Grid.of(series, sample_rows(series, most), "mixed" if loss == "auto" else loss, formulas)


def _guess(text: str, settings: Settings, series: Series) -> Curve:
    """A decimal is fitted, as in any guess, unless it stands inside `step` or `sign`."""
    curve = parse_guess(text, series.symbols, settings)
    # Decimals follow the named constants, so those keep their places.
    left = curve.holding(k for k in _inside_jumps(curve, series) if not curve.names[k])
    names, bounds = curve.names[: left.count], curve.bounds[: left.count]
    return replace(curve, slots=left.slots, names=names, bounds=bounds)


def _check_constants(curve: Curve, series: Series) -> None:
    """Refuse a constant that is named as if it were time, or that the fit has no slope for."""
    time = series.symbols[-1]
    for name in curve.names:
        if name == "t" or name.casefold() == "time":
            raise UsageError(
                f"{name} would be fitted as a constant. Write {time} for the time, or give the "
                "constant another name."
            )
    for k in _inside_jumps(curve, series):
        raise UsageError(
            f"With time, {curve.names[k] or 'a hole'} cannot be fitted inside step or sign. Write "
            f"a number there, or a smooth switch: for step({time} - lag), write "
            f"sigmoid(({time} - lag)/w), where w is a number such as a tenth of the rows' spacing."
        )


def _inside_jumps(curve: Curve, series: Series) -> list[int]:
    """The parameters inside `step` or `sign`, also through the user's own operators."""
    count = len(series.symbols)
    return list(
        jumps(Curve.bind(curve.symbolic(count).written_out(), count, curve.values.tolist()))
    )
