"""Moving lanes to and from memory: the rows of tables, and scratch on the stack.

A *table* is a C-ordered 2-D array with a row for each field and a column for each board, so the
lanes of one field lie side by side.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import DTypeLike, NDArray

from drop7kit.simd.lanes import LanesType, call_llvm, convert

type Table = NDArray[Any]
type Floats = NDArray[np.floating[Any]]  # arrays that are not tables
type Integers = NDArray[np.integer[Any]]
type Scratch = Any

_ALIGNMENT, _CACHE_LINE = 512, 64
_ANY_ALIGNMENT = ir.IntType(32)(1)


def aligned_table(rows: int, columns: int, element: DTypeLike = np.uint64) -> Table:
    """A table of zeros that starts where the widest of our vectors may be loaded."""
    size = rows * columns * np.dtype(element).itemsize
    room = np.zeros(size + _ALIGNMENT, np.uint8)
    start = -room.ctypes.data % _ALIGNMENT
    return room[start : start + size].view(element).reshape(rows, columns)


def keep_freed_memory() -> None:
    """Spare a search the page faults of getting its tables from the system again and again.

    The GNU allocator keeps twice as much free memory as the largest block that it has given back,
    counting only those under 32 MB. So give one back, untouched. Other allocators are unaffected.
    """
    np.empty(31 << 20, np.uint8)


class _PaddedTable(types.Array):
    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype, 2, "C", name=f"padded table of {dtype}")


register_model(_PaddedTable)(models.ArrayModel)


@intrinsic
def padded(_: Any, table: Any) -> Any:
    """The same table, with a promise that no `load` or `store` overhangs a row. None is checked."""
    return _PaddedTable(table.dtype)(table), lambda _, __, ___, values: values[0]


def cell_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Of `table[row, start]`, for an intrinsic whose arguments begin with those three."""
    table = context.make_array(signature.args[0])(context, builder, values[0])
    row, start = (context.cast(builder, values[i], signature.args[i], types.intp) for i in (1, 2))
    width = builder.extract_value(table.shape, 1)
    return builder.gep(table.data, [builder.add(builder.mul(row, width), start)])


def _access(
    context: Any,
    builder: Any,
    signature: Any,
    values: Any,
    lanes: LanesType,
    whole: Callable[[Any], Any],
    clipped: Callable[[Any, Any], Any],
) -> None:
    """Emit `whole(address)` if the lanes fit in the row, else `clipped(address, those that do)`."""
    first = cell_address(context, builder, signature, values)
    address = builder.bitcast(first, lanes.vector.as_pointer())
    if isinstance(signature.args[0], _PaddedTable):
        whole(address)
        return
    table = context.make_array(signature.args[0])(context, builder, values[0])
    start = context.cast(builder, values[2], signature.args[2], types.intp)
    room = builder.sub(builder.extract_value(table.shape, 1), start)
    indexes = LanesType(types.int32, lanes.count)
    fits = builder.icmp_signed(">=", room, room.type(lanes.count))
    with builder.if_else(fits, likely=True) as (if_it_fits, otherwise):
        with if_it_fits:
            whole(address)
        with otherwise:
            limit = convert(context, builder, room, types.intp, indexes)
            clipped(address, builder.icmp_signed("<", indexes.vector([*range(lanes.count)]), limit))


@intrinsic(prefer_literal=True)
def load(_: Any, table: Any, row: Any, start: Any, count: Any) -> Any:
    """`table[row, start:start + count]` as lanes. Those past the end of the row are zero."""
    lanes = LanesType(table.dtype, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = cgutils.alloca_once(builder, lanes.vector)

        def whole(address: Any) -> None:
            builder.store(builder.load(address, align=1), result)

        def clipped(address: Any, inside: Any) -> None:
            operands = address, _ANY_ALIGNMENT, inside, lanes.vector(None)
            name = f"llvm.masked.load.{lanes.suffix}.p0"
            builder.store(call_llvm(builder, name, lanes.vector, *operands), result)

        _access(context, builder, signature, values, lanes, whole, clipped)
        return builder.load(result)

    return lanes(table, row, start, count), emit


@intrinsic
def store(_: Any, table: Any, row: Any, start: Any, source: Any) -> Any:
    """Write lanes from `table[row, start]` on, dropping those past the end of the row."""
    lanes = LanesType(table.dtype, source.count)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = convert(context, builder, values[3], source, lanes)

        def whole(address: Any) -> None:
            builder.store(value, address, align=1)

        def clipped(address: Any, inside: Any) -> None:
            name = f"llvm.masked.store.{lanes.suffix}.p0"
            call_llvm(builder, name, ir.VoidType(), value, address, _ANY_ALIGNMENT, inside)

        _access(context, builder, signature, values, lanes, whole, clipped)

    return types.none(table, row, start, source), emit


def _word_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    first = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(first, [values[1]]), ir.IntType(64).as_pointer())


