"""Dates as inputs, from the file to predictions, suggestions and exports."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from udsr_cli.data.reading import read_table
from udsr_cli.data.settings import TableSettings
from udsr_cli.errors import UsageError

DAYS = np.array([0, 3, 4, 11, 19, 30])
DATES = pd.Timestamp("2024-02-20") + pd.to_timedelta(DAYS, "D")
Y = [5.1, 10.8, 13.2, 26.9, 43.2, 64.9]
LINE = np.polynomial.Polynomial.fit(DAYS, Y, 1)


def frame(shown):
    return pd.read_csv(io.StringIO(shown.out))


@pytest.fixture
def run(command, write_table):
    data = write_table(date=DATES.strftime("%d/%m/%Y"), y=Y)
    assert "days from 2024-02-20" in command("fit", data, "a + b*date", "out=run").err
    return "run"


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%b %d, %Y", "%Y%m%d"])
def test_the_only_candidate_is_the_input(write_table, form):
    table = read_table(write_table(date=DATES.strftime(form)[::-1], y=Y), TableSettings())
    assert (table.X[:, 0].tolist(), table.origins) == (DAYS[::-1].tolist(), {"date": "2024-02-20"})


def test_times_of_day_and_zones(write_table):
    times = ["2024-03-30 12:00+01:00", "2024-03-31 13:00+02:00", "2024-03-31 17:00Z"]
    table = read_table(write_table(at=times, y=Y[:3]), TableSettings())
    assert table.X[:, 0].tolist() == [0, 1, 1.25]
    assert table.origins == {"at": "2024-03-30T11:00:00+00:00"}


@pytest.mark.parametrize(("x", "y"), [("x", "y"), ("v1", "v2"), ("mean dose", "count")])
def test_dates_beside_numbers_are_inputs_only_by_name(write_table, x, y):
    path = write_table(date=DATES, **{x: np.add(Y, [0.1, -0.2, 0, 0.1, 0.2, -0.1]), y: Y})
    table = read_table(path, TableSettings())
    assert (table.headers, table.target, table.origins) == ((x,), y, {})
    assert read_table(path, TableSettings(inputs=["date", x])).X[:, 0].tolist() == DAYS.tolist()


def test_replicates_by_date(write_table):
    table = read_table(write_table(date=DATES, rep1=Y, rep2=Y), TableSettings())
    assert table.X[:, 0].tolist() == DAYS.repeat(2).tolist()


def test_doubts_are_refused(write_table):
    with pytest.raises(UsageError, match="day or the month first"):
        read_table(write_table(d=["1/2/2024", "1/3/2024", "1/4/2024"], y=Y[:3]), TableSettings())
    with pytest.raises(UsageError, match="several columns of dates"):
        read_table(write_table(sown=DATES, cut=DATES, y=Y), TableSettings())


def test_predict_counts_as_the_run_did(command, run, write_table, tmp_path):
    assert json.loads((tmp_path / "run/result.json").read_text())["origins"] == {
        "date": "2024-02-20"
    }
    shown = command("predict", run, write_table("new.csv", date=["01/03/2024", "", "02/04/2024"]))
    assert frame(shown).prediction.tolist() == pytest.approx(LINE([10, np.nan, 42]), nan_ok=True)
    assert "range, 2024-02-20 to 2024-03-21" in shown.err


@pytest.mark.parametrize(
    "text",
    [
        "date\n1 Mar 2024",
        "date\nMar 1, 2024",
        "site;date\na b;1.3.2024",
        "date,y\n2024-03-01 00:00,",
    ],
)
def test_dates_alone_will_do_to_predict(command, run, tmp_path, text):
    (tmp_path / "new.csv").write_text(text)
    assert frame(command("predict", run, "new.csv")).prediction[0] == pytest.approx(LINE(10))


def test_suggest_gives_and_takes_dates(command, run):
    found = frame(command("suggest", run, "domain={date: [2024-04-01, 2024-05-01]}"))
    days = (pd.to_datetime(found.date, format="%Y-%m-%d") - DATES[0]).dt.days
    assert days.min() >= 41 and days.max() == 71
    assert found.prediction.tolist() == pytest.approx(LINE(days.values))
    assert "soon" in command("suggest", run, "domain={date: [0, soon]}", status=2).err


def test_exports_state_the_origin(command, run, python_module):
    for format in ("c", "latex", "numpy", "torch", "jax", "r"):
        assert "days from 2024-02-20" in command("export", run, f"format={format}").out
    assert "days from 2024-02-20" in command("export", run, "format=sympy").err
    predict = python_module(command("export", run, "format=numpy").out)["predict"]
    for dates in (DATES, DATES.astype(str), DAYS, DATES.strftime("%Y%m%d").astype(int)):
        assert predict(pd.DataFrame({"date": dates})) == pytest.approx(LINE(DAYS))


def test_a_spreadsheet_formula_takes_a_date(command, run):
    from openpyxl.utils.datetime import to_excel

    cell = command("export", run, "format=spreadsheet").out.strip()
    assert eval(cell[1:], {"A2": to_excel(DATES[3].to_pydatetime())}) == pytest.approx(LINE(11))


@pytest.mark.parametrize("keys", [["along=end_date"], []])
def test_a_date_in_a_quantity_counts_from_its_own_inputs_origin(command, write_table, keys):
    starts = pd.Timestamp("2020-01-01") + pd.to_timedelta([5, 0, 9, 2, 7, 3], "D")
    columns = {"start": starts.date, "end date": DATES.date}
    data = write_table(**columns, y=Y)
    command("fit", data, "a + b*end_date + c*start", "out=run")
    shown = command("derive", "run", "value(2024-02-23)", "at={start: 0}", *keys)
    design = np.c_[np.ones(6), DAYS, (starts - starts.min()).days]
    a, b, _ = np.linalg.lstsq(design, Y)[0]
    assert frame(shown).value[0] == pytest.approx(a + 3 * b)


def test_years_of_two_digits_do_not_jump_a_century(write_table):
    def read(*years):
        dates = [f"15-Mar-{year}" for year in years]
        return read_table(write_table(date=dates, y=Y[:3]), TableSettings())

    assert read("99", "00", "01").X[:, 0].tolist() == [0, 366, 731]
    with pytest.raises(UsageError, match="68 may be 1968 or 2068"):
        read("67", "68", "69")


def test_a_run_with_no_time_zone_takes_no_offsets(command, run, write_table, python_module):
    new = {"date": ["2024-03-01 00:00+09:00"]}
    assert "no time zone" in command("predict", run, write_table("new.csv", **new), status=2).err
    with pytest.raises(ValueError, match="time zone"):
        python_module(command("export", run, "format=numpy").out)["predict"](pd.DataFrame(new))


def test_exported_differential_equations_state_their_time(command, write_table, python_module):
    times = pd.date_range("2024-03-01 06:00", periods=8, freq="3h")
    data = write_table(when=times, x=np.exp(-0.3 * np.arange(8)))
    command("fit", data, "x' = -k*x", "time=when", "out=run")
    said = "is in hours from 2024-03-01 06:00"
    for format in ("c", "latex", "r", "numpy"):
        assert said in (source := command("export", "run", f"format={format}").out)
    assert python_module(source)["rhs"](0, [1]) == pytest.approx([-0.1], rel=1e-4)
    assert said in command("export", "run").err
