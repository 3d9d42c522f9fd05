"""A file as people save it gives the same table as a clean one, or a message with the cause."""

import gzip
import io
import re

import numpy as np
import pandas as pd
import pytest

from udsr_cli.data.reading import read_table
from udsr_cli.data.settings import TableSettings
from udsr_cli.errors import UsageError

VALUES = [[1.5, 1000, -0.25], [2.5, 20, 1234.5], [4, 3, 7], [8.25, 41, 0.001]]
ROWS = "1.5,1000,-0.25\n2.5,20,1234.5\n4,3,7\n8.25,41,0.001\n"
CLEAN = "t,m,y\n" + ROWS
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
FRAME = pd.DataFrame(VALUES, columns=["t", "m", "y"])


def numpy_text(**options):
    text = io.StringIO()
    np.savetxt(text, VALUES, **options)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **settings):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, TableSettings(**settings))

    return read


def numbers(table):
    return np.column_stack([table.X, table.y]).tolist()


SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "ragged tabs": CLEAN.replace(",", "\t").replace("4\t3", "4\t\t3"),
    "pipes": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "   "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": SEMICOLONS,
    "decimal commas and spaces": SEMICOLONS.replace(";", " "),
    "quoted decimal commas": '"' + SEMICOLONS.replace(";", '","').replace("\n", '"\n"')[:-1],
    "points for thousands": SEMICOLONS.replace("1000", "1.000").replace("1234", "1.234"),
    "commas for thousands": CLEAN.replace("1000", '"1,000"').replace("1234.5", '"1,234.5"'),
    "spaces for thousands": SEMICOLONS.replace("1234", "1\u202f234"),
    "Excel's sep line": "sep=;\n" + SEMICOLONS,
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "titles": "Run 7 of 2024\nOperator: A, lab 2\n\n" + CLEAN,
    "padded titles": "Run 7,,\nRate,100,\n,,\n" + CLEAN,
    "comments": "# made by hand, twice, today\n" + CLEAN.replace("4,3", "#9,9,9\n# odd\n4,3"),
    "comment below the header": "t,m,y\n# in SI units\n" + ROWS,
    "quotes after spaces": FRAME.assign(who="a, b").to_csv().replace(',"', ', "'),
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n\n").replace("4,3", ",,\n4,3") + ",,\n",
    "padded names": ' t , "m",y  \n' + ROWS,
    "trailing delimiters": "t,m,y\n" + ROWS.replace("\n", ",\n"),
    "Fortran": CLEAN.replace("1000", "1.0D+03").replace("0.001", ".1d-2").replace(",", " "),
    "typeset minus": CLEAN.replace("-", "−"),
    "full-width digits": CLEAN.replace("2.5", "２．５"),
    "totals and a source": CLEAN + "Total,1064,1241.251\n\nSource: the 2024 survey\n",
    "summary rows": FRAME.set_axis([*"abcd"]).to_csv() + "Mean,4,266,310\nSD,3,489,616\n",
    "first row commented out": "# t,m,y\n# 9,9,9\n" + ROWS,
    "pandas index": FRAME.to_csv(),
    "pandas index saved twice": pd.read_csv(io.StringIO(FRAME.to_csv())).to_csv(),
    "shuffled index": FRAME.set_axis([7, 2, 9, 4]).to_csv(),
    "named index": FRAME.to_csv(index_label="#"),
    "printed frame": FRAME.to_string(),
    "R's row names": FRAME.to_csv(sep="\t", index_label=False),
    "savetxt": numpy_text(header="measured today\nt m y"),
    "savetxt with commas": numpy_text(header="t,m,y", delimiter=","),
    "text and dates": FRAME.assign(
        who="a, b", day="15.01.2024", on="3 May", at="2024-01-15"
    ).to_csv(),
    "labels with a hash": FRAME.set_axis(["#1", "#2", "#3", "#4"]).to_csv(),
    "a line break in a cell": FRAME.assign(note="two\nlines").to_csv(),
}


@pytest.mark.parametrize("kind", SAME)
def test_reads_as_the_clean_file(read, kind):
    table = read(SAME[kind])
    assert (table.headers, table.target, numbers(table)) == (("t", "m"), "y", VALUES)


