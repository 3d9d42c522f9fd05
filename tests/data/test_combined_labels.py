"""`group` and `target` as lists of columns."""

import io

import numpy as np
import pandas as pd
import pytest

from udsr_cli.cli.config import load_config
from udsr_cli.data.reading import read_table
from udsr_cli.data.series_reading import read_series
from udsr_cli.data.settings import TableSettings
from udsr_cli.errors import UsageError
from udsr_cli.runs.settings import Settings

X = np.tile(np.arange(1.0, 7), 4)
SLOPES = np.repeat([2, 3, 5, 8], 6)
NOISE = np.random.default_rng(0).normal(0, 0.01, 24)
FRAME = pd.DataFrame(
    {"site": np.repeat(["n", "s"], 12), "year": np.tile(np.repeat([1, 2], 6), 2), "x": X}
).assign(y=SLOPES * X + NOISE)


@pytest.fixture
def data(tmp_path):
    FRAME.to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


def frame(shown):
    return pd.read_csv(io.StringIO(shown.out))


@pytest.mark.parametrize(
    ("text", "value"),
    [("[a, 'b, c']", ["a", "b, c"]), ("a, b", "a, b"), ("[S]", "[S]"), ("2024", "2024")],
)
def test_keys_take_a_name_or_a_list(text, value):
    assert load_config("solve", Settings, [f"group={text}"]).group == value


def test_a_list_of_one_and_a_header_in_brackets(write_table):
    path = write_table(**{"[S]": [1, 2, 4], "S": [3, 5, 6], "v": [7, 8, 1]})
    assert read_table(path, TableSettings(target="[S]")).target == "[S]"
    assert read_table(path, TableSettings(target="[v]")).target == "v"


def test_from_fit_to_export(command, data, python_module, tmp_path):
    command("fit", data, "a*x", "group=[site,year]", "out=run")
    FRAME.astype({"year": float}).to_csv(tmp_path / "new.csv", index=False)
    fitted = frame(command("predict", "run", "new.csv")).prediction.values
    assert fitted == pytest.approx(SLOPES * X, rel=0.01)
    predict = python_module(command("export", "run", "format=numpy").out)["predict"]
    assert predict(FRAME.astype({"year": float})) == pytest.approx(fitted)
    assert command("export", "run", "group=s | 1").out.startswith(("4.9", "5.0"))
    (tmp_path / "next.csv").write_text(command("suggest", "run").out)
    again = frame(command("predict", "run", "next.csv"))
    assert list(again.columns[:3]) == ["site", "year", "x"]
    assert again.prediction.values == pytest.approx(again["earlier prediction"].values)


def test_a_run_goes_on(command, data):
    keys = "threads=1", "budget.seconds=null", "template=a*x"
    command("solve", data, "group=[site,year]", *keys, "budget.evaluations=20", "out=run")
    assert "s | 2" in command("solve", "run", "budget.evaluations=40", "threads=1").out
    other = command("solve", data, "group=[year,site]", *keys, "out=run", status=2)
    assert "holds a run with group=" in other.err


def test_trajectories(data):
    series = read_series(data, TableSettings(time="x", group=["site", "year"]))
    assert (series.states, series.labels) == (("y",), ("n | 1", "n | 2", "s | 1", "s | 2"))
    assert series.lines.tolist() == list(range(2, 26))


def test_times_are_found_on_combined_trajectories(command, write_table):
    y = SLOPES * np.exp(-0.3 * X) + NOISE / 10
    data = write_table(site=FRAME.site, year=FRAME.year, t=X, y=y)
    command("fit", data, "y' = -k*y", "time=t", "group=[site,year]", "out=run")
    new = write_table("new.csv", site=["n", "s"], year=[1, 2], y=[1, 2])
    times = frame(command("predict", "run", new, "invert=t")).prediction.values
    assert times == pytest.approx(np.log([2, 4]) / 0.3, rel=0.01)


def test_labels_that_would_merge_are_refused(write_table):
    path = write_table(a=["p | q", "p"] * 2, b=["r", "q | r"] * 2, x=X[:4], y=NOISE[:4])
    with pytest.raises(UsageError, match="between the labels"):
        read_table(path, TableSettings(group=["a", "b"]))
