"""The formulas that a run starts from."""

import math
import operator
from dataclasses import replace
from functools import reduce

import numpy as np

from udsr_cli.data.table import Table
from udsr_cli.engine.host import generator
from udsr_cli.expression.formula import Formula, constant, variable
from udsr_cli.inference.front import GUESS
from udsr_cli.inference.model import Model, is_fitted
from udsr_cli.inference.refine import refine
from udsr_cli.inference.starts import best_fit
from udsr_cli.stages.run import Run


def parse_guess(text: str, table: Table) -> Model:
    """A name that is no input is a parameter, and so is a number that looks measured."""
    model = Model.parse(text, table.symbols)
    slots, names = list(model.slots), list(model.names)
    for place, value in enumerate(model.formula.constants):
        if not slots[place] and is_fitted(value):
            names.append("")
            slots[place] = len(names)
    return Model(model.formula, tuple(slots), tuple(names))


@np.errstate(all="ignore")
def offer_guesses(run: Run) -> list[Formula]:
    """Put each guess among the root's rivals, and refine it. Returns them as they were fitted."""
    front, judge, fitted = run.root, run.root.judge, []
    for text in run.settings.guesses:
        # The user had a reason for each, so it is cheap whatever its form.
        model = replace(parse_guess(text, run.table), nats=math.log(1 + len(run.settings.guesses)))
        if free := list(filter(None, model.names)):
            run.say(f"In the guess {text}, these are constants to fit: {', '.join(free)}.")
        given = {k: value for k, value in enumerate(model.values) if not model.names[k]}
        model = best_fit(judge, model, generator(run.settings.seed, GUESS), given)
        fit = judge.assess(model, GUESS)
        if fit is None or fit.size > run.limits.max_size:
            run.warn(f"The guess {text} breaks the limits or is undefined on some rows.")
        front.insert(fit)
        fitted.append(judge.sketch(Model.loose(model.formula))[0].formula)
        refine(front, fitted[-1], GUESS)
    if not front.members:
        # `require` bars the mean, so the plainest formulas that it admits stand in for it.
        inputs = [variable(i) for i in sorted(run.limits.required)]
        plane = Model.loose(sum((0.5 * term for term in inputs), constant(0.5)))
        if not front.offer(judge.sketch(plane)[0].formula, "linear") and inputs:
            for join in (operator.add, operator.mul):
                front.offer(reduce(join, inputs), "linear")
    return fitted
