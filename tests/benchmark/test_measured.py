"""Lists of measured tables, and the verdicts on them."""

import gzip

import numpy as np
import pytest

from udsr_cli.benchmark.judge import judge
from udsr_cli.benchmark.planning import plan
from udsr_cli.benchmark.protocol import between_neighbours, make_instance
from udsr_cli.benchmark.settings import BenchmarkSettings, PmlbSettings
from udsr_cli.benchmark.suites import load_suite
from udsr_cli.errors import UsageError
from udsr_cli.expression.parsing import parse

X = np.arange(1.0, 21)
SCATTER = np.resize([1, -1, -1, 1], 20)


@pytest.fixture
def verdict(tmp_path, write_table):
    """Judge an answer on rows that scatter about the law, by a share of it on the log scale."""

    def verdict(answer, law, x=X, scatter=0.3, scale="linear"):
        y = parse(law, ["x"]).evaluate(x[:, None])
        write_table(x=x, y=y + scatter * SCATTER * (y if scale == "log" else 1))
        (tmp_path / "laws.yaml").write_text(f"t: {{table: data.csv, law: {law}, scale: {scale}}}")
        (case,) = load_suite(str(tmp_path / "laws.yaml"))
        return judge(parse(answer, ["x"]), make_instance(case))

    return verdict


@pytest.mark.parametrize(
    ("answer", "law", "x"),
    [
        ("1/(0.2 + 0.3/x)", "9*x/(4 + x)", X),
        ("200/(1 + exp(60 - 0.0313*x))", "315/(1 + exp(-0.0246*(x - 1949)))", 1780 + 10 * X),
        ("300/(1 + 3e21*exp(-0.0255*x))", "315/(1 + exp(-0.0246*(x - 1949)))", 1780 + 10 * X),
        ("9*exp(-0.1*x)*(1 - exp(-0.6*x))", "11*(exp(-0.054*x) - exp(-1.8*x))", X / 2),
        ("4e-19*x**7.73", "1e-19*x**8.1", 250 + 5 * X),
        ("0.4 + 0.15*2**x", "0.43 + 0.14*exp(0.7*x)", np.append(-1000, X[:-1] / 3)),
    ],
)
def test_another_spelling_with_other_constants_is_accepted(verdict, answer, law, x):
    found = verdict(answer, law, x)
    assert (found.accepted, found.sound, found.law_rank, found.miss) == (True, True, 1, None)


@pytest.mark.parametrize(
    ("term", "fault"),
    [
        ("0.01", None),
        ("0.011/(x + 3)**2", None),  # plain numbers are free
        ("0.011*sqrt(log(x + 1))", None),  # a root is no function
        ("0.2", "1.53 times the law's variance"),
        ("0.011/(x + 1.7)", "constants 4, over 3"),
        ("0.011*sin(x/3)", "a sinusoid"),
        ("0.011*log(1 + exp(-x))", "nesting 2, over 1"),
        ("0.011*log(1 + 2**-x)", "nesting 2, over 1"),
        ("(x/17.3)**300/(1 + (x/17.3)**300)/(-2)", "turning points"),
    ],
)
def test_a_sound_answer_fits_as_well_and_is_no_wilder(verdict, term, fault):
    found = verdict(f"9*x/(4 + x) + {term}", "9*x/(4 + x)")
    assert (found.accepted, found.sound) == (False, fault is None)
    assert fault is None or fault in found.miss


@pytest.mark.parametrize(
    "term", ["1e-4/(x - 7.31)", "1e-6/(x - 7.31)**2", "sqrt(abs(x-7.5) - 0.2)"]
)
def test_a_pole_or_a_gap_between_rows_is_found(verdict, term):
    assert "not finite between" in verdict(f"9*x/(4 + x) + {term}", "9*x/(4 + x)").miss


def test_residuals_are_on_the_listed_scale(verdict):
    assert verdict("x**3 + 3", "x**3", scatter=20).sound
    assert not verdict("x**3 + 3", "x**3", scatter=0.1, scale="log").sound
    assert not verdict("x**3 - 2", "x**3", scatter=0.1, scale="log").sound  # negative at x = 1


def test_an_answer_that_agrees_on_the_rows_alone_is_not_accepted(verdict):
    assert not verdict("4*x + sin(pi*x)", "4*x").accepted


def test_neighbours_bridge_every_gap():
    starts, ends = between_neighbours(np.array([[100.0], [1], [2], [2], [101]]))
    assert sorted(zip(starts.ravel(), ends.ravel(), strict=True)) == [(1, 2), (2, 100), (100, 101)]


def test_the_solver_gets_every_row_and_an_edited_table_is_another_problem(tmp_path):
    def case(folder, last):
        (tmp_path / folder / "t").mkdir(parents=True)
        rows = f"target\tmass (kg)\tv\n1\t5\t11\n2\t6\t25\n3\t8\t{last}\n"
        (tmp_path / folder / "t/t.tsv.gz").write_bytes(gzip.compress(rows.encode(), mtime=0))
        entry = "t: {table: t/t.tsv.gz, law: k*target*mass_kg, fitted: {k: 2.1}, source: made up}"
        (tmp_path / folder / "laws.yaml").write_text(f"format_version: 1\n{entry}")
        return load_suite(str(tmp_path / folder / "laws.yaml"))[0]

    instance = make_instance(first := case("first", 50))
    assert instance.names == ("target", "mass_kg") and instance.y.tolist() == [11, 25, 50]
    assert instance.law.evaluate(instance.X) == pytest.approx([10.5, 25.2, 50.4])
    assert repr(case("moved", 50)) == repr(first) != repr(case("edited", 51))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t: {table: absent.csv, law: x}", "law t: .*absent.csv"),
        ("t: {law: x}", "either the path"),
        ("t: {table: data.csv, scale: log}", "`law` is missing"),
        ("t: data.csv", "expected a mapping"),
        ("../t: {table: data.csv, law: x}", "may hold only"),
        ("t: {table: data.csv, law: k*x}", "law t: .*uses 'k'"),
        ("t: {table: data.csv, law: x, fitted: {k: 1}}", "no constant of the law"),
        ("t: {table: data.csv, law: k*x, fitted: {k: big}}", "big"),
        ("t: {table: data.csv, law: x, scale: root}", "linear or log"),
        ("t: {table: data.csv, law: x, scale: log}", "above 0"),
        ("t: {table: data.csv, law: log(x - 5)}", "defined on every row"),
        ("t: {pmlb: absent, law: x}", "downloads are off"),
        ("format_version: 2", "later release"),
        ("format_version: [1]", "no valid format_version"),
        ("[t]", "map names to tables"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(tmp_path, write_table, text, message):
    write_table(x=X, y=X - 3)
    (tmp_path / "laws.yaml").write_text(text)
    offline = PmlbSettings(str(tmp_path), None)
    with pytest.raises(UsageError, match=message):
        plan(BenchmarkSettings(suite=str(tmp_path / "laws.yaml"), pmlb=offline))
