"""Replicates side by side, a mean with its scatter, and merged labels."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

from udsr_cli.data.reading import read_table
from udsr_cli.data.series_reading import read_series
from udsr_cli.data.settings import TableSettings
from udsr_cli.errors import UsageError
from udsr_cli.runs.stored_data import data_digest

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
    ("header", "name", "noise"),
    [
        ("dose,Rep 1,Rep 2", "y", 0.5),
        ("dose,rate rep A (1/s),rate rep B (1/s)", "rate (1/s)", 0.5),
        ("dose,Drug 2,,", "Drug 2", 0.3),
        ("dose,treated,treated,treated", "treated", 0.3),
        ("dose,treated,Unnamed: 2,Unnamed: 3", "treated", 0.1),
        ("dose,rate,,\n,Y1,Y2,Y3", "rate", 0.5),
        ("dose,y1,y2,y3,y4", "y", 0.2),
        ("dose,rate_a,rate_b", "rate", 0.04),
        ("dose,rate,rate.1", "rate", 0.04),
    ],
)
def test_replicates_are_the_table_of_their_long_form(save, header, name, noise, seed):
    values = replicates(header.split("\n")[0].count(","), seed, noise)
    wide = read_table(save(header, DOSE, *values), TableSettings())
    assert "as replicates" in " ".join(wide.notes)
    assert wide.lines.tolist() == [2 + header.count("\n") + i for i in range(11) for _ in values]
    long = save(f"dose,{name}", DOSE.repeat(len(values)), values.T.ravel())
    assert data_digest(wide) == data_digest(read_table(long, TableSettings()))


@pytest.mark.parametrize(
    "header",
    [
        "dose,Drug 1,,,Drug 2,,",
        "dose,Drug 1,Drug 1,Drug 1,Drug 2,Drug 2,Drug 2",
        ",Drug 1,,,Drug 2,,\ndose,Y1,Y2,Y3,Y1,Y2,Y3",
        "dose,Drug 1,,,Drug 2,,\n,A:Y1,A:Y2,A:Y3,B:Y1,B:Y2,B:Y3",
        "dose," + ",".join(f"Drug {i} rep {j}" for i in "12" for j in "123"),
    ],
)
def test_data_sets_with_uneven_replicates_are_groups(save, header):
    values = replicates(6, 0) * np.repeat([1, 0.5], 3)[:, None]
    values[2, 2:] = values[3, 0] = np.nan
    path = save(header, DOSE, *values)
    path.write_text(path.read_text().replace("nan", ""))
    table = read_table(path, TableSettings())
    assert (table.headers, table.group, table.labels) == (("dose",), "header", ("Drug 1", "Drug 2"))
    for group, own in enumerate([values[:3].T, values[3:].T]):
        assert table.y[table.group_index == group] == pytest.approx(own[own > 0], rel=1e-5)
    assert not any("Dropped" in note for note in table.notes)


def test_one_data_set_by_name_has_no_other_for_its_input(save):
    path = save("dose,old,,new,", DOSE, *replicates(4, 0))
    table = read_table(path, TableSettings(target="old"))
    assert (table.headers, table.target, len(table.y)) == (("dose",), "old", 22)


@pytest.mark.parametrize(
    ("header", "factors"),
    [
        ("dose,Ann,Bob,Cy", [1, 1, 1]),
        ("x1,x2,x3,x4", [1, 1, 1]),
        ("dose,cup1,cup2,cup3", [1, 0.85, 0.7]),
        ("dose,rate,,", [1, 0.03, 0.001]),
        ("dose,control,treated,", [1, 0.7, 0.7]),
        ("dose,A1,A2,A3,B1,B2,B3", [1, 5, 0.1, 9, 0.3, 2]),
    ],
)
def test_doubtful_replicates_get_keys_that_work(command, save, header, factors):
    path = save(header, DOSE, *(replicates(len(factors), 0) * np.array(factors)[:, None]))
    formula = "V*{0}/(K+{0})".format(header.split(",")[0])
    with pytest.raises(UsageError, match="look like replicates"):
        read_table(path, TableSettings())
    said = command("fit", path, formula, "out=run", status=2).err
    assert "as replicates" in command("fit", path, formula, said.split('"')[1], "out=run").err


def test_columns_as_groups(save):
    values = CURVE * np.array([[1], [2], [5]])
    path = save("dose,rate old,rate new,rate best", DOSE, *values)
    for target in (None, ["rate old", "rate_new", "rate best"]):
        table = read_table(path, TableSettings(target=target, group="header"))
        assert (table.target, table.labels) == ("rate", ("rate old", "rate new", "rate best"))
        assert table.y == pytest.approx(values.ravel(), rel=1e-5)


@pytest.mark.parametrize("header", ["Mean,SD,N", "Mean,N,SEM", "n,rate,sd", "Mean,SEM,SD,N"])
def test_summaries_give_the_fit_of_the_raw_replicates(command, write_table, tmp_path, header):
    counts = [3, 1, 4, 2, 3, 6, 3, 2, 5, 3, 3]
    raw = [values[:count] for values, count in zip(replicates(6, 0).T, counts, strict=True)]
    frame = pd.DataFrame({"dose": DOSE.repeat(counts), "y": np.concatenate(raw)})
    best, covariance = curve_fit(lambda x, V, K: V * x / (K + x), frame.dose, frame.y, [40, 4])
    meanings = {"mean": "mean", "rate": "mean", "sd": "std", "sem": "sem", "n": "count"}
    own = {h: frame.groupby("dose").y.agg(meanings[h.lower()]) for h in header.split(",")}
    path = write_table(dose=DOSE, **own)
    assert "made-up replicates" in command("fit", path, "V*dose/(K+dose)", "out=run").err
    found = json.loads((tmp_path / "run/result.json").read_text())["parameters"]
    assert [found[name]["value"] for name in "VK"] == pytest.approx(best, rel=1e-5)
    errors = [found[name]["standard_error"] for name in "VK"]
    assert errors == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-4)
    lines = read_table(path, TableSettings()).lines
    assert (len(lines), lines[lines > 0].tolist()) == (sum(counts), [3])


def test_summaries_of_several_data_sets(save):
    ones = np.ones(len(DOSE))
    path = save(
        "dose,old,,,new,,\n,Mean,SD,N,Mean,SD,N",
        DOSE,
        CURVE,
        ones,
        3 * ones,
        CURVE / 2,
        ones / 2,
        2 * ones,
    )
    table = read_table(path, TableSettings())
    assert (table.headers, table.labels, len(table.y)) == (("dose",), ("old", "new"), 55)
    assert table.y[33:].reshape(-1, 2).std(axis=1, ddof=1) == pytest.approx(0.5)
    one = read_table(path, TableSettings(target="new Mean"))
    assert (one.headers, one.y.tolist()) == (("dose",), table.y[33:].tolist())


@pytest.mark.parametrize(
    ("count", "cause"), [(2.5, "no number of replicates"), (1e12, "more than")]
)
def test_impossible_numbers_of_replicates(save, count, cause):
    with pytest.raises(UsageError, match=cause):
        read_table(save("x,Mean,SD,N", DOSE, CURVE, CURVE / 9, np.full(11, count)), TableSettings())


@pytest.mark.parametrize(
    "header", ["median,SD,N", "Mean,SEM", "rate,sd", "rate,rate_err", "mean,lower,upper", "mean,n"]
)
def test_other_summaries_are_refused(save, header):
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


def test_replicates_are_not_offered_as_inputs_of_their_mean(save):
    raw = replicates(3, 0)
    path = save("dose,rep1,rep2,rep3,Mean,SD", DOSE, *raw, raw.mean(axis=0), raw.std(axis=0))
    with pytest.raises(UsageError, match=r'add target=Mean "inputs=\[dose\]"'):
        read_table(path, TableSettings())
