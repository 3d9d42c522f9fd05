"""Dates and clock times are counted rightly, or refused with the doubt named."""

import datetime as dt
import io
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from udsr_cli.data.formats import read_columns
from udsr_cli.data.series_reading import read_series
from udsr_cli.data.settings import TableSettings
from udsr_cli.data.times import SECONDS, read_times_as_before
from udsr_cli.errors import UsageError

COUNT = 14


def stamps(start, step, form, count=COUNT, **options):
    return list(pd.date_range(start, periods=count, freq=step, unit="us", **options).strftime(form))


@pytest.fixture
def read(write_table):
    def read(cells, header="when", **more):
        path = write_table(**{header: cells}, x=np.sqrt(np.arange(len(cells)) + 2), **more)
        return read_series(path, TableSettings(time=header, group="run" if more else None))

    return read


def seconds_of(series):
    return series.times * SECONDS[series.calendar["unit"]]


def again(path, calendar):
    """As `predict` reads the first column."""
    column = read_columns(path, TableSettings(), keep_text=True)[0][0]
    return read_times_as_before(column, np.full(len(column.numbers), ""), calendar)


@pytest.mark.parametrize(
    ("start", "step", "form"),
    [
        ("2023-05-01 19:00", "1h", "%H:%M"),
        ("2023-05-01 19:00", "5h", "%H:%M:%S"),
        ("2023-05-01 19:00", "-1h", "%H:%M"),
        ("2023-05-01 05:00", "-1h", "%H:%M"),
        ("2023-05-01 21:15", "90min", "%I:%M %p"),
        ("2023-05-01 09:00", "2h", "%I%p"),
        ("2023-05-01 09:00", "2h", "%I %p"),
        ("2023-05-01 23:59:58", "250ms", "%H:%M:%S.%f"),
        ("2023-05-01 00:00:50", "1500ms", "%M:%S.%f"),
        ("2023-12-14", "3D", "%d-%b"),
        ("2023-12-14", "3D", "%B %d"),
        ("2023-12-14", "3D", "%d/%m"),
        ("2024-02-20", "3D", "%d %b"),
        ("2023-12-30 08:00", "7h", "%a %d %b %H:%M"),
        ("2023-01-14", "4D", "%Y%m%d"),
        ("2023-01-14", "4D", "%d%m%Y"),
        ("2023-01-31 20:00", "45min", "%Y%m%d%H%M"),
        ("2023-01-31 20:00", "45min", "%Y%m%dT%H%M%S"),
        ("2023-01-14", "4D", "%d/%m/%y"),
        ("1999-12-14", "4D", "%m/%d/%y"),
        ("2023-01-14", "4D", "%d-%b-%y"),
        ("2023-01-14", "4D", "%A, %B %d, %Y"),
        ("2023-10-12 10:00", "11h", "%m/%d/%Y %I:%M:%S %p"),
        ("2023-10-12 10:00", "11h", "%a %b %d %H:%M:%S CET %Y"),
        ("1659-01-14", "40D", "%d.%m.%Y"),
    ],
)
def test_times_are_counted(read, start, step, form):
    series = read(stamps(start, step, form))
    expected = np.arange(COUNT) * abs(pd.Timedelta(step).total_seconds())
    assert seconds_of(series) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("start", "step", "form"),
    [
        ("2023-05-01 19:00", "1h", "%I:%M %p"),
        ("2023-12-14", "3D", "%d-%b"),
        ("2023-01-28", "1D", "%d/%m/%Y"),
        ("2023-01-14", "4D", "%Y%m%d"),
        ("2023-01-14 20:00+03:00", "4h", "%d %b %Y %H:%M %z"),
    ],
)
def test_a_later_table_is_counted_from_the_same_origin(read, write_table, start, step, form):
    cells = stamps(start, step, form)
    series = read(cells)
    later = write_table("later.csv", when=cells[9:12], x=[1, 2, 3])
    assert again(later, series.calendar) == pytest.approx(series.times[9:12])


@pytest.mark.parametrize("form", ["%Y-%m-%dT%H:%M%z", "%d.%m.%Y %H:%M %z", "%H:%M%z"])
def test_offsets_bridge_a_change_of_the_clocks(read, form):
    cells = stamps("2023-10-28 20:00", "1h", form, tz="Europe/Berlin")
    assert read(cells).times.tolist() == list(range(COUNT))


def test_months(read):
    days = (pd.date_range("2022-07", periods=COUNT, freq="MS") - pd.Timestamp("2022-07")).days
    for form in ("%Y%m", "%b %Y", "%Y-%m"):
        assert read(stamps("2022-07", "MS", form)).times.tolist() == days.tolist()


def test_a_spreadsheet_leaves_out_midnight(read):
    cells = stamps("2023-01-14 12:00", "6h", "%m/%d/%Y %H:%M")
    assert read([cell.removesuffix(" 00:00") for cell in cells]).times[-1] == 6 * (COUNT - 1)


def test_each_trajectory_passes_its_own_midnight(read):
    cells = stamps("2023-05-01 21:00", "1h", "%H:%M", 8)
    assert read(cells * 2, run=["a"] * 8 + ["b"] * 8).times.tolist() == [*range(8)] * 2


def test_a_header_says_what_a_stopwatch_counts(read):
    cells = [f"{7 * k}:{30 * (k % 2):02d}" for k in range(COUNT)]
    assert seconds_of(read(cells, "t (mm:ss)"))[1] == pytest.approx(450)
    assert seconds_of(read(cells, "t (h:mm)"))[1] == pytest.approx(450 * 60)


