"""The formulas that a run starts from."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from udsr_cli.engine.host import generator
from udsr_cli.expression.definitions import read_definitions
from udsr_cli.expression.formula import Formula
from udsr_cli.fitting.budget import Budget
from udsr_cli.models.curve import Curve, is_fitted
from udsr_cli.models.specification import bounded
from udsr_cli.runs.run import Run
from udsr_cli.selection.front import GUESS
from udsr_cli.selection.refine import refine
from udsr_cli.selection.required import stand_ins
from udsr_cli.selection.shaping import reshaped
from udsr_cli.selection.specified import fit_written


def parse_guess(text: str, symbols: Sequence[str], define: Mapping[str, str]) -> Curve:
    """A name that is no input is a parameter, and so is a number that looks measured."""
    model = Curve.parse(text, symbols, read_definitions(define))
    slots, names = list(model.slots), list(model.names)
    for place, value in enumerate(model.formula.constants):
        if not slots[place] and is_fitted(value):
            names.append("")
            slots[place] = len(names)
    return Curve(model.formula, tuple(slots), tuple(names))


@np.errstate(all="ignore")
def offer_guesses(run: Run, budget: Budget) -> list[Formula]:
    """Put each guess among the root's rivals, and refine it. Returns them as they were fitted.

    Every guess is fitted, but more roughly once the budget is spent.
    """
    front, judge, fitted = run.root, run.root.judge, []
    judge.budget = budget
    for text in run.settings.guesses:
        # The user had a reason for each, so it is cheap whatever its form.
        model = parse_guess(text, run.table.symbols, run.settings.define)
        model = replace(model, nats=math.log(1 + len(run.settings.guesses)))
        if free := list(filter(None, model.names)):
            run.say(f"In the guess {text}, these are constants to fit: {', '.join(free)}.")
        given = {k: value for k, value in enumerate(model.values) if not model.names[k]}
        model, rng = bounded(model, run.settings.named_bounds), generator(run.settings.seed, GUESS)
        found = fit = fit_written(judge, model, GUESS, rng, given)
        if fit is None or fit.size > run.limits.max_size:
            run.warn(f"The guess {text} breaks the limits or is undefined on some rows.")
        elif not judge.keeps_shapes(fit.model):
            fit = reshaped(judge, fit)
            outcome = "was refitted to keep them" if fit else "is left out"
            run.warn(f"At its best fit the guess {text} breaks the shapes, so it {outcome}.")
        front.insert(fit)
        if run.problem.frame:  # the framing refines it, if the template allows
            fitted += [found.formula] if found else []
            continue
        fitted.append(
            judge.sketch(Curve.loose(found.formula if found else model.formula))[0].formula
        )
        refine(front, fitted[-1], GUESS)
    if not front.members and not run.problem.frame:
        for formula in stand_ins(run.limits.required, run.problem):
            if front.offer(judge.sketch(Curve.loose(formula))[0].formula, "linear"):
                break
    judge.budget = None
    return fitted
