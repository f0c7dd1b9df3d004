"""Turning eight vectors of words into a vector for each byte of a word.

Each vector first gathers its own words' bytes into eight *blocks*: the bytes 0, the bytes 1, and so
on. Then the square of blocks is turned over its diagonal, by trading blocks that are 4, 2 and 1
apart. Processors have quick shuffles for those. Here it is for four vectors:

    a0 a1 a2 a3       a0 a1 c0 c1       a0 b0 c0 d0
    b0 b1 b2 b3   2   b0 b1 d0 d1   1   a1 b1 c1 d1
    c0 c1 c2 c3  -->  a2 a3 c2 c3  -->  a2 b2 c2 d2
    d0 d1 d2 d3       b2 b3 d2 d3       a3 b3 c3 d3
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from drop7kit.simd.lanes import shuffle


@intrinsic
def transpose_bytes(_: Any, vectors: Any) -> Any:
    """In place, for eight vectors of scratch in byte lanes."""
    words = vectors.dtype.count // 8
    by_byte = [8 * word + byte for byte in range(8) for word in range(words)]
    blocks = ir.VectorType(ir.IntType(8 * words), 8)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        places = [builder.gep(values[0], [ir.IntType(64)(index)]) for index in range(8)]
        rows = [builder.load(place) for place in places]
        rows = [builder.bitcast(shuffle(builder, row, row, by_byte), blocks) for row in rows]
        for apart in (4, 2, 1):
            upper = [8 + block - apart if block & apart else block for block in range(8)]
            lower = [block + apart for block in upper]
            for first in (row for row in range(8) if not row & apart):
                pair = rows[first], rows[first + apart]
                rows[first], rows[first + apart] = (
                    shuffle(builder, *pair, p) for p in (upper, lower)
                )
        for place, row in zip(places, rows, strict=True):
            builder.store(builder.bitcast(row, vectors.dtype.vector), place)

    return types.none(vectors), emit
