"""One whole game, with its positions."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from drop7kit.arguments import seed_number, whole_number
from drop7kit.cohorts.playing import USUAL_OPENING, Opening, play_rows, replay_totals
from drop7kit.cohorts.seeds import DEFAULT_MAX_MOVES, MOST_MOVES, cohort_seeds, move_cap
from drop7kit.engine.constants import SIZE
from drop7kit.engine.lockstep import Turn
from drop7kit.engine.moves import HIDDEN_ROW, KEY_ROW, MOVE_ROWS
from drop7kit.engine.scripts import Script
from drop7kit.notices import brief_interrupt
from drop7kit.policies.function import FunctionPolicy, PolicyFunction, as_policy
from drop7kit.policies.policy import Policy
from drop7kit.positions.batch import to_positions
from drop7kit.positions.frames import Frame, Reveals, move_frames
from drop7kit.positions.position import Position


@dataclass(frozen=True, repr=False)
class Game:
    """`positions[i]` is the position in which `columns[i]` was played, which scored `points[i]`."""

    seed: int
    columns: tuple[int, ...]
    positions: tuple[Position, ...]
    points: tuple[int, ...]
    score: int
    moves: int
    rises: int
    board_clears: int
    wave_points: int
    clears: int
    reveals: int
    longest_chain: int
    occupancy: float
    censored: bool
    policy: Policy | PolicyFunction | None = field(compare=False)
    sources: tuple[Reveals, ...] = field(compare=False)  # of each move's reveals
    script: Script | None = field(compare=False)

    @property
    def title(self) -> str:
        """Its seed, or the name of its round."""
        return self.script.name if self.script else f"Seed {self.seed:#010x}"

    def frames(self, move: int) -> list[Frame]:
        """A move, counted from 0, wave by wave."""
        move = whole_number("move", move, 0, self.moves - 1)
        return move_frames(self.positions[move], self.columns[move], self.sources[move])

    def __repr__(self) -> str:
        ending = ", censored" if self.censored else ""
        name = self.title.removeprefix("Seed ")
        return f"<Game {name}: {self.score:,} points in {self.moves:,} moves{ending}>"


def play(
    policy: Policy | PolicyFunction,
    seed: int,
    max_moves: int = DEFAULT_MAX_MOVES,
    unseal: bool = False,
) -> Game:
    """Let a policy, or a function from a position to a column, play one seed. Returns the `Game`.

    It is cut off if it is alive after `max_moves`. `unseal` allows the study's sealed seeds.
    """
    [seed] = cohort_seeds(seed_number("seed", seed), 1, unseal)
    with brief_interrupt(lambda: "The game was not finished."):
        return play_on(as_policy(policy), seed, move_cap(max_moves), USUAL_OPENING)


def play_on(policy: Policy, seed: int, max_moves: int, opening: Opening) -> Game:
    """Let a policy finish a game whose opening is given."""
    [[row]] = play_rows(policy, [seed], max_moves, opening)
    given = policy.function if type(policy) is FunctionPolicy else policy
    return _game(seed, row["columns"], given, opening)


def replay(seed: int, columns: str | Iterable[int]) -> Game:
    """The game that these columns make, as digits or as numbers. It is censored if still alive."""
    if isinstance(columns, str):
        digits = "".join(columns.replace(",", " ").split()).removeprefix("c")
    elif isinstance(columns, Iterable):
        digits = "".join(str(whole_number("A column", each, 0, SIZE - 1)) for each in columns)
    else:
        raise TypeError(
            f"columns must be text such as '3204', or a list, not {columns!r}. "
            "Read a CSV with dtype={'columns': str}."
        )
    if stray := digits.lstrip("0123456"):
        raise ValueError(f"columns must be digits from 0 to 6, but there is a {stray[0]!r}")
    whole_number("The number of columns", len(digits), 1, MOST_MOVES)
    return _game(seed_number("seed", seed), digits, None)


def _game(
    seed: int, digits: str, policy: Policy | PolicyFunction | None, opening: Opening = USUAL_OPENING
) -> Game:
    turns: list[Turn] = []
    totals = replay_totals(
        [seed],
        [digits],
        lambda turn, _: turns.append(turn._replace(table=turn.table.copy())),
        opening,
    )
    table = np.hstack([turn.table for turn in turns])
    positions = to_positions(table, [turn.clock for turn in turns])
    last = len(turns) - 1
    if not totals.pop("legal")[0]:
        raise ValueError(
            f"Column {digits[last]} is full at move {last} of seed {seed:#010x}: {positions[last]}"
        )
    if len(turns) < len(digits):
        raise ValueError(
            f"Seed {seed:#010x} ends after {len(turns)} of these {len(digits)} columns. "
            "Do they belong to another seed?"
        )
    return Game(
        seed,
        tuple(map(int, digits)),
        tuple(positions),
        tuple(np.diff([*(int(turn.scores[0]) for turn in turns), totals["score"][0]]).tolist()),
        **{name: values.item() for name, values in totals.items()},
        policy=policy,
        sources=tuple(
            Reveals(key, hidden=tuple(hidden))
            for key, *hidden in table[[KEY_ROW, *range(HIDDEN_ROW, MOVE_ROWS)]].T.tolist()
        ),
        script=opening.script,
    )
