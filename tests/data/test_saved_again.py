"""Each of the examples, saved again as people and spreadsheets save it, is the same table."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from udsr_cli.data.reading import read_table
from udsr_cli.data.series_reading import read_series
from udsr_cli.data.settings import TableSettings
from udsr_cli.errors import UsageError
from udsr_cli.runs.stored_data import data_digest, stored_form

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
KEYS = {
    "cooling": {"group": "cup"},
    "enzyme": {},
    "enzyme_more": {},
    "germination": {"trials": "sown"},
    "planets": {},
    "predators": {"time": "year"},
    "sensor": {},
    "spectrum": {},
}
GERMAN = {"sep": ";", "decimal": ","}


def example(name):
    return pd.read_csv(EXAMPLES / f"{name}.csv")


def read(path, **keys):
    return (read_series if "time" in keys else read_table)(path, TableSettings(**keys))


def saved(frame, path, above="", below="", encoding="utf-8", **options):
    path = path.with_suffix(".csv")
    path.write_bytes((above + frame.to_csv(**{"index": False, **options}) + below).encode(encoding))
    return path


def workbook(frame, path):
    with pd.ExcelWriter(path := path.with_suffix(".xlsx")) as book:
        frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        book.sheets["Data"]["B1"] = "Results of 3 May"
    return path


WAYS = {
    "semicolons": lambda f, p: saved(f, p, **GERMAN),
    "Excel's UTF-8": lambda f, p: saved(
        f, p, encoding="utf-8-sig", lineterminator="\r\n", **GERMAN
    ),
    "tabs and commas": lambda f, p: saved(f, p, sep="\t", decimal=","),
    "quoted": lambda f, p: saved(f, p, quoting=1, decimal=","),
    "titles": lambda f, p: saved(f, p, "Run 7\nOperator:,Ann\n\n", "\nSource: the 2024 log book\n"),
    "an index": lambda f, p: saved(f, p, index=True),
    "empty columns": lambda f, p: saved(f.assign(**{"": None}), p),
    "a column of dates": lambda f, p: saved(f.assign(measured="13.05.2024"), p, **GERMAN),
    "workbook": workbook,
}


@pytest.mark.parametrize("name", KEYS)
def test_every_way_gives_the_same_data(tmp_path, name):
    clean = data_digest(read(EXAMPLES / f"{name}.csv", **KEYS[name]))
    for way, save in WAYS.items():
        assert data_digest(read(save(example(name), tmp_path / "a"), **KEYS[name])) == clean, way


@pytest.mark.parametrize("name", KEYS)
def test_a_row_of_units(tmp_path, name):
    frame, keys = example(name), KEYS[name]
    clean = stored_form(read(EXAMPLES / f"{name}.csv", **keys))[1]
    for unit in ("[mg/l]", "mg/l"):
        units = pd.DataFrame(
            [["" if c in keys.values() else unit for c in frame]], columns=frame.columns
        )
        path = saved(pd.concat([units, frame.astype(object)]), tmp_path / "a")
        try:
            found = read(path, **keys)
        except UsageError as error:
            assert "header=1" in str(error)
            found = read(path, header=1, **keys)
        for key in clean.keys() - {"lines"}:
            np.testing.assert_array_equal(stored_form(found)[1][key], clean[key])


@pytest.mark.parametrize("way", WAYS)
def test_side_by_side(tmp_path, way):
    enzyme = example("enzyme")
    wide = enzyme.assign(rep=enzyme.groupby("conc").cumcount() + 1).pivot(
        index="conc", columns="rep"
    )
    for headers in (["rate rep1", "rate rep2"], ["rate 1", "rate 2"], ["rate", " "]):
        path = WAYS[way](wide.set_axis(headers, axis=1).reset_index(), tmp_path / "a")
        assert data_digest(read(path)) == data_digest(read(EXAMPLES / "enzyme.csv")), headers
    cups = example("cooling").pivot(index="t", columns="cup", values="temp")
    long = read(EXAMPLES / "cooling.csv", group="cup")
    path = WAYS[way](cups[list(long.labels)].reset_index(), tmp_path / "a")
    assert (read(path, group="header").y == long.y).all()


@pytest.mark.parametrize("form", [None, "%d.%m.%Y", "%d/%m/%y", "%m/%d/%Y", "%d-%b-%y", "%Y/%m/%d"])
def test_local_dates(tmp_path, form):
    frame = example("cooling")
    dates = pd.Timestamp("2023-12-20") + pd.to_timedelta(frame.t, "D")
    dated = frame.assign(t=dates.dt.strftime(form) if form else dates)
    path = saved(dated, tmp_path / "a", **GERMAN) if form else workbook(dated, tmp_path / "a")
    assert read(path, group="cup").X[:, 0].tolist() == frame.t.tolist()
