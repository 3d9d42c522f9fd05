"""Layouts that would be misread: replicates, a mean with its scatter, and merged labels."""

import numpy as np
import pandas as pd
import pytest

from udsr_cli.data.reading import read_table
from udsr_cli.data.series_reading import read_series
from udsr_cli.data.settings import TableSettings
from udsr_cli.errors import UsageError

DOSE = np.geomspace(0.2, 60, 11)
CURVE = 40 * DOSE / (4 + DOSE)


@pytest.fixture
def save(tmp_path):
    def save(header, *columns):
        path = tmp_path / "data.csv"
        np.savetxt(path, np.column_stack(columns), "%.6g", ",", header=header, comments="")
        return path

    return save


def replicates(count, seed, noise=0.04):
    return CURVE * (1 + noise * np.random.default_rng(seed).normal(size=(count, len(DOSE))))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("header", "noise"),
    [
        ("dose,Rep 1,Rep 2", 0.5),
        ("dose,treated,,", 0.5),
        ("dose,treated,Unnamed: 2,Unnamed: 3", 0.1),
        ("dose,y1,y2,y3,y4", 0.2),
        ("dose,rate_a,rate_b", 0.04),
        ("dose,rate,rate.1", 0.04),
        ("dose,Ann,Bob,Cy", 0.04),
        ("x1,x2,x3,x4", 0.04),
    ],
)
def test_replicates_are_refused(save, header, noise, seed):
    path = save(header, DOSE, *replicates(header.count(","), seed, noise))
    with pytest.raises(UsageError, match="look like replicates"):
        read_table(path, TableSettings())


@pytest.mark.parametrize(
    "header", ["Mean,SD,N", "Mean,N,SEM", "rate,sd", "rate,rate_err", "mean,lower,upper", "mean,n"]
)
def test_a_summary_is_refused(save, header):
    rest = np.random.default_rng(0).uniform(1, 3, (header.count(","), len(DOSE)))
    path, value = save(f"dose,{header}", DOSE, CURVE, *rest), header.split(",")[0]
    with pytest.raises(UsageError, match=rf'add target={value} "inputs=\[dose\]"'):
        read_table(path, TableSettings())
    assert read_table(path, TableSettings(target=value, inputs=["dose"])).y == pytest.approx(
        CURVE, rel=1e-5
    )
    with pytest.raises(UsageError, match=rf"states=\[{value}\]"):
        read_series(path, TableSettings(time="dose"))


def test_errors_leave_the_mean_as_the_target(save):
    ones = np.ones(len(DOSE))
    path = save("dose,Mean,SD", DOSE, CURVE, ones)
    assert read_table(path, TableSettings(errors="SD")).target == "Mean"
    with pytest.raises(UsageError, match="scatter or the number"):
        read_table(save("dose,y,SD,N", DOSE, CURVE, ones, 3 * ones), TableSettings(errors="SD"))


@pytest.mark.parametrize("rows", [6, 12, 200])
@pytest.mark.parametrize(
    "header", ["x1,x2,x3,y", "x1,x2,x3,x4", "a,m,v1,v2", "t,T1,T2,T3", "a,b,c,N", "h,p,q,error"]
)
def test_ordinary_tables_are_read(save, header, rows):
    a, b, c = np.random.default_rng(rows).uniform(1, 5, (3, rows))
    for target in (a * b / c, c + 0.05 * a, c * (1 + 0.02 * b), 1.03 * c):
        table = read_table(save(header, a, b, c, target), TableSettings())
        assert table.target == header.split(",")[-1]


def test_fit_says_what_to_type_and_takes_it(command, save):
    path = save("dose,control,,", DOSE, *replicates(3, 0))
    said = command("fit", path, "V*dose/(K+dose)", "out=run", status=2).err
    assert "add target=control." in said and "target=column_4" in said
    command("fit", path, "V*dose/(K+dose)", "target=column_4", "out=run")


@pytest.mark.parametrize("keys", [[], ["target=y"]])
def test_the_target_on_both_sides(command, save, keys):
    path = save("x,y", DOSE, CURVE)
    assert "both sides" in command("fit", path, "a*x - b*exp(y)", *keys, status=2).err


def test_labels_of_merged_cells(tmp_path):
    t = np.tile(np.arange(8.0), 3)
    frame = pd.DataFrame({"cup": np.repeat(["a", "b", "c"], 8), "t": t, "y": np.exp(-t / 3)})
    frame.assign(cup=frame.cup.where(t == 0)).to_csv(path := tmp_path / "a.csv", index=False)
    with pytest.raises(UsageError, match="merged cells"):
        read_table(path, TableSettings(group="cup"))
    with pytest.raises(UsageError, match="merged cells"):
        read_series(path, TableSettings(group="cup", time="t"))
    frame.assign(cup=frame.cup.where(t != 3)).to_csv(path, index=False)
    assert len(read_table(path, TableSettings(group="cup")).y) == 21