@intrinsic
def load_word(_: Any, array: Any, start: Any) -> Any:
    """Eight bytes of a contiguous array as one number, the first of them lowest. Unchecked."""
    return types.int64(array, types.intp), lambda context, builder, *rest: builder.load(
        _word_address(context, builder, *rest), align=1
    )


@intrinsic
def store_word(_: Any, array: Any, start: Any, word: Any) -> Any:
    """The inverse of `load_word`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _word_address(context, builder, signature, values), align=1)

    return types.none(array, types.intp, types.int64), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start bringing an item of a contiguous array into the cache. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for_reading, to_keep, is_data = map(ir.IntType(32), (0, 3, 1))
        operands = _word_address(context, builder, signature, values), for_reading, to_keep, is_data
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), *operands)

    return types.none(array, types.intp), emit


@intrinsic
def pointer_to(_: Any, memory: Any) -> Any:
    """Scratch, or an address, as what `numba.carray` takes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        reinterpret = builder.inttoptr if isinstance(memory, types.Integer) else builder.bitcast
        return reinterpret(values[0], cgutils.voidptr_t)

    return types.voidptr(memory), emit


@intrinsic
def gather(_: Any, array: Any, indexes: Any) -> Any:
    """`array[indexes]` as lanes, for a contiguous 1-D array. Unchecked."""
    lanes = LanesType(array.dtype, indexes.count)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = context.make_array(array)(context, builder, values[0]).data
        result = lanes.vector(ir.Undefined)
        for lane in map(ir.IntType(32), range(lanes.count)):
            address = builder.gep(first, [builder.extract_element(values[1], lane)])
            result = builder.insert_element(result, builder.load(address), lane)
        return result

    return lanes(array, indexes), emit


@intrinsic(prefer_literal=True)
def scratch(_: Any, element: Any, count: Any, length: Any) -> Any:
    """Uninitialised stack room for `length` vectors of `count` lanes, indexed like a list.

    It lasts until the function that asked for it returns.
    """
    lanes = LanesType(element.instance_type, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with builder.goto_entry_block():
            room = builder.alloca(ir.ArrayType(lanes.vector, length.literal_value))
        return builder.bitcast(room, lanes.vector.as_pointer())

    return types.CPointer(lanes)(element, count, length), emit


@intrinsic
def align_stack(_: Any) -> Any:
    """Keep the vectors that this function spills from straddling cache lines.

    LLVM aligns a function's stack only if something there asks for it, and spills do not ask.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        with builder.goto_entry_block():
            room = builder.alloca(ir.IntType(8))
        room.align = _CACHE_LINE
        keeps_it = ir.FunctionType(ir.VoidType(), [room.type])
        builder.asm(keeps_it, "", "r", [room], side_effect=True)

    return types.none(), emit


@intrinsic(prefer_literal=True)
def vectors_at(_: Any, memory: Any, element: Any, count: Any) -> Any:
    """Scratch or an aligned table's address, indexed as vectors of `count` lanes. Unchecked."""
    lanes = LanesType(element.instance_type, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        reinterpret = builder.inttoptr if isinstance(memory, types.Integer) else builder.bitcast
        return reinterpret(values[0], lanes.vector.as_pointer())

    return types.CPointer(lanes)(memory, element, count), emit


@intrinsic
def skip(_: Any, vectors: Any, count: Any) -> Any:
    """The same scratch without its first `count` vectors."""
    return vectors(vectors, types.intp), lambda _, builder, __, values: builder.gep(
        values[0], [values[1]]
    )


@intrinsic
def one_lane(_: Any, vectors: Any, index: Any, lane: Any) -> Any:
    """One lane of the scratch vector `vectors[index]`, as a plain number."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_lane_address(builder, vectors.dtype, *values[:3]))

    return vectors.dtype.element(vectors, types.intp, types.intp), emit


def _lane_address(builder: Any, lanes: LanesType, vectors: Any, index: Any, lane: Any) -> Any:
    first = builder.bitcast(builder.gep(vectors, [index]), lanes.vector.element.as_pointer())
    return builder.gep(first, [lane])


@intrinsic(prefer_literal=True)
def some_lanes(_: Any, vectors: Any, index: Any, start: Any, count: Any) -> Any:
    """`count` lanes of the scratch vector `vectors[index]`, from lane `start`."""
    lanes = LanesType(vectors.dtype.element, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = _lane_address(builder, lanes, *values[:3])
        return builder.load(builder.bitcast(first, lanes.vector.as_pointer()), align=1)

    return lanes(vectors, types.intp, types.intp, count), emit
