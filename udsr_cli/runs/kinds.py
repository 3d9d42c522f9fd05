"""The functions and classes for a table or for a time series, chosen by the key `time`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from udsr_cli.data.columns import Column
from udsr_cli.data.series import Series
from udsr_cli.data.table import Table
from udsr_cli.proposers.warm_up import SERIES
from udsr_cli.runs.analysis import Analysis
from udsr_cli.runs.fitted import Fitted
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.runs.settings import FitSettings, ModelSettings, Settings


class Kind(NamedTuple):
    kernels: str  # the group that must be compiled first
    read: Callable[[Path, Settings], Table | Series]
    analysis: type[Analysis[Any]]
    fit: Callable[[list[Column], list[str], str, FitSettings], Fitted]
    assess_stored: Callable[[RunFolder, Settings, ReportedFit], ReportedFit | None]


def kind_of_run(settings: ModelSettings) -> Kind:
    """The kind that the settings ask for. The other kind's modules are not imported."""
    return _tables() if settings.time is None else _series()


def _tables() -> Kind:
    from udsr_cli.data.reading import read_table
    from udsr_cli.runs.tables.analysis import TableAnalysis
    from udsr_cli.runs.tables.fit import assess_stored, fit_formula

    return Kind("fit", read_table, TableAnalysis, fit_formula, assess_stored)


def _series() -> Kind:
    from udsr_cli.runs.series.analysis import SeriesAnalysis, checked_series
    from udsr_cli.runs.series.fit import assess_stored, fit_system

    return Kind(SERIES, checked_series, SeriesAnalysis, fit_system, assess_stored)
