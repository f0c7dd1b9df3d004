import pickle
from xml.etree import ElementTree

import pytest
from helpers import positions
from hypothesis import given
from hypothesis import strategies as st

import drop7kit as d7

BOARD = "0000000000000000000000000000000000000009003588488"
ROWS = [BOARD[start : start + 7] for start in range(0, 49, 7)]
MANUAL = d7.FIXTURES["manual"]


@given(positions())
def test_every_face_round_trips(position):
    assert d7.Position.parse(str(position)) == position
    assert d7.Position.parse(position.grid()) == position
    assert d7.Position.parse(repr(position)) == position
    assert eval(repr(position), {"Position": d7.Position}) == position
    assert pickle.loads(pickle.dumps(position)) == position
    numbers = ElementTree.fromstring(position.svg()).findall(".//*[@font-weight='bold']")
    assert [int(each.text) for each in numbers] == [
        position.next_disc,
        *(c for c in position.cells if 0 < c < 8),
    ]


@pytest.mark.parametrize(
    "text",
    [
        f"position board {BOARD} next 6 rise 3",
        f"  {BOARD.replace('0', '.')}  NEXT 6  Rise 3\n",
        "/".join(ROWS) + " next 6 rise 3",
        " / ".join(ROWS) + ", next: 6, rise: 3.",
        " ".join(ROWS) + " rise=3 next=6",
        "\r\n".join(ROWS) + "\r\nnext 6 rise 3\r\n",
        f'\ufeff"{BOARD} next 6 rise 3"',
        f"next disc 6\u00a0moves until rise 3\n{BOARD}",
        f"{MANUAL.board} next_disc=6 moves_until_rise=3",
    ],
)
def test_as_people_paste_it(text):
    assert d7.Position.parse(text) == MANUAL


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{BOARD[1:]} next 6 rise 3", "has 48"),
        (f"{BOARD.lstrip('0')} next 6 rise 3", "leading zeros"),
        (f"{BOARD} next 6", "no 'rise N'"),
        (f"{BOARD} next 6 next 5 rise 3", "more than one"),
        (f"{BOARD} next 8 rise 3", "next disc.*1 to 7"),
        (f"{BOARD} next 6 rise 0", "rise.*1 to 5"),
        (f"{BOARD} next 6.5 rise 3", "has 51"),
        (f"x{BOARD[1:]} next 6 rise 3", "Cell 1 .* is 'x'"),
        (f"05{BOARD[2:]} next 6 rise 3", "5 in column 1, row 1 from the top, floats"),
        (
            f"{BOARD[:42]}1588488 next 6 rise 3",
            "1 in column 0, row 7 .* should already have popped",
        ),
        ("/".join([*ROWS[:5], "000090", "03588488"]) + " next 6 rise 3", "Row 6 .* has 6 cells"),
        ("0" * 20_000, "at most 10,000"),
    ],
)
def test_refusals_say_where(text, message):
    with pytest.raises(ValueError, match=message):
        d7.Position.parse(text)


@given(positions(), st.integers(0, 63), st.integers(0, 3), st.text(max_size=3))
def test_any_edit_gives_the_position_that_it_spells_or_a_clear_error(position, at, cut, insert):
    text = str(position)[:at] + insert + str(position)[at + cut :]
    try:
        parsed = d7.Position.parse(text)
    except ValueError as error:
        assert type(error) is ValueError
    else:
        assert [c for c in str(parsed) if c in "123456789"] == [c for c in text if c in "123456789"]


def test_fixtures_pass_the_checks():
    assert all(d7.Position.parse(str(each)) == each for each in d7.FIXTURES.values())


def test_a_position_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        MANUAL.board[0, 0] = 1
    with pytest.raises(AttributeError):
        MANUAL.next_disc = 2
