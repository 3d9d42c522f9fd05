import csv
import io
import json
import re
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.stats import binomtest

from udsr_cli.benchmark.settings import BenchmarkSettings
from udsr_cli.benchmark.store import MANIFEST, Manifest, ProblemRecord, write
from udsr_cli.errors import UsageError
from udsr_cli.report.comparison import statistics as stats
from udsr_cli.report.comparison import tables
from udsr_cli.report.comparison.study import read_study
from udsr_cli.report.comparison.trials_csv import to_csv


def store(folder, records, seed=0, suite="srbench", noise=0.0, planned=(), lab="off", **settings):
    conditions = BenchmarkSettings(suite=suite, seed=seed, noise=noise, lab=lab).conditions
    keys = {f"{key}.enabled": value for key, value in settings.items()}
    problems = [*(record.problem for record in records), *planned]
    manifest = Manifest(conditions | {"seconds": 10.0}, keys, problems, {})
    write(folder / MANIFEST, manifest)
    for record in records:
        write(manifest.record_path(folder, record.problem), record)


def laws(solved, total=10):
    common = {"law": "x", "expression": "x", "size": 5, "seconds": 1.0, "r2": 0.9}
    return [
        ProblemRecord(f"law{i}", "", "", recovered=i < solved, symbolic=i < solved, **common)
        for i in range(total)
    ]


def only(folder):
    (comparison,) = read_study(folder).comparisons
    return comparison


@pytest.mark.parametrize("solved", [0, 7, 10])
def test_intervals_are_wilsons_and_repeated_seeds_do_not_narrow_them(tmp_path, solved):
    for seed in range(3):
        store(tmp_path / str(seed), laws(solved), seed)
    (configuration,) = only(tmp_path).configurations
    expected = binomtest(solved, 10).proportion_ci(method="wilson")
    rate = stats.rate(configuration.trials, stats.RECOVERED)
    assert rate == pytest.approx((solved / 10, *expected), abs=1e-6)


def test_marginal_gains_average_over_the_other_components(tmp_path):
    for gp, lm in product((False, True), repeat=2):
        store(tmp_path / f"{gp}{lm}", laws(1 + 2 * gp + 5 * lm - gp * lm), gp=gp, lm=lm)
    store(tmp_path / "unpaired", laws(0), noise=0.1, gp=True, lm=False)
    comparison = stats.ranked(only(tmp_path))
    assert comparison.configurations[0].label == "udsr noise=0 gp=on lm=on"
    gp, lm = stats.marginal_gains(comparison.configurations, stats.RECOVERED.holds)
    assert (gp.component, sorted(gp.pairs)) == ("gp", pytest.approx([0.1, 0.2]))
    assert (gp.mean.value, lm.mean.value) == pytest.approx((0.15, 0.45))
    assert lm.mean.low < 0.45 < lm.mean.high


def test_the_learned_parts_have_a_gain_together_on_clean_and_noisy_laws(tmp_path):
    for name, solved, is_on in (("all", 6, True), ("none", 3, False)):
        noisy = [replace(r, problem=f"lab{r.problem}", same_form=r.recovered) for r in laws(solved)]
        noisy = [replace(r, recovered=False) for r in noisy]
        store(tmp_path / name, laws(4) + noisy, dsr=is_on, lspt=is_on, tpsr=is_on)
    comparison = only(tmp_path)
    (gain,) = stats.marginal_gains(comparison.configurations, stats.criteria(comparison)[0].holds)
    assert (gain.component, gain.mean.value) == ("dsr+lspt+tpsr", pytest.approx(0.15))


def test_failures_count_against_the_median_r2(tmp_path, page_of):
    fits = [
        ProblemRecord(f"t{r2}", "", "", r2=r2, linear_r2=0.85, size=9) for r2 in (0.7, 0.8, 0.9)
    ]
    failed = [ProblemRecord(f"failed{i}", "", "", failure="the solver crashed") for i in range(2)]
    store(tmp_path, fits + failed, suite="blackbox")
    summary = tables.summary(only(tmp_path))
    cells = dict(zip(summary.header, summary.rows[0].cells, strict=True))
    assert (cells["R²"].text, cells["0.1 below linear"].text) == ("0.700", "3")
    assert "TPSR" in page_of(tmp_path).text


def test_marks_are_those_of_the_noise_level_and_a_subset_is_flagged(tmp_path):
    store(tmp_path, laws(6), noise=0.01, planned=["later"])
    (marks,) = (table for table in tables.marks(only(tmp_path)) if table.rows)
    ours, *others = (row.cells for row in marks.rows)
    assert "only 10 of the 130" in ours[0].detail and ours[1].text == "60.0%"
    assert ("uDSR", "≈28%") in [(cells[0].text, cells[1].text) for cells in others]
    assert "1 more not run yet" in tables.summary(only(tmp_path)).rows[0].cells[0].detail


def figures(folder):
    summary = tables.summary(stats.ranked(only(folder)))
    return [dict(zip(summary.header, row.cells, strict=True)) for row in summary.rows]


