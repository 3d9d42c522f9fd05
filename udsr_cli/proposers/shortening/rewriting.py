"""The last step: SymPy looks for a shorter way to write the answer, under a limit on its work."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from inspect import CO_GENERATOR
from types import FrameType
from typing import Any

from udsr_cli.expression import algebra
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.fitting.budget import Budget
from udsr_cli.selection.curve_front import CurveFront

_SIZES = range(8, 81)  # smaller formulas have nothing to gain, and larger ones are no laws
_ROUNDS = 2
# The lines of Python that one rewriting may run: about a tenth of a second.
_MAX_EVENTS = 300_000


class _Overrun(BaseException):
    """Not an Exception, so that SymPy's own handlers let it through."""


def shorten(front: CurveFront, budget: Budget) -> None:
    """Offer the front a shorter spelling of its answer, if one turns up. The data judge it."""
    best = front.best
    if best is None or best.model.title:  # a standard model is best left as its field writes it
        return
    if best.size not in _SIZES or not {op.ADD, op.SUB} & set(best.formula.tokens):
        return
    import sympy

    from udsr_cli.expression.symbolic import from_sympy, to_sympy

    positive = front.problem.positive
    symbols = [
        sympy.Symbol(f"x{i}", **{"positive" if i in positive else "real": True})
        for i in range(front.problem.n_inputs)
    ]
    # SymPy's first sum imports a dozen modules, which would use up the work of two rewritings.
    sympy.Add(sympy.Dummy(), 1)

    def shorter(known: Formula, rewritten: Formula) -> Formula:
        forms = dict.fromkeys([rewritten, algebra.under_roots(rewritten, positive)])
        versions = known, *(algebra.shortest(form, positive) for form in forms)
        admitted = (f for f in versions if front.limits.admits(f, algebra.size(f)))
        return min(admitted, key=algebra.size)

    shortest = shorter(best.formula, best.formula)
    for _ in range(_ROUNDS):
        start = shortest
        for rewrite in _rewritings(start):
            if budget.exhausted:
                break
            with suppress(_Overrun, ValueError, sympy.PolynomialError), _limited(budget):
                rewritten = from_sympy(rewrite(to_sympy(start, symbols)), symbols)
                shortest = shorter(shortest, rewritten)
        if shortest is start:
            break
    if shortest is not best.formula:
        front.offer(shortest, best.found_by)


def _rewritings(formula: Formula) -> Iterator[Callable[[Any], Any]]:
    import sympy

    def inside_sums(rewrite: Callable[[Any], Any]) -> Callable[[Any], Any]:
        return lambda expression: expression.replace(lambda part: part.is_Add, rewrite)

    def factor(expression: Any) -> Any:
        # As symbols, fitted constants keep their digits and do not become huge fractions.
        hidden = {number: sympy.Dummy() for number in sympy.ordered(expression.atoms(sympy.Float))}
        factored = sympy.factor(expression.xreplace(hidden))
        return factored.xreplace({symbol: number for number, symbol in hidden.items()})

    yield inside_sums(lambda part: sympy.factor_terms(sympy.together(part)))
    yield inside_sums(factor)
    yield partial(sympy.expand, multinomial=False, power_exp=False, log=False)
    if sum(token in op.PERIODIC for token in formula.tokens) > 1:
        yield sympy.fu
    if formula.tokens.count(op.LOG) > 1:
        yield sympy.logcombine


@contextmanager
def _limited(budget: Budget) -> Iterator[None]:
    """Raise _Overrun after too much work. Unlike a signal, tracing works in any thread."""
    events = 0

    def count(frame: FrameType, *_: Any) -> Any:
        nonlocal events
        events += 1
        # A generator may be running only to be closed, and Python would then swallow the error.
        if frame.f_code.co_flags & CO_GENERATOR:
            return count
        if events > _MAX_EVENTS or (events % 4096 == 0 and budget.exhausted):
            raise _Overrun
        return count

    previous = sys.gettrace()
    sys.settrace(count)
    try:
        yield
    finally:
        sys.settrace(previous)
