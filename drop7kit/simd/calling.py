"""Calling across the border of compiled code, without compiling the caller again."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

_WORD = ir.IntType(64)


@intrinsic
def call_address(_: Any, address: Any, arguments: Any) -> Any:
    """Call a C function that takes a tuple of 64-bit whole numbers, and returns nothing."""
    words = types.UniTuple(types.int64, len(arguments))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        function = ir.FunctionType(ir.VoidType(), [_WORD] * len(words))
        each = [builder.extract_value(values[1], index) for index in range(len(words))]
        builder.call(builder.inttoptr(values[0], function.as_pointer()), each)

    return types.none(types.int64, words), emit


@intrinsic
def with_numbers_at(_: Any, template: Any, address: Any) -> Any:
    """A tuple with its numbers replaced. Item i's is in the 64-bit word i from `address`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result, words = values[0], builder.inttoptr(values[1], _WORD.as_pointer())
        for index, kind in enumerate(template):
            if kind in (types.int64, types.float64, types.boolean):
                word = builder.load(builder.gep(words, [_WORD(index)]))
                change = builder.trunc if kind == types.boolean else builder.bitcast
                item = change(word, context.get_value_type(kind))
                result = builder.insert_value(result, item, index)
        return result

    return template(template, types.int64), emit


def when_compiled(function: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Let users' compiled code call `function`. What is decorated returns the code to run."""
    return overload(function, strict=False)
