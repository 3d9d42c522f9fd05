"""Choosing columns, their symbols, and the binary formats."""

import numpy as np
import pandas as pd
import pytest

from udsr_cli.data.reading import read_table
from udsr_cli.data.settings import TableSettings
from udsr_cli.data.symbols import symbols_for
from udsr_cli.errors import UsageError

FRAME = pd.DataFrame(
    {"a (AU)": [0.1, 1.234, 5.678, 9.5], "w": [4, 1, 0, 9], "y": [2.0, 4.0, 0.5, 8.0]}
)


@pytest.fixture
def read(tmp_path):
    def read(frame=FRAME, **settings):
        frame.to_csv(tmp_path / "data.csv", index=False)
        return read_table(tmp_path / "data.csv", TableSettings(**settings))

    return read


def test_the_target_is_the_one_so_named_else_the_last(read):
    assert read().target == "y"
    assert read(FRAME.rename(columns={"w": "target"})).headers == ("a (AU)", "y")


def test_columns_go_by_header_or_symbol(read):
    table = read(target="a_AU", inputs=["y", "w"])
    assert (table.target, table.X.tolist()) == ("a (AU)", FRAME[["y", "w"]].values.tolist())


def test_gaps_in_unused_columns_cost_no_rows(read):
    assert len(read(FRAME.assign(w=[1, None, "<2", 3]), inputs=["a (AU)"]).y) == 4


def test_weights_count_squares_and_errors_divide(read):
    weighted = read(weights="w")
    assert (weighted.headers, weighted.weights.tolist()) == (("a (AU)",), [2, 1, 3])
    assert read(errors="y").weights.tolist() == [0.5, 0.25, 2, 0.125]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"target": "a (au)"}, r"Did you mean 'a \(AU\)'"),
        ({"inputs": ["y"], "target": "y"}, "also an input"),
        ({"errors": "w"}, "above 0, but 'w' has 0 in row 3"),
        ({"errors": "w", "weights": "w"}, "not both"),
        ({"sheet": "one"}, "for xlsx"),
    ],
)
def test_wrong_choices(read, settings, cause):
    with pytest.raises(UsageError, match=cause):
        read(**settings)


def test_symbols():
    own = ("E", "I", "S", "gamma", "θ", "b")
    others = {
        "lambda": "lambda_",
        "sin": "sin_",
        "pi": "pi_",
        "wind speed (m/s)": "wind_speed_m_s",
        "<b>": "b_2",
        "[red]": "red",
        "=1+1": "x_1_1",
        "%": "x",
        "m²": "m2",
    }
    assert symbols_for([*others, *own]) == (*others.values(), *own)


def test_xlsx(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["Year", 2024]}).to_excel(book, sheet_name="Cover", index=False)
        dated = FRAME.assign(day=pd.Timestamp("2024-01-15"))
        dated.to_excel(book, sheet_name="Data", startrow=2, startcol=1)
        book.sheets["Data"]["B1"] = "Orbits"
        (2 * FRAME).to_excel(book, sheet_name="Twice", index=False)
    table = read_table(tmp_path / "book.xlsx", TableSettings())
    assert (table.headers, table.X.tolist()) == (("a (AU)", "w"), FRAME.values[:, :2].tolist())
    assert read_table(tmp_path / "book.xlsx", TableSettings(sheet="Twice")).y[0] == 4
    with pytest.raises(UsageError, match="'Cover', 'Data', 'Twice'"):
        read_table(tmp_path / "book.xlsx", TableSettings(sheet="Thrice"))


def test_a_workbooks_numbers_do_not_depend_on_the_decimal_mark_of_its_text(tmp_path):
    FRAME.assign(**{"a (AU)": ["0,5", 1.234, 5.678, 9]}).to_excel(tmp_path / "a.xlsx", index=False)
    table = read_table(tmp_path / "a.xlsx", TableSettings())
    assert table.X[:, 0].tolist() == [0.5, 1.234, 5.678, 9]


def test_parquet(tmp_path):
    frame = FRAME.astype({"a (AU)": np.float32, "w": str}).set_axis([5, 3, 8, 1])
    frame.assign(y=[2, None, 0.5, 8], day=pd.Timestamp("2024-01-15")).to_parquet(tmp_path / "a.pq")
    table = read_table(tmp_path / "a.pq", TableSettings())
    assert (table.X.tolist(), table.y.tolist()) == ([[0.1, 4], [5.678, 0], [9.5, 9]], [2, 0.5, 8])


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.csv.gz"])
def test_damaged_and_missing_files(tmp_path, name):
    with pytest.raises(UsageError, match="No such file"):
        read_table(tmp_path / name, TableSettings())
    (tmp_path / name).write_text("a,b\n1,2\n")
    with pytest.raises(UsageError, match="Cannot read"):
        read_table(tmp_path / name, TableSettings())


@pytest.mark.parametrize("column", ["w", "y"])
def test_a_value_that_would_overflow_the_scores_is_refused(read, column):
    with pytest.raises(UsageError, match=f"'{column}' has a value of size 1.7e.308"):
        read(FRAME.assign(**{column: [1.0, -1.7e308, 2.0, 3.0]}))


@pytest.mark.parametrize("index", [pd.Index([0.5, 1, 2, 4]), pd.RangeIndex(0, 20, 5)])
def test_a_named_index_in_parquet_is_the_first_input(tmp_path, index):
    FRAME.set_axis(index.rename("t")).to_parquet(tmp_path / "a.pq")
    table = read_table(tmp_path / "a.pq", TableSettings())
    assert (table.headers, table.target) == (("t", "a (AU)", "w"), "y")
    assert table.X[:, 0].tolist() == index.tolist()


def test_statistics_below_each_block_are_no_data(read):
    block = FRAME.assign(sample=["NW", "SW", "SE", "N"])
    statistics = FRAME.agg(["mean", "std", "sem"]).assign(sample=["Mean", "St. dev.", "SE"])
    table = read(pd.concat([block, statistics] * 2))
    assert table.y.tolist() == FRAME.y.tolist() * 2
    assert len(read(FRAME.assign(kind=["mean", "max"] * 2)).y) == len(FRAME)


def test_numbered_samples_do_not_settle_the_decimal_mark(tmp_path):
    (path := tmp_path / "a.csv").write_text("n;x;y\n1.1;1,250;2\n1.2;2,125;7\n2.1;4,375;3\n")
    with pytest.raises(UsageError, match=r"may be 1250 or 1\.250"):
        read_table(path, TableSettings(inputs=["x"]))
    assert read_table(path, TableSettings(inputs=["x"], decimal="comma")).X.max() == 4.375


def test_a_calculation_beside_the_table_is_no_input(read):
    frame = pd.concat([FRAME, pd.Series(name=""), pd.Series([7.5, 0.3], name="")], axis=1)
    table = read(frame, target="y")
    assert (table.headers, table.y.tolist()) == (("a (AU)", "w"), FRAME.y.tolist())


@pytest.mark.parametrize("blocks", [1, 2])
def test_a_count_above_a_mean_is_no_data(read, blocks):
    block = FRAME.assign(sample=["NW", "SW", "SE", "N"])
    statistics = FRAME.agg(["count", "mean", "std"]).assign(sample=["N", "Mean", "SD"])
    table = read(pd.concat([block, statistics] * blocks)[["sample", *FRAME]])
    assert table.y.tolist() == FRAME.y.tolist() * blocks
