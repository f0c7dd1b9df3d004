"""Taking a list of moves through the rules of `rules.py`, all at once.

Chains differ in length, so moves advance a wave at a time, and those that go on are packed
together again. No lane waits for another's chain.

    land  ->  unsettled  -> a wave ->  unsettled  -> ...
      '---------------------------'----------------------->  settled  ->  the rise, if due

Real games, `step`, the search's samples and the vetoes' rollouts all come through here.
"""

from typing import NamedTuple

import numpy as np

from drop7kit.engine.board import (
    PLANES,
    Board,
    next_numbers,
    occupied,
    store_board,
)
from drop7kit.engine.constants import BOARD_CLEAR_POINTS, RISE_POINTS, SIZE
from drop7kit.engine.draws import Strata
from drop7kit.engine.move_lists import (
    BOARD_CLEARS_BITS,
    CLEARS_BITS,
    FATE_BITS,
    KEY_BITS,
    LIST_ROWS,
    MOVE_BITS,
    ORIGIN,
    POPPING,
    REVEALS_BITS,
    RISES_BITS,
    SAMPLE_BITS,
    TOTALS,
    WAVES_BITS,
    Lists,
    Moves,
    append,
    lanes_before,
    load_moves,
    read,
    unit,
)
from drop7kit.engine.rules import (
    RevealSource,
    Wave,
    drop,
    fallen,
    hit_covers,
    is_clear,
    is_full,
    poppers,
    poppers_among,
    rise,
    run_wave,
)
from drop7kit.engine.scripts import fall_hidden, hidden_board, raise_hidden
from drop7kit.simd.compiler import helper
from drop7kit.simd.lanes import (
    WORD_LANES,
    Lanes,
    cast,
    count_bits,
    lane_numbers,
    population,
    where,
    which,
)
from drop7kit.simd.memory import Integers, Table, load, store
from drop7kit.simd.packing import store_chosen

ALIVE, ENDED, ILLEGAL = range(3)  # a move's fate

NO_DISC = 0  # drop this to run a board's waves and nothing more

# A *stage log* has a column for each stage of one move: the board, then these rows.
STAGE, MARKED, STAGE_POINTS = range(PLANES, PLANES + 3)
LANDING, POPS, HITS, FALL, RISE = range(1, 6)


class Chance(NamedTuple):
    """How reveal values are drawn."""

    strata: Strata
    first_event: int
    forks: bool  # at its first reveal, a move of sample 0 becomes one move for each stratum


class Lengths(NamedTuple):
    settled: int
    unsettled: int


@helper
def land(
    lists: Lists,
    lengths: Lengths,
    board: Board,
    disc: Lanes,
    column: Lanes,
    origin: Lanes,
    chosen: int,
    stage_log: Table,
) -> Lengths:
    """Start the moves of the chosen lanes, leaving out those whose column is full.

    `stage_log` is None, or records the stages of a lone move.
    """
    board, landing = drop(board, disc, column)
    moving = Moves(board, landing & 0, origin)
    _record(stage_log, LANDING, moving.board, landing, moving.totals)
    chosen &= which((landing != 0) | (disc == NO_DISC))
    return _sort(lists, lengths, moving, poppers(board), chosen)


@helper
def finish(
    lists: Lists,
    lengths: Lengths,
    moves_until_rise: int,
    chance: Chance,
    stage_log: Table,
    wave_points: Integers,
    hidden: Integers,
) -> int:
    """Play out the moves that have landed. Returns how many are then in `lists.settled`.

    `wave_points` is None, or counts each move's points from waves apart from its score.
    `hidden` is None, or the numbers under the covers of a lone, scripted move.
    """
    rise_is_due = moves_until_rise == 1
    while True:  # once, or twice with a rise between
        while lengths.unsettled:
            moves, count = lists.unsettled, lengths.unsettled
            lists = Lists(lists.settled, lists.spare, moves, lists.forks)
            lengths = _run_wave(
                lists, lengths.settled, moves, count, chance, stage_log, wave_points, hidden
            )
        _judge(lists.settled, lengths.settled, not rise_is_due)
        if not rise_is_due:
            return lengths.settled
        _raise(lists.settled, lengths.settled, stage_log)
        raise_hidden(hidden, chance.strata)
        lengths = _sort_all(lists, Lengths(0, 0), lists.settled, lengths.settled)
        rise_is_due = False


@helper
def _sort(lists: Lists, lengths: Lengths, moving: Moves, popping: Lanes, chosen: int) -> Lengths:
    """Add each chosen lane to the settled moves, or if it has discs `popping` to the unsettled."""
    going_on = chosen & which(popping != 0)
    store_chosen(lists.unsettled, POPPING, lengths.unsettled, popping, going_on)
    return Lengths(
        append(lists.settled, lengths.settled, moving, chosen ^ going_on),
        append(lists.unsettled, lengths.unsettled, moving, going_on),
    )


@helper
def _sort_all(lists: Lists, lengths: Lengths, moves: Table, count: int) -> Lengths:
    """`moves` may be the settled list, which is then rewritten behind the point that is read."""
    for start in range(0, count, WORD_LANES):
        moving = load_moves(moves, start)
        lengths = _sort(lists, lengths, moving, poppers(moving.board), lanes_before(count, start))
    return lengths