@pytest.mark.parametrize("header", ["t", "t (mm:ss)"])
def test_a_stopwatch_may_leave_out_decimals_that_are_zero(read, header):
    seconds = 12.5 * np.arange(COUNT)
    cells = [f"{s // 60:.0f}:{s % 60:04.1f}".removesuffix(".0") for s in seconds]
    assert seconds_of(read(cells, header)) == pytest.approx(seconds)


def test_a_stopwatch_may_pass_the_hour(read):
    cells = [str(dt.timedelta(minutes=10 * k)).removeprefix("0:") for k in range(COUNT)]
    assert seconds_of(read(cells, "t (mm:ss)")) == pytest.approx(600 * np.arange(COUNT))
    with pytest.raises(UsageError, match="'50:00' may be hours and minutes"):
        read(cells, "t")


@pytest.mark.parametrize(
    "cell",
    [
        lambda hours: dt.timedelta(hours=hours),
        lambda hours: dt.datetime(2023, 5, 1) + dt.timedelta(hours=hours),
        lambda hours: dt.time(hours % 24),
        lambda hours: hours / 24,
    ],
)
def test_cells_of_a_workbook(tmp_path, cell):
    book = openpyxl.Workbook()
    book.active.append(["when", "x"])
    for k in range(COUNT):
        book.active.append([cell(5 * k), 1 / (k + 1.5)])
        if isinstance(cell(0), float):
            book.active.cell(k + 2, 1).number_format = "h:mm"
    book.save(tmp_path / "a.xlsx")
    series = read_series(tmp_path / "a.xlsx", TableSettings(time="when"))
    assert seconds_of(series) == pytest.approx(5 * 3600 * np.arange(COUNT))


@pytest.mark.parametrize(
    "numbers",
    [
        [0, 5, 10, 15, 30, 45, 100, 130, 200, 400],
        range(1950, 2030, 5),
        range(1_700_000_000, 1_700_000_900, 60),
        range(45_290, 45_340, 3),
        range(100_000, 800_000, 50_000),
    ],
)
def test_plain_numbers_stay(read, numbers):
    series = read(list(numbers))
    assert series.calendar is None and series.times.tolist() == list(numbers)


@pytest.mark.parametrize(
    ("cells", "doubt"),
    [
        ([f"{k // 3}:{20 * (k % 3):02d}" for k in range(COUNT)], "or minutes and seconds"),
        (["08:00", "12:00", "16:00"] * 4, "in the same day or the next"),
        (stamps("2023-05-01 09:00", "1h", "%I:%M"), "in the same day or the next"),
        (stamps("2023-02-10", "4D", "%d %b"), "28 or 29 days"),
        (stamps("2023-01", "MS", "%b-%y"), "the day or the year"),
        (stamps("2023-01-02", "1D", "%d/%m/%y", 9), "the day or the month first"),
        (stamps("2023-01-14", "3D", "%y-%m-%d"), "the day or the year first"),
        (stamps("2023-01-14", "3D", "%y%m%d"), "may all be dates"),
        (stamps("2023-05-01 21:00", "30min", "%H%M"), "only as times on a clock"),
        (stamps("2023-10-28 20:00", "1h", "%F %R %Z", tz="Europe/Berlin"), "different time zones"),
        ([*stamps("2023-05-01", "1h", "%F %R"), "2023-05-02 01:00Z"], "different time zones"),
        ([*stamps("2023-05-01", "1D", "%F"), "now"], "'now'"),
        ([*stamps("2023-05-01", "1D", "%F"), "10:00"], "'10:00'"),
    ],
)
def test_a_doubt_is_named(read, cells, doubt):
    with pytest.raises(UsageError, match=doubt):
        read(cells)


@pytest.mark.parametrize("header", [None, 1])
def test_a_first_row_with_a_stray_word_is_a_row(write_table, header):
    path = write_table(day=stamps("2023-05-01", "2D", "%F"), x=["lost", *range(1, COUNT)])
    with pytest.raises(UsageError, match="Line 2 has 'lost'"):
        read_series(path, TableSettings(time="day", header=header))


def test_fit_and_predict_across_midnight(command, write_table):
    cells, x = stamps("2023-05-01 20:00", "1h", "%I:%M %p"), 9 * np.exp(-0.13 * np.arange(COUNT))
    command("fit", write_table(when=cells, x=x), "x' = -k*x", "time=when", "out=run")
    parameters = json.loads(Path("run/result.json").read_text())["parameters"]
    assert parameters["k"]["value"] == pytest.approx(0.13)
    later = write_table("later.csv", when=cells[2:6], x=[x[2], "", "", ""])
    predicted = pd.read_csv(io.StringIO(command("predict", "run", later).out))["prediction_x"]
    assert predicted.tolist() == pytest.approx(x[2:6])
    dated = write_table("dated.csv", when=["2023-05-01", "2023-05-02"], x=[1, 2])
    assert "held times with no date" in command("predict", "run", dated, status=2).err


@pytest.mark.parametrize("gap", ["NA", "", "-", "#DIV/0!"])
@pytest.mark.parametrize("header", [None, 1])
def test_a_first_row_with_no_value_is_a_row(write_table, gap, header):
    path = write_table(day=stamps("2023-05-01", "2D", "%F"), x=[gap, *np.sqrt(range(2, COUNT + 1))])
    series = read_series(path, TableSettings(time="day", header=header))
    assert (series.time, series.states, series.times[0]) == ("day", ("x",), 2)
