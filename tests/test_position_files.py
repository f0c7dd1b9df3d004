import pytest
from helpers import ROOT, golden, position_of, positions
from hypothesis import given
from hypothesis import strategies as st

import drop7kit as d7
from drop7kit.positions.files import LARGEST_FILE, parse_positions

TWO = [d7.FIXTURES["manual"], d7.FIXTURES["near death"]]
A, B = (str(position)[:49] for position in TWO)


@pytest.mark.parametrize(
    "text",
    [
        f"{TWO[0]}\n{TWO[1]}",
        f"My positions, 2 of them\n\n{TWO[0]}  # a note\n\n\n{TWO[1]}\n",
        f"{TWO[0].grid()}\n\n{TWO[1].grid()}\n",
        f"board,next_disc,rise\n{A},6,3\n{B},3,3\n",
        f"\ufeffboard,next_disc,rise\r\n{A},6,3\r\n{B},3,3\r\n",
        'Hard cases;;\n;;\n"Board";"Next disc";"Moves until rise"\n'
        f'"{A}";"6";"3"\n;;\n"{B}";3,0;3\n',
        f"id,board,next,rise\n#1,{A},6E+00,3\n# a note\n#2,{B},3,3\n",
        f"id,board,next,rise\n#hard,{A},6,3\n#note, on this, row\n# easy,{B},3,3\n",
        f"board,next,rise\n{A},6,3\n#{A},1,1\n{B},3,3\n",
        f"2027-01-04\n1.\n#hard {TWO[0]}\n# {TWO[0]}\n2.\n{TWO[1]} #easy\n",
        f"#1 {TWO[0]}\nGame #2: {TWO[1]}\n",
        f"# Position 1\n{TWO[0].grid()}\n# board, next, rise\n{TWO[1].grid()}\n",
        f"Saved 02.01.2027\nIdeas for the next 5 days\n{TWO[0]}\n{TWO[1]}\n",
        f"position,next_disc,rise\n{TWO[0]},6,3\n{TWO[1]},3,3\n",
        f"rise\tnote\tnext\tboard\n3\tfirst\t6\t'{A}\n3\t\t3\t{B}\n",
        f'id,position\n1,"{TWO[0].grid()}"\n2,{TWO[1]}\n',
        f'board, next, rise\n="{A}", 6.0, 3\nboard, next, rise\n{B}, 3, 3',
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    (path := tmp_path / "positions").write_bytes(text.encode())
    assert d7.read_positions(path) == TWO


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"board,next,rise\n{A.lstrip('0')},6,3\n", "line 2: .*leading zeros"),
        ("board,next,rise\n9.00359E+09,6,3\n", "line 2: .*leading zeros"),
        ("board;next;rise\n9,00359E+48;6;3\n", "line 2: .*leading zeros"),
        (f"{TWO[0]}\n{A.lstrip('0')} next 6 rise 3\n{TWO[1]}", "line 2: .*leading zeros"),
        (f"board,next,rise\n{A},6,3\n{B},3\n", "line 3: .*whole numbers"),
        (f"board,next,rise\n{A},6,3\n{B},9,3\n", "line 3: The next disc"),
        (f"{A},6,3\n{B},3,3\n", "needs the heading"),
        (f"{TWO[0]}\n{B}\n", "line 2: .*not a whole position"),
        (f"{TWO[0]}\n00012 next 3\n{TWO[1]}", "line 2: "),
        (f"{TWO[0]}\n000", "line 2: .*not a whole position"),
        (f"{TWO[0]}\n12 nex", "line 2: .*not a whole position"),
        (f'id,board,next,rise\n1,{A},6,3\n"2,{B},3,3\n3,{A},6,3\n', "line 3: a quote mark"),
        (f'board,next,rise,note\n{A},6,3,"a\n{B},3,3,b"\n', "line 2: a quote mark"),
        (f"board,next,rise\n#NUM!,6,3\n{B},3,3\n", "line 2: "),
        (f"{A},6,3\nboard,next,rise\n{B},3,3\n", "line 1: .*above its rows"),
        (f"{B},6,3\nboard,next,rise\n{A},3,3\n", "line 1: .*above its rows"),
        ("nothing here\n", "no positions"),
    ],
)
def test_refusals_name_the_line_and_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        parse_positions(text)


def test_files_that_cannot_be_read(tmp_path):
    path = tmp_path / "positions.csv"
    with pytest.raises(ValueError, match="no file"):
        d7.read_positions(path)
    with path.open("wb") as file:
        file.truncate(LARGEST_FILE + 1)
    with pytest.raises(ValueError, match="limit"):
        d7.read_positions(path)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-8-sig", "cp1252"])
def test_any_encoding(tmp_path, encoding):
    text = f"note\tboard\tnext\trise\r\ncafé\t{A}\t6\t3\r\n\t{B}\t3\t3\r\n"
    (path := tmp_path / "positions.txt").write_bytes(text.encode(encoding))
    assert d7.read_positions(path) == TWO


def test_other_columns_are_ignored():
    assert d7.read_positions(ROOT / "tests/golden/leaf.csv") == list(
        map(position_of, golden("leaf"))
    )


@given(
    st.lists(positions(), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", '"']),
)
def test_any_dialect_gives_the_same_positions(batch, separator, ending, quote):
    rows = [
        ("board", "next", "rise"),
        *((str(p)[:49], p.next_disc, p.moves_until_rise) for p in batch),
    ]
    text = ending.join(separator.join(f"{quote}{cell}{quote}" for cell in row) for row in rows)
    assert parse_positions(text) == batch


@given(st.integers(0, 130), st.text('0123456789,;.\n" x', max_size=3))
def test_a_damaged_file_gives_both_positions_or_an_error(at, insert):
    text = f"{TWO[0]}\n{TWO[1]}\n"
    try:
        found = parse_positions(text[:at] + insert + text[at:])
    except ValueError:
        return
    assert found == TWO
