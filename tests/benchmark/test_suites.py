import gzip
import threading
from collections import Counter
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pmlb
import pytest
import yaml
from sklearn.model_selection import train_test_split

from udsr_cli.benchmark.cases import Case, Input
from udsr_cli.benchmark.judge import judge
from udsr_cli.benchmark.laws import read_laws
from udsr_cli.benchmark.planning import plan
from udsr_cli.benchmark.pmlb_cache import CHECKSUMS, checksum, download_missing, read_table
from udsr_cli.benchmark.protocol import make_instance
from udsr_cli.benchmark.settings import BenchmarkSettings
from udsr_cli.benchmark.suites import SUITES, load_suite
from udsr_cli.errors import UsageError
from udsr_cli.expression import operators as op
from udsr_cli.expression.parsing import parse

FIXTURES = Path(__file__).parents[1] / "fixtures"
INPUTS = Input("x", -3, 3), Input("y", 5, 8)


def write_pmlb(cache, name, **columns):
    lines = [columns, *zip(*columns.values(), strict=True)]
    (cache / name).mkdir(parents=True)
    text = "\n".join("\t".join(map(str, line)) for line in lines)
    (cache / name / f"{name}.tsv.gz").write_bytes(gzip.compress(text.encode()))


def test_the_suites_have_their_published_sizes():
    def groups(suite):
        return Counter(case.group for case in load_suite(suite))

    assert groups("srbench") == {"feynman": 116, "strogatz": 14}
    assert groups("first_principles") == {"first_principles": 13}
    assert groups("blackbox") == {"friedman": 35, "other": 20}
    assert groups("srbench-blackbox") == {"friedman": 63, "other": 59}
    assert groups("science") == {"tuning": 32, "untouched": 32}
    assert groups("science-untouched") == {"untouched": 32}
    assert (groups("classics").total(), groups("classics")["Nguyen"]) == (73, 12)


@pytest.mark.parametrize("suite", ["feynman", "classics", "science", "composed"])
def test_every_law_varies_and_is_defined_on_its_whole_range(suite):
    rng = np.random.default_rng(0)
    for case in load_suite(suite):
        law = make_instance(case).law
        y = law.evaluate(np.column_stack([each.draw(300, rng) for each in case.inputs]))
        assert np.isfinite(y).all() and y.min() < y.max(), case.name


def test_an_inverted_law_gives_back_the_input_over_its_original_range():
    originals = {case.name: case for case in load_suite("feynman")}
    cases = load_suite("inverted")
    assert len(cases) == 73
    for case in cases:
        name, target = case.name.split("-")
        instance, names = make_instance(case), [each.name for each in originals[name].inputs]
        place, law = names.index(target), parse(originals[name].formula, names)
        X, drawn = instance.X.copy(), originals[name].inputs[place]
        X[:, place] = instance.y
        assert np.allclose(law.evaluate(X), instance.X[:, place]), name
        quantiles = np.quantile(instance.y, [0, 0.5, 1])
        assert np.allclose(quantiles, np.linspace(drawn.low, drawn.high, 3), rtol=0.03, atol=0.03)


def test_half_of_the_composed_laws_are_short_and_noisy():
    instances = [make_instance(case) for case in load_suite("composed")]
    noisy = [len(each.y) for each in instances if each.noisy]
    assert (len(instances), len(noisy), set(noisy)) == (200, 100, {50})


def test_problems_are_chosen_by_name_or_glob():
    chosen = load_suite("classics", ["nguyen-1?", "R2"])
    assert [case.name for case in chosen] == ["Nguyen-10", "Nguyen-11", "Nguyen-12", "R2"]
    with pytest.raises(UsageError, match="matches 'Nguyen-13'"):
        load_suite("classics", ["R2", "Nguyen-13"])


def test_a_stored_list_of_laws_opens():
    pendulum, decay = read_laws(FIXTURES / "laws_v1.yaml")
    instance = make_instance(pendulum)
    length, g = instance.X.T
    assert instance.y == pytest.approx(2 * np.pi * np.sqrt(length / g))
    assert instance.units == {"L": "m", "g": "m/s^2", "target": "s"}
    assert len(length) == 400 and np.median(length) == pytest.approx(0.1, rel=0.5)  # log-spaced
    assert make_instance(decay).units is None


