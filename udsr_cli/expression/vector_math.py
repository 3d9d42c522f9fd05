"""Elementary functions on whole vectors, in either precision.

Numba's wheels have no vector maths library, and libm takes one number at a time. Each function
reduces its argument and sums a Taylor series, and is within a few units in the last place.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from udsr_cli.expression.lanes import Lanes


class _Format(NamedTuple):
    fraction_bits: int
    bias: int  # of the exponent
    exp_range: tuple[float, float]  # beyond which it is 0 or infinite
    largest_angle: float  # that the parts of π can reduce
    ln2: tuple[float, ...]  # as sums of numbers of this format
    pi: tuple[float, ...]
    terms: tuple[int, int, int]  # of the series for exp, sin and log

    @property
    def shift(self) -> float:
        """Adding it rounds to a whole number, and leaves that in the low bits."""
        return 1.5 * 2.0**self.fraction_bits


_DOUBLE = _Format(
    fraction_bits=52,
    bias=1023,
    exp_range=(-746.0, 710.0),
    largest_angle=1e9,
    ln2=(0.6931471805599453, 2.3190468138462996e-17),
    pi=(3.141592653589793, 1.2246467991473532e-16, -2.9947698097183397e-33),
    terms=(13, 10, 9),
)
_SINGLE = _Format(
    fraction_bits=23,
    bias=127,
    exp_range=(-104.0, 89.0),
    largest_angle=1e6,
    ln2=(0.6931471824645996, -1.9046542121259336e-09),
    pi=(3.1415927410125732, -8.742277657347586e-08, -3.4302490200117637e-15),
    terms=(7, 6, 4),
)


def _format(x: Lanes) -> _Format:
    return _SINGLE if x.is_single else _DOUBLE


def _fma(a: Lanes, b: Lanes | float, c: Lanes | float) -> Lanes:
    return a.call("fma", b, c)


def _polynomial(x: Lanes, coefficients: Sequence[float]) -> Lanes:
    """Horner's rule, from the constant term up."""
    constant, *rest = coefficients
    return _polynomial(x, rest) * x + constant if rest else x.like(constant)


def _less_multiple(x: Lanes, times: Lanes, parts: Sequence[float]) -> Lanes:
    for part in parts:
        x = _fma(times, -part, x)
    return x


def _reduce_exponent(x: Lanes) -> tuple[Lanes, Lanes]:
    """k and e^r - 1, where x = k·ln 2 + r."""
    form = _format(x)
    shifted = _fma(x, 1 / math.log(2), form.shift)
    r = _less_multiple(x, shifted - form.shift, form.ln2)
    series = _polynomial(r, [1 / math.factorial(k + 1) for k in range(form.terms[0])])
    return shifted.bits() - x.like(form.shift).bits(), r * series


def _power_of_two(k: Lanes, form: _Format) -> Lanes:
    return ((k + form.bias) << form.fraction_bits).floats()


def exp(x: Lanes) -> Lanes:
    form = _format(x)
    low, high = form.exp_range
    x = (x > high).where(high, x)
    k, rest = _reduce_exponent((x < low).where(low, x))
    half = k >> 1  # 2^k in two steps, so that it overflows and underflows as it should
    return (1.0 + rest) * _power_of_two(half, form) * _power_of_two(k - half, form)


def _expm1(x: Lanes, largest: float) -> Lanes:
    """e^x - 1, for x from 0 and capped at `largest`."""
    k, rest = _reduce_exponent((x > largest).where(largest, x))
    scale = _power_of_two(k, _format(x))
    return _fma(scale, rest, scale - 1.0)


def tanh(x: Lanes) -> Lanes:
    less = _expm1(2.0 * abs(x), 40.0)
    return (less / (less + 2.0)).call("copysign", x)


def log(x: Lanes) -> Lanes:
    form = _format(x)
    tiny, lift = x < 2.0 ** (1 - form.bias), form.fraction_bits + 2
    bits, shift = tiny.where(x * 2.0**lift, x).bits(), x.like(form.shift)
    k = (bits - x.like(math.sqrt(0.5)).bits()) >> form.fraction_bits
    mantissa = (bits - (k << form.fraction_bits)).floats()  # from √½ to √2
    exponent = (shift.bits() + k).floats() - tiny.where(form.shift + lift, shift)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    tail = _polynomial(s * s, [2 / (2 * k + 3) for k in range(form.terms[2])])
    value = _less_multiple(_fma(s * s * s, tail, 2.0 * s), -exponent, form.ln2[::-1])
    value = x.equals(0.0).where(-math.inf, (x < math.inf).where(value, x))
    return (x < 0.0).where(math.nan, value)


