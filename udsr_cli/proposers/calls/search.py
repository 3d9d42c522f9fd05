"""One or two calls of an added operator on the inputs, as a sum or as a product of powers.

No catalogue, closed form or network knows these operators. GP does, but it gives a tree a few steps
from one start: too few to place a threshold, or to beat a series that is nearly as good.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations_with_replacement, islice, permutations

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, constant, variable
from udsr_cli.expression.terms import total
from udsr_cli.fitting.starts import Multistart
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.inputs import curve_inputs
from udsr_cli.proposers.protocol import Stepper
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.refine import refine

_ROWS = 256
_EFFORT = 16  # see `Multistart.best`


class Calls(Stepper):
    def __init__(self, front: CurveFront, rng: np.random.Generator) -> None:
        super().__init__(front)
        self._rng = rng

    def _work(self) -> Iterator[int]:
        front, rows = self.front, self.front.problem.train.take(slice(_ROWS))
        inputs = curve_inputs(front.problem)
        sign = np.sign(rows.y[0])
        # In logarithms, the exponents of a product can be solved for.
        logs = replace(rows, y=np.log(sign * rows.y)) if (sign * rows.y > 0).all() else None
        linear_terms = list(map(variable, inputs))
        powers = [variable(i) for i in inputs if rows.X[:, i].min() > 0]
        for calls in islice(_choices(front.limits.added_operators, inputs), self.done, None):
            # One call is tried beside the inputs too, of which refining keeps what is needed.
            is_alone = len(calls) == 1
            for terms in [calls, (*calls, *linear_terms)] if is_alone else [calls]:
                if model := self._fitted(terms, rows):
                    refine(front, model.formula, "calls")
            factors = [*calls, *powers] if is_alone else calls
            if logs and (model := self._fitted([apply(op.LOG, f) for f in factors], logs)):
                # With whole exponents too, which need no `pow`.
                values = model.values
                values[model.linear[1:]] = values[model.linear[1:]].round()
                for each in (model.with_values(values), model):
                    refine(front, float(sign) * apply(op.EXP, each.formula), "calls")
            self.done += 1
            yield 2 * _EFFORT * sum(len(call.constants) + 1 for call in calls)

    def _fitted(self, terms: Sequence[Formula], rows: Rows) -> Curve | None:
        model = Curve.loose(total([constant(1.0), *(1.0 * term for term in terms)]))
        if model.count > rows.most_parameters:
            return None
        starts = Multistart(rows, model.formula.variables, self._rng)
        model, error = starts.best(model, _EFFORT)
        return model if error < math.inf else None


def _choices(tokens: Sequence[int], inputs: Sequence[int]) -> Iterator[tuple[Formula, ...]]:
    """Those with the fewest constants to search for come first."""
    columns = list(map(variable, inputs))

    def calls(token: int) -> list[Formula]:
        if op.arity(token) == 1:
            return [apply(token, u) for x in columns for u in (x + 1, 1 - x, 1.0 * x + 1)]
        pairs = [(x, constant(1)) for x in columns]
        if token not in (op.MIN, op.MAX):
            pairs += [(b, a) for a, b in pairs]
        return [
            apply(token, *pair)
            for pair in (*pairs, *((x, 1.0 * z) for x, z in permutations(columns, 2)))
        ]

    for count in (1, 2):
        found = [each for t in tokens for each in combinations_with_replacement(calls(t), count)]
        yield from sorted(found, key=lambda each: sum(len(call.constants) for call in each))