@pytest.mark.parametrize(
    ("law", "message"),
    [
        ("{name: a, formula: x*k, inputs: {x: [0, 1]}}", "uses 'k'"),
        ("{name: a, formula: open(x), inputs: {x: [0, 1]}}", "'open' is not one of"),
        ("{name: ../a, formula: x, inputs: {x: [0, 1]}}", "may hold only"),
        ("{name: a, formula: x, input: {x: [0, 1]}}", "Did you mean 'inputs'"),
        ("{name: a, formula: x}", "either `inputs`"),
        ("{name: a, formula: x, inputs: {x: [1, 1]}}", "low below high"),
        ("{name: a, formula: x, inputs: {x: [0, many]}}", "many"),
        ("{name: a, formula: x, inputs: {x: {range: [0, 1], spacing: log}}}", "include zero"),
        ("{name: a, formula: x, inputs: {x: [0, 1]}, rows: 1.5}", "whole number"),
        ("&a {name: a, formula: x, inputs: {x: [0, 1]}}, *a", "two laws named a"),
        ("{name: a, formula: log(x), inputs: {x: [-2, -1]}}", "undefined"),
        ("{", "Cannot read"),
    ],
)
def test_a_mistake_in_a_list_is_named(tmp_path, law, message):
    (tmp_path / "laws.yaml").write_text(f"laws: [{law}]")
    with pytest.raises(UsageError, match=message):
        make_instance(load_suite(str(tmp_path / "laws.yaml"))[0])


def test_noise_falls_on_the_training_targets_alone():
    (case,) = load_suite("feynman", ["feynman_I_12_1"])
    clean, noisy = make_instance(case), make_instance(case, noise=0.1)
    assert np.array_equal(clean.X, noisy.X) and np.array_equal(clean.y_test, noisy.y_test)
    assert np.std(noisy.y - clean.y) == pytest.approx(0.1 * np.sqrt(np.mean(clean.y**2)), rel=0.03)
    assert not np.isin(clean.X_fresh, clean.X).any()
    assert not np.isin(make_instance(case, seed=1).X, clean.X).any()


def test_the_law_follows_added_and_rescaled_columns():
    (case,) = load_suite("feynman", ["feynman_I_12_2"])
    plain, changed = make_instance(case), make_instance(case, irrelevant=3, rescale=6)
    assert np.array_equal(plain.y, changed.y)
    assert changed.law.evaluate(changed.X) == pytest.approx(plain.y, rel=1e-12)
    assert changed.law.evaluate(changed.X_test) == pytest.approx(plain.y_test, rel=1e-12)
    assert set(changed.units) == {*changed.names, "target"}
    real = [changed.names.index(name) for name in plain.names]
    powers = np.log10(changed.X[0, real] / plain.X[0])
    assert powers == pytest.approx(np.round(powers)) and np.abs(powers).max() > 0.5
    for extra in np.delete(changed.X, real, axis=1).T:
        assert np.abs(np.corrcoef(extra, plain.X.T)[0, 1:]).max() < 0.05


def test_the_lab_differs_from_its_unscaled_form_by_the_factors_alone():
    (case,) = load_suite("classics", ["Nguyen-10"])
    lab, plain = (make_instance(case, lab=setting) for setting in ("on", "unscaled"))
    factors = np.column_stack([lab.X / plain.X, lab.y / plain.y])
    assert factors.shape == (50, 3) and np.allclose(factors, factors[0])
    assert len(set(factors[0])) == 3 and np.abs(np.log10(factors)).max() < 2
    assert np.std(plain.y / plain.law.evaluate(plain.X)) == pytest.approx(0.02, rel=0.3)
    assert lab.law.evaluate(lab.X_test) == pytest.approx(lab.y_test)
    assert lab.y_test == pytest.approx(factors[0, 2] * plain.y_test)
    verdicts = [judge(each.law, each, symbolic_seconds=0) for each in (lab, plain)]
    assert verdicts[0].law_size == verdicts[1].law_size == verdicts[0].size > verdicts[1].size


