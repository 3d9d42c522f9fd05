"""The formulas that a run starts from."""

import operator
from functools import reduce

from udsr_cli.data.table import Table
from udsr_cli.expression.formula import Formula, constant, variable
from udsr_cli.expression.parsing import parse_with_parameters
from udsr_cli.inference.constants import fit_constants
from udsr_cli.inference.refine import refine
from udsr_cli.stages.run import Run


def parse_guess(text: str, table: Table) -> tuple[Formula, list[str]]:
    """A name that is no input is a constant to fit, from 1. Those names are returned too."""
    formula, free = parse_with_parameters(text, table.symbols)
    inputs = map(variable, range(len(table.symbols)))
    return formula.substitute([*inputs, *(constant(1) for _ in free)]), free


def offer_guesses(run: Run) -> list[Formula]:
    """Refine the user's guesses onto the root's front, and return them as they were fitted."""
    front, fitted = run.root, []
    for text in run.settings.guesses:
        guess, free = parse_guess(text, run.table)
        if free:
            run.say(f"In the guess {text}, these are constants to fit: {', '.join(free)}.")
        fitted.append(fit_constants(guess, run.problem.train))
        if front.assess(fitted[-1], "guess") is None:
            run.warn(f"The guess {text} breaks the limits or is undefined on some rows.")
        refine(front, fitted[-1], "guess")
    if not front.members:
        # `require` bars the mean, so the plainest formulas that it admits stand in for it.
        inputs = [variable(i) for i in sorted(run.limits.required)]
        plane = sum((0.5 * term for term in inputs), constant(0.5))
        if not front.offer(fit_constants(plane, run.problem.train), "linear") and inputs:
            for join in (operator.add, operator.mul):
                front.offer(reduce(join, inputs), "linear")
    return fitted