REFUSED = {
    "a;b\n1,234;2\n5,678;3\n9,100;4\n": "Line 2 has '1,234'.*decimal=",
    "a;b\n1.234;2\n5.678;3\n9.100;4\n": "Line 2 has '1.234'.*decimal=",
    CLEAN.replace("20", "<0.1"): "Line 3 has '<0.1' in the column 'm'",
    CLEAN.replace("20", "2_0"): "Line 3 has '2_0'",
    "t,y\n1,5%\n2,6%\n3,7%\n": "Line 2 has '5%'",
    "t;m;y\n1.5;2;0,5\n2.5;3;1,5\n3.5;4;2,5\n": "Line 2 has '0,5'",
    CLEAN.replace("4,3,7", "4,3"): "Line 4 has 2 values where the others have 3",
    CLEAN.replace("4,3,7", "4,3,7,5"): "Line 4 has 4 values",
    CLEAN.replace("2.5", '"2.5'): "Line 3 opens a quote",
    "t,y\n1,2,5\n2,3,5\n3,4,5\n": "Line 1 has 2 names, but line 2 has 3 values",
    "wind speed y\n1 2\n3 4\n5 6\n": "Line 1 has 3 names",
    "t,m,y\ns,kg,N\n" + ROWS: "Lines 1 and 2 could each be the header",
    "t,m,y\n# s,kg,N\n" + ROWS: "Lines 1 and 2 could each be the header",
    "Kiln,North,May\n% water,m,y\n" + ROWS: "Lines 1 and 2 could each be the header",
    "# t y\n# v2\n# second try\n1 2\n3 4\n5 7\n": "Lines 1 and 3 could each be the header",
    "a\tb\n1\t3.500\n2\t870\n3\t12.250\n": "Line 2 has '3.500'.*decimal=",
    "a b\n1 870\n2 3.500\n3 12.250\n": "Line 3 has '3.500'.*decimal=",
    "t,t ,y\n" + ROWS: "2 columns are named 't'",
    "t,y\n1,2\n3,4\n5,7\n8": "Line 5 has 1 values",
    "1,abc,3\n" + ROWS: "Line 1 could be the header or a row",
    "land,2019,2020\na,2,3\nb,3,4\nc,1,1\n": "Line 1 could be the header or a row",
    "t,m,y\n1,1,2kg\n3,2,4kg\n5,3,7kg\n": "'2kg' in the column 'y'. If that is the target",
    "t,m,y\n1,1,ND\n3,2,ND\n5,3,7\n": "'ND' in the column 'y'.*write the limit itself",
    "t,y\n1,2\n": "1 usable row",
    "t,y\n": "no rows of numbers",
    "": "no rows of numbers",
    "y\n1\n2\n3\n": "no column of numbers beside the target",
    "θ,y\n1,2\n".encode("utf-16"): "not UTF-8",
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.items())
def test_refuses_with_the_cause(read, content, cause):
    with pytest.raises(UsageError, match=cause):
        read(content)


@pytest.mark.parametrize(("decimal", "first"), [("point", 1234), ("comma", 1.234)])
def test_the_decimal_key_settles_a_doubt(read, decimal, first):
    assert read("a;b\n1,234;2\n5,678;3\n9,100;4\n", decimal=decimal).X[0, 0] == first


@pytest.mark.parametrize(("units", "header"), [("s,kg,", 1), ("[s],(kg),-", None)])
def test_units_join_the_names(read, units, header):
    table = read(f"t,m,y\n{units}\n{ROWS}", header=header)
    assert (table.headers, table.target, numbers(table)) == (("t (s)", "m (kg)"), "y", VALUES)


@pytest.mark.parametrize(
    ("content", "header"),
    [(ROWS, None), (numpy_text(header="no names in this comment"), None), ("Run\n" + ROWS, 0)],
)
def test_no_header_loses_no_row(read, content, header):
    table = read(content, header=header)
    assert (table.headers, table.target, numbers(table)) == (("x1", "x2"), "x3", VALUES)


def test_names_that_are_numbers(read):
    assert numbers(read("0,1,2\n" + ROWS)) == VALUES
    assert read("2020,2021,2022\n" + ROWS, header=1).target == "2022"


def test_gzip(read):
    packed = gzip.compress(SEMICOLONS.encode())
    assert numbers(read(packed, "data.csv.gz")) == VALUES
    with pytest.raises(UsageError, match="Cannot read"):
        read(packed[:-10], "data.csv.gz")


def test_floats_survive_exactly_across_blocks(read):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(11_000, 10)) * 10.0 ** rng.integers(-300, 300, (11_000, 10))
    text = "\n".join(",".join(map(repr, row)) for row in values.tolist())
    assert numbers(read(text)) == values.tolist()
    with pytest.raises(UsageError, match="Line 11001 has 'oops'"):
        read(text + "\n1,2,oops,4,5,6,7,8,9,10")