@pytest.mark.parametrize("case", load_suite("classics", ["Nguyen-[1-7]", "R?", "Constant-*"]))
def test_a_twin_is_another_law_of_the_same_structure(case):
    def structure(formula):
        return [op.ADD if token == op.SUB else token for token in formula.tokens]

    law, twin = make_instance(case).law, make_instance(case, twins=True)
    assert twin.law == make_instance(case, twins=True, lab="unscaled").law
    assert structure(twin.law) in (structure(law), structure(-law))
    assert not np.allclose(twin.y, law.evaluate(twin.X))
    rng = np.random.default_rng(0)
    X = np.column_stack([each.draw(5000, rng) for each in case.inputs])
    assert np.abs(twin.law.evaluate(X)).max() < 100 * np.abs(law.evaluate(X)).max()


def test_a_twin_gains_no_pole_and_loses_no_term():
    case = Case("law", "", "y + 1/(1 + x**2) + x*(y + 2)/(y - 2)", INPUTS)
    twins = [make_instance(case, seed, twins=True) for seed in range(6)]
    assert len({each.law for each in twins}) > 3
    assert all(np.abs(each.y_test).max() < 100 for each in twins)
    cancelling = Case("law", "", "y + (x + y)/(x - y)", INPUTS)
    for seed in range(6):
        twin = make_instance(cancelling, seed, twins=True)
        assert np.ptp(np.abs(np.abs(twin.y) - twin.X[:, 1])) > 0.1


def test_a_table_gets_srbenchs_split_and_standardisation(tmp_path):
    x, y = np.arange(101.0), np.arange(101.0) ** 2
    write_pmlb(tmp_path, "table", x=x, same=np.ones(101), target=y)
    instance = make_instance(Case("table", "", table="table"), seed=1, cache=tmp_path)
    x_train, x_test, y_train, y_test = train_test_split(x, y, test_size=0.25, random_state=15795)
    assert np.array_equal(instance.y_test, y_test)
    assert instance.y_offset + instance.y_scale * instance.y == pytest.approx(y_train, abs=1e-9)
    assert instance.X_test[:, 0] == pytest.approx((x_test - x_train.mean()) / x_train.std())
    assert np.std(instance.y) == pytest.approx(1) and not instance.X[:, 1].any()


def test_a_users_table_with_no_law_is_split_as_pmlbs_are(tmp_path, write_table):
    columns = {"x": np.arange(40.0), "target": np.arange(40.0) ** 2}
    write_table("own.csv", **columns)
    write_pmlb(tmp_path, "theirs", **columns)
    (tmp_path / "list.yaml").write_text("own: {table: own.csv}\ntheirs: {pmlb: theirs}")
    cases = load_suite(str(tmp_path / "list.yaml"))
    own, theirs = (make_instance(case, seed=2, cache=tmp_path) for case in cases)
    assert own.law is None and len(own.y_test) == 10
    assert np.array_equal(own.X, theirs.X) and np.array_equal(own.y_test, theirs.y_test)
    write_table("own.csv", x=np.arange(40.0), target=np.arange(40.0))
    assert repr(load_suite(str(tmp_path / "list.yaml"))[0]) != repr(cases[0])


@pytest.mark.parametrize(
    ("entries", "keys", "message"),
    [
        ("a: {table: own.csv, fitted: {k: 1}}", {}, "`law` is missing"),
        ("a: own.csv", {}, "expected a mapping with a `table`"),
        ("a: {table: absent.csv}", {}, "absent.csv"),
        ("a: {table: short.csv}", {}, "law a: .* 4 rows"),
        ("a: {table: own.csv}\nb: {table: own.csv, law: x}", {}, "List them apart"),
        ("a: {table: own.csv}", {"lab": "on"}, "needs known laws"),
        ("a: {table: own.csv}", {"test_scale": 2}, "a is a table"),
    ],
)
def test_a_mistake_in_a_list_of_tables_is_named(tmp_path, write_table, entries, keys, message):
    write_table("own.csv", x=np.arange(20.0), y=np.arange(20.0) ** 2)
    write_table("short.csv", x=np.arange(4.0), y=np.arange(4.0) ** 2)
    (tmp_path / "list.yaml").write_text(entries)
    with pytest.raises(UsageError, match=message):
        plan(BenchmarkSettings(suite=str(tmp_path / "list.yaml"), **keys))