@helper
def _run_wave(
    lists: Lists,
    settled: int,
    moves: Table,
    count: int,
    chance: Chance,
    stage_log: Table,
    wave_points: Integers,
    hidden: Integers,
) -> Lengths:
    """One wave of each of `moves`, which then joins a list. Only `settled` has any as yet."""
    lengths, forks = Lengths(settled, 0), 0
    for start in range(0, count, WORD_LANES):
        before, popping = load_moves(moves, start), _popping(moves, start, count)
        chosen = lanes_before(count, start)
        if chance.forks:  # those that do are left out, until the others are done
            forking = _is_forking(before, popping)
            store_chosen(lists.forks, 0, forks, lane_numbers(WORD_LANES) + start, which(forking))
            forks += population(which(forking))
            popping, chosen = where(forking, 0, popping), chosen ^ which(forking)
        after, wave = _one_wave(before, popping, chance, hidden)
        _record(stage_log, POPS, before.board, popping, wave.points)
        _record(stage_log, HITS, wave.before_fall, popping, wave.points & 0)
        _record(stage_log, FALL, wave.board, popping & 0, wave.points & 0)
        fall_hidden(hidden, chance.strata, popping)
        _count_wave(wave_points, moves, start, count, wave.points)
        lengths = _sort(lists, lengths, after, poppers(wave.board), chosen)
    if chance.forks:
        lengths = _fork(lists, lengths, moves, forks, chance)
    return lengths


@helper
def _popping(moves: Table, start: int, count: int) -> Lanes:
    in_use = lane_numbers(WORD_LANES) < count - start
    return where(in_use, load(moves, POPPING, start, WORD_LANES), 0)


@helper
def _is_forking(moving: Moves, popping: Lanes) -> Lanes:
    """Whether this wave has the first reveal of a move that still stands for all the samples."""
    is_whole = read(moving.totals, REVEALS_BITS) | read(moving.origin, SAMPLE_BITS) == 0
    return is_whole & (hit_covers(moving.board, popping)[1] != 0)


@helper
def _one_wave(
    moving: Moves, popping: Lanes, chance: Chance, hidden: Integers
) -> tuple[Moves, Wave]:
    board, totals, origin = moving
    source = RevealSource(
        cast(read(origin, KEY_BITS), np.uint32),
        cast(read(totals, REVEALS_BITS), np.uint32) + chance.first_event,
        cast(read(origin, SAMPLE_BITS), np.uint32),
        chance.strata,
        hidden_board(hidden),
    )
    wave = run_wave(board, popping, read(totals, WAVES_BITS) + 1, source)
    totals += count_bits(wave.revealed) << REVEALS_BITS.shift
    totals += count_bits(popping) << CLEARS_BITS.shift
    return Moves(wave.board, totals + unit(WAVES_BITS) + wave.points, origin), wave


@helper
def _fork(lists: Lists, lengths: Lengths, moves: Table, count: int, chance: Chance) -> Lengths:
    """Play the wave once in each sample, for the `count` moves in `lists.forks`.

    With seven strata, each sample reveals the numbers that follow those of the one before.
    """
    for at, move in enumerate(lists.forks[0, :count]):
        for row in range(LIST_ROWS):
            moves[row, at] = moves[row, move]
    for start in range(0, count, WORD_LANES):
        before, popping = load_moves(moves, start), _popping(moves, start, count)
        after, revealed = before, fallen(hit_covers(before.board, popping)[1], popping)
        discs = fallen(occupied(before.board), popping)
        for sample in range(chance.strata.number):
            origin = before.origin + sample * unit(SAMPLE_BITS)
            if sample and chance.strata.number == SIZE:
                after = Moves(next_numbers(after.board, revealed), after.totals, origin)
            else:
                after, _ = _one_wave(
                    Moves(before.board, before.totals, origin), popping, chance, None
                )
            next_popping = poppers_among(after.board, discs)
            lengths = _sort(lists, lengths, after, next_popping, lanes_before(count, start))
    return lengths


@helper
def _count_wave(wave_points: Integers, moves: Table, start: int, count: int, points: Lanes) -> None:
    if wave_points is not None:
        store(moves, POPPING, start, points)  # that row has been read, so it is free
        for at in range(start, min(start + WORD_LANES, count)):
            wave_points[read(moves[ORIGIN, at], MOVE_BITS)] += moves[POPPING, at]


@helper
def _judge(settled: Table, count: int, is_final: bool) -> None:
    """Reward the empty boards and, at the end of the move, end the games of the full ones."""
    for start in range(0, count, WORD_LANES):
        board, totals, _ = load_moves(settled, start)
        totals = where(
            is_clear(board), totals + unit(BOARD_CLEARS_BITS) + BOARD_CLEAR_POINTS, totals
        )
        if is_final:
            totals = where(is_full(board), totals | ENDED << FATE_BITS.shift, totals)
        store(settled, TOTALS, start, totals)


@helper
def _raise(moves: Table, count: int, stage_log: Table) -> None:
    for start in range(0, count, WORD_LANES):
        board, before, _ = load_moves(moves, start)
        board, rose = rise(board)
        totals = where(
            rose, before + unit(RISES_BITS) + RISE_POINTS, before | ENDED << FATE_BITS.shift
        )
        _record(stage_log, RISE, board, before & 0, read(totals, RISES_BITS) * RISE_POINTS)
        store_board(moves, start, board)
        store(moves, TOTALS, start, totals)


@helper
def _record(stage_log: Table, stage: int, board: Board, marked: Lanes, points: Lanes) -> None:
    if stage_log is not None:
        frame = 0
        while stage_log[STAGE, frame]:
            frame += 1
        store_board(stage_log, frame, board)
        store(stage_log, MARKED, frame, marked)
        store(stage_log, STAGE_POINTS, frame, points)
        stage_log[STAGE, frame] = stage