def test_measured_tables_show_their_own_verdicts_and_the_rivals(tmp_path, page_of):
    rows = [(True, True, 1, 0.99), (False, True, 3, 0.95), (False, False, None, 0.5)]
    names = ("accepted", "sound", "law_rank", "probability")
    records = [
        ProblemRecord(
            f"t{i}",
            "",
            "",
            law="x",
            seconds=1.0,
            r2=0.9,
            size=3,
            **dict(zip(names, row, strict=True)),
        )
        for i, row in enumerate([*rows, (False, False, None, None)])
    ]
    store(tmp_path, records, suite="first_principles")
    (cells,) = figures(tmp_path)
    shown = [cells[name].text for name in ("Sound", "Accepted", "In first five", "P > 0.9")]
    assert shown == ["50.0%", "25.0%", "50.0%", "50.0%"] and cells["P > 0.9"].detail == "1 of 2"
    assert "Recovered" not in cells and "the law is rival 3" in page_of(tmp_path).text
    row = list(csv.DictReader(io.StringIO(to_csv(read_study(tmp_path)))))[1]
    assert [row[name] for name in (*names, "recovered")] == ["False", "True", "3", "0.95", ""]


def test_the_same_form_is_shown_only_where_it_was_judged(tmp_path, page_of):
    store(tmp_path / "lab", [replace(r, same_form=True) for r in laws(5)], lab="on")
    assert list(figures(tmp_path)[0])[1] == "Same form"
    assert not any(table.rows for table in tables.marks(only(tmp_path)))
    assert "lab=on" in tables.conditions(only(tmp_path))
    store(tmp_path / "released", laws(4), noise=0.01)
    assert [cells["Same form"].text for cells in figures(tmp_path)] == ["100.0%", "–"]
    assert "Same form" in page_of(tmp_path).text


def test_users_text_stays_text_and_the_page_stands_alone(tmp_path, page_of):
    markup = "<script>$\\frac$</script>"
    record = ProblemRecord("p", "=SUM(A1)", "", law=markup, expression="-x*y", failure=markup)
    store(tmp_path, [record], suite="@<b>.yaml")
    study = read_study(tmp_path)
    (row,) = csv.DictReader(io.StringIO(to_csv(study)))
    assert (row["group"], row["suite"], row["expression"]) == ("'=SUM(A1)", "'@<b>.yaml", "(-x*y)")
    page = page_of(tmp_path).text
    assert "<script" not in page and "&lt;script" in page and "@<b>" not in page
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}


def swept(folder, records, swept_keys, **settings):
    """A sweep's job, with settings by dotted key."""
    store(folder, records)
    manifest = json.loads((folder / MANIFEST).read_text())
    (folder / MANIFEST).write_text(json.dumps(manifest | {"settings": settings}))
    (folder / "job.json").write_text(json.dumps({"format_version": 1, "swept": swept_keys}))


def test_a_measure_is_drawn_against_the_swept_key_beside_its_baseline(tmp_path, page_of):
    def spending(records, evaluations):
        stages = {"decode": {"seconds": 0.5, "evaluations": evaluations}}
        return [replace(r, stages=stages, r2=float(r.recovered), tolerance=1.0) for r in records]

    for lam, solved in ((1.0, 2), (0.0, 8), (0.1, 6)):
        keys = {"tpsr.lam": lam, "tpsr.strategy": "mcts"}
        swept(tmp_path / str(lam), spending(laws(solved), 250), {"tpsr.lam": f"{lam:g}"}, **keys)
    keys = {"tpsr.lam": 0.0, "tpsr.strategy": "beam"}
    swept(tmp_path / "beam", spending(laws(3), 50), {"tpsr.strategy": "beam"}, **keys)
    plots = page_of(tmp_path).axes

    trend = plots["Against tpsr.lam"]
    assert [label.get_text() for label in trend.get_xticklabels()] == ["0", "0.1", "1"]
    lines = {line.get_linestyle(): list(line.get_ydata()) for line in trend.lines}
    assert lines == {"-": pytest.approx([0.8, 0.6, 0.2]), "--": pytest.approx([0.3, 0.3])}

    intervals = [tuple(line.get_xdata()) for line in plots["Ranking"].lines]
    wilson = [binomtest(k, 10).proportion_ci(method="wilson") for k in (8, 6, 3, 2)]
    assert np.array(intervals) == pytest.approx(np.array(wilson), abs=1e-6)

    dots = [tuple(c.get_offsets()[0]) for c in plots["Accuracy against evaluations"].collections]
    assert dots == [(250, 0.8), (250, 0.6), (50, 0.3), (250, 0.2)]
    cost = tables.cost(stats.ranked(only(tmp_path)))
    column = cost.header.index("An evaluation")
    assert [row.cells[column].text for row in cost.rows] == ["2 ms", "2 ms", "10 ms", "2 ms"]


