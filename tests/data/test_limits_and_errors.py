"""Cells such as <0.05 and 1.2 ± 0.1, and columns with the inputs' errors."""

import io

import numpy as np
import pandas as pd
import pytest

from udsr_cli.data.formats import read_columns
from udsr_cli.data.measured import measured_values
from udsr_cli.data.reading import read_table
from udsr_cli.data.settings import TableSettings
from udsr_cli.runs.folder import RunFolder

LIMITS = "x;y\n1;< 0,05\n2;≤0,1\n# odd\n3;1,5\n4;\n5;2,5\n6;>=3\n7;≥ 3\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **settings):
        (tmp_path / "data.csv").write_text(content, "utf-8")
        return read_table(tmp_path / "data.csv", TableSettings(**settings))

    return read


def test_limits(read, tmp_path):
    table = read(LIMITS)
    assert table.y.tolist() == [0.05, 0.1, 1.5, 2.5, 3, 3]
    assert table.censoring.tolist() == [-1, -1, 0, 0, 1, 1]
    assert table.lines.tolist() == [2, 3, 5, 7, 8, 9]
    assert "2 upper limits and 2 lower limits" in table.notes[-1]
    values = measured_values(read_columns(tmp_path / "data.csv", TableSettings())[0][1])
    assert np.nan_to_num(values).tolist() == [0, 0, 1.5, 0, 2.5, 0, 0]


def test_a_limit_far_down_a_long_file(read):
    table = read("x,y\n" + "".join(f"{i},{i % 7}\n" for i in range(50_010)) + "-1,<2\n")
    assert (table.y[-1], table.censoring.nonzero()[0].tolist()) == (2, [50_010])


@pytest.mark.parametrize("sign", ["±", " ± ", " +/- ", "+-"])
@pytest.mark.parametrize(("delimiter", "mark"), [(",", "."), (";", ","), ("\t", ".")])
def test_errors_in_the_cells(read, sign, delimiter, mark):
    text = "x|y\n1~0.2|-1.5~0.1\n2|2.5~0.25\n3~0.4|4e2~2\n"
    table = read(text.replace("|", delimiter).replace(".", mark).replace("~", sign))
    assert (table.X[:, 0].tolist(), table.y.tolist()) == ([1, 2, 3], [-1.5, 2.5, 400])
    assert (table.has_errors, table.weights.tolist()) == (True, [10, 4, 0.5])
    assert table.input_errors.tolist() == [[0.2], [0], [0.4]]


def test_a_limit_keeps_its_row_without_an_error(read):
    table = read("x,y,sd\n1,<1,\n2,2,0.5\n3,9,2\n4,>10,\n", errors="sd")
    assert table.weights.tolist() == [2, 2, 0.5, 0.5]


def test_a_column_of_errors_is_no_input(read):
    table = read("t,x,y,dx\n7,1,2,0.1\n3,2,5,\n8,3,4,0.3\n1,4,9,0\n", input_errors={"x": "dx"})
    assert (table.headers, table.target, table.has_errors) == (("t", "x"), "y", False)
    assert table.input_errors.tolist() == [[0, 0.1], [0, 0.3], [0, 0]]


@pytest.mark.parametrize(
    ("rows", "keys", "cause"),
    [
        *[
            (f"1,{word}\n2,3\n3,5\n4,6", [], "write the limit itself")
            for word in ("<LOD", "BLQ", "ND", "n.d.", "< LLOQ")
        ],
        ("1,ND\n2,ND\n3,ND\n4,6", [], "write the limit itself"),
        ("1,<1\n2,<1\n3,>5", [], "Every value of 'y' is a limit"),
        ("1,1\n<2,3\n3,5", [], "Line 3 has '<2' in the column 'x', which is a limit"),
        ("1,<1\n2,3\n3,5", ["loss=poisson"], "has limits, such as <3, which loss=poisson"),
        ("1,1±1\n2,3±1\n3,5±1", ["loss=poisson"], "has errors, which loss=poisson"),
        ("1,<1\n2,3\n3,5", ["time=x"], "no state with time"),
        ("1,1±1\n2,3\n3,5±1", [], "line 3 has none above 0"),
        ("1,1±5%\n2,3±1\n3,5±1", [], "Line 2 has '1±5%'"),
        ("1,1\n2,3\n3,5", ["input_errors={x: dx}"], "no column 'dx'"),
    ],
)
def test_what_is_refused(command, tmp_path, rows, keys, cause):
    (tmp_path / "a.csv").write_text(f"x,y\n{rows}\n", "utf-8")
    formula = "y' = a*y" if "time=x" in keys else "a*x"
    assert cause in command("fit", "a.csv", formula, *keys, "out=run", status=2).err


def test_errors_in_cells_fit_as_a_column_of_errors(command, write_table):
    x, y, sd = [1, 2, 3, 4, 5], [2.2, 3.7, 6.4, 7.1, 10.9], [0.1, 0.4, 0.2, 0.9, 0.5]
    cells = write_table("a.csv", x=x, y=[f"{a} ± {b}" for a, b in zip(y, sd, strict=True)])
    column = write_table("b.csv", x=x, y=y, sd=sd)
    first = command("fit", cells, "a*x+b", "out=a").out.splitlines()
    assert first[:-1] == command("fit", column, "a*x+b", "errors=sd", "out=b").out.splitlines()[:-1]


def test_predict_takes_such_cells(command, write_table):
    command("fit", write_table(x=[1, 2, 3], y=[2, 4, 6]), "a*x", "out=run")
    new = write_table("new.csv", x=[1, "2 ± 0.5", 3], y=["<LOD", "<5", "6 ± 1"])
    found = pd.read_csv(io.StringIO(command("predict", "run", new).out))
    assert found.prediction.tolist() == pytest.approx([2, 4, 6])
    assert found.y.tolist() == ["<LOD", "<5", "6 ± 1"]


def test_a_limit_is_not_inverted(command, write_table):
    command("fit", write_table(x=[1, 2, 3], y=[2.1, 3.8, 6.1]), "a*x", "out=run")
    shown = command("predict", "run", write_table("new.csv", y=["<5", "4 ± 1"]), "invert=x")
    found = pd.read_csv(io.StringIO(shown.out)).prediction.tolist()
    assert found == pytest.approx([np.nan, 2], nan_ok=True)


def test_a_stored_run_has_them_all(command, stored):
    table = RunFolder(stored("laboratory_v1")).read_data()
    assert table.censoring.tolist() == [-1] + [0] * 7
    assert table.input_errors[:, 0].tolist() == [0.25] * 8
    assert (table.has_errors, table.origins) == (True, {"date": "2024-03-13"})
    assert (table.labels, table.lines.tolist()) == (("a | 1", "a | 2"), list(range(2, 10)))
    assert "2024-03-" in command("suggest", "laboratory_v1").out


def test_an_earlier_folder_tells_errors_from_weights_by_its_config(command, write_table, tmp_path):
    data = write_table(x=[1, 2, 3, 4], y=[2.1, 3.9, 6.2, 7.7], s=[1, 2, 1, 2])
    for key in ("errors", "weights"):
        command("fit", data, "a*x", f"{key}=s", f"out={key}")
        folder = RunFolder(tmp_path / key)
        run = folder.read_json("run.json")
        del run["has_errors"]
        folder.write_json("run.json", run)
        assert folder.read_data().has_errors == (key == "errors")
