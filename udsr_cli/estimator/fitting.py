"""`udsr_cli.fit`: the command `udsr fit` as a Python function."""

import re
from pathlib import Path
from typing import Any

from udsr_cli.catalogue.entries import read_catalogue
from udsr_cli.data.formats import read_columns
from udsr_cli.data.symbols import symbols_for
from udsr_cli.errors import UsageError
from udsr_cli.estimator.cells import columns_of_frame
from udsr_cli.estimator.regressor import SymbolicRegressor, fitted_regressor
from udsr_cli.runs import fit as fitting
from udsr_cli.runs.schema import build, keys_of, unknown_key
from udsr_cli.runs.settings import FitSettings


def fit(frame: Any, formula_or_model: str | None = None, **keys: Any) -> SymbolicRegressor:
    """Fit a formula or a standard model, as `udsr fit` does, and return a fitted regressor.

    `frame` is a DataFrame, a dict of columns or the path of a table. The model is a formula such as
    "a*exp(-k*t)", or ids of the catalogue such as "log_logistic_4" or "2*gaussian + line". The
    `keys` are the command's, such as `target="rate"` or `group="cup"`. With `out`, a run folder
    is written.
    """
    import pandas as pd

    folder = keys.pop("out", None)
    model = keys.pop("model", None)
    if (text := formula_or_model or model) is None or (formula_or_model and model):
        raise UsageError("Give a formula or a model, and only one.")
    if not isinstance(text, str):
        raise UsageError("fit takes one model, as text. SymbolicRegressor compares a list of them.")
    if unknown := keys.keys() - keys_of(FitSettings).keys():
        raise unknown_key(min(unknown), keys_of(FitSettings))
    if isinstance(keys.get("derive"), str):
        keys["derive"] = [keys["derive"]]
    settings = build(FitSettings, keys)
    if isinstance(frame, str | Path):
        columns, notes = read_columns(frame, settings)
    else:
        columns = columns_of_frame(pd.DataFrame(frame))
        notes = []
    headers = [column.header for column in columns]
    names = set(re.findall(r"[^\W\d]\w*", text))
    is_listed = names <= read_catalogue(settings.catalogue).entries.keys()
    if model or is_listed or (text.isidentifier() and text not in symbols_for(headers)):
        settings = build(FitSettings, keys | {"model": [text]})
    folder = None if folder is None else Path(folder).expanduser()
    result, data = fitting.fit(columns, notes, text, settings, folder)
    fitted = fitted_regressor(result, folder, data)
    fitted.settings = {"domain": settings.domain} if settings.domain else None
    return fitted
