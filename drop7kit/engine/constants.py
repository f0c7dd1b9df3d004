"""The numbers of the game. `rules.py` has what is done with them."""

SIZE = 7  # rows and columns, and so the greatest number on a disc
SOLID, CRACKED = 8, 9  # the codes of covers; 0 is an empty cell

MOVES_PER_RISE = 5
RISE_POINTS = 17_000
BOARD_CLEAR_POINTS = 70_000

COLUMN_ORDER = (3, 2, 4, 1, 5, 0, 6)  # of columns that are worth the same, the earliest is played


def after_move(moves_until_rise: int) -> int:
    """The rise clock one move later."""
    return moves_until_rise - 1 or MOVES_PER_RISE
