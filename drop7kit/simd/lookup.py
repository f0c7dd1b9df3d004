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
_CAN_SHUFFLE = HAS_AVX2 or HAS_AVX512


def _shuffled(builder: Any, table: list[int], indexes: Any) -> Any:
    repeated = indexes.type(table * (BYTE_LANES // ENTRIES))
    return call_llvm(builder, _SHUFFLE, indexes.type, repeated, indexes)


def lookup(numbers: Iterable[int]) -> Any:
    """A function of byte lanes, for compiled code, that finds each in this table."""
    table = [*numbers, *[0] * ENTRIES][:ENTRIES]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0].type
        if _CAN_SHUFFLE:
            return _shuffled(builder, table, values[0])
        result, indexes = vector(None), builder.and_(values[0], vector(128 + ENTRIES - 1))
        for index, number in enumerate(table):
            is_here = builder.icmp_unsigned("==", indexes, vector(index))
            result = builder.or_(result, builder.select(is_here, vector(number), vector(None)))
        return result

    return intrinsic(lambda _, indexes: (indexes(indexes), emit))


def bit_weigher(numbers: Iterable[int]) -> Any:
    """Likewise, a function that sums these weights of the bits that are set, lowest bit first.

    It looks up each half of a byte. The sum must fit a byte, and the top bit must be 0.
    """
    weights = [*numbers, *[0] * 8][:8]
    low, high = (
        [sum(half[bit] for bit in range(4) if index >> bit & 1) for index in range(ENTRIES)]
        for half in (weights[:4], weights[4:])
    )

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        [bits], vector = values, values[0].type
        if _CAN_SHUFFLE:
            high_bits = builder.lshr(bits, vector(4))
            return builder.add(_shuffled(builder, low, bits), _shuffled(builder, high, high_bits))
        total = vector(None)
        for bit, weight in enumerate(weights):
            is_set = builder.icmp_unsigned("!=", builder.and_(bits, vector(1 << bit)), vector(None))
            total = builder.add(total, builder.select(is_set, vector(weight), vector(None)))
        return total

    return intrinsic(lambda _, bits: (bits(bits), emit))
