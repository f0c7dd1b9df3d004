"""Vector lanes for numba: one value per board, all moved by one instruction.

This makes LLVM's generic vectors a numba type, and LLVM maps them to whatever the processor has.
Operators work lane by lane and wrap at the width of the element; a plain number stands for every
lane; comparisons give lanes of booleans. Everything here works only in compiled code.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from drop7kit.simd.compiler import HAS_AVX512

type Lanes = Any

# How many boards go together. These change the speed and never a result.
BYTE_LANES = 64 if HAS_AVX512 else 32
WORD_LANES = 16 if HAS_AVX512 else 8

_INT32 = ir.IntType(32)
_REALS = {types.float32: ir.FloatType(), types.float64: ir.DoubleType()}


class LanesType(types.Type):
    def __init__(self, element: Any, count: int) -> None:
        self.element, self.count = element, count
        self.kind = {"f": "f", "i": "s"}.get(element.name[0], "u")  # float, signed or unsigned
        self.bits = 1 if element == types.boolean else element.bitwidth
        scalar = _REALS.get(element, ir.IntType(self.bits))
        self.vector = ir.VectorType(scalar, count)
        self.suffix = f"v{count}{'f' if self.kind == 'f' else 'i'}{self.bits}"
        super().__init__(f"{count} x {element}")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, lanes.vector)


def call_llvm(builder: Any, name: str, returns: Any, *values: Any) -> Any:
    kind = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def shuffle(builder: Any, left: Any, right: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(_INT32, len(picks))(picks))


def convert(context: Any, builder: Any, value: Any, source: Any, target: LanesType) -> Any:
    """A number, or lanes of another element type, as lanes of type `target`."""
    if not isinstance(source, LanesType):
        scalar = context.cast(builder, value, source, target.element)
        first = builder.insert_element(target.vector(ir.Undefined), scalar, _INT32(0))
        return shuffle(builder, first, first, [0] * target.count)
    if source.vector == target.vector:
        return value
    if source.kind == target.kind == "f":
        return (builder.fpext if source.bits < target.bits else builder.fptrunc)(
            value, target.vector
        )
    if target.kind == "f":
        # Whole numbers go through 32 bits, which every processor converts in one step.
        narrow = LanesType(types.int32, source.count)
        return builder.sitofp(convert(context, builder, value, source, narrow), target.vector)
    if source.kind == "f":
        narrow = LanesType(types.int32, source.count)
        return convert(context, builder, builder.fptosi(value, narrow.vector), narrow, target)
    if source.bits > target.bits:
        return builder.trunc(value, target.vector)
    return (builder.sext if source.kind == "s" else builder.zext)(value, target.vector)


def _common(*operands: Any) -> Any:
    """The widest lanes among the operands, or None if they are all plain numbers."""
    lanes = [operand for operand in operands if isinstance(operand, LanesType)]
    return max(lanes, key=lambda each: (each.kind == "f", each.bits), default=None)


def _define(function: Any, emit: Callable[..., Any], compares: bool = False) -> None:
    """Teach numba a function of two operands, at least one of them lanes."""

    @type_callable(function)
    def _(context: Any) -> Any:
        def result(left: Any, right: Any) -> Any:
            common = _common(left, right)
            return LanesType(types.boolean, common.count) if common and compares else common

        return result

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        common = _common(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, common, *(convert(context, builder, *pair, common) for pair in pairs))

    for other in (LanesType, types.Number, types.Boolean):
        lower_builtin(function, LanesType, other)(lower)
        if other is not LanesType:
            lower_builtin(function, other, LanesType)(lower)


def _instruction(for_integers: str, for_doubles: str) -> Callable[..., Any]:
    return lambda builder, lanes, left, right: getattr(
        builder, for_doubles if lanes.kind == "f" else for_integers
    )(left, right)


def _comparison(symbol: str) -> Callable[..., Any]:
    names = {"f": "fcmp_ordered", "s": "icmp_signed", "u": "icmp_unsigned"}
    return lambda builder, lanes, left, right: getattr(builder, names[lanes.kind])(
        symbol, left, right
    )


def _choice(symbol: str) -> Callable[..., Any]:
    return lambda builder, lanes, left, right: builder.select(
        _comparison(symbol)(builder, lanes, left, right), left, right
    )


for _name, _instructions in {
    "add": ("add", "fadd"),
    "sub": ("sub", "fsub"),
    "mul": ("mul", "fmul"),
    "truediv": ("", "fdiv"),
    "and": ("and_", ""),
    "or": ("or_", ""),
    "xor": ("xor", ""),
    "lshift": ("shl", ""),
    "rshift": ("lshr", ""),
}.items():
    _define(getattr(operator, f"__{_name}__"), _instruction(*_instructions))
    _define(getattr(operator, f"__i{_name}__"), _instruction(*_instructions))
for _name, _symbol in {
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
}.items():
    _define(getattr(operator, _name), _comparison(_symbol), compares=True)


def minimum(left: Lanes, right: Lanes) -> Lanes:
    """The smaller, lane by lane."""


def maximum(left: Lanes, right: Lanes) -> Lanes:
    """The larger, lane by lane."""


_define(minimum, _choice("<"))
_define(maximum, _choice(">"))


@type_callable(operator.invert)
def _type_invert(context: Any) -> Any:
    return lambda lanes: _common(lanes)


@lower_builtin(operator.invert, LanesType)
def _invert(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.not_(values[0])


@intrinsic
def where(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """Like `numpy.where`. At least one of the two choices must be lanes."""
    result = _common(chosen, otherwise)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(
            values[0],
            convert(context, builder, values[1], chosen, result),
            convert(context, builder, values[2], otherwise, result),
        )

    return result(condition, chosen, otherwise), emit


@intrinsic(prefer_literal=True)
def spread(_: Any, number: Any, element: Any, count: Any) -> Any:
    """`count` lanes of type `element`, each holding `number`."""
    result = LanesType(element.instance_type, count.literal_value)
    return result(number, element, count), lambda context, builder, _, values: convert(
        context, builder, values[0], number, result
    )


@intrinsic(prefer_literal=True)
def lane_numbers(_: Any, count: Any) -> Any:
    """0, 1, 2, ... in 64-bit lanes."""
    result = LanesType(types.uint64, count.literal_value)
    return result(count), lambda *_: result.vector(list(range(result.count)))


@intrinsic
def cast(_: Any, lanes: Any, element: Any) -> Any:
    """The same numbers in another element type. To or from doubles they must fit 31 bits."""
    result = LanesType(element.instance_type, lanes.count)
    return result(lanes, element), lambda context, builder, _, values: convert(
        context, builder, values[0], lanes, result
    )


@intrinsic
def view(_: Any, lanes: Any, element: Any) -> Any:
    """The same bits, read as another element type."""
    count = lanes.count * lanes.bits // element.instance_type.bitwidth
    result = LanesType(element.instance_type, count)
    return result(lanes, element), lambda _, builder, __, values: builder.bitcast(
        values[0], result.vector
    )


@intrinsic
def at_top_of_words(_: Any, lanes: Any) -> Any:
    """`cast(lanes, uint64) << 48` for 16-bit lanes, as one shuffle."""
    result = LanesType(types.uint64, lanes.count)
    picks = [pick for lane in range(lanes.count) for pick in (*[lanes.count] * 3, lane)]
    return result(lanes), lambda _, builder, __, values: builder.bitcast(
        shuffle(builder, values[0], lanes.vector(None), picks), result.vector
    )


@intrinsic(prefer_literal=True)
def repeat_byte(_: Any, words: Any, byte: Any) -> Any:
    """Each 64-bit lane with one of its bytes copied into all eight."""
    picks = [8 * word + byte.literal_value for word in range(words.count) for _ in range(8)]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        each = builder.bitcast(values[0], LanesType(types.uint8, len(picks)).vector)
        return builder.bitcast(shuffle(builder, each, each, picks), words.vector)

    return words(words, byte), emit


def _lane_by_lane(name: str) -> Any:
    return intrinsic(
        lambda _, lanes: (
            lanes(lanes),
            lambda _, builder, __, values: call_llvm(
                builder, f"llvm.{name}.{lanes.suffix}", lanes.vector, values[0]
            ),
        )
    )


count_bits = _lane_by_lane("ctpop")
swap_bytes = _lane_by_lane("bswap")
square_root = _lane_by_lane("sqrt")


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a x b + c. Some processors round it once and some twice, so a x b must be exact."""
    return a(a, b, c), lambda _, builder, __, values: call_llvm(
        builder, f"llvm.fmuladd.{a.suffix}", a.vector, *values
    )


