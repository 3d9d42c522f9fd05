"""Rates, medians and marginal gains, with 95% intervals.

The seeds of one problem are not independent trials. So each problem first gets one figure, and
the intervals count problems.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from udsr_cli.benchmark.store import Record
from udsr_cli.report.study import Comparison, Configuration, Trial

COMPONENTS = ("gp", "lm", "aif", "dsr", "lspt", "tpsr", "dsr+lspt+tpsr")
_Z = 1.959964
_RESAMPLES = 2000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Criterion(NamedTuple):
    name: str
    holds: Callable[[Record], bool | None]  # None leaves the record out


def r2_above(threshold: float) -> Criterion:
    return Criterion(f"R² > {threshold}", lambda r: r.r2 is not None and r.r2 > threshold)


def accurate_to(omega: float) -> Criterion:
    return Criterion(f"Acc {omega}", lambda r: r.tolerance is not None and r.tolerance <= omega)


RECOVERED = Criterion("Recovered", lambda record: record.recovered)
SYMBOLIC = Criterion("SRBench's rule", lambda record: record.symbolic)
SAME_FORM = Criterion("Same form", lambda record: record.same_form)
SOLVED = Criterion("Recovered, or same form if noisy", lambda record: record.solved)
SOUND = Criterion("Sound", lambda record: record.sound)
ACCEPTED = Criterion("Accepted", lambda record: record.accepted)
GENERALISES = Criterion("Generalises", lambda record: record.generalises)
RECONSTRUCTS = Criterion("Reconstructs", lambda record: record.reconstructs)
FIRST_FIVE = Criterion("In first five", lambda record: record.law_rank is not None)
EXACT = Criterion("Exact fit", lambda record: record.status == "exact")


def criteria(comparison: Comparison) -> list[Criterion]:
    """The main ones for this kind of problem. The first is what `solved` means."""
    if comparison.has("generalises"):
        return [GENERALISES, RECONSTRUCTS, SAME_FORM]
    if comparison.has("sound"):
        return [SOUND, ACCEPTED, FIRST_FIVE]
    if all(each.keys.get("lab", "off") != "off" for each in comparison.configurations):
        return [SAME_FORM, RECOVERED, FIRST_FIVE]
    if any(_is_partly_noisy(each) for each in comparison.configurations):
        return [SOLVED, RECOVERED, SAME_FORM]
    if comparison.has_laws:
        return [RECOVERED, SYMBOLIC, *[SAME_FORM] * comparison.has("same_form"), r2_above(0.999)]
    return [r2_above(0.99), r2_above(0.999)] if comparison.suite else [EXACT, r2_above(0.999)]


def _is_partly_noisy(configuration: Configuration) -> bool:
    records = [trial.record for trial in configuration.trials]
    return len({r.same_form is None for r in records if r.law and not r.failure}) == 2


def r2_of(record: Record) -> float:
    """A failure or an undefined prediction ranks below every fit."""
    return -math.inf if record.r2 is None else record.r2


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


def median(trials: Iterable[Trial], figure: Callable[[Record], float | None]) -> Estimate | None:
    """The median over problems of each problem's median, as SRBench takes it."""
    medians = [np.median(values) for values in _by_problem(trials, figure).values()]
    return _bootstrap(medians, np.median) if medians else None


def ranked(comparison: Comparison) -> Comparison:
    """With the best configuration first."""

    def merit(each: Configuration) -> list[float]:
        rates = [(rate(each.trials, c) or [0.0])[0] for c in criteria(comparison)]
        r2 = median(each.trials, r2_of)
        assert r2 is not None
        return [*rates, r2.value] if comparison.has_laws else [r2.value, *rates]

    order = sorted(comparison.configurations, key=merit, reverse=True)
    return replace(comparison, configurations=order)


class Gain(NamedTuple):
    component: str
    pairs: list[float]  # the gain under each setting of everything else
    mean: Estimate


def marginal_gains(
    configurations: Sequence[Configuration], figure: Callable[[Record], float | None]
) -> list[Gain]:
    """What turning each component on adds (the uDSR appendix, G), on the trials that both ran."""
    gains = []
    for component in COMPONENTS:
        switches = [f"{part}.enabled" for part in component.split("+")]
        pairs: dict[str, list[float]] = defaultdict(list)
        by_problem: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for off in (c for c in configurations if all(c.keys.get(s) is False for s in switches)):
            before = {(t.record.problem, t.seed): figure(t.record) for t in off.trials}
            for on in configurations:
                is_on = all(on.keys.get(switch) for switch in switches)
                if not is_on or _others(on, component) != _others(off, component):
                    continue
                changes = defaultdict(list)
                for _, seed, record in on.trials:
                    old, new = before.get((record.problem, seed)), figure(record)
                    if old is not None and new is not None:
                        changes[record.problem].append(float(new) - old)
                # A component may have several states that are on.
                state = on.swept.get(component, "on")
                name = component if state == "on" else f"{component}={state}"
                means = {problem: float(np.mean(each)) for problem, each in changes.items()}
                for problem, mean in means.items():
                    by_problem[name][problem].append(mean)
                if means:
                    pairs[name].append(float(np.mean(list(means.values()))))
        for name, problems in by_problem.items():
            overall = _bootstrap([np.mean(each) for each in problems.values()], np.mean)
            gains.append(Gain(name, pairs[name], overall))
    return gains


def _others(configuration: Configuration, component: str) -> dict[str, object]:
    parts = component.split("+")
    return {k: v for k, v in configuration.keys.items() if k.partition(".")[0] not in parts}


def _by_problem(
    trials: Iterable[Trial], figure: Callable[[Record], float | None]
) -> dict[str, list[float]]:
    values = defaultdict(list)
    for trial in trials:
        if (value := figure(trial.record)) is not None:
            values[trial.record.problem].append(value)
    return values


def _bootstrap(values: Sequence[float | np.floating], statistic: Callable) -> Estimate:
    samples = np.random.default_rng(0).choice(np.array(values), (_RESAMPLES, len(values)))
    low, high = np.quantile(statistic(samples, axis=1), [0.025, 0.975], method="inverted_cdf")
    return Estimate(float(statistic(values)), float(low), float(high))
