import math

import numpy as np
import pytest
from helpers import as_plain, grid, positions, seeds
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from plain import game as plain
from plain import search as plain_search

import drop7kit as d7
from drop7kit.engine import moves
from drop7kit.engine.cells import unpack
from drop7kit.engine.draws import MOST_STRATA, REVEAL_DOMAIN, sampled_discs
from drop7kit.engine.rules import points_per_disc
from drop7kit.positions.batch import Batch
from drop7kit.positions.frames import Reveals, move_frames
from drop7kit.simd.lanes import WORD_LANES
from drop7kit.simd.memory import load, store
from drop7kit.simd.packing import store_chosen

COUNTS = ("points", "reveals", "clears", "waves", "rises", "board_clears", "wave_points")


@given(st.lists(positions(), min_size=1, max_size=6), st.integers(1, 5), seeds, st.integers(1, 32))
def test_a_table_of_moves_equals_the_plain_rules(batch, clock, seed, strata):
    cases = [(position, column) for position in batch for column in position.legal_columns]
    table = np.zeros((moves.MOVE_ROWS, len(cases)), np.uint64)
    table[:5] = Batch.of(position for position, _ in cases).table
    table[moves.COLUMN_ROW] = [column for _, column in cases]
    table[moves.KEY_ROW], table[moves.SAMPLE_ROW] = (
        seed ^ REVEAL_DOMAIN,
        np.arange(len(cases)) % strata,
    )
    moves.play_moves(table, clock, strata, 0)
    for index, (position, column) in enumerate(cases):
        board, disc, _ = as_plain(position)
        move, _ = plain_search.sampled_step(
            board, disc, clock, column, seed, index % strata, strata
        )
        assert (unpack(table)[index] == grid(move.board)).all()
        assert table[moves.FATE_ROW, index] == move.ended
        for name in COUNTS:
            assert table[getattr(moves, f"{name.upper()}_ROW"), index] == getattr(move, name)


def test_a_move_in_a_long_table_is_as_it_is_alone():
    games = d7.run_cohort(d7.RandomColumn(), 0, 40, store=False)
    boards = d7.probes.game_positions(games).table
    table = np.zeros((moves.MOVE_ROWS, boards.shape[1]), np.uint64)
    table[:5], table[moves.KEY_ROW] = boards[:5], np.arange(boards.shape[1])
    table[moves.COLUMN_ROW] = table[moves.KEY_ROW] % 7
    alone = [table[:, [index]].copy() for index in range(table.shape[1])]
    for each in (table, *alone):
        moves.play_moves(each, 1, 7, 0)
    assert table.shape[1] > 1024
    assert set(table[moves.FATE_ROW]) == {0, 1, 2}
    np.testing.assert_array_equal(table, np.hstack(alone))


@given(st.integers(0, 2**WORD_LANES - 1), st.integers(0, 9))
def test_the_chosen_lanes_are_packed_in_order(chosen, start):
    table = np.arange(80, dtype=np.uint64).reshape(2, 40)
    pack_first_row(table, start, chosen)
    kept = [lane for lane in range(WORD_LANES) if chosen >> lane & 1]
    assert table[1, : start + len(kept)].tolist() == [*range(40, 40 + start), *kept]


@njit
def pack_first_row(table, start, chosen):
    store_chosen(table, 1, start, load(table, 0, 0, WORD_LANES), chosen)


@given(seeds, st.integers(1, MOST_STRATA), st.integers(0, 64_000))
def test_stratified_draws_equal_the_formula_in_doubles(seed, strata, event):
    samples = np.unique(np.linspace(0, strata - 1, 40).astype(int)).tolist()
    expected = [plain_search.stratified_disc(seed, sample, strata, 0, event) for sample in samples]
    assert sampled_discs(seed, samples, strata, event).tolist() == expected


def test_points_are_exact_for_every_possible_wave():
    @njit
    def score(table):
        for start in range(0, table.shape[1], WORD_LANES):
            store(table, 0, start, points_per_disc(load(table, 0, start, WORD_LANES)))

    table = np.arange(109, dtype=np.uint32)[None]
    score(table)
    assert table[0].tolist() == [math.isqrt(49 * wave**5) for wave in range(109)]


@given(seeds, st.sampled_from([d7.RandomColumn(), d7.LowestColumn(), d7.Expectimax(1)]))
def test_seeded_games_follow_the_plain_rules(seed, policy):
    game = d7.play(policy, seed)
    board, played = ((8,),) * 7, []
    for number, (position, column) in enumerate(zip(game.positions, game.columns, strict=True)):
        disc, clock = plain.seeded_disc(seed, number), 5 - number % 5
        assert as_plain(position) == (board, disc, clock)
        assert d7.Position.parse(str(position)) == position  # nothing floats, nothing should pop
        played.append(plain.play(board, disc, clock, column, plain.seeded_reveals(seed, number)))
        frames, board = game.frames(number), played[-1].board
        assert (frames[-1].board == grid(board)).all()
        assert sum(frame.points for frame in frames) == played[-1].points
    assert [move.ended for move in played] == [False] * (game.moves - 1) + [True]
    assert game.points == tuple(move.points for move in played)
    assert game.score == sum(game.points)
    assert game.score == 17_000 * game.rises + 70_000 * game.board_clears + game.wave_points
    for name in ("clears", "reveals", "rises", "board_clears", "wave_points"):
        assert getattr(game, name) == sum(getattr(move, name) for move in played)
    assert game.longest_chain == max(move.waves for move in played)
    assert game.occupancy == pytest.approx(np.mean([each.occupancy for each in game.positions]))


@given(seeds)
def test_moves_that_reveal_nothing_mirror(seed):
    game = d7.play(d7.RandomColumn(), seed)
    for move, position in enumerate(game.positions):
        frames = game.frames(move)
        if not any(frame.revealed for frame in frames):
            mirrored = move_frames(position.mirrored(), 6 - game.columns[move], Reveals(0))
            assert (mirrored[-1].board[:, ::-1] == frames[-1].board).all()


def test_clearing_the_board_on_a_rise_move_pays_both():
    frames = move_frames(d7.Position.parse("0" * 49 + " next 1 rise 1"), 3, Reveals(0))
    assert [frame.points for frame in frames] == [0, 7, 70_000, 17_000]


def test_a_game_alive_at_its_cap_is_censored_and_one_that_dies_on_it_is_not():
    whole = d7.play(d7.LowestColumn(), 5)
    assert d7.play(d7.LowestColumn(), 5, whole.moves - 1).censored
    assert not d7.play(d7.LowestColumn(), 5, whole.moves).censored


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("37", "digits from 0 to 6"),
        ([3, 9], "from 0 to 6"),
        ("", "number of columns"),
        ("3" * 40, "ends after|is full"),
    ],
)
def test_replay_refuses_bad_columns(columns, message):
    with pytest.raises(ValueError, match=message):
        d7.replay(1, columns)
