"""A comparison's tables, as plain cells that both the terminal and the page show."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from statistics import fmean
from typing import NamedTuple

from udsr_cli.benchmark.store import Record
from udsr_cli.benchmark.suites import load_suite
from udsr_cli.report import statistics as stats
from udsr_cli.report.published import ACCURACY_MARKS, NOISE_LEVELS, SOLUTION_MARKS
from udsr_cli.report.study import Comparison, Configuration, Trial, shown
from udsr_cli.wording import counted

BELOW_LINEAR = 0.1
CONFIDENT = 0.9
_MAX_BESIDE_MARKS = 4
_STARVED = 0.9  # with less of a core, a time budget was not what it says


class Cell(NamedTuple):
    text: str
    detail: str = ""  # an interval or a remark, shown small
    bar: stats.Estimate | None = None  # from 0 to 1


class Row(NamedTuple):
    cells: list[Cell]
    configuration: int | None = None  # its index, for the colour that it has in the plots


class Table(NamedTuple):
    title: str
    note: str
    header: list[str]
    rows: list[Row]


def summary(comparison: Comparison) -> Table:
    header, cells = _columns(comparison)
    rows = [
        Row([Cell(each.label, _extent(comparison, each)), *cells(each.trials)], index)
        for index, each in enumerate(comparison.configurations)
    ]
    unit = "problems" if comparison.suite else "seeds"
    note = f"With 95% intervals over {unit}. R², size and time are medians."
    if not comparison.suite:
        note += " R² is on the validation rows, or on the training rows of a short table."
    if comparison.has_laws and comparison.has("probability"):
        note += f" P > {CONFIDENT} is the share of answers that probable which are the law."
    return Table("Results", note, ["", *header], rows)


def by_group(comparison: Comparison) -> Iterator[Table]:
    configurations = comparison.configurations
    groups = dict.fromkeys(t.record.group for each in configurations for t in each.trials)
    header, cells = _columns(comparison)
    rows = []
    for group in groups:
        for index, each in enumerate(configurations):
            if trials := [t for t in each.trials if t.record.group == group]:
                name = f"{group}: {each.label}" if len(configurations) > 1 else group
                rows.append(Row([Cell(name, _problems(trials)), *cells(trials)], index))
    if len(groups) > 1:
        yield Table("By group", "", ["", *header], rows)


def accuracy(comparison: Comparison) -> Iterator[Table]:
    if not comparison.suite or comparison.has("generalises"):
        return
    criteria = [stats.r2_above(0.99), *map(stats.accurate_to, (0.1, 0.01, 0.001))]
    rows = [
        Row([Cell(each.label), *(_rate(each.trials, criterion) for criterion in criteria)], index)
        for index, each in enumerate(comparison.configurations)
    ]
    note = "Acc ω holds where 95% of the test rows are within a relative error of ω."
    yield Table("Accuracy", note, ["", *(criterion.name for criterion in criteria)], rows)


def cost(comparison: Comparison) -> Iterator[Table]:
    def mean(values: list[float]) -> Cell:
        return Cell(f"{fmean(values):,.1f}" if values else "–")

    rows = []
    for index, each in enumerate(comparison.configurations):
        records = [t.record for t in each.trials]
        times = [r.seconds for r in records if r.seconds is not None]
        share = _core_share(each)
        cells = [
            mean([r.size for r in records if r.size]),
            mean([r.evaluations for r in records if r.stages]),
            Cell(duration(fmean(times) if times else math.nan)),
            Cell(duration(max(times, default=math.nan))),
            Cell(f"{share:.0%}" if share else "–"),
            Cell(str(sum(r.failure is not None for r in records))),
        ]
        rows.append(Row([Cell(each.label), *cells], index))
    header = ["", "Mean size", "Mean evaluations", "Mean time", "Slowest", "CPU", "Failed"]
    yield Table("Cost", "CPU well under 100% means that the solver shared its core.", header, rows)


def gains(comparison: Comparison) -> Iterator[Table]:
    figures: dict[str, Callable[[Record], float | None]] = dict(stats.criteria(comparison))
    if not comparison.has_laws:
        figures = {"R², floored at 0": lambda record: max(stats.r2_of(record), 0), **figures}
    columns = [stats.marginal_gains(comparison.configurations, f) for f in figures.values()]
    rows = []
    for row in zip(*columns, strict=True):
        cells = [Cell(row[0].component, counted(len(row[0].pairs), "pair"))]
        for gain in row:
            value, low, high = (f"{100 * each:+.1f}" for each in gain.mean)
            cells.append(Cell(value, f"{low} to {high}"))
        rows.append(Row(cells))
    note = (
        "On minus off, in percentage points: the mean over all pairs of configurations that "
        "differ in that component alone."
    )
    if rows:
        yield Table("Marginal gain of each component", note, ["", *figures], rows)


def marks(comparison: Comparison) -> Iterator[Table]:
    """Published results beside our first few configurations that follow the same protocol."""
    suite = comparison.suite or ""
    if suite not in SOLUTION_MARKS and suite not in ACCURACY_MARKS:
        return
    whole = len(load_suite(suite))

    def ours(noise: float) -> Iterator[tuple[int, list[Trial], Cell]]:
        for index, each in enumerate(comparison.configurations):
            altered = any(each.keys[key] for key in ("irrelevant", "rescale", "twins"))
            if each.keys["noise"] == noise and each.keys["lab"] == "off" and not altered:
                count = len({t.record.problem for t in each.trials})
                remarks = ["this report", *["given units"] * each.keys["use_units"]]
                remarks += [f"only {count} of the {whole} problems"] * (count < whole)
                yield index, each.trials, Cell(each.label, ", ".join(remarks))

    for level, noise in enumerate(NOISE_LEVELS if suite in SOLUTION_MARKS else ()):
        rows = [
            Row([name, _rate(trials, stats.SYMBOLIC), _time(trials)], index)
            for index, trials, name in islice(ours(noise), _MAX_BESIDE_MARKS)
        ]
        for mark in SOLUTION_MARKS[suite] if rows else ():
            if (rate := mark.rates[level]) is not None:
                text = f"≈{rate:g}%" if mark.approximate else f"{rate:.1f}%"
                cell = Cell(text, bar=stats.Estimate(*[rate / 100] * 3))
                rows.append(Row([Cell(mark.method, mark.note), cell, Cell(mark.time)]))
        yield from _marks_table(f" at noise {noise:g}", [stats.SYMBOLIC.name], rows)
    if suite in ACCURACY_MARKS:
        rows = [
            Row([name, _r2(trials), _size(trials), _time(trials)], index)
            for index, trials, name in islice(ours(0), _MAX_BESIDE_MARKS)
        ]
        for method, r2, size, seconds in ACCURACY_MARKS[suite] if rows else ():
            cell = Cell(f"{r2:.3f}", bar=stats.Estimate(r2, r2, r2))
            rows.append(Row([Cell(method), cell, Cell(f"{size:g}"), Cell(duration(seconds))]))
        yield from _marks_table("", ["R²", "Size"], rows)


def _marks_table(where: str, header: list[str], rows: list[Row]) -> Iterator[Table]:
    rows.sort(key=lambda row: -row.cells[1].bar.value if row.cells[1].bar else 0)
    note = "The others ran on their own hardware and draws of the data. ≈ is read off a figure."
    if rows:
        yield Table(f"Published marks{where}", note, ["", *header, "Time"], rows)


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return "–"
    for unit, length in (("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.1f} s"


def r2_text(r2: float | None) -> str:
    """With enough digits to tell a near miss from a perfect fit."""
    if r2 is None or r2 == -math.inf:
        return "undefined"
    if r2 > 0.9995:
        return "1" if r2 >= 1 - 1e-15 else f"1−{1 - r2:.0e}".replace("e-0", "e-")
    return f"{r2:.3f}" if r2 > -10 else f"{r2:.2g}"


def remarks(record: Record) -> list[str]:
    probability = record.probability is not None and f"probability {record.probability:.2f}"
    rank = (record.law_rank or 0) > 1 and f"the law is rival {record.law_rank}"
    return [each for each in (record.miss, probability, rank) if each]


def is_below_linear(record: Record) -> bool:
    if record.linear_r2 is None:
        return record.r2 is None
    return stats.r2_of(record) < record.linear_r2 - BELOW_LINEAR


def _columns(comparison: Comparison) -> tuple[list[str], Callable[[Sequence[Trial]], list[Cell]]]:
    columns: dict[str, Callable[[Sequence[Trial]], Cell]] = {}
    if not comparison.has_laws:
        columns["R²"] = _r2
    for criterion in stats.criteria(comparison):
        columns[criterion.name] = partial(_rate, criterion=criterion)
    if comparison.suite and not comparison.has_laws:
        columns[f"{BELOW_LINEAR} below linear"] = _below_linear
    if comparison.has_laws and comparison.has("probability"):
        columns[stats.FIRST_FIVE.name] = partial(_rate, criterion=stats.FIRST_FIVE)
        columns[f"P > {CONFIDENT}"] = _confident
    columns |= {"Size": _size, "Time": _time}
    return list(columns), lambda trials: [cell(trials) for cell in columns.values()]


def _rate(trials: Sequence[Trial], criterion: stats.Criterion) -> Cell:
    if (rate := stats.rate(trials, criterion)) is None:
        return Cell("–")
    return Cell(f"{rate.value:.1%}", f"{100 * rate.low:.0f}–{100 * rate.high:.0f}", rate)


def _confident(trials: Sequence[Trial]) -> Cell:
    right = [r.law_rank == 1 for *_, r in trials if (r.probability or 0) > CONFIDENT]
    return Cell(f"{fmean(right):.1%}" if right else "–", f"{sum(right)} of {len(right)}")


def _r2(trials: Sequence[Trial]) -> Cell:
    r2 = stats.median(trials, stats.r2_of)
    assert r2 is not None
    bar = stats.Estimate(*(max(each, 0) for each in r2))
    return Cell(r2_text(r2.value), f"{r2_text(r2.low)} to {r2_text(r2.high)}", bar)


def _below_linear(trials: Sequence[Trial]) -> Cell:
    return Cell(str(sum(is_below_linear(t.record) for t in trials)), f"of {len(trials)}")


def _size(trials: Sequence[Trial]) -> Cell:
    size = stats.median(trials, lambda record: record.size)
    return Cell(f"{size.value:g}" if size else "–")


def _time(trials: Sequence[Trial]) -> Cell:
    seconds = stats.median(trials, lambda record: record.seconds)
    return Cell(duration(seconds.value if seconds else math.nan))


def _problems(trials: Sequence[Trial]) -> str:
    return counted(len({t.record.problem for t in trials}), "problem")


def _extent(comparison: Comparison, each: Configuration) -> str:
    parts = [_problems(each.trials)] if comparison.suite else []
    parts += [counted(len({t.seed for t in each.trials}), "seed")]
    parts += [f"{each.unfinished} more not run yet"] * bool(each.unfinished)
    if each.keys.get("budget.seconds") and 0 < (share := _core_share(each)) < _STARVED:
        parts.append(f"on only {share:.0%} of a core")
    return ", ".join(parts)


def _core_share(each: Configuration) -> float:
    """CPU time over wall time; 0 where that was not measured."""
    cpu = sum(t.record.cpu_seconds or 0 for t in each.trials)
    return cpu and cpu / sum(t.record.seconds or 0 for t in each.trials)


def conditions(comparison: Comparison) -> str:
    """The protocol's settings that all configurations share, as a command would give them."""
    first, *others = (each.keys for each in comparison.configurations)
    keys = ["budget.seconds", "budget.evaluations", "noise", "irrelevant", "rescale", "use_units"]
    keys += ["lab", "twins", "dropped"]
    given = [key for key in keys if first.get(key) and first[key] != "off"]
    shared = [key for key in given if all(other.get(key) == first[key] for other in others)]
    return " ".join(f"{key}={shown(first[key])}" for key in shared)


def rounded(expression: str) -> str:
    """With long constants cut to five digits, for reading. The CSV has them whole."""
    return re.sub(r"(?<![\w.])\d+\.\d{6,}(e[+-]\d+)?", lambda m: f"{float(m[0]):.5g}", expression)
