"""Where each weight of a network lies in its one table of 16-bit numbers, and in what units.

A row of the table is a *group* of 64 numbers. From the top:

    embeddings   for each group of the width, a row for each input
    head         a dense layer to HIDDEN units, a bias for each rise clock, the output's weights
    each block   for each group, a row of gains for each relation; two dense layers; their biases

A dense layer is cut into *tiles* of 32 units. A tile has a row for each pair of inputs, in which
the two weights of each unit lie side by side, as processors multiply and add them in one step.
"""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from drop7kit.arguments import whole_number
from drop7kit.engine.constants import MOVES_PER_RISE
from drop7kit.leaves.learned.inputs import EMBEDDINGS
from drop7kit.leaves.learned.relations import RELATIONS
from drop7kit.simd.compiler import helper

GROUP, TILE = 64, 32
HIDDEN = TILE
MOST_WIDTH, MOST_BLOCKS = 256, 8

# What stands for 1.0. The head's dense layer reads halved sums, so its weights are doubled.
ONE, HEAD_ONE, OUTPUT_ONE, GAIN_ONE = 1024, 2048, 4096, 32768
# Within these limits no sum can overflow. A dense weight's is for one group, and the groups of a
# wider network share it.
MOST_ACTIVATION, MOST_STATE, MOST_HIDDEN = ONE - 1, 2 * ONE - 1, 8 * ONE - 1
MOST_EMBEDDING, MOST_HEAD, MOST_DENSE, MOST_OUTPUT = 800, 1023, 3000, 8191

_HEAD_ENDING = 3  # rows: five tiles of biases, and one of the output's weights


class Shape(NamedTuple):
    width: int
    blocks: int

    def fits_in(self, other: Shape) -> bool:
        return self.width <= other.width and self.blocks <= other.blocks


SMALLEST = Shape(GROUP, 0)


def checked_shape(width: object, blocks: object) -> Shape:
    shape = Shape(
        whole_number("width", width, GROUP, MOST_WIDTH),
        whole_number("blocks", blocks, 0, MOST_BLOCKS),
    )
    if shape.width.bit_count() != 1:
        raise ValueError(f"width must be 64, 128 or 256, not {width}")
    return shape


class Block(NamedTuple):
    """The row at which each part of a block begins."""

    gains: int
    first: int
    second: int
    biases: int


@helper
def head_rows(width: int) -> tuple[int, int]:
    """Where its dense layer begins, and where its biases do."""
    start = width // GROUP * EMBEDDINGS
    return start, start + width // 2


@helper
def block_rows(width: int, block: int) -> Block:
    groups = width // GROUP
    gains = groups * EMBEDDINGS + width // 2 + _HEAD_ENDING
    gains += block * groups * (RELATIONS + 3 * width + 2)
    first = gains + groups * RELATIONS
    return Block(gains, first, first + 2 * groups * width, first + 3 * groups * width)


def table_rows(shape: Shape) -> int:
    return int(block_rows.py_func(*shape).gains)


class Part(NamedTuple):
    """A view of a table. Reshaped to `shape`, it is [unit, input], or [row, unit] if looked up."""

    numbers: NDArray[Any]
    shape: tuple[int, int]
    one: int
    most: int

    def read(self) -> NDArray[Any]:
        return self.numbers.reshape(self.shape)

    def write(self, matrix: NDArray[Any]) -> None:
        self.numbers[...] = matrix.reshape(self.numbers.shape)


def parts(table: NDArray[Any], shape: Shape) -> dict[tuple[str, int], Part]:
    """By kind and block."""
    width, groups = shape.width, shape.width // GROUP

    def looked_up(start: int, rows: int, one: int, most: int) -> Part:
        by_group = table[start : start + groups * rows].reshape(groups, rows, GROUP)
        return Part(by_group.swapaxes(0, 1), (rows, width), one, most)

    def dense(start: int, units: int, inputs: int, one: int, most: int) -> Part:
        rows = table[start : start + units * inputs // GROUP]
        tiles = rows.reshape(-1, inputs // 2, TILE, 2).swapaxes(1, 2)
        return Part(tiles, (units, inputs), one, most // groups)

    head, biases = head_rows.py_func(width)
    ending = table[biases : biases + _HEAD_ENDING].reshape(-1, HIDDEN)
    found = {
        ("embeddings", 0): looked_up(0, EMBEDDINGS, ONE, MOST_EMBEDDING),
        ("head", 0): dense(head, HIDDEN, width, HEAD_ONE, MOST_HEAD),
        ("head biases", 0): Part(ending[:-1], (MOVES_PER_RISE, HIDDEN), ONE, MOST_HIDDEN),
        ("output", 0): Part(ending[-1], (1, HIDDEN), OUTPUT_ONE, MOST_OUTPUT),
    }
    for block in range(shape.blocks):
        at = block_rows.py_func(width, block)
        found["gains", block] = looked_up(at.gains, RELATIONS, GAIN_ONE, GAIN_ONE - 1)
        found["first", block] = dense(at.first, width, 2 * width, ONE, MOST_DENSE)
        found["second", block] = dense(at.second, width, width, ONE, MOST_DENSE)
        found["biases", block] = Part(
            table[at.biases :][: 2 * groups], (2, width), ONE, MOST_HIDDEN
        )
    return found
