"""The forward model, in its three forms."""

import numpy as np
import pytest
from helpers import as_plain, grid, positions
from hypothesis import given
from hypothesis import strategies as st
from numba import TypingError, njit
from plain import game as plain
from scipy import stats

import drop7kit as d7
from drop7kit.engine.steps import IMAGINED

MANUAL = d7.FIXTURES["manual"]


@njit
def compiled_move(board, next_disc, moves_until_rise, column, seed):
    return d7.play_move(board, next_disc, moves_until_rise, column, seed)


@given(positions(), st.integers(0, 2**32 - 1))
def test_a_move_follows_the_plain_rules(position, seed):
    for column in position.legal_columns:
        move = plain.play(*as_plain(position), column, plain.seeded_reveals(seed, IMAGINED))
        after = position.play(column, seed)
        assert after[1:] == (move.points, move.clears, move.reveals, move.ended)
        disc, clock = plain.seeded_disc(seed, IMAGINED + 1), position.moves_until_rise - 1 or 5
        assert after.position == (
            None if move.ended else d7.Position(grid(move.board), disc, clock)
        )


def test_the_three_forms_agree_on_a_long_batch_of_mixed_clocks():
    games = d7.run_cohort(d7.RandomColumn(), 0, 40, store=False)
    batch, random = d7.probes.game_positions(games), np.random.default_rng(0)
    batch = batch.take(random.permutation(len(batch)))
    boards, discs, clocks = batch.arrays()
    columns = ((boards[:, 0] == 0) * (1 + random.random((len(boards), 7)))).argmax(axis=1)
    seeds, before = random.integers(2**63, size=len(boards)), boards.copy()
    steps = d7.step(boards, discs, clocks, columns, seeds)
    assert (boards == before).all()
    assert len(boards) > 512
    assert 0 < steps.over.sum() < len(boards)
    for row, position in enumerate(batch.positions()):
        ours, after = [each[row] for each in steps], position.play(columns[row], seeds[row])
        assert after[1:] == tuple(ours[3:])
        assert after.over or after.position == d7.Position(*ours[:3])
        for play in (d7.play_move, compiled_move):
            np.testing.assert_equal(
                list(play(boards[row], discs[row], clocks[row], columns[row], seeds[row])), ours
            )


def test_a_move_with_no_reveal_is_the_real_games():
    game, compared = d7.play(d7.Expectimax(2), 5), 0
    for move, real in enumerate(game.positions[1:]):
        after = game.positions[move].play(game.columns[move], seed=move)
        if not after.reveals:
            assert (after.position.cells, after.points) == (real.cells, game.points[move])
            compared += 1
    assert compared > 10


@pytest.mark.parametrize("stride", [1, 2**16, 2**32])
def test_reveals_and_discs_are_uniform_and_independent_over_consecutive_seeds(stride):
    # The 3 pops alone, and reveals both covers. They can pop only as a 1, which leaves a gap.
    position, count = d7.Position.parse("0" * 42 + "9090000 next 3 rise 5"), 49_000
    boards = np.broadcast_to(position.board, (count, 7, 7))
    steps = d7.step(boards, 3, 5, 1, np.arange(count) * stride)
    left, right = (steps.boards[:, 6, column].clip(1) - 1 for column in (0, 2))
    draws = [left, right, steps.next_discs - 1]
    pairs = [(a, b) for index, a in enumerate(draws) for b in draws[:index]]
    pairs += [(a[1:], b[:-1]) for a in draws for b in draws]
    for a, b in pairs:
        assert stats.chisquare(np.bincount(a * 7 + b, minlength=49)).pvalue > 1e-4


def spoiled(**changes):
    arguments = {"boards": np.array([MANUAL.board] * 300), "next_discs": 6, "moves_until_rise": 3}
    arguments = {
        name: np.array(each) for name, each in (arguments | {"columns": 0, "seeds": 0}).items()
    }
    for name, value in changes.items():
        given = np.broadcast_to(arguments[name], (300, *arguments[name].shape[1:])).astype(np.int64)
        given[277] = value
        arguments[name] = given
    return arguments


def with_cell(row, column, code):
    board = MANUAL.board.astype(int)
    board[row, column] = code
    return board


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"boards": with_cell(5, 0, 10)}, "not a code"),
        ({"boards": with_cell(5, 0, 264)}, "not a code"),
        ({"boards": with_cell(5, 0, -248)}, "not a code"),
        ({"boards": with_cell(0, 6, 8)}, "floats"),
        ({"boards": with_cell(5, 0, 2)}, "should already have popped"),
        ({"boards": 8}, "column is full"),
        ({"next_discs": 0}, "next disc"),
        ({"moves_until_rise": 6}, "until the rise"),
        ({"columns": 7}, "column must be"),
        ({"columns": -1}, "column must be"),
        ({"seeds": -1}, "seed"),
    ],
)
def test_a_bad_row_is_named(changes, message):
    arguments = spoiled(**changes)
    with pytest.raises(ValueError, match=f"In row 277, .*{message}"):
        d7.step(**arguments)
    with pytest.raises(ValueError, match=message):
        compiled_move(*(each[277] if each.ndim else each[()] for each in arguments.values()))


def test_wrong_shapes_and_types_are_refused():
    for name, value in (
        ("boards", MANUAL.board),
        ("boards", np.zeros((300, 7, 7))),
        ("columns", [0, 1]),
        ("columns", 0.5),
        ("seeds", None),
        ("seeds", 2**70),
    ):
        with pytest.raises((TypeError, ValueError), match=name):
            d7.step(**spoiled() | {name: value})
    assert d7.step(np.zeros((0, 7, 7), np.uint8), [], [], [], []).boards.shape == (0, 7, 7)
    with pytest.raises(ValueError, match="7 x 7"):
        compiled_move(np.zeros((2, 2), np.int64), 1, 1, 1, 1)
    with pytest.raises(TypingError, match="whole numbers"):
        compiled_move(MANUAL.board, 1, 1, 0.5, 1)
    for column, seed in ((7, 0), (True, 0), ("3", 0), (0, -1), (0, 2**63)):
        with pytest.raises((TypeError, ValueError), match="whole number"):
            MANUAL.play(column, seed)
    with pytest.raises(ValueError, match="is full"):
        d7.FIXTURES["near death"].play(0)


@given(
    st.binary(min_size=49, max_size=49),
    st.lists(st.integers(-(2**63), 2**63 - 1), min_size=4, max_size=4),
)
def test_nothing_crashes_the_interpreter(cells, numbers):
    with pytest.raises(ValueError, match="In row 0"):
        d7.step(np.frombuffer(cells, np.uint8).reshape(1, 7, 7) | 16, *numbers)
