"""SRBench's symbolic solution (La Cava et al., 2021), the rule behind the published marks.

With all constants rounded to three decimals, the model must differ from the law by a constant
term or a constant factor. That passes some wrong answers and fails some right ones.
"""

import _thread
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import sympy

from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.symbolic import from_sympy, to_sympy

# Rounding again after simplifying cannot hide a difference of more than this share.
_NEARLY_CONSTANT = 0.03


class _OutOfTime(BaseException):
    """No Exception, because SymPy catches those."""


def is_symbolic_solution(model: Formula, law: Formula, X: Floats, seconds: float) -> bool:
    """False too if SymPy cannot tell in `seconds` of CPU time. Call it on the main thread."""
    if seconds <= 0:
        return False
    symbols = [sympy.Symbol(f"x{i}") for i in range(X.shape[1])]
    try:
        with _cpu_time_limit(seconds):
            found, true = (
                _rounded(to_sympy(formula, symbols).xreplace({sympy.pi: sympy.Float(np.pi)}))
                for formula in (model, law)
            )
            return _agree(found, true, symbols, X)
    except _OutOfTime:
        return False


def _agree(found: Any, true: Any, symbols: list[Any], X: Floats) -> bool:
    if found.is_zero or found.has(sympy.nan, sympy.zoo) or true.has(sympy.nan, sympy.zoo):
        return False
    if _rounded(true - found).is_number or (not true.is_zero and _rounded(found / true).is_number):
        return True
    # Simplifying takes seconds, so the numbers first say whether it could succeed.
    try:
        values, truth = (from_sympy(each, symbols).evaluate(X) for each in (found, true))
    except ValueError:  # rounding made a part complex or infinite
        return False
    with np.errstate(all="ignore"):
        ratio = values / truth
        by_factor = _scatter(ratio) <= _NEARLY_CONSTANT * abs(_median(ratio))
        by_term = _scatter(values - truth) <= _NEARLY_CONSTANT * _median(np.abs(truth))
    if not (by_factor or by_term):
        return False
    found = sympy.simplify(found, ratio=1)
    if found.is_zero:
        return False
    sympy.core.random.seed(0)  # is_constant tries random points
    if by_factor and _rounded(found / true).is_constant():
        return True
    return bool(by_term and _rounded(sympy.simplify(_rounded(true - found), ratio=1)).is_constant())


def _rounded(expression: Any) -> Any:
    return expression.xreplace(
        {
            number: sympy.Integer(0) if abs(number) < 1e-4 else sympy.Float(round(number, 3), 3)
            for number in expression.atoms(sympy.Float)
        }
    )


def _median(values: Floats) -> float:
    finite = values[np.isfinite(values)]
    return float(np.median(finite)) if len(finite) else np.nan


def _scatter(values: Floats) -> float:
    return _median(np.abs(values - _median(values)))


@contextmanager
def _cpu_time_limit(seconds: float) -> Iterator[None]:
    """CPU time, so that a busy machine gives the same verdicts."""

    def stop(*_: object) -> None:
        if is_inside:
            raise _OutOfTime

    def watch() -> None:
        # It repeats, since an error raised while garbage is being collected is swallowed.
        while not over.wait(0.1):
            if time.process_time() > deadline:
                _thread.interrupt_main(signal.SIGABRT)  # which calls `stop`, and sends no signal

    deadline = time.process_time() + seconds
    over = threading.Event()
    is_inside = True
    previous = signal.signal(signal.SIGABRT, stop)  # Windows has no signal that is less used
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        is_inside = False
        over.set()
        watcher.join()
        signal.signal(signal.SIGABRT, previous)
