"""The tables of a comparison: results, gains, published marks, groups, accuracy and cost."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from statistics import fmean, median, pstdev

from udsr_cli.benchmark.settings import VARIATIONS
from udsr_cli.benchmark.store import ProblemRecord
from udsr_cli.benchmark.suites import load_suite
from udsr_cli.report.comparison import statistics as stats
from udsr_cli.report.comparison.published import ACCURACY_MARKS, NOISE_LEVELS, SOLUTION_MARKS
from udsr_cli.report.comparison.study import Comparison, Configuration, Trial, shown
from udsr_cli.report.text_table import Cell, Estimate, Row, TextTable, duration, r2_text
from udsr_cli.wording import counted

BELOW_LINEAR = 0.1
CONFIDENT = 0.9
_MAX_BESIDE_MARKS = 6
_LEAST_CORE_SHARE = 0.9  # below this, a run had less CPU time than its budget says


Trials = Sequence[Trial]
# By its heading, how each column gets its cell from the trials of a row.
Columns = dict[str, Callable[[Trials], Cell]]


def _table(
    title: str, note: str, columns: Columns, parts: Iterable[tuple[int, Cell, Trials]]
) -> TextTable:
    """Each of the `parts` is a row: its configuration's index, its first cell and its trials."""
    rows = [
        Row([name, *(cell(trials) for cell in columns.values())], index)
        for index, name, trials in parts
    ]
    return TextTable(title, note, ["", *columns], rows)


def _by_configuration(comparison: Comparison) -> list[tuple[int, Cell, Trials]]:
    return [(i, Cell(each.label), each.trials) for i, each in enumerate(comparison.configurations)]


def summary(comparison: Comparison) -> TextTable:
    unit = "problems" if comparison.suite else "seeds"
    note = (
        f"With 95% intervals over {unit}. R², size and time are medians. "
        f"A median or a gain needs {stats.FEWEST} {unit} for an interval."
    )
    if not comparison.suite:
        note += " R² is on the validation rows, or on the training rows of a short table."
    if comparison.has("covered"):
        note += " The error is in units of the target's standard deviation."
    elif comparison.has_laws and comparison.has("probability"):
        note += (
            f" P is the answer's probability, and P > {CONFIDENT} the share of answers that "
            "probable which are the law."
        )
    parts = (
        (index, Cell(each.label, _extent(comparison, each)), each.trials)
        for index, each in enumerate(comparison.configurations)
    )
    return _table("Results", note, _main_columns(comparison), parts)


def by_group(comparison: Comparison) -> TextTable:
    configurations = comparison.configurations
    parts = []
    groups = dict.fromkeys(record.group for record in comparison.records)
    for group in groups if len(groups) > 1 else ():
        for index, each in enumerate(configurations):
            if trials := [t for t in each.trials if t.record.group == group]:
                name = f"{group}: {each.label}" if len(configurations) > 1 else group
                parts.append((index, Cell(name, counted(_problems(trials), "problem")), trials))
    return _table("By group", "", _main_columns(comparison), parts)


def accuracy(comparison: Comparison) -> TextTable:
    columns = _rates([stats.CLOSE_FIT, *map(stats.accurate_to, (0.1, 0.01, 0.001))])
    columns["Mean R²"] = lambda trials: Cell(
        f"{fmean(stats.floored_r2(r) for *_, r in trials):.3f}"
    )
    note = (
        "Acc ω holds where 95% of the test rows are within a relative error of ω. "
        "In the mean, an R² below 0 counts as 0."
    )
    has_test_rows = comparison.suite and not any(map(comparison.has, ("generalises", "covered")))
    return _table("Accuracy", note, columns, _by_configuration(comparison) if has_test_rows else ())


def cost(comparison: Comparison) -> TextTable:
    decimal = "{:,.1f}".format
    columns: Columns = {
        "Mean size": _figure(fmean, "size", decimal),
        "Mean evaluations": _figure(fmean, "evaluations", decimal),
        "Mean time": _spread(lambda r: r.seconds, duration),
        "An evaluation": _spread(_seconds_an_evaluation, lambda s: f"{1000 * s:.3g} ms"),
        "Slowest": _figure(max, "seconds", duration),
        "CPU": lambda trials: Cell(f"{share:.0%}" if (share := _core_share(trials)) else "–"),
        "Failed": lambda trials: Cell(str(sum(t.record.failure is not None for t in trials))),
    }
    note = "± is the deviation over trials. CPU well under 100% means that the core was shared."
    return _table("Cost", note, columns, _by_configuration(comparison))


def gains(comparison: Comparison) -> TextTable:
    figures: dict[str, stats.Measure] = dict(stats.criteria(comparison))
    if not comparison.has_laws:
        figures = {"R², floored at 0": stats.floored_r2, **figures}
    columns = [
        {gain.component: gain for gain in stats.marginal_gains(comparison.configurations, figure)}
        for figure in figures.values()
    ]
    rows = []
    for component, first in columns[0].items():
        cells = (_gain(column.get(component)) for column in columns)
        rows.append(Row([Cell(component, counted(len(first.pairs), "pair")), *cells]))
    for component in stats.idle_components(comparison.configurations):
        rows.append(Row([Cell(component, "never had a turn"), *(Cell("") for _ in figures)]))
    note = (
        "On minus off, in percentage points: the mean over all pairs of configurations that "
        "differ in that component alone."
    )
    return TextTable("Marginal gain of each component", note, ["", *figures], rows)


