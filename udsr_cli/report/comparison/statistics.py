"""Rates, medians and marginal gains, with 95% intervals.

The seeds of one problem are not independent trials. So each problem first gets one figure, and
the intervals count problems.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import product
from statistics import fmean
from typing import NamedTuple

import numpy as np

from udsr_cli.benchmark.store import ProblemRecord
from udsr_cli.report.comparison.study import Comparison, Configuration, Trial
from udsr_cli.report.text_table import Estimate

# The parts of the search that a sweep may turn off, and the stages in which each works.
COMPONENTS = {
    "gp": {"finetune"},
    "lm": {"linear", "finetune"},
    "aif": {"simplify"},
    "dsr": {"finetune"},
    "lspt": {"finetune"},
    "tpsr": {"decode"},
    "dsr+lspt+tpsr": {"finetune", "decode"},
}
_Z = 1.959964
_RESAMPLES = 2000
FEWEST = 6  # problems. The whole range of fewer holds their median less than 95% of the time


Measure = Callable[[ProblemRecord], float | None]  # None leaves the record out


class Criterion(NamedTuple):
    name: str
    holds: Measure


def r2_above(threshold: float) -> Criterion:
    return Criterion(f"R² > {threshold}", lambda r: r.r2 is not None and r.r2 > threshold)


def accurate_to(omega: float) -> Criterion:
    return Criterion(f"Acc {omega}", lambda r: r.tolerance is not None and r.tolerance <= omega)


RECOVERED = Criterion("Recovered", lambda record: record.recovered)
SYMBOLIC = Criterion("SRBench's rule", lambda record: record.symbolic)
CLOSE_FIT = r2_above(0.99)  # TPSR's measure of accuracy
ACCURATE = r2_above(0.999)  # SRBench's
FIRST_FIVE = Criterion("In first five", lambda record: record.law_rank is not None)


def criteria(comparison: Comparison) -> list[Criterion]:
    """The main ones for this kind of problem. The first is what `solved` means."""
    same_form = _verdict("same_form")
    if comparison.has("generalises"):
        return [_verdict("generalises"), _verdict("reconstructs"), same_form]
    if comparison.has("covered"):
        return [Criterion("Inside the 90% intervals", lambda record: record.covered)]
    if comparison.has("sound"):
        return [_verdict("sound"), _verdict("accepted"), FIRST_FIVE]
    if all(each.sets("lab") for each in comparison.configurations):
        return [same_form, RECOVERED, FIRST_FIVE]
    if any(_is_partly_noisy(each) for each in comparison.configurations):
        solved = Criterion("Recovered, or same form if noisy", lambda record: record.solved)
        return [solved, RECOVERED, same_form]
    if comparison.has_laws:
        if_noisy = [same_form] if comparison.has("same_form") else []
        return [RECOVERED, SYMBOLIC, *if_noisy, ACCURATE]
    exact = Criterion("Exact fit", lambda record: record.status == "exact")
    return [CLOSE_FIT if comparison.suite else exact, ACCURATE]


def _verdict(field: str) -> Criterion:
    return Criterion(field.replace("_", " ").capitalize(), lambda record: getattr(record, field))


def _is_partly_noisy(configuration: Configuration) -> bool:
    records = [trial.record for trial in configuration.trials]
    return len({r.same_form is None for r in records if r.law and not r.failure}) == 2


def r2_of(record: ProblemRecord) -> float:
    """A failure or an undefined prediction ranks below every fit."""
    return -math.inf if record.r2 is None else record.r2


def floored_r2(record: ProblemRecord) -> float:
    return max(r2_of(record), 0)


def rate(trials: Iterable[Trial], criterion: Criterion) -> Estimate | None:
    """With Wilson's interval, which keeps a width at 0% and 100%."""
    shares = [np.mean(values) for values in _by_problem(trials, criterion.holds).values()]
    if not shares:
        return None
    p, n = float(np.mean(shares)), len(shares)
    centre = p + _Z**2 / (2 * n)
    radius = _Z * math.sqrt(p * (1 - p) / n + _Z**2 / (4 * n**2))
    low, high = ((centre + sign * radius) / (1 + _Z**2 / n) for sign in (-1, 1))
    return Estimate(p, max(low, 0.0), min(high, 1.0))


def median(trials: Iterable[Trial], figure: Measure) -> Estimate | None:
    """The median over problems of each problem's median, as SRBench takes it."""
    medians = [np.median(values) for values in _by_problem(trials, figure).values()]
    return _bootstrap(medians, np.median) if medians else None


