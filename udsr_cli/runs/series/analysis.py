"""The `Analysis` of a time series: a search for its differential equations."""

from collections.abc import Iterator
from pathlib import Path
from threading import Event
from typing import cast

import numpy as np

from udsr_cli.data.formats import read_columns
from udsr_cli.data.series import Series
from udsr_cli.data.series_reading import select_series
from udsr_cli.data.symbols import symbols_for
from udsr_cli.dynamics.finishing import SystemFinisher
from udsr_cli.dynamics.front import SystemFront
from udsr_cli.dynamics.judge import SystemJudge
from udsr_cli.dynamics.problem import SeriesProblem
from udsr_cli.dynamics.system import System
from udsr_cli.dynamics.system_fit import SystemFit
from udsr_cli.engine.board import Board
from udsr_cli.engine.host import generator
from udsr_cli.errors import UsageError
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.fit import GUESS
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.protocol import Task
from udsr_cli.proposers.weak_form.search import SystemSearch, Work, polynomial_system, take
from udsr_cli.proposers.weak_form.starting import best_start
from udsr_cli.runs.analysis import Analysis, Reporter
from udsr_cli.runs.guesses import announce_constants
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.runs.series.describing import describe_system, system_remarks
from udsr_cli.runs.series.keys import check_keys
from udsr_cli.runs.series.posing import grid_of, guesses_of, outline_of, written_equations
from udsr_cli.runs.series.variables import SeriesVariables
from udsr_cli.runs.settings import Settings
from udsr_cli.runs.variables import FEWEST_DIGITS

# What the last fits take: once, and for each measurement.
_CLOSING_SECONDS, _MEASUREMENT_SECONDS = 0.6, 6e-5
_STARTING_SHARE = 0.25  # of a budget, in which the starts of a template or of guesses are sought


def checked_series(path: Path, settings: Settings) -> Series:
    """Raises UsageError if the equations would take a column that is left out for a constant."""
    check_keys(settings)
    columns, notes = read_columns(path, settings)
    series = select_series(columns, notes, settings)
    written = written_equations(outline_of(settings.template, settings, series), settings, series)
    symbols = symbols_for([column.header for column in columns if column.header])
    if names := [name for curve in written for name in curve.names if name in symbols]:
        raise UsageError(
            f"{names[0]} is a column, but would be fitted as a constant. Add it to inputs or "
            "states, or give the constant another name."
        )
    return series


class SeriesAnalysis(Analysis[SystemFit]):
    data: Series

    def __init__(self, series: Series, settings: Settings) -> None:
        check_keys(settings)
        self.data = series
        self._settings = settings
        self.variables = SeriesVariables.of(series)
        self._outline = outline_of(settings.template, settings, series)
        self._start = self._outline.first()
        self._written = [
            each.formula for each in written_equations(self._outline, settings, series)
        ]
        grid = grid_of(series, settings.loss, self._written)
        limits = Limits.from_settings(settings, series.names)
        self.board = Board(
            Task(SeriesProblem.of(grid, self._outline), limits, settings, front_type=SystemFront)
        )
        self._front = cast(SystemFront, self.board.root)
        self._judge = self._whole = self._front.judge

    def introduce(self, reporter: Reporter) -> None:
        series = self.data
        count = len(self.data.stretches)
        drives = f"Drives: {', '.join(series.inputs)}. " if series.inputs else ""
        rows = f"{len(series.times):,} rows" + (f" in {count:,} trajectories" if count > 1 else "")
        reporter.say(f"States: {', '.join(series.states)}. Time: {series.time}. {drives}{rows}.")
        for note in series.notes:
            reporter.say(note)

    @np.errstate(all="ignore")
    def begin(self, reporter: Reporter, stop: Event) -> None:
        seconds, evaluations = self._settings.budget.seconds, self._settings.budget.evaluations
        budget = Budget(
            seconds and _STARTING_SHARE * seconds,
            evaluations and int(_STARTING_SHARE * evaluations),
            stop,
        )
        self._judge.budget = Budget(stop=stop)
        if self._front.best is None:
            self._front.insert(self._first(budget))
        if self._settings.guesses and not self._front.guesses:
            search = SystemSearch(self._front)
            take(search.open(), budget)
            take(self._guessed(search, budget, reporter), Budget())

    def digits(self, fit: SystemFit) -> int:
        return FEWEST_DIGITS

    def closing_seconds(self) -> float:
        return _CLOSING_SECONDS + _MEASUREMENT_SECONDS * self.data.values.size

    def finisher(self, budget: Budget) -> SystemFinisher:
        self._judge.budget = budget
        whole = grid_of(self.data, self._judge.grid.loss, self._written, whole=True)
        if not np.array_equal(whole.times, self._judge.grid.times):
            self._whole = SystemJudge(whole)
        return SystemFinisher(self._judge, self._whole)

    def describe(self, fit: SystemFit) -> ReportedFit | None:
        is_whole = len(fit.point.path) == len(self._whole.grid)
        return describe_system(
            fit, self._whole if is_whole else self._judge, self.data, self._outline
        )

    def remarks(self, fit: SystemFit, answer: ReportedFit) -> Iterator[str]:
        return system_remarks(fit, answer, self._whole)

    def failure(self) -> str:
        return "No system that was found can be integrated over the series."

    def _first(self, budget: Budget) -> SystemFit:
        """The system at rest, or the template with polynomials for its free states."""
        if not any(self._outline.templates):
            return self._judge.at_rest()
        near = polynomial_system(self._judge.grid, budget)
        start = self._start
        for state, template in enumerate(self._outline.templates):
            if template is None:
                start = start.replacing(state, near.model.equations[state])
        rng = generator(self._settings.seed, "template")
        if (fit := best_start(self._judge, start, near, "template", rng, budget)) is None:
            raise UsageError(
                "The template cannot be integrated over the series, for any values that were "
                "tried. Check its roots, logarithms and divisions."
            )
        return fit

    def _guessed(self, search: SystemSearch, budget: Budget, reporter: Reporter) -> Work:
        """Each guess among the rivals, with the best equations so far for the other states."""
        settings, near = self._settings, search.best
        for text, guess in zip(settings.guesses, guesses_of(settings, self.data), strict=True):
            system = System(tuple(guess.get(i, own) for i, own in enumerate(near.model.equations)))
            announce_constants(text, guess.values(), reporter)
            fit = best_start(
                self._judge, system, near, GUESS, generator(settings.seed, GUESS), budget
            )
            if fit is None or self._judge.free_path(fit) is None:
                reporter.warn(f"The guess {text} blows up, is stiff or is undefined on the series.")
                continue
            self._front.insert(fit)
            # Without its names, the search may prune it and add to it.
            if not any(self._outline.templates[state] for state in guess):
                loose = fit.model
                for state in guess:
                    loose = loose.replacing(state, Curve.of(loose.formulas[state]))
                yield from search.offer(
                    filter(None, [self._outline.tidied(loose)]), fit, "refined guess"
                )
