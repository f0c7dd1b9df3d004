"""Playing seeds with a policy and replaying columns. Both give rows: a dict for each game."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.cascade import ILLEGAL
from drop7kit.engine.lockstep import GAME, SEED, Finished, Start, Turn, play_in_lockstep
from drop7kit.engine.moves import COLUMN_ROW, FATE_ROW
from drop7kit.engine.scripts import Script
from drop7kit.policies.policy import ChoiceError, Choices, Policy
from drop7kit.positions.batch import Batch, to_positions
from drop7kit.positions.position import Position

Row = dict[str, Any]
Games = dict[str, NDArray[Any]]  # many games, in a fraction of the memory: an array for each field

# What replaying a game's columns gives back, and a row's fields in order.
COUNTS = (
    "score",
    "moves",
    "rises",
    "board_clears",
    "wave_points",
    "clears",
    "reveals",
    "longest_chain",
)
FIELDS = ("seed", "max_moves", *COUNTS, "occupancy", "censored", "columns")

_KINDS = {"occupancy": float, "censored": bool, "columns": object}
_ZERO = ord("0")
_REPLAYS_AT_ONCE = 1024


class PolicyError(ValueError):
    """A policy raised, or chose an illegal column."""


class Opening(NamedTuple):
    """Where games begin, and any columns that are played before the policy is asked."""

    position: Position | None = None
    columns: tuple[int, ...] = ()
    script: Script | None = None


USUAL_OPENING = Opening()


def as_games(rows: Sequence[Row], counters: tuple[str, ...] = ()) -> Games:
    return {
        name: np.array([row[name] for row in rows], _KINDS.get(name, np.int64))
        for name in (*FIELDS, *counters)
    }


def as_rows(fields: Mapping[str, list[Any]]) -> Iterator[Row]:
    return (dict(zip(fields, each, strict=True)) for each in zip(*fields.values(), strict=True))


def some_games(games: Games, chosen: NDArray[Any]) -> Games:
    return {name: values[chosen] for name, values in games.items()}


def play_rows(
    policy: Policy, seeds: Sequence[int], max_moves: int, opening: Opening = USUAL_OPENING
) -> Iterator[list[Row]]:
    """Play the seeds together, and yield games as they end."""
    played = np.empty((64, len(seeds)), np.uint8)
    counts = np.zeros((len(policy.counters), len(seeds)), np.int64)

    def choose(turn: Turn) -> NDArray[np.intp]:
        nonlocal played
        if turn.move < len(opening.columns):
            choices = Choices(np.full(turn.table.shape[1], opening.columns[turn.move]))
        else:
            choices = _ask(policy, turn, opening.script)
        if turn.move == len(played):
            played = np.vstack([played, played])
        games = turn.table[GAME].view(np.int64)
        played[turn.move, games] = choices.columns + _ZERO
        if choices.counts is not None:
            counts[:, games] += choices.counts
        return choices.columns

    for finished in play_in_lockstep(
        seeds, max_moves, choose, _start_at(opening.position), opening.script
    ):
        games = finished.games
        fields = {
            "seed": finished.table[SEED].tolist(),
            "max_moves": [max_moves] * len(games),
            **{name: values.tolist() for name, values in finished.totals().items()},
            "columns": [each.tobytes().decode() for each in played[: finished.moves, games].T],
            **dict(zip(policy.counters, counts[:, games].tolist(), strict=True)),
        }
        yield list(as_rows(fields))


def _start_at(position: Position | None) -> Start | None:
    return Start(Batch.of([position]).table, position.moves_until_rise) if position else None


def _ask(policy: Policy, turn: Turn, script: Script | None) -> Choices:
    try:
        return policy.choose(turn.table, turn.clock)
    except ChoiceError as error:
        [position] = to_positions(turn.table[:, [error.index]], turn.clock)
        game = script.name if script else f"seed {turn.table[SEED, error.index]:#010x}"
        raise PolicyError(
            f"The policy {policy.label} failed on {game}, "
            f"move {turn.move}, in the position {position}: {error}"
        ) from error.__cause__


def replay_totals(
    seeds: Sequence[int],
    columns: Sequence[str],
    watch: Callable[[Turn, NDArray[Any]], None] | None = None,
    opening: Opening = USUAL_OPENING,
) -> dict[str, NDArray[Any]]:
    """Each game's totals, from at least one digit of 0 to 6 each. There must be a game.

    A game stops early if it ends, or if it meets a full column; `legal` is then false. `watch` sees
    each turn, with its columns filled in, and the indexes of the games that are in it.
    """
    lengths = np.array([len(each) for each in columns])
    digits = np.frombuffer("".join(columns).encode(), np.uint8) - _ZERO
    starts, all_seeds = lengths.cumsum() - lengths, np.array(seeds, np.uint64)
    totals: dict[str, NDArray[Any]] = {}
    # Games of like length go together, so that the lanes stay full. Unless the sort is stable, the
    # order of equals depends on the processor.
    order = lengths.argsort(kind="stable")
    for block in np.array_split(order, -(-len(lengths) // _REPLAYS_AT_ONCE)):

        def choose(turn: Turn, block: NDArray[Any] = block) -> NDArray[Any]:
            games = block[turn.table[GAME].view(np.int64)]
            turn.table[COLUMN_ROW] = digits[starts[games] + turn.move]
            if watch:
                watch(turn, games)
            return turn.table[COLUMN_ROW]

        for finished in play_in_lockstep(
            all_seeds[block], lengths[block], choose, _start_at(opening.position), opening.script
        ):
            for name, values in _with_legality(finished).items():
                if name not in totals:
                    totals[name] = np.empty(len(lengths), values.dtype)
                totals[name][block[finished.games]] = values
    return totals


def _with_legality(finished: Finished) -> dict[str, NDArray[Any]]:
    return finished.totals() | {"legal": finished.table[FATE_ROW] != ILLEGAL}


def in_batches(seeds: Sequence[int], at_once: int, workers: int) -> list[Sequence[int]]:
    """Equal batches of at most `at_once` seeds, and as many for one worker as for another."""
    rounds = -(-len(seeds) // (at_once * workers))
    size = -(-len(seeds) // (rounds * workers))
    return [seeds[first : first + size] for first in range(0, len(seeds), size)]