@pytest.mark.parametrize("weights_are_swept", [False, True])
def test_weights_that_follow_a_switch_leave_its_pairs(tmp_path, weights_are_swept):
    for lm, solved in (("off", 2), ("on", 7)):
        own = {"lm": lm} | ({"lspt.checkpoint": lm} if weights_are_swept else {})
        swept(tmp_path / lm, laws(solved), own, **{"lm.enabled": lm == "on", "lspt.checkpoint": lm})
    gains = stats.marginal_gains(only(tmp_path).configurations, stats.RECOVERED.holds)
    assert [gain.mean.value for gain in gains] == ([] if weights_are_swept else [0.5])


def test_a_damaged_job_is_listed_and_the_rest_is_reported(tmp_path):
    store(tmp_path / "good", laws(5))
    store(tmp_path / "bad", laws(5), seed=1)
    (tmp_path / "bad/problems/10s/law3.json").write_text("{")
    study = read_study(tmp_path)
    assert [name for name, _ in study.failures] == ["bad"]
    assert len(study.comparisons[0].configurations[0].trials) == 10
    with pytest.raises(UsageError, match=r"law3\.json is damaged"):
        read_study(tmp_path / "bad")


def test_a_stored_benchmark_opens(command, stored, tmp_path):
    stored("benchmark_v1").rename("stored")
    assert "50.0%" in command("report", "stored").out
    with (tmp_path / "stored/results.csv").open(encoding="utf-8") as file:
        rows = {row["problem"]: row["recovered"] for row in csv.DictReader(file)}
    assert rows == {"Korns-11": "False", "Nguyen-8": "True"}
    assert (tmp_path / "stored/report.html").read_text(encoding="utf-8").count("<figure>") == 2
    (tmp_path / "empty").mkdir()
    assert "holds no finished run" in command("report", "empty", status=2).err


def test_a_sweep_of_solve_is_reported_with_its_failed_job(command, write_table, tmp_path):
    x = np.linspace(1, 3, 60)
    table = write_table(x=x, y=2 * x**2)
    keys = ("seed=0,1", "target=y,absent", "budget.evaluations=500", "budget.seconds=null")
    command("solve", table, "-m", *keys, "out=sweep", status=1)
    shown = command("report", "sweep").out
    assert "2 seeds" in shown and "100.0%" in shown and shown.count("Did not finish") == 2
    with (tmp_path / "sweep/results.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["seed"] for row in rows] == ["0", "1"]
    for row in rows:
        result = json.loads((tmp_path / "sweep" / row["folder"] / "result.json").read_text())
        assert row["expression"] == result["expression"]


@pytest.mark.parametrize(("cpu", "flagged"), [(4.0, True), (9.9, False)])
def test_a_solver_that_shared_its_core_is_flagged(tmp_path, cpu, flagged):
    store(tmp_path, [ProblemRecord("p", "", "", law="x", seconds=10.0, cpu_seconds=cpu)])
    assert ("% of a core" in tables.summary(only(tmp_path)).rows[0].cells[0].detail) == flagged


def test_a_noisy_benchmark_beside_a_clean_ablation_leaves_a_gap_in_the_gains(tmp_path, page_of):
    for gp in (False, True):
        store(tmp_path / f"gp={gp}", laws(3 + 2 * gp), gp=gp)
    store(tmp_path / "noisy", [replace(r, same_form=True) for r in laws(4)], noise=0.1, gp=True)
    gains = tables.gains(only(tmp_path))
    cells = dict(zip(gains.header, gains.rows[0].cells, strict=True))
    assert (cells["Recovered"].text, cells["Same form"].text) == ("+20.0", "–")
    assert "Marginal gain of each component" in page_of(tmp_path).text


def test_fits_of_different_formulas_are_not_pooled(command, write_table, tmp_path):
    x = np.linspace(1, 3, 20)
    table = write_table(x=x, y=2 * x**2)
    command("fit", table, "a*x", "out=fits/line")
    command("fit", table, "a*x**2", "out=fits/square")
    labels = [each.label for each in stats.ranked(only(tmp_path / "fits")).configurations]
    assert labels == ["udsr command=fit a*x**2", "udsr command=fit a*x"]


def test_failures_count_against_the_median_error_beyond(tmp_path):
    good = ProblemRecord("good", "", "", law="x", covered=1.0, error_beyond=0.1)
    failed = [ProblemRecord(name, "", "", law="x", covered=0.0, failure="crashed") for name in "ab"]
    for name, records, expected in (
        ("failing", [good, *failed], "inf"),
        ("exact", [replace(good, error_beyond=0.0)], "0.000"),
    ):
        store(tmp_path / name, records, suite="first_principles")
        summary = tables.summary(only(tmp_path / name))
        assert summary.rows[0].cells[summary.header.index("Median error")].text == expected


def test_a_gain_on_few_problems_has_no_interval(tmp_path, page_of):
    for gp in (False, True):
        records = [replace(each, law=None, r2=0.5 + 0.4 * gp) for each in laws(0, total=2)]
        store(tmp_path / str(gp), records, suite="blackbox", gp=gp)
    (row,) = tables.gains(only(tmp_path)).rows
    assert row.cells[1][:2] == ("+40.0", "")
    text = page_of(tmp_path).text
    assert "0.900 to 0.900" not in text
    assert "a gain needs 6 problems for an interval" in text