def mean(trials: Iterable[Trial], figure: Measure) -> Estimate | None:
    means = [fmean(values) for values in _by_problem(trials, figure).values()]
    return _bootstrap(means, np.mean) if means else None


def ranked(comparison: Comparison) -> Comparison:
    """With the best configuration first."""

    def merit(each: Configuration) -> list[float]:
        estimates = (rate(each.trials, criterion) for criterion in criteria(comparison))
        rates = [estimate.value if estimate else 0.0 for estimate in estimates]
        r2 = median(each.trials, r2_of)
        assert r2 is not None
        return [*rates, r2.value] if comparison.has_laws else [r2.value, *rates]

    order = sorted(comparison.configurations, key=merit, reverse=True)
    return replace(comparison, configurations=order)


class Gain(NamedTuple):
    component: str
    pairs: list[float]  # the gain under each setting of everything else
    mean: Estimate


def marginal_gains(configurations: Sequence[Configuration], figure: Measure) -> list[Gain]:
    """What turning each component on adds (the uDSR appendix, G), on the trials that both ran."""
    pairs: dict[str, list[dict[str, float]]] = defaultdict(list)
    idle = idle_components(configurations)
    for component, off, on in _pairs(configurations):
        if component not in idle and (changes := _changes(off, on, figure)):
            state = on.swept.get(component, "on")  # a component may have several that are on
            pairs[component if state == "on" else f"{component}={state}"].append(changes)
    gains = []
    for name, found in pairs.items():
        problems = dict.fromkeys(problem for changes in found for problem in changes)
        by_problem = [fmean(each[p] for each in found if p in each) for p in problems]
        by_pair = [fmean(changes.values()) for changes in found]
        gains.append(Gain(name, by_pair, _bootstrap(by_problem, np.mean)))
    return gains


def idle_components(configurations: Sequence[Configuration]) -> list[str]:
    """Those that were turned on but never had a turn, so that nothing is known of their gain."""
    ran: dict[str, set[str]] = defaultdict(set)
    for component, _, on in _pairs(configurations):
        ran[component].update(stage for trial in on.trials for stage in trial.record.stages)
    # A failure records no stages, and may be the component's fault.
    return [name for name, stages in ran.items() if stages and not stages & COMPONENTS[name]]


def _pairs(
    configurations: Sequence[Configuration],
) -> list[tuple[str, Configuration, Configuration]]:
    """Triples of a component and two configurations that differ in it alone: off, then on."""
    every = product(COMPONENTS, configurations, configurations)
    return [(component, off, on) for component, off, on in every if _turns_on(component, off, on)]


def _turns_on(component: str, off: Configuration, on: Configuration) -> bool:
    """Whether the two differ in that alone."""
    parts = component.split("+")
    switches = [f"{part}.enabled" for part in parts]
    if not all(off.keys.get(switch) is False and on.keys.get(switch) for switch in switches):
        return False
    others = {key for key in off.keys | on.keys if key.partition(".")[0] not in parts}
    if component in on.swept and "lspt.checkpoint" not in on.swept | off.swept:
        others.discard("lspt.checkpoint")  # a sweep may take its weights by its switches
    return all(off.keys.get(key) == on.keys.get(key) for key in others)


def _changes(off: Configuration, on: Configuration, figure: Measure) -> dict[str, float]:
    """For each problem, the mean change in the figure over the seeds that both ran."""
    before = {(record.problem, seed): figure(record) for _, seed, record in off.trials}
    changes = defaultdict(list)
    for _, seed, record in on.trials:
        old, new = before.get((record.problem, seed)), figure(record)
        if old is not None and new is not None:
            changes[record.problem].append(new - old)
    return {problem: fmean(each) for problem, each in changes.items()}


def _by_problem(trials: Iterable[Trial], figure: Measure) -> dict[str, list[float]]:
    values = defaultdict(list)
    for trial in trials:
        if (value := figure(trial.record)) is not None:
            values[trial.record.problem].append(value)
    return values


def _bootstrap(values: Sequence[float | np.floating], statistic: Callable) -> Estimate:
    """The interval's ends are NaN if there are too few values."""
    if len(values) < FEWEST:
        return Estimate(float(statistic(values)), math.nan, math.nan)
    samples = np.random.default_rng(0).choice(np.array(values), (_RESAMPLES, len(values)))
    low, high = np.quantile(statistic(samples, axis=1), [0.025, 0.975], method="inverted_cdf")
    return Estimate(float(statistic(values)), float(low), float(high))
