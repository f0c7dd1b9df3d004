import math
from dataclasses import dataclass

SOLID, CRACKED = 8, 9
WORD = 2**32


def from_grid(grid):
    return tuple(tuple(int(grid[r][c]) for r in range(6, -1, -1) if grid[r][c]) for c in range(7))


def code(board, column, row):
    """Row 0 is the bottom. Off the board, or above a column's top, is empty."""
    return board[column][row] if 0 <= column < 7 and 0 <= row < len(board[column]) else 0


def reading_order(board):
    return [code(board, column, row) for row in range(6, -1, -1) for column in range(7)]


def discs(board):
    return [(c, r, value) for c, column in enumerate(board) for r, value in enumerate(column)]


def around(column, row):
    return [(column - 1, row), (column + 1, row), (column, row - 1), (column, row + 1)]


def row_run(board, column, row):
    """The columns of the unbroken stretch through a cell."""
    left = right = column
    while code(board, left - 1, row):
        left -= 1
    while code(board, right + 1, row):
        right += 1
    return range(left, right + 1)


def poppers(board):
    return {
        (c, r)
        for c, r, value in discs(board)
        if value < SOLID and value in (len(board[c]), len(row_run(board, c, r)))
    }


def legal(board):
    return [column for column in range(7) if len(board[column]) < 7]


def dropped(board, column, disc):
    return tuple((*cells, disc) if c == column else cells for c, cells in enumerate(board))


def risen(board):
    return tuple((SOLID, *cells) for cells in board)


@dataclass
class Move:
    board: tuple
    points: int = 0
    wave_points: int = 0
    waves: int = 0
    clears: int = 0
    reveals: int = 0
    rises: int = 0
    board_clears: int = 0
    ended: bool = False


def settle(move, reveal):
    """`reveal(i)` is the value of the move's i-th reveal."""
    while popping := poppers(move.board):
        move.waves += 1
        move.clears += len(popping)
        points = len(popping) * math.isqrt(49 * move.waves**5)
        move.points, move.wave_points = move.points + points, move.wave_points + points
        columns = [list(cells) for cells in move.board]
        for row in range(6, -1, -1):
            for column in range(7):
                cover = code(move.board, column, row)
                hits = sum(cell in popping for cell in around(column, row))
                if cover == SOLID and hits == 1:
                    columns[column][row] = CRACKED
                elif cover >= SOLID and hits:
                    columns[column][row] = reveal(move.reveals)
                    move.reveals += 1
        move.board = tuple(
            tuple(value for r, value in enumerate(cells) if (c, r) not in popping)
            for c, cells in enumerate(columns)
        )
    if not any(move.board):
        move.board_clears += 1
        move.points += 70_000


def play(board, disc, clock, column, reveal):
    move = Move(dropped(board, column, disc))
    settle(move, reveal)
    if clock == 1:
        if len(legal(move.board)) < 7:
            move.ended = True
            return move
        move.board, move.rises = risen(move.board), 1
        move.points += 17_000
        settle(move, reveal)
    move.ended = not legal(move.board)
    return move


def mix32(x):
    x %= WORD
    x = (x ^ x >> 16) * 0x7FEB352D % WORD
    x = (x ^ x >> 15) * 0x846CA68B % WORD
    return x ^ x >> 16


def mulberry32(state):
    while True:
        state = (state + 0x6D2B79F5) % WORD
        a = (state ^ state >> 15) * (state | 1) % WORD
        b = a ^ (a + (a ^ a >> 7) * (a | 61)) % WORD
        yield b ^ b >> 14


def seeded_disc(seed, move):
    return 7 * mix32(seed ^ (move + 1) * 0x9E3779B9 ^ 0x4E455854) // WORD + 1


def seeded_reveals(seed, move):
    bits = mulberry32(mix32(seed ^ (move + 1) * 0x85EBCA6B ^ 0x5245564C))
    return lambda _: 7 * next(bits) // WORD + 1
