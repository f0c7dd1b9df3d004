"""Looking up every byte lane in a table of up to 16 bytes, in one instruction where there is one.

    table     10 20 30
    indexes    2  0  9  1  200      Only an index's low four bits count, unless it is 128 or more.
    result    30 10  0 20    0      That gives 0, as does a place past the end of the table.

So a small difference that has wrapped round below zero finds 0.
"""

from collections.abc import Iterable
from typing import Any

from numba.extending import intrinsic

from drop7kit.simd.compiler import HAS_AVX2, HAS_AVX512
from drop7kit.simd.lanes import BYTE_LANES, call_llvm

ENTRIES = 16
_SHUFFLE = "llvm.x86.avx512.pshuf.b.512" if HAS_AVX512 else "llvm.x86.avx2.pshuf.b"


def lookup(numbers: Iterable[int]) -> Any:
    """A function of byte lanes, for compiled code, that finds each in this table."""
    table = [*numbers, *[0] * ENTRIES][:ENTRIES]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0].type
        if HAS_AVX2 or HAS_AVX512:
            repeated = vector(table * (BYTE_LANES // ENTRIES))
            return call_llvm(builder, _SHUFFLE, vector, repeated, values[0])
        result, indexes = vector(None), builder.and_(values[0], vector(128 + ENTRIES - 1))
        for index, number in enumerate(table):
            is_here = builder.icmp_unsigned("==", indexes, vector(index))
            result = builder.or_(result, builder.select(is_here, vector(number), vector(None)))
        return result

    return intrinsic(lambda _, indexes: (indexes(indexes), emit))