def test_gaps_are_dropped_and_counted(read):
    table = read("t,m,y\nNA,NA,NA\n1,,2\n" + ROWS + "1,#DIV/0!,2\n#N/A,1,2\n1,2,inf\n1e999,1,2\n")
    assert numbers(table) == VALUES
    assert table.notes == (
        "Dropped 6 of 10 rows for missing or infinite values: 3 in 't', 3 in 'm', 2 in 'y'.",
    )


def test_what_is_left_out_is_named(read):
    notes = " ".join(read(FRAME.assign(who="Ann", day="2024-01-15").to_csv(index_label="id")).notes)
    assert all(f"Left out {name!r}" in notes for name in ("id", "who", "day"))


def test_a_counting_column_with_its_own_name_is_an_input(read):
    assert read("n,y\n1,1\n2,4\n3,9\n").headers == ("n",)
    assert read("id,y\n1,1\n2,4\n3,9\n", inputs=["id"]).headers == ("id",)


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("0,5 120\n1,5 340\n2,5 710\n", [[0.5, 120], [1.5, 340], [2.5, 710]]),
        ("a b\n0,5 120\n1,5 340\n2,5 710\n", [[0.5, 120], [1.5, 340], [2.5, 710]]),
        ("a,b\n1,5 120\n2,5 340\n3,5 710\n", [[1, 5120], [2, 5340], [3, 5710]]),
        ("a\tb\n1\t3.500\n2\t1.870\n3\t2.250\n", [[1, 3.5], [2, 1.87], [3, 2.25]]),
    ],
)
def test_the_rest_of_the_file_settles_a_doubt(read, content, rows):
    assert numbers(read(content)) == rows


NORTH, SOUTH = "a,2.3,14.1\nb,5.9,30.2\nc,1.4,8.8\n", "d,7.7,41.5\ne,3.6,19.3\n"


@pytest.mark.parametrize(
    ("body", "skipped"),
    [
        (NORTH + SOUTH + "Yhteensä,20.9,113.9\n", [6]),
        (NORTH + SOUTH + "rounded late,21.0,113.8\n", [6]),
        (NORTH + SOUTH + "Σ,20.9,113.9\nØ,4.18,22.8\n", [6, 7]),
        (NORTH + SOUTH + "f,4.0,\n,24.9,113.9\n", [7]),
        ("all,20.9,113.9\n" + NORTH + SOUTH, [1]),
        (NORTH + "N,9.6,53.1\n" + SOUTH + "S,11.3,60.8\nboth,20.9,113.9\n", [4, 7, 8]),
        ("N,9.6,53.1\n" + NORTH + "S,11.3,60.8\n" + SOUTH, [1, 5]),
        (re.sub("[a-e]", "", NORTH + SOUTH) + ",20.9,113.9\n", [6]),
    ],
)
def test_a_row_that_sums_up_others_is_named_whatever_its_label(read, body, skipped):
    table = read("site,x,y\n" + body)
    assert table.y.tolist() == [14.1, 30.2, 8.8, 41.5, 19.3]
    assert re.findall(r"Skipped row (\d+)", " ".join(table.notes)) == list(map(str, skipped))


@pytest.mark.parametrize(
    "body",
    [
        "a,1.25,250\nb,2.5,500\nc,3.75,750\nd,5,1000\n",
        "a,1.25,2.61\nb,1.25,2.61\nc,1.25,2.61\nd,7.13,9.47\n",
        "a,1,3\nb,4,2\nc,5,5\nd,2,1\n",
    ],
)
def test_steps_copies_and_luck_are_no_summaries(read, body):
    assert len(read("site,x,y\n" + body).y) == 4


def test_a_top_standard_that_equals_the_sum_of_the_others_is_no_total(read):
    rows = "0,0.001\n5,0.101\n10,0.199\n15,0.302\n20,0.398\n50,1.001\n"
    assert len(read("conc,A\n" + rows).y) == 6


@pytest.mark.parametrize(
    ("columns", "rows", "end", "limit"),
    [
        (1001, 3, "\n", "1,000 columns"),
        (100_000, 3, "\n", "1,000 columns"),
        (2, 2_000_001, "\n", "2,000,000 rows"),
        (2, 2_000_001, "\r", "2,000,000 rows"),
        (100, 300_001, "\n", "30,000,000 cells"),
        (2_000_000, 1, "\n", "1 MB in a line"),
    ],
)
def test_an_oversized_table_is_refused_before_it_is_read(
    read, columns, rows, end, limit, monkeypatch
):
    monkeypatch.setattr("udsr_cli.data.columns.Column", None)
    with pytest.raises(UsageError, match=limit):
        read(("1," * (columns - 1) + "1" + end) * rows)
