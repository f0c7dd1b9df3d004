"""Packing the chosen lanes of a vector side by side in a table.

    lanes    a b c d e f g h
    chosen   1 0 0 1 1 0 0 1     bits, as `which` gives them
    stored   a d e h ? ? ? ?     the rest is overwritten by whatever is packed next

LLVM's generic form of this is slow on most processors, so the instruction is named here.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from drop7kit.simd.compiler import HAS_AVX2, HAS_AVX512
from drop7kit.simd.lanes import call_llvm, shuffle
from drop7kit.simd.memory import cell_address

_WORD, _HALF_WORD, _BYTE = ir.IntType(64), ir.IntType(32), ir.IntType(8)


def _order(builder: Any, chosen: Any, lanes: int, element: Any) -> Any:
    """Eight indexes that put the chosen lanes first, from a table with a row for every choice."""
    row, parts = ir.VectorType(element, 8), 8 // lanes
    if (table := builder.module.globals.get("packing_orders")) is None:
        choices = range(2**lanes)
        orders = [sorted(range(8), key=lambda i: not bits >> i // parts & 1) for bits in choices]
        rows = ir.ArrayType(row, len(orders))([row(order) for order in orders])
        table = cgutils.global_constant(builder, "packing_orders", rows)
    return builder.load(builder.gep(table, [_WORD(0), chosen]))


def _pack_eight(builder: Any, words: Any, chosen: Any) -> Any:
    """AVX-512 can compress, but when rows share a choice it is quicker to permute."""
    order = builder.zext(_order(builder, chosen, 8, _BYTE), words.type)
    return call_llvm(builder, "llvm.x86.avx512.permvar.di.512", words.type, words, order)


def _pack_four(builder: Any, words: Any, chosen: Any) -> Any:
    """AVX2 permutes half words."""
    order = _order(builder, chosen, 4, _HALF_WORD)
    halves = builder.bitcast(words, order.type)
    packed = call_llvm(builder, "llvm.x86.avx2.permd", order.type, halves, order)
    return builder.bitcast(packed, words.type)


def _pack_one(builder: Any, words: Any, chosen: Any) -> Any:
    return words


_AT_ONCE, _PACK = (
    (8, _pack_eight) if HAS_AVX512 else (4, _pack_four) if HAS_AVX2 else (1, _pack_one)
)


@intrinsic
def store_chosen(_: Any, table: Any, row: Any, start: Any, words: Any, chosen: Any) -> Any:
    """Write the chosen 64-bit lanes from `table[row, start]` on. There must be room for all."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = cell_address(context, builder, signature, values)
        for first in range(0, words.count, _AT_ONCE):
            some = shuffle(builder, values[3], values[3], list(range(first, first + _AT_ONCE)))
            bits = builder.and_(builder.lshr(values[4], _WORD(first)), _WORD(2**_AT_ONCE - 1))
            target = builder.bitcast(address, some.type.as_pointer())
            builder.store(_PACK(builder, some, bits), target, align=1)
            address = builder.gep(address, [builder.ctpop(bits)])

    return types.none(table, row, start, words, types.int64), emit
