"""Check values are the study's, or were derived from its rules by another program."""

import hashlib
import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain import game as plain

import drop7kit as d7

TINY = d7.Round("tiny", "Tiny", "", 10, [1] * 8 + [2, 2], [[1] * 7, [1] * 7, [1, 2, 3, 4, 5, 6, 7]])


def playing(columns):
    remaining = iter(columns)
    return lambda _: int(next(remaining))


@pytest.mark.parametrize(
    ("number", "digest"),
    [
        (1, "edb288f628f4191d91d4de36d042cea14a9cf1a84d19156b1b8e6117f1463832"),
        (2, "273731a4b120f278601cbf37237c8d67df370e80cb844cab781234371245ddf9"),
    ],
)
def test_a_gauntlet_is_the_studys_file(number, digest, tmp_path):
    gauntlet = d7.Round.gauntlet(number)
    assert hashlib.sha256(gauntlet.json().encode()).hexdigest() == digest
    (path := tmp_path / "round.json").write_text(
        json.dumps(json.loads(gauntlet.json()) | {"x": 1}), "utf-16"
    )
    assert d7.Round.read(path) == gauntlet


@pytest.mark.parametrize(
    ("number", "columns", "score", "checksum"),
    [
        (2, "13241110444525212362255415533545441", 105_578, "af5f52d947f09933"),
        (1, "0000000000000010000000110", 68_632, "53e6318038563653"),
        (6, "000120011320224122001200012001012", 102_653, "b0bccd8ead2a9824"),
        (None, "2223433315", 104_756, "74a11aea0d5d229b"),
    ],
)
def test_known_games(number, columns, score, checksum):
    game = (d7.Round.gauntlet(number) if number else TINY).play(playing(columns))
    assert (game.score, game.moves, game.checksum) == (score, len(columns), checksum)
    assert (game.censored, game.illegal_moves) == (not number, 0)


@given(
    st.lists(st.lists(st.integers(1, 7), min_size=7, max_size=7), min_size=13, max_size=13),
    st.integers(1, 8),
)
def test_covers_keep_their_numbers(rows, number):
    """A column's covers stay in order, so a list for each column can follow them."""
    scripted = d7.Round("a", "A", "", 60, d7.Round.gauntlet(number).discs, rows)
    game, under = scripted.play(d7.Expectimax(1)), [[each] for each in rows[0]]
    for move in range(game.moves):
        frames = game.frames(move)
        for before, frame in pairwise(frames):
            if frame.caption.startswith("The board rises"):
                under = [[new, *old] for new, old in zip(rows[move // 5 + 1], under, strict=True)]
            for row, column in (cell for cell in frame.changed if frame.board[cell] < plain.SOLID):
                below = (before.board[row + 1 :, column] >= plain.SOLID).sum()
                assert frame.board[row, column] == under[column].pop(below)
        assert sum(frame.points for frame in frames) == game.points[move]
    assert game.reveals == 7 * (game.rises + 1) - sum(map(len, under))


def test_no_legal_column_plays_the_leftmost_and_is_counted():
    gauntlet = d7.Round.gauntlet(1)
    games = [gauntlet.play(policy) for policy in (lambda _: None, lambda _: 0)]
    assert [(game.score, game.illegal_moves) for game in games] == [(68_632, 25), (68_632, 3)]
    with pytest.raises(d7.PolicyError, match=r"Gauntlet 01, move 0.*ZeroDivisionError"):
        gauntlet.play(lambda _: 1 // 0)


@pytest.mark.parametrize(
    "change",
    [
        {"format": "other"},
        {"id": "Tiny"},
        {"name": ""},
        {"generatorSeedHex": 5},
        {"maximumMoves": 0},
        {"discs": [1] * 9},
        {"discs": [1] * 10 + [8]},
        {"discs": "1111111111"},
        {"latentRows": [[1] * 7] * 2},
        {"latentRows": [[1] * 7] * 3 + [[1] * 6]},
        {"latentRows": [[True] * 7] * 3},
    ],
)
def test_a_malformed_round_is_refused_by_field(tmp_path, change):
    (path := tmp_path / "round.json").write_text(json.dumps(json.loads(TINY.json()) | change))
    with pytest.raises(ValueError, match=f"round.json: .*{next(iter(change))}"):
        d7.Round.read(path)


def test_a_replay_has_what_the_importer_checks_and_replaces_nothing(tmp_path):
    game = d7.Round.gauntlet(1).play(lambda position: position.legal_columns[0])
    path = game.save_replay(tmp_path, "left-1")
    replay = json.loads(path.read_text())
    assert path.name == "left-1--gauntlet-01.json"
    assert (
        replay.items()
        >= {"score": 68_632, "moves": 25, "illegalMoves": 0, "censored": False}.items()
    )
    scores = [0, *(frame["score"] for frame in replay["frames"])]
    moves = [
        f"{f['column']}:{f['score'] - before}:{f['board']}"
        for f, before in zip(replay["frames"], scores, strict=False)
    ]
    assert (
        hashlib.sha256("|".join(moves).encode()).hexdigest()[:16]
        == replay["checksum"]
        == "53e6318038563653"
    )
    assert game.save_replay(path, "left-1") == path
    with pytest.raises(ValueError, match="exists and differs"):
        game.save_replay(path, "other")
    with pytest.raises(ValueError, match="policy_id"):
        game.save_replay(tmp_path, "../up")


def test_a_rounds_game_in_the_stepper_and_the_table_of_moves():
    game = d7.Round.gauntlet(3).play(d7.Expectimax(1))
    moves = d7.move_table(game)
    assert (tuple(moves["points"]), moves["reveals"].sum()) == (game.points, game.reveals)
    stepper = d7.Stepper(game, move=9)
    stepper.wait()
    analysed = stepper.cursor.analysed
    assert (stepper.status.error, analysed.title.split(",")[0]) == (None, "Gauntlet 03")
    again = analysed.with_move(9, game.columns[9]).played_on(lambda *_: None).game
    assert again.positions == game.positions
