"""Starting values for a system's parameters from the weak form, and a quick fit from those."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from udsr_cli.dynamics.judge import SystemJudge
from udsr_cli.dynamics.outline import Outline
from udsr_cli.dynamics.system import System
from udsr_cli.dynamics.system_fit import SystemFit
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.starts import COMPARED_ROWS, Multistart
from udsr_cli.proposers.weak_form import rate_tables
from udsr_cli.proposers.weak_form.linearisation import WeakForm

_EFFORT = 32
_SCATTERED = 6  # random starts about the best


def best_start(
    judge: SystemJudge,
    system: System,
    near: SystemFit,
    found_by: str,
    rng: np.random.Generator,
    budget: Budget,
    given: Mapping[str, float] | None = None,
) -> SystemFit | None:
    """`near` is any good fit: the starts come from the weak form about it.

    Parameters in `given` begin there. The budget limits all starts but the first that works.
    """
    best: SystemFit | None = None
    for start in weak_form_starts(judge, system, near, rng, given or {}):
        fit = judge.fit(start, near, found_by, effort=2, process_noise=True)
        if fit and (not best or fit.score < best.score - 0.1):
            best = fit
        if best and (best.at_floor or budget.exhausted or best.nll < near.nll + near.occam):
            break
    return best


def weak_form_starts(
    judge: SystemJudge,
    system: System,
    near: SystemFit,
    rng: np.random.Generator,
    given: Mapping[str, float],
) -> Iterator[System]:
    """Each equation's best fit to the rates about `near`, and then scatter about those."""
    states = [i for i, equation in enumerate(system.equations) if equation.nats is not None]
    blank = Outline((None,) * len(system.equations), judge.grid.n_inputs)
    weak, joint = WeakForm.about(judge, blank, near), system.joint
    values = np.array([given.get(n, v) for n, v in zip(joint.names, joint.values, strict=True)])
    is_given = np.array([name in given for name in joint.names], dtype=bool)
    found = []
    orders = dict.fromkeys([tuple(states), tuple(reversed(states))])
    for order in orders if weak and states else ():
        assert weak is not None
        trial, known = values.copy(), is_given.copy()
        for state in order:
            model, places = system.equations[state], np.array(system.places[state], dtype=int)
            problem = rate_tables.pose(weak, blank.sites[state], rng)
            if problem and model.count:
                own, signs = np.abs(places) - 1, np.sign(places)
                held = np.flatnonzero(known[own])
                model = replace(model.with_values(trial[own] * signs), bounds=()).holding(held)
                free = ~known[own]
                if model.count:
                    rows = problem.train.take(slice(COMPARED_ROWS))
                    starts = Multistart(rows, model.formula.variables, rng)
                    trial[own[free]] = starts.best(model, _EFFORT)[0].values * signs[free]
                known[own] = True
        found.append(np.where(np.isfinite(trial), trial, values))
    found.append(values)
    for _ in range(_SCATTERED):
        found.append(np.where(is_given, values, found[0] * np.exp(rng.normal(size=len(values)))))
    for each in found:
        yield system.with_values(np.clip(each, *joint.box).tolist())
