"""Loops over rows, for kernels to call, made from what happens to one vector of rows.

Each argument is a contiguous array of either precision, or a number. The first is an array, and
sets the length and the precision. The vectors are at least 512 bits wide, and LLVM cuts them to
the processor's widest registers. Its own vectoriser would stop at 256 bits on Intel's AVX-512.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from udsr_cli.expression.lanes import Lanes

VECTOR_ROWS = 32  # a whole number of vectors in any loop

Step = Callable[..., Lanes | float]

_OPERATOR_BYTES = 64
_SHORT_STEP_BYTES = 128  # a sum needs several registers, to hide the latency of an addition


class _Operands:
    def __init__(
        self, context: Any, builder: Any, kinds: Sequence[Any], values: Sequence[Any]
    ) -> None:
        self.builder, self.element = builder, context.get_value_type(kinds[0].dtype)
        self.itemsize = kinds[0].dtype.bitwidth // 8
        self._values = []  # an array's pointer with the type of its elements, or a number
        for kind, value in zip(kinds, values, strict=True):
            if not isinstance(kind, types.Array):
                self._values.append((context.cast(builder, value, kind, kinds[0].dtype), None))
            elif kind.ndim == 1 and kind.layout == "C":
                data = context.make_array(kind)(context, builder, value).data
                self._values.append((data, context.get_value_type(kind.dtype)))
            else:
                raise TypeError(f"a loop over rows cannot take {kind}")
        shape = context.make_array(kinds[0])(context, builder, values[0]).shape
        self.length = builder.extract_value(shape, 0)

    def spans(self, count: int) -> list[tuple[Any, Any, int]]:
        """The start, stop and step of the whole vectors, and of the rows left over."""
        whole = self.builder.and_(self.length, self.length.type(-count))
        return [(self.length.type(0), whole, count), (whole, self.length, 1)]

    def each(self, start: Any, stop: Any, count: int, body: Callable[..., None]) -> None:
        """Loop over `body(row, *lanes)`."""
        with cgutils.for_range_slice(self.builder, start, stop, start.type(count)) as (row, _):
            body(row, *(self._load(*each, row, count).to(self.element) for each in self._values))

    def store(self, step: Step, row: Any, *lanes: Lanes) -> None:
        result = lanes[0].like(step(*lanes)).value
        self.builder.store(result, self._address(self._values[0][0], row, result.type), align=1)

    def _load(self, value: Any, element: Any, row: Any, count: int) -> Lanes:
        if element is None:
            one = ir.Constant(ir.VectorType(value.type, 1), None)
            first = self.builder.insert_element(one, value, ir.IntType(32)(0))
            return Lanes(self.builder, first).pick([0] * count)
        address = self._address(value, row, ir.VectorType(element, count))
        return Lanes(self.builder, self.builder.load(address, align=1))

    def _address(self, data: Any, row: Any, vector: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(data, [row]), vector.as_pointer())


def _intrinsic(count: int, result: Any, generate: Callable[..., Any]) -> Callable[..., Any]:
    def typed(context: Any, *kinds: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return generate(context, builder, signature.args, values)

        return result(*kinds), lower

    # Numba would pack a variable number of arguments into a tuple.
    names = [
        inspect.Parameter(f"a{i}", inspect.Parameter.POSITIONAL_OR_KEYWORD)
        for i in range(count + 1)
    ]
    vars(typed)["__signature__"] = inspect.Signature(names)
    return intrinsic(typed)


def row_loop(step: Step) -> Callable[..., None]:
    """Sets its first argument to what `step` returns."""

    def generate(*call: Any) -> None:
        arguments = _Operands(*call)
        for span in arguments.spans(_SHORT_STEP_BYTES // arguments.itemsize):
            arguments.each(*span, partial(arguments.store, step))

    return _intrinsic(step.__code__.co_argcount, types.void, generate)


def row_sum(step: Callable[..., Lanes]) -> Callable[..., float]:
    """Sums what `step` returns, in the precision of that, and gives a double."""

    def generate(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
        arguments, sums = _Operands(context, builder, kinds, values), []

        def add(row: Any, *lanes: Lanes) -> None:
            term = step(*lanes)
            sums.append(cgutils.alloca_once(builder, term.value.type))
            with builder.goto_block(before):
                builder.store(term.like(0.0).value, sums[-1])
            builder.store((term + term.new(builder.load(sums[-1]))).value, sums[-1])

        before = builder.block
        for span in arguments.spans(_SHORT_STEP_BYTES // arguments.itemsize):
            arguments.each(*span, add)
        return builder.fadd(*(Lanes(builder, builder.load(each)).total() for each in sums))

    return _intrinsic(step.__code__.co_argcount, types.float64, generate)


def row_switch(count: int, steps: Mapping[int, Step]) -> Callable[..., None]:
    """Takes a case and `count` arguments, and is that case's `row_loop`, on whole vectors only."""

    def generate(context: Any, builder: Any, kinds: Any, values: Any) -> None:
        arguments = _Operands(context, builder, kinds[1:], values[1:])
        span = arguments.spans(_OPERATOR_BYTES // arguments.itemsize)[0]
        end = builder.append_basic_block()
        switch = builder.switch(values[0], end)
        for case, step in steps.items():
            builder.position_at_end(builder.append_basic_block())
            switch.add_case(case, builder.block)
            arguments.each(*span, partial(arguments.store, step))
            builder.branch(end)
        builder.position_at_end(end)

    return _intrinsic(count + 1, types.void, generate)
