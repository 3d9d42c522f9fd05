"""Elementary functions without branches or calls, so that a loop over rows vectorises.

Numba's wheels have no vector maths library, and a call to libm keeps the loop scalar. Each function
reduces its argument and sums a Taylor series, and is within a few units in the last place.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

from numba import float64, int64
from numba.extending import intrinsic

from udsr_cli.expression.compilation import inlined

# Beyond this, three parts of π are too few to reduce an angle, and the caller must use libm.
LARGEST_ANGLE = 1e9

_SHIFT = 1.5 * 2.0**52  # adding it rounds to a whole number, and leaves that in the low bits
_LN2 = (0.6931471805599453, 2.3190468138462996e-17)
_PI = (3.141592653589793, 1.2246467991473532e-16, -2.9947698097183397e-33)
_SMALLEST_NORMAL = 2.0**-1022
_BITS_OF_ROOT_HALF = 0x3FE6A09E667F3BCD


@intrinsic
def _fma(context: Any, a: Any, b: Any, c: Any) -> Any:
    return float64(float64, float64, float64), lambda _, builder, __, args: builder.fma(*args)


def _bit_cast(source: Any, target: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(target))

    return intrinsic(lambda context, x: (target(source), generate))


_bits = _bit_cast(float64, int64)
_float = _bit_cast(int64, float64)


def _polynomial(coefficients: Sequence[float]) -> Callable[[float], float]:
    """Horner's rule, unrolled, from the constant term up."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total, *rest = (context.get_constant(float64, c) for c in reversed(coefficients))
        for coefficient in rest:
            product = builder.fmul(total, args[0], flags=("contract",))
            total = builder.fadd(product, coefficient, flags=("contract",))
        return total

    return intrinsic(lambda context, x: (float64(float64), generate))


_expm1_over_x = _polynomial([1 / math.factorial(k) for k in range(1, 14)])
_sine_tail = _polynomial([(-1) ** k / math.factorial(2 * k + 1) for k in range(1, 11)])
_atanh_tail = _polynomial([2 / (2 * k + 1) for k in range(1, 10)])


@inlined
def _reduce_exponent(x: float) -> tuple[int, float]:
    """k and e^r - 1, where x = k·ln 2 + r."""
    shifted = _fma(x, 1 / _LN2[0], _SHIFT)
    k = shifted - _SHIFT
    r = _fma(k, -_LN2[1], _fma(k, -_LN2[0], x))
    return _bits(shifted) - _bits(_SHIFT), r * _expm1_over_x(r)


@inlined
def exp(x: float) -> float:
    x = 710.0 if x > 710.0 else x
    x = -746.0 if x < -746.0 else x
    k, rest = _reduce_exponent(x)
    half = k >> 1  # 2^k in two steps, so that it overflows and underflows as it should
    return (1.0 + rest) * _float((half + 1023) << 52) * _float((k - half + 1023) << 52)


@inlined
def tanh(x: float) -> float:
    size = abs(x)
    k, rest = _reduce_exponent(2.0 * (20.0 if size > 20.0 else size))
    scale = _float((k + 1023) << 52)
    expm1 = _fma(scale, rest, scale - 1.0)
    return math.copysign(expm1 / (expm1 + 2.0), x)


@inlined
def log(x: float) -> float:
    tiny = x < _SMALLEST_NORMAL
    bits = _bits(x * 2.0**54 if tiny else x)
    k = (bits - _BITS_OF_ROOT_HALF) >> 52
    mantissa = _float(bits - (k << 52))  # from √½ to √2
    exponent = _float(_bits(_SHIFT) + k) - (_SHIFT + 54.0 if tiny else _SHIFT)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    series = _fma(s * s * s, _atanh_tail(s * s), 2.0 * s)
    value = _fma(exponent, _LN2[0], _fma(exponent, _LN2[1], series))
    value = value if x < math.inf else x
    value = -math.inf if x == 0.0 else value
    return math.nan if x < 0.0 else value


@inlined
def _sine_of_rest(x: float, turns: float, parity: int) -> float:
    """±sin(x - turns·π), negated if `parity` is odd."""
    r = _fma(turns, -_PI[2], _fma(turns, -_PI[1], _fma(turns, -_PI[0], x)))
    return _float(_bits(_fma(r * r * r, _sine_tail(r * r), r)) ^ (parity << 63))


@inlined
def sin(x: float) -> float:
    shifted = _fma(x, 1 / math.pi, _SHIFT)
    return _sine_of_rest(x, shifted - _SHIFT, _bits(shifted))


@inlined
def cos(x: float) -> float:
    shifted = _fma(x, 1 / math.pi, 0.5) + _SHIFT
    return _sine_of_rest(x, (shifted - _SHIFT) - 0.5, _bits(shifted))


@inlined
def tan(x: float) -> float:
    return sin(x) / cos(x)


@inlined
def power(a: float, b: float) -> float:
    """Its relative error grows with the result's logarithm, to 2e-13 at the ends of the range."""
    size = exp(b * log(abs(a)))
    whole = _trunc(b) == b
    odd = whole & (_trunc(0.5 * b) != 0.5 * b)
    value = math.copysign(size, a) if odd else size
    value = math.nan if (a < 0.0) & (a > -math.inf) & (not whole) else value
    return 1.0 if (b == 0.0) | (a == 1.0) else value


@intrinsic
def _trunc(context: Any, x: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.call(builder.module.declare_intrinsic("llvm.trunc", [args[0].type]), args)

    return float64(float64), generate


@inlined
def sign(x: float) -> float:
    return math.copysign(1.0, x)


FUNCTIONS = {
    "exp": exp,
    "log": log,
    "sin": sin,
    "cos": cos,
    "tan": tan,
    "tanh": tanh,
    "power": power,
    "sign": sign,
}
