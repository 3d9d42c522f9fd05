"""The formulations of a problem that a round can search: reweighted, rescaled or in logarithms.

A law of positive quantities is often a product of powers. In logarithms that is a sum, so every
exponent can be solved for, and the search has only to find the brackets.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import algebra
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, variable
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.problem import Problem

_SAME_SIGN = 0.8  # of the rows, since noise may push small targets across zero


class Formulation(NamedTuple):
    problem: Problem
    relative: bool
    factors: bool = False  # see `Scorer`
    undo: Formula = variable(0)  # the target, in terms of that problem's
    odds: float = 1.0
    units: tuple[float, ...] = ()  # what each input was divided by, if it was

    def formula(self, seen: Formula) -> Formula:
        """In the table's own terms."""
        inputs = [variable(i) / unit for i, unit in enumerate(self.units)]
        return self.undo.substitute([seen.substitute(inputs) if inputs else seen])

    def seen(self, formula: Formula) -> Formula:
        """A formula of the table as a start for the search, which solves for its scale."""
        inputs = [variable(i) * unit for i, unit in enumerate(self.units)]
        return algebra.tidy(formula.substitute(inputs)) if inputs else formula


def formulations(
    problem: Problem, limits: Limits, scaled: bool, unitless: bool
) -> list[Formulation]:
    """The problem as it is comes first. Without `scaled`, nothing is solved for.

    `unitless` divides each column by its size, so that the search is the same in any units.
    """
    if unitless and scaled:
        table = np.column_stack([problem.train.X, problem.train.y])
        sizes = np.quantile(np.abs(table), 0.7, axis=0)
        sizes[sizes == 0] = 1
        # Rounding removes the last digits, in which the units still show.
        fractions, powers = np.frexp(table / sizes)
        table = np.ldexp(fractions.astype(np.float32).astype(np.float64), powers)
        if np.isfinite(table).all():
            plain = replace(problem, train=replace(problem.train, X=table[:, :-1], y=table[:, -1]))
            *units, size = sizes.tolist()
            found = formulations(plain, limits, scaled, False)
            return [each._replace(undo=size * each.undo, units=tuple(units)) for each in found]
    found = [Formulation(each, each is not problem) for each in problem.weightings]
    sign = np.sign(np.median(problem.train.y))
    usable = sign * problem.train.y > 0
    if scaled and limits.allows(op.POW) and usable.mean() > _SAME_SIGN:
        for weighted, relative, *_ in list(found):
            rows = weighted.train.take(usable)
            weights = rows.weights * np.abs(rows.y)
            logs = replace(rows, y=np.log(sign * rows.y), weights=weights / weights.max())
            undo = float(sign) * apply(op.EXP, variable(0))
            found.append(Formulation(Problem(logs, problem.tolerance), relative, True, undo))
    if scaled and limits.allows(op.LOG):  # the target may be a logarithm already
        found.append(Formulation(problem, False, True, odds=0.3))
    return found
