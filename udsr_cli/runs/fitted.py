"""What `udsr fit` has found, before it is saved."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from udsr_cli.data.series import Series
from udsr_cli.data.table import Table
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.runs.settings import FitSettings
from udsr_cli.runs.variables import Variables


class Fitted(NamedTuple):
    data: Table | Series
    split: Sequence[np.ndarray]
    settings: FitSettings  # with what the formula itself has said of the columns
    variables: Variables
    answer: ReportedFit
    notes: list[str]
    differences: dict[str, Any] | None = None
    rivals: Sequence[ReportedFit] = ()  # in which other parameters vary by group. The best first
