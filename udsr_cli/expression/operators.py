"""The tokens, and the one definition of each operator.

An operator's value, partial derivatives and inverses are written once, in terms of the elementary
functions imported below. `rebind` gives the same code other meanings for those names, which is how
the compiled kernels and the SymPy form are derived from it.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from types import FunctionType
from typing import Any

from numpy import (
    acos,
    asin,
    atan,
    cos,
    cosh,
    exp,
    fabs,
    heaviside,
    log,
    maximum,
    minimum,
    power,
    sign,
    sin,
    sinh,
    sqrt,
    tan,
    tanh,
)

from udsr_cli.errors import UsageError
from udsr_cli.wording import did_you_mean


def _special(name: str) -> Callable[[Any], Any]:
    """SciPy takes a while to load, and most runs need none of these."""
    return lambda a: getattr(import_module("scipy.special"), name)(a)


erf, gamma, digamma = map(_special, ("erf", "gamma", "digamma"))


@dataclass(frozen=True)
class Operator:
    name: str
    # Unary operators take `b` too and ignore it, so that one kernel loop serves both arities.
    value: Callable[[Any, Any], Any]
    # One for each argument, from the arguments and the value: (a, b, v).
    partials: tuple[Callable[[Any, Any, Any], Any], ...]
    # One for each argument, from the value and the other argument: (v, s). Empty if not invertible.
    inverses: tuple[Callable[[Any, Any], Any], ...] = ()
    undoes: str | None = None  # the operator that is its inverse, on the principal branch
    periodic: bool = False

    @property
    def arity(self) -> int:
        return len(self.partials)


OPERATORS = (
    Operator(
        "add",
        lambda a, b: a + b,
        (lambda a, b, v: 1.0, lambda a, b, v: 1.0),
        (lambda v, s: v - s, lambda v, s: v - s),
    ),
    Operator(
        "sub",
        lambda a, b: a - b,
        (lambda a, b, v: 1.0, lambda a, b, v: -1.0),
        (lambda v, s: v + s, lambda v, s: s - v),
    ),
    Operator(
        "mul",
        lambda a, b: a * b,
        (lambda a, b, v: b, lambda a, b, v: a),
        (lambda v, s: v / s, lambda v, s: v / s),
    ),
    Operator(
        "div",
        lambda a, b: a / b,
        (lambda a, b, v: 1 / b, lambda a, b, v: -v / b),
        (lambda v, s: v * s, lambda v, s: s / v),
    ),
    Operator(
        "pow",
        lambda a, b: power(a, b),
        (lambda a, b, v: b * power(a, b - 1), lambda a, b, v: v * log(a)),
    ),
    Operator("neg", lambda a, b: -a, (lambda a, b, v: -1.0,), (lambda v, s: -v,), "neg"),
    Operator("square", lambda a, b: a * a, (lambda a, b, v: 2 * a,), undoes="sqrt"),
    Operator(
        "sqrt", lambda a, b: sqrt(a), (lambda a, b, v: 0.5 / v,), (lambda v, s: v * v,), "square"
    ),
    Operator(
        "reciprocal",
        lambda a, b: 1 / a,
        (lambda a, b, v: -v * v,),
        (lambda v, s: 1 / v,),
        "reciprocal",
    ),
    Operator("exp", lambda a, b: exp(a), (lambda a, b, v: v,), (lambda v, s: log(v),), "log"),
    Operator("log", lambda a, b: log(a), (lambda a, b, v: 1 / a,), (lambda v, s: exp(v),), "exp"),
    Operator("sin", lambda a, b: sin(a), (lambda a, b, v: cos(a),), undoes="asin", periodic=True),
    Operator("cos", lambda a, b: cos(a), (lambda a, b, v: -sin(a),), undoes="acos", periodic=True),
    Operator(
        "tan", lambda a, b: tan(a), (lambda a, b, v: 1 + v * v,), undoes="atan", periodic=True
    ),
    Operator(
        "tanh",
        lambda a, b: tanh(a),
        (lambda a, b, v: 1 - v * v,),
        (lambda v, s: 0.5 * log((1 + v) / (1 - v)),),
    ),
    Operator(
        "asin", lambda a, b: asin(a), (lambda a, b, v: 1 / sqrt(1 - a * a),), (lambda v, s: sin(v),)
    ),
    Operator(
        "acos",
        lambda a, b: acos(a),
        (lambda a, b, v: -1 / sqrt(1 - a * a),),
        (lambda v, s: cos(v),),
    ),
    Operator(
        "atan", lambda a, b: atan(a), (lambda a, b, v: 1 / (1 + a * a),), (lambda v, s: tan(v),)
    ),
    Operator("abs", lambda a, b: fabs(a), (lambda a, b, v: sign(a),)),
    Operator("step", lambda a, b: heaviside(a, 0), (lambda a, b, v: 0.0,)),
    Operator("sign", lambda a, b: sign(a), (lambda a, b, v: 0.0,)),
    Operator("erf", lambda a, b: erf(a), (lambda a, b, v: 1.1283791670955126 * exp(-a * a),)),
    Operator("gamma", lambda a, b: gamma(a), (lambda a, b, v: v * digamma(a),)),
    Operator("sinh", lambda a, b: sinh(a), (lambda a, b, v: cosh(a),)),
    Operator("cosh", lambda a, b: cosh(a), (lambda a, b, v: sinh(a),)),
    Operator(
        "sigmoid",
        lambda a, b: 1 / (1 + exp(-a)),
        (lambda a, b, v: v * (1 - v),),
        (lambda v, s: log(v / (1 - v)),),
    ),
    Operator(
        "min",
        lambda a, b: minimum(a, b),
        (lambda a, b, v: 1 - heaviside(a - b, 0), lambda a, b, v: heaviside(a - b, 0)),
    ),
    Operator(
        "max",
        lambda a, b: maximum(a, b),
        (lambda a, b, v: 1 - heaviside(b - a, 0), lambda a, b, v: heaviside(b - a, 0)),
    ),
)

# A token is an index into OPERATORS, a slot for one of the user's own operators, or one of the
# terminals that follow them. Input i is the token VARIABLE + i. ONE and LINEAR exist only inside
# the search: a Formula spells them out.
ADD, SUB, MUL, DIV, POW, NEG, SQUARE, SQRT, RECIPROCAL, EXP, LOG = range(11)
SIN, COS, TAN, TANH, ASIN, ACOS, ATAN, ABS = range(11, 19)
STEP, SIGN, ERF, GAMMA, SINH, COSH, SIGMOID, MIN, MAX = range(19, len(OPERATORS))
DEFINED, DEFINED_UNARY, CONST = range(len(OPERATORS), len(OPERATORS) + 24, 8)
ONE, LINEAR, VARIABLE = range(CONST + 1, CONST + 4)  # the grammar needs VARIABLE below 63
SLOTS = {1: range(DEFINED_UNARY, CONST), 2: range(DEFINED, DEFINED_UNARY)}  # by arity
# Networks are trained on these, and no column may take one's name. Any other name is an operator
# only where it is called.
COMMON = range(STEP)
PERIODIC = frozenset(token for token, operator in enumerate(OPERATORS) if operator.periodic)

TOKEN_NAMES = (
    *(operator.name for operator in OPERATORS),
    *(f"defined{slot}" for slot in range(CONST - DEFINED)),
    *("const", "one", "linear"),
)
RESERVED_NAMES = frozenset({"pi", *(TOKEN_NAMES[token] for token in COMMON)})


def arity(token: int) -> int:
    """The binary operators lie in two runs, so that kernels need no table for this."""
    if token >= CONST:
        return 0
    return 2 if token <= POW or MIN <= token < DEFINED_UNARY else 1


def token_name(token: int) -> str:
    """The name under which a token is stored. Unlike its number, it is the same in any release."""
    return TOKEN_NAMES[token] if token < VARIABLE else f"x{token - VARIABLE}"


def token_named(name: str) -> int:
    if name.startswith("x") and name[1:].isdecimal():
        return VARIABLE + int(name[1:])
    return TOKEN_NAMES.index(name)


def operator_named(name: str, others: Iterable[str] = ()) -> int:
    """The token of a built-in operator that the user named. `others` serve the message."""
    names = (*TOKEN_NAMES[:DEFINED], *others)
    if name not in names:
        hint = did_you_mean(name, names) or f"Choose from {', '.join(names)}."
        raise UsageError(f"Unknown operator {name!r}. {hint}")
    return names.index(name)


def rebind(function: Callable[..., Any], functions: Mapping[str, Any]) -> Callable[..., Any]:
    """`function`, with the elementary functions that it names taken from `functions`."""
    return FunctionType(function.__code__, {**globals(), **functions})
