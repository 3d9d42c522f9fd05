"""A vector of numbers in code that is being generated. Arithmetic on it writes LLVM instructions.

So one Python expression serves both precisions, and is vectorised whatever LLVM's cost model says.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core.cgutils import get_or_insert_function

SINGLE, DOUBLE = ir.FloatType(), ir.DoubleType()


def _operation(on_floats: str, on_integers: str, swapped: bool = False) -> Callable[..., Lanes]:
    def method(self: Lanes, other: Lanes | float) -> Lanes:
        operands = (self.value, self.like(other).value)[:: -1 if swapped else 1]
        if isinstance(self.element, ir.IntType):
            return self.new(getattr(self.builder, on_integers)(*operands))
        return self.new(getattr(self.builder, on_floats)(*operands, flags=("contract",)))

    return method


def _comparison(symbol: str) -> Callable[..., Lanes]:
    def method(self: Lanes, other: Lanes | float) -> Lanes:
        return self.new(self.builder.fcmp_ordered(symbol, self.value, self.like(other).value))

    return method


class Lanes:
    """Floats, the integers that are their bits, or the truth values of a comparison."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value
        self.element, self.count = value.type.element, value.type.count

    __add__ = __radd__ = _operation("fadd", "add")
    __mul__ = __rmul__ = _operation("fmul", "mul")
    __sub__, __rsub__ = _operation("fsub", "sub"), _operation("fsub", "sub", swapped=True)
    __truediv__, __rtruediv__ = _operation("fdiv", ""), _operation("fdiv", "", swapped=True)
    __lshift__, __rshift__ = _operation("", "shl"), _operation("", "ashr")
    __and__, __or__ = _operation("", "and_"), _operation("", "or_")
    __xor__ = _operation("", "xor")
    __lt__, __le__, __gt__ = _comparison("<"), _comparison("<="), _comparison(">")
    equals = _comparison("==")

    def __neg__(self) -> Lanes:
        return self.new(self.builder.fneg(self.value))

    def __invert__(self) -> Lanes:
        return self ^ 1

    def __abs__(self) -> Lanes:
        return self.call("fabs")

    def __bool__(self) -> bool:
        raise TypeError("lanes cannot branch: use `where`")

    @property
    def is_single(self) -> bool:
        return bool(self.element == SINGLE)

    def new(self, value: Any) -> Lanes:
        return Lanes(self.builder, value)

    def like(self, other: Lanes | float) -> Lanes:
        """A number in every lane, or lanes as they are."""
        if isinstance(other, Lanes):
            return other
        number = other if isinstance(self.element, ir.IntType) else float(other)
        return self.new(ir.Constant(self.value.type, [self.element(number)] * self.count))

    def call(self, intrinsic: str, *others: Lanes | float) -> Lanes:
        arguments = [self.value, *(self.like(other).value for other in others)]
        name = f"llvm.{intrinsic}.v{self.count}{self.element.intrinsic_name}"
        return self.new(self._call(name, self.value.type, arguments))

    def with_libm(self, name: str) -> Lanes:
        """One lane at a time, in double precision."""
        result = wide = self.to(DOUBLE).value
        for lane in map(ir.IntType(32), range(self.count)):
            value = self._call(name, DOUBLE, [self.builder.extract_element(wide, lane)])
            result = self.builder.insert_element(result, value, lane)
        return self.new(result).to(self.element)

    def to(self, element: Any) -> Lanes:
        """In that precision."""
        convert = self.builder.fpext if element == DOUBLE else self.builder.fptrunc
        return self.new(convert(self.value, ir.VectorType(element, self.count)))

    def bits(self) -> Lanes:
        return self._cast(ir.IntType(32 if self.is_single else 64))

    def floats(self) -> Lanes:
        """The inverse of `bits`."""
        return self._cast(SINGLE if self.element.width == 32 else DOUBLE)

    def where(self, yes: Lanes | float, no: Lanes) -> Lanes:
        return self.new(self.builder.select(self.value, no.like(yes).value, no.value))

    def seldom(self, yes: Callable[[], Lanes], no: Lanes) -> Lanes:
        """As `where`, but `yes` is worked out only if some lane needs it."""
        builder, before = self.builder, self.builder.block
        mask = builder.bitcast(self.value, ir.IntType(self.count))
        with builder.if_then(builder.icmp_unsigned("!=", mask, mask.type(0)), likely=False):
            mended, inside = self.where(yes(), no), builder.block
        result = builder.phi(no.value.type)
        result.add_incoming(no.value, before)
        result.add_incoming(mended.value, inside)
        return self.new(result)

    def total(self) -> Any:
        """The sum of the lanes, by halves, as a double."""
        if self.count == 1:
            return self.builder.extract_element(self.to(DOUBLE).value, ir.IntType(32)(0))
        half = self.count // 2
        low, high = (self.pick(list(range(start, start + half))) for start in (0, half))
        return (low + high).total()

    def pick(self, lanes: list[int]) -> Lanes:
        order = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
        return self.new(self.builder.shuffle_vector(self.value, self.value, order))

    def _cast(self, element: Any) -> Lanes:
        return self.new(self.builder.bitcast(self.value, ir.VectorType(element, self.count)))

    def _call(self, name: str, result: Any, arguments: list[Any]) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, arguments)