def _gain(gain: stats.Gain | None) -> Cell:
    """There is none for a verdict that the component's pairs lack, as clean rows lack same form."""
    if gain is None:
        return Cell("–")
    return _with_interval(gain.mean, lambda share: f"{100 * share:+.1f}")


def _with_interval(estimate: Estimate, text: Callable[[float], str]) -> Cell:
    value, low, high = estimate
    interval = "" if math.isnan(low) else f"{text(low)} to {text(high)}"
    return Cell(text(value), interval)


def marks(comparison: Comparison) -> Iterator[TextTable]:
    """Published results beside our first few configurations that follow the same protocol."""
    suite = comparison.suite or ""
    note = "The others ran on their own hardware and draws of the data. ≈ is read off a figure."

    def beside(title: str, noise: float, columns: Columns, theirs: list[Row]) -> TextTable:
        ours = list(_comparable(comparison, noise))[:_MAX_BESIDE_MARKS]
        table = _table(title, note, columns | {"Time": _time}, ours)
        rows = table.rows + theirs if ours and theirs else []
        rows.sort(key=lambda row: -row.cells[1].bar.value if row.cells[1].bar else 0)
        return table._replace(rows=rows)

    for level, noise in enumerate(NOISE_LEVELS if suite in SOLUTION_MARKS else ()):
        rows = []
        for mark in SOLUTION_MARKS[suite]:
            if (rate := mark.rates[level]) is not None:
                rates = [rate] if noise else [rate, mark.accurate]
                cells = (_quoted(each, mark.approximate) for each in rates)
                rows.append(Row([Cell(mark.method, mark.note), *cells, Cell(mark.time)]))
        columns = _rates([stats.SYMBOLIC] if noise else [stats.SYMBOLIC, stats.ACCURATE])
        yield beside(f"Published marks at noise {noise:g}", noise, columns, rows)
    if suite in ACCURACY_MARKS:
        rows = []
        for method, r2, size, seconds in ACCURACY_MARKS[suite]:
            cell = Cell(f"{r2:.3f}", bar=Estimate(r2, r2, r2))
            rows.append(Row([Cell(method), cell, Cell(f"{size:g}"), Cell(duration(seconds))]))
        yield beside("Published marks", 0, {"R²": _r2, "Size": _size}, rows)


def _quoted(percent: float | None, approximate: bool) -> Cell:
    if percent is None:
        return Cell("–")
    text = f"≈{percent:g}%" if approximate else f"{percent:.1f}%"
    return Cell(text, bar=Estimate(*[percent / 100] * 3))


def _comparable(comparison: Comparison, noise: float) -> Iterator[tuple[int, Cell, Trials]]:
    """The configurations that ran the suite as it is published, at this level of noise."""
    whole = len(load_suite(str(comparison.suite)))
    for index, each in enumerate(comparison.configurations):
        changes = set(filter(each.sets, VARIATIONS))
        is_plain = changes <= {"noise", "use_units"} and each.keys["test_scale"] == 1
        if is_plain and each.keys["noise"] == noise:
            remarks = "this report, given units" if each.sets("use_units") else "this report"
            if (count := _problems(each.trials)) < whole:
                remarks += f", only {count} of the {whole} problems"
            yield index, Cell(each.label, remarks), each.trials


def remarks(record: ProblemRecord) -> list[str]:
    """Short phrases on an answer: why it missed, how probable it was, and where the law ranked."""
    found = [record.miss] if record.miss else []
    if record.probability is not None:
        found.append(f"probability {record.probability:.2f}")
    if (record.law_rank or 0) > 1:
        found.append(f"the law is rival {record.law_rank}")
    if record.would_win is not None:
        found.append(f"the law would have {'won' if record.would_win else 'lost'}")
    return found


def is_below_linear(record: ProblemRecord) -> bool:
    if record.linear_r2 is None:
        return record.r2 is None
    return stats.r2_of(record) < record.linear_r2 - BELOW_LINEAR


def _main_columns(comparison: Comparison) -> Columns:
    columns = _rates(stats.criteria(comparison))
    if comparison.has("covered"):
        columns["Median error"] = _median_error
    elif not comparison.has_laws:
        columns = {"R²": _r2, **columns}
        if comparison.suite:
            columns[f"{BELOW_LINEAR} below linear"] = _below_linear
    elif comparison.has("probability"):
        columns |= _rates([stats.FIRST_FIVE]) | {
            "Mean P": _mean_probability,
            f"P > {CONFIDENT}": _confident,
        }
    if comparison.has("would_win"):
        columns["Search's misses"] = _search_misses
    return columns | {"Size": _size, "Time": _time}