@intrinsic
def add_within_range(_: Any, a: Any, b: Any) -> Any:
    """Of signed whole numbers. A sum that would overflow stops at the end of the range."""
    return a(a, b), lambda _, builder, __, values: call_llvm(
        builder, f"llvm.sadd.sat.{a.suffix}", a.vector, *values
    )


@intrinsic
def population(_: Any, number: Any) -> Any:
    """`count_bits` of one plain number."""
    return number(number), lambda _, builder, __, values: builder.ctpop(values[0])


@intrinsic
def trailing_zeros(_: Any, number: Any) -> Any:
    """The index of the lowest bit that is set in one plain number."""
    return number(number), lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(0))


@intrinsic
def union(_: Any, lanes: Any) -> Any:
    """The bits that are set in any 64-bit lane, as one number."""
    return types.int64(lanes), lambda _, builder, __, values: call_llvm(
        builder, f"llvm.vector.reduce.or.{lanes.suffix}", ir.IntType(64), values[0]
    )


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of lanes of whole numbers."""
    return lanes.element(lanes), lambda _, builder, __, values: call_llvm(
        builder, f"llvm.vector.reduce.add.{lanes.suffix}", lanes.vector.element, values[0]
    )


@intrinsic
def add_pairs(_: Any, lanes: Any) -> Any:
    """Half as many lanes of whole numbers: lane 0 + lane 1, lane 2 + lane 3, ..."""
    return LanesType(lanes.element, lanes.count // 2)(
        lanes
    ), lambda _, builder, __, values: builder.add(
        *(
            shuffle(builder, values[0], values[0], list(range(odd, lanes.count, 2)))
            for odd in (0, 1)
        )
    )


@intrinsic
def which(_: Any, condition: Any) -> Any:
    """A number with bit i set if the condition holds in lane i; so it is true if any holds."""
    return types.int64(condition), lambda _, builder, __, values: builder.zext(
        builder.bitcast(values[0], ir.IntType(condition.count)), ir.IntType(64)
    )


@intrinsic
def unroll_loops_above(_: Any) -> Any:
    """Have LLVM write out this function's loops, so that their scratch lives in registers.

    Call it after the last loop. Every loop must have a constant length.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        blocks, module = builder.function.blocks, builder.module
        hint = module.add_metadata(["llvm.loop.unroll.full"])
        for index, block in enumerate(blocks):
            jump = block.terminator
            if jump is not None and jump.opname == "br" and jump.operands[0] in blocks[:index]:
                loop = module.add_metadata([f"{builder.function.name} {jump.operands[0].name}"])
                loop.operands = (loop, hint)  # LLVM names a loop by a node that holds itself
                jump.set_metadata("llvm.loop", loop)

    return types.none(), emit