def test_the_feynman_laws_out_of_range_are_those_with_an_input_beyond_ten():
    beyond = [c for c in load_suite("feynman") if any(max(-i.low, i.high) > 10 for i in c.inputs)]
    assert beyond == load_suite("srbench-out-of-range", ["feynman*"])


def test_a_drawn_law_is_tested_on_scaled_ranges():
    (case,) = load_suite("extrapolation")
    near, far = make_instance(case), make_instance(case, test_scale=2.5)
    assert np.array_equal(far.X, near.X) and far.X_test == pytest.approx(2.5 * near.X_test)
    assert far.y_test == pytest.approx(far.X_test[:, 0] ** 2 * np.sin(far.X_test[:, 0]))


def test_missing_tables_are_downloaded_whole_or_not_at_all(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    site, cache = tmp_path / "site", tmp_path / "cache"
    write_pmlb(site, "good", x=[1, 2], target=[3, 4])
    (site / "page").mkdir()
    (site / "page" / "page.tsv.gz").write_text("<html>Please log in</html>")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for bad in ("page", "absent"):
            with pytest.raises(UsageError, match=f"\n  {bad}, later\n"):
                download_missing(["good", bad, "later"], cache, url)
        server.shutdown()
    assert [path.name for path in cache.iterdir()] == ["good"]
    assert read_table("good", cache)[1].tolist() == [3, 4]
    download_missing(["good"], cache, None)


def test_every_table_of_a_suite_is_in_the_pinned_release_or_has_a_checksum():
    released = {case.table for case in load_suite("srbench-blackbox")}
    assert len(released) == 122 and released <= set(pmlb.regression_dataset_names)
    tables = {case.table for suite in SUITES for case in load_suite(suite) if case.table}
    assert tables - released == set(yaml.safe_load(CHECKSUMS.read_bytes()))


def test_a_download_with_other_numbers_is_refused(tmp_path):
    write_pmlb(tmp_path / "master", "strogatz_lv1", x=[1], y=[2], target=[3])
    with pytest.raises(UsageError, match="differs from the table"):
        download_missing(["strogatz_lv1"], tmp_path / "cache", tmp_path.as_uri() + "/{revision}")
    assert not (tmp_path / "cache").exists()


def test_tables_come_from_the_release_that_has_them(tmp_path, monkeypatch):
    respelled = gzip.compress(b"target\tx\r\n3.0\t1e0\r\n", compresslevel=1)
    (tmp_path / "sums.yaml").write_text(f"strogatz_lv1: '{checksum(respelled)}'")
    monkeypatch.setattr("udsr_cli.benchmark.pmlb_cache.CHECKSUMS", tmp_path / "sums.yaml")
    write_pmlb(tmp_path / "v1.0.1.post3", "195_auto_price", x=[1], target=[2])
    write_pmlb(tmp_path / "master", "strogatz_lv1", x=[1], target=[3])
    names, cache = ["195_auto_price", "strogatz_lv1"], tmp_path / "cache"
    download_missing(names, cache, tmp_path.as_uri() + "/{revision}")
    assert [read_table(name, cache)[1][0] for name in names] == [2, 3]


def test_synthetic_test_rows_are_scaled_and_the_law_is_not():
    (case,) = load_suite("synthetic", ["synthetic_002"])
    near, far = make_instance(case), make_instance(case, test_scale=8)
    assert far.law == near.law and np.array_equal(far.X, near.X)
    assert far.X_test.std() > 4 * near.X_test.std()
    assert np.array_equal(far.y_test, far.law.evaluate(far.X_test))