def _rates(criteria: Sequence[stats.Criterion]) -> Columns:
    def cell(criterion: stats.Criterion, trials: Trials) -> Cell:
        if (rate := stats.rate(trials, criterion)) is None:
            return Cell("–")
        return Cell(f"{rate.value:.1%}", f"{100 * rate.low:.0f}–{100 * rate.high:.0f}", rate)

    return {criterion.name: partial(cell, criterion) for criterion in criteria}


def _figure(
    statistic: Callable[[list[float]], float], name: str, text: Callable[[float], str]
) -> Callable[[Trials], Cell]:
    """A column with a statistic of this field of the records, where it was measured."""

    def cell(trials: Trials) -> Cell:
        values = [value for trial in trials if (value := getattr(trial.record, name))]
        return Cell(text(statistic(values)) if values else "–")

    return cell


def _spread(figure: stats.Measure, text: Callable[[float], str]) -> Callable[[Trials], Cell]:
    """A column with the mean and the standard deviation of a figure, where it was measured."""

    def cell(trials: Trials) -> Cell:
        values = [value for trial in trials if (value := figure(trial.record))]
        return Cell(text(fmean(values)), f"± {text(pstdev(values))}") if values else Cell("–")

    return cell


def _seconds_an_evaluation(record: ProblemRecord) -> float | None:
    """Within the stages, so without the time that the answer takes to finish."""
    stages = [stage for stage in record.stages.values() if stage["evaluations"]]
    return sum(stage["seconds"] for stage in stages) / record.evaluations if stages else None


def _mean_probability(trials: Trials) -> Cell:
    records = [trial.record for trial in trials]
    right = fmean(record.law_rank == 1 for record in records)
    return Cell(f"{fmean(r.probability or 0 for r in records):.1%}", f"{right:.1%} are the law")


def _search_misses(trials: Trials) -> Cell:
    """The misses in which the law would have won, had the search proposed it."""
    misses = [r.would_win for *_, r in trials if r.would_win is not None]
    return Cell(str(sum(misses)), f"of {len(misses)}")


def _confident(trials: Trials) -> Cell:
    right = [r.law_rank == 1 for *_, r in trials if (r.probability or 0) > CONFIDENT]
    return Cell(f"{fmean(right):.1%}" if right else "–", f"{sum(right)} of {len(right)}")


def _r2(trials: Trials) -> Cell:
    r2 = stats.median(trials, stats.r2_of)
    assert r2 is not None
    bar = Estimate(*(max(each, 0) for each in r2))
    return _with_interval(r2, r2_text)._replace(bar=bar)


def _median_error(trials: Trials) -> Cell:
    """Of the trials that held rows out. A failure ranks below every fit."""
    errors = [r.error_beyond for *_, r in trials if r.covered is not None]
    return Cell(f"{median(math.inf if e is None else e for e in errors):.3f}" if errors else "–")


def _below_linear(trials: Trials) -> Cell:
    return Cell(str(sum(is_below_linear(t.record) for t in trials)), f"of {len(trials)}")


def _size(trials: Trials) -> Cell:
    size = stats.median(trials, lambda record: record.size)
    return Cell(f"{size.value:g}" if size else "–")


def _time(trials: Trials) -> Cell:
    seconds = stats.median(trials, lambda record: record.seconds)
    return Cell(duration(seconds.value) if seconds else "–")


def _problems(trials: Trials) -> int:
    return len({t.record.problem for t in trials})


def _extent(comparison: Comparison, each: Configuration) -> str:
    """How much of a configuration has run."""
    parts = [counted(_problems(each.trials), "problem")] if comparison.suite else []
    parts.append(counted(len({t.seed for t in each.trials}), "seed"))
    if each.unfinished:
        parts.append(f"{each.unfinished} more not run yet")
    if each.sets("budget.seconds") and 0 < (share := _core_share(each.trials)) < _LEAST_CORE_SHARE:
        parts.append(f"on only {share:.0%} of a core")
    return ", ".join(parts)


def _core_share(trials: Trials) -> float:
    """CPU time over wall time; 0 where that was not measured."""
    cpu = sum(t.record.cpu_seconds or 0 for t in trials)
    return cpu / sum(t.record.seconds or 0 for t in trials) if cpu else 0.0


def conditions(comparison: Comparison) -> str:
    """The protocol's settings that all configurations share, as a command would give them."""
    first = comparison.configurations[0]
    return " ".join(
        f"{key}={shown(first.keys[key])}"
        for key in filter(first.sets, ("budget.seconds", "budget.evaluations", *VARIATIONS))
        if all(each.keys.get(key) == first.keys[key] for each in comparison.configurations)
    )


def rounded(expression: str) -> str:
    """With long constants cut to five digits, for reading. The CSV has them whole."""
    return re.sub(r"(?<![\w.])\d+\.\d{6,}(e[+-]\d+)?", lambda m: f"{float(m[0]):.5g}", expression)
