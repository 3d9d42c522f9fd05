"""Adapting an export to inputs of dates, which the formula takes in days since an origin."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from udsr_cli.expression.formula import Formula, variable

_SERIAL_ZERO = datetime(1899, 12, 30)  # from which spreadsheets count days
_COMMENTS = {"c": "//", "latex": "%"}
_IN_DAYS = '''


ORIGINS = {origins!r}


def _in_days(X):
    """A DataFrame with its dates, as timestamps or in ISO 8601, in days from ORIGINS."""
    import pandas

    X = X.copy()
    for name, origin in ORIGINS.items():
        if pandas.api.types.is_numeric_dtype(X[name]) and X[name].min() > 180_000:
            X[name] = X[name].astype("Int64").astype("string")  # such as 20240301, and no days
        if not pandas.api.types.is_numeric_dtype(X[name]):
            dates = pandas.to_datetime(X[name], format="ISO8601", utc=True)
            moments = origin, *X[name].dropna().head(1)
            if len({{pandas.Timestamp(each).tz is None for each in moments}}) > 1:
                raise ValueError(f"Only one of {{name}} and {{origin}} has a time zone.")
            X[name] = (dates - pandas.to_datetime(origin, utc=True)) / pandas.Timedelta(days=1)
    return X'''


def of_date_cells(formula: Formula, origins: Mapping[int, str]) -> Formula:
    """The formula for cells that hold a spreadsheet's serial dates. `origins` go by variable."""
    meanings = [variable(i) for i in range(max(formula.variables, default=0) + 1)]
    for i in formula.variables & origins.keys():
        origin = datetime.fromisoformat(origins[i]).replace(tzinfo=None)
        meanings[i] -= (origin - _SERIAL_ZERO) / timedelta(days=1)
    return formula.substitute(meanings)


def with_comments(source: str, format: str, sentences: Iterable[str]) -> str:
    """The source below a comment for each sentence. SymPy's text and a cell can hold none."""
    if format in ("sympy", "spreadsheet"):
        return source
    mark = _COMMENTS.get(format, "#")
    return "".join(f"{mark} {' '.join(each.split())}.\n" for each in sentences) + source


def with_origins(
    source: str, format: str, variables: Mapping[str, str], origins: Mapping[str, str]
) -> str:
    """The source below a comment for each of the `origins`, which go by header.

    A module that takes DataFrames also takes dates.
    """
    if origins and format in ("numpy", "jax"):
        source = source.replace(".asarray(X[INPUTS] if", ".asarray(_in_days(X)[INPUTS] if")
        source += _IN_DAYS.format(origins=dict(origins))
    dated = {symbol: origins[header] for symbol, header in variables.items() if header in origins}
    return with_comments(source, format, (f"{s} is in days from {o}" for s, o in dated.items()))