def _sine_of_rest(x: Lanes, turns: Lanes, parity: Lanes) -> Lanes:
    """±sin(x - turns·π), negated if `parity` is odd."""
    form = _format(x)
    r = _less_multiple(x, turns, form.pi)
    series = [(-1) ** k / math.factorial(2 * k + 1) for k in range(1, form.terms[1] + 1)]
    value = _fma(r * r * r, _polynomial(r * r, series), r)
    return (value.bits() ^ (parity << parity.element.width - 1)).floats()


def _sin(x: Lanes) -> Lanes:
    shifted = _fma(x, 1 / math.pi, _format(x).shift)
    return _sine_of_rest(x, shifted - _format(x).shift, shifted.bits())


def _cos(x: Lanes) -> Lanes:
    shifted = _fma(x, 1 / math.pi, 0.5) + _format(x).shift
    return _sine_of_rest(x, (shifted - _format(x).shift) - 0.5, shifted.bits())


def _periodic(name: str, function: Callable[[Lanes], Lanes], x: Lanes) -> Lanes:
    huge = abs(x) > _format(x).largest_angle
    if x.is_single:  # whose rounding leaves nothing of such an angle's phase
        return huge.where(math.nan, function(x))
    return huge.seldom(lambda: x.with_libm(name), function(x))


def power(a: Lanes, b: Lanes) -> Lanes:
    """Its relative error grows with the result's logarithm, to 2e-13 at the ends of the range."""
    size = exp(b * log(abs(a)))
    whole = b.call("trunc").equals(b)
    odd = whole & ~(0.5 * b).call("trunc").equals(0.5 * b)
    value = odd.where(size.call("copysign", a), size)
    value = ((a < 0.0) & (a > -math.inf) & ~whole).where(math.nan, value)
    return (b.equals(0.0) | a.equals(1.0)).where(1.0, value)


def _half_expm1(x: Lanes) -> Lanes:
    """e^(|x|/2) - 1. The square of that overflows no sooner than sinh and cosh do."""
    return _expm1(0.5 * abs(x), 0.6 * _format(x).exp_range[1])


def sinh(x: Lanes) -> Lanes:
    less = _half_expm1(x)
    inverse = 1.0 / (less + 1.0)
    value = 0.5 * (less + less * inverse) * (less + 1.0 + inverse)
    return (abs(x) < 1e-20).where(x, value.call("copysign", x))


def cosh(x: Lanes) -> Lanes:
    root = _half_expm1(x) + 1.0
    return 0.5 * root * root + 0.5 / root / root


def digamma(x: Lanes) -> Lanes:
    """By reflection, six steps of the recurrence, and the asymptotic series: good to 1e-11."""
    z = (x < 0.5).where(1.0 - x, x)
    far = z + 6.0
    series = [0, 1 / 12, -1 / 120, 1 / 252, -1 / 240, 1 / 132, -691 / 32760]
    value = log(far) - 0.5 / far - _polynomial(1.0 / (far * far), series)
    for k in range(6):
        value -= 1.0 / (z + k)
    return (x < 0.5).seldom(lambda: value - math.pi / (math.pi * x).with_libm("tan"), value)


FUNCTIONS = {
    "exp": exp,
    "log": log,
    "sin": partial(_periodic, "sin", _sin),
    "cos": partial(_periodic, "cos", _cos),
    "tan": partial(_periodic, "tan", lambda x: _sin(x) / _cos(x)),
    "tanh": tanh,
    "power": power,
    "sqrt": lambda x: x.call("sqrt"),
    "fabs": abs,
    "sinh": sinh,
    "cosh": cosh,
    "digamma": digamma,
    "gamma": partial(Lanes.with_libm, name="tgamma"),
    # Where no comparison holds, these pass NaN on.
    "sign": lambda x: (x > 0.0).where(1.0, (x < 0.0).where(-1.0, x)),
    "heaviside": lambda x, _: (x > 0.0).where(1.0, (x <= 0.0).where(0.0, x)),
    "minimum": lambda a, b: (a < b).where(a, (b <= a).where(b, a + b)),
    "maximum": lambda a, b: (a > b).where(a, (a <= b).where(b, a + b)),
    **{name: partial(Lanes.with_libm, name=name) for name in ("asin", "acos", "atan", "erf")},
}
