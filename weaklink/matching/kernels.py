"""What the matchers' kernels need of numba beyond `njit`. LLVM provides it on any processor."""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic, register_jitable

#: Compiles a function that only kernels call, and that neither allocates nor returns an array.
#: It then needs no Python wrapper, which is slow to compile, and counts no references.
inner = register_jitable(_nrt=False)

#: Casts, which to a type checker leave an `int` an `int`. Numba indexes faster by an unsigned
#: integer, which cannot count from the end.
int32: Any = numba.int32
int64: Any = numba.int64
uint32: Any = numba.uint32
uint64: Any = numba.uint64

_instruction: Any = intrinsic  # a call passes every argument but the first


@_instruction
def count_bits(_typing: Any, _bits: Any) -> Any:
    """Count the set bits of an integer."""
    return int64(int64), lambda _context, builder, _signature, values: builder.ctpop(values[0])


@inner
def lowest_bit(bits: int) -> int:
    """Return the place of the lowest set bit."""
    return count_bits(~bits & (bits - 1))


@_instruction
def prefetch(_typing: Any, array: Any, _position: Any) -> Any:
    """Start loading an item of a flat array into the cache. A position past the end is harmless."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), ir.IntType(8).as_pointer())
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # read, keep, data

    return numba.void(array, int64), generate
