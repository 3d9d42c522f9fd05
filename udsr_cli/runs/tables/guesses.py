"""Fitting the user's guesses on a table, and putting them on the front before the search."""

from collections.abc import Sequence

import numpy as np

from udsr_cli.engine.host import generator
from udsr_cli.expression.formula import Formula
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.fit import GUESS
from udsr_cli.models.curve import Curve
from udsr_cli.runs.analysis import Reporter
from udsr_cli.runs.guesses import announce_constants, parse_guess
from udsr_cli.runs.settings import Settings
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.refine import refine
from udsr_cli.selection.required import stand_ins
from udsr_cli.selection.shaping import reshaped
from udsr_cli.selection.specified import fit_written


@np.errstate(all="ignore")
def offer_guesses(
    front: CurveFront,
    symbols: Sequence[str],
    settings: Settings,
    budget: Budget,
    reporter: Reporter,
) -> list[Formula]:
    """Put each guess among the root's rivals, and refine it. Returns them as they were fitted.

    Every guess is fitted, but more roughly once the budget is spent.
    """
    judge = front.judge
    problem = front.problem
    limits = front.limits
    fitted = []
    judge.budget = budget
    for text in settings.guesses:
        model = parse_guess(text, symbols, settings)
        announce_constants(text, [model], reporter)
        given = {k: value for k, value in enumerate(model.values) if not model.names[k]}
        found = fit = fit_written(judge, model, GUESS, generator(settings.seed, GUESS), given)
        if fit is None or fit.size > limits.max_size:
            reporter.warn(f"The guess {text} breaks the limits or is undefined on some rows.")
        elif not judge.keeps_shapes(fit.model):
            fit = reshaped(judge, fit)
            outcome = "was refitted to keep them" if fit else "is left out"
            reporter.warn(f"At its best fit the guess {text} breaks the shapes, so it {outcome}.")
        front.insert(fit)
        if not problem.is_plain:  # a proposer refines it, if the template allows
            if found:
                fitted.append(found.formula)
            continue
        fitted.append(
            judge.sketch(Curve.loose(found.formula if found else model.formula))[0].formula
        )
        refine(front, fitted[-1], GUESS)
    if not front.members and problem.is_plain:
        for formula in stand_ins(limits.required, problem):
            if front.offer(judge.sketch(Curve.loose(formula))[0].formula, "linear"):
                break
    judge.budget = Budget()
    return fitted
