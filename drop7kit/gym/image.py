"""A position as pixels, for videos. Notebooks show the SVG of `positions/picture.py` instead."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from drop7kit.engine.constants import CRACKED, SIZE, SOLID
from drop7kit.positions.picture import BACKGROUND, DISC_COLOURS, INK
from drop7kit.positions.position import Position

_CELL = 40  # so that both sides are even, as video codecs need
_FINER = 4  # tiles are drawn large and shrunk, which smooths their edges


def board_image(position: Position) -> NDArray[np.uint8]:
    """RGB, of shape (320, 280, 3): the next disc and the rise clock, over the board."""
    image = Image.new("RGB", (SIZE * _CELL, (SIZE + 1) * _CELL), BACKGROUND)
    for (row, column), code in np.ndenumerate(position.board):
        image.paste(_tile(int(code), "#2a3342"), (column * _CELL, (row + 1) * _CELL))
    image.paste(_tile(position.next_disc, BACKGROUND), (_CELL, 0))
    for x, words in ((0.5, "next"), (6, f"rise in {position.moves_until_rise}")):
        ImageDraw.Draw(image).text((x * _CELL, _CELL / 2), words, INK, anchor="mm", font_size=15)
    return np.array(image)


@cache
def _tile(code: int, shade: str) -> Image.Image:
    side = _CELL * _FINER
    tile, middle = Image.new("RGB", (side, side), BACKGROUND), side / 2
    pen = ImageDraw.Draw(tile)
    pen.rectangle((_FINER, _FINER, side - _FINER, side - _FINER), shade)
    if code:
        colour = {SOLID: "#8791a1", CRACKED: "#bcc4d0"}.get(code) or DISC_COLOURS[code - 1]
        pen.circle((middle, middle), 0.42 * side, colour)
    if code == CRACKED:
        crack = [(0.45, 0.08), (0.58, 0.35), (0.42, 0.55), (0.58, 0.7), (0.5, 0.92)]
        pen.line([(x * side, y * side) for x, y in crack], shade, 2 * _FINER)
    elif 0 < code < SOLID:
        pen.text((middle, middle), str(code), "white", anchor="mm", font_size=0.55 * side)
    return tile.reduce(_FINER)
