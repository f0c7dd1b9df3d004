"""What the stepper knows about the game on its board. It has no widgets."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, groupby
from typing import Self

from drop7kit.cohorts.game import Game, play_on
from drop7kit.cohorts.playing import Opening
from drop7kit.cohorts.seeds import DEFAULT_MAX_MOVES
from drop7kit.display.tables import digest
from drop7kit.display.worker import Report
from drop7kit.policies.baselines import FirstLegal
from drop7kit.policies.expectimax import REFERENCE, Expectimax
from drop7kit.policies.policy import Choices, Policy, playable
from drop7kit.policies.selective import STRATA, SelectiveSearch
from drop7kit.policies.vetoes.veto import Veto
from drop7kit.positions.position import Position, require_legal
from drop7kit.probes.playouts import FUTURE_SEEDS
from drop7kit.simd.memory import Table
from drop7kit.statistics.luck import Luck, move_luck
from drop7kit.statistics.opinions import Judge, Opinion, opinion_of
from drop7kit.statistics.replayed import replayed_game
from drop7kit.threads import map_in_threads, worker_count

_SPELT_OUT = 6  # a longer run of the user's columns is named by its digest


@dataclass(frozen=True, eq=False)
class AnalysedGame:
    """A game, who played it, and what searches have said of its positions so far.

    In an *open* game the last move has not been played: its column only holds the place.
    """

    game: Game
    name: str
    policy: Policy  # it plays on from here, and its values are shown if it has any
    player: Policy | None = None  # None if that is unknown, or if nobody has played yet
    given_judge: Judge | None = None
    start: Position | None = None  # None for the seed's own opening
    yours: tuple[int, ...] = ()  # the moves that the user made
    is_open: bool = False
    opinions: dict[Judge, dict[Position, Opinion]] = field(default_factory=dict)
    luck: list[Luck] = field(default_factory=list, init=False)  # empty until it has been found

    @classmethod
    def unplayed(
        cls, name: str, policy: Policy, position: Position | None, seed: int = FUTURE_SEEDS
    ) -> Self:
        """A position, or the seed's opening. The seed deals the reveals and the later discs."""
        if position:
            playable(position)
        game = play_on(FirstLegal(), seed, 1, Opening(position))
        return cls(game, name, policy, start=position, is_open=True)

    def with_move(self, move: int, column: int) -> Self:
        """The game up to this move and the user's column there. It is open, unless that ends it."""
        columns = (*self.game.columns[:move], require_legal(self.game.positions[move], column))
        game = play_on(
            FirstLegal(), self.game.seed, move + 2, Opening(self.start, columns, self.game.script)
        )
        yours = (*(each for each in self.yours if each < move), move)
        return replace(self, game=game, yours=yours, is_open=game.moves > len(columns))

    def played_on(self, report: Report) -> Self:
        """The policy finishes an open game."""
        if not self.is_open:
            return self
        numbers, opening = count(), Opening(self.start, self.game.columns[:-1], self.game.script)
        counted = _Counted(self.policy, lambda: report(next(numbers), None))
        game = play_on(counted, self.game.seed, self.played + DEFAULT_MAX_MOVES, opening)
        is_first_player = self.played == len(self.yours)
        player = self.policy if is_first_player else self.player
        return replace(self, game=replace(game, policy=player), player=player, is_open=False)

    @property
    def played(self) -> int:
        return self.game.moves - self.is_open

    @cached_property
    def tree(self) -> Expectimax:
        """The policy's own full-width search, or else the one most like it."""
        if isinstance(self.policy, SelectiveSearch):
            return Expectimax(3, STRATA, leaf=self.policy.guide)
        return self.policy if isinstance(self.policy, Expectimax) else REFERENCE

    @property
    def search(self) -> Judge:
        """Whose values stand under the board."""
        return self.policy if isinstance(self.policy, SelectiveSearch) else self.tree

    @cached_property
    def judge(self) -> Judge:
        """No search finds fault with itself, so a selective one is judged by a heavier one."""
        if self.given_judge:
            return self.given_judge
        if not isinstance(self.search, SelectiveSearch):
            return SelectiveSearch()
        if self.search.guide is not self.search.leaf:  # a small leaf cannot judge a large one
            return SelectiveSearch(effort=4, leaf=self.search.leaf)
        return SelectiveSearch(depth=5, effort=4)

    @property
    def has_player(self) -> bool:
        """Whether any move is not the user's."""
        return self.played > len(self.yours)

    def is_second_opinion(self, search: Judge) -> bool:
        """A veto's own search is the reference. Until a policy has played, nobody comes first."""
        player = self.player if self.has_player else self.policy
        return search != (REFERENCE if isinstance(player, Veto) else player)

    def label(self, search: Judge) -> str:
        return f"{'Second opinion: ' * self.is_second_opinion(search)}{search.label}"

    @cached_property
    def title(self) -> str:
        """It names each of the user's moves, so that different games have different titles."""
        player = self.player.label if self.player else "an unknown policy"
        runs = groupby(enumerate(self.yours), lambda pair: pair[1] - pair[0])
        changes = " and ".join(self._run([move for _, move in run]) for _, run in runs)
        parts = self.name, f"played by {player}" * self.has_player, changes and f"with {changes}"
        is_taken_over = (
            self.yours and self.played > self.yours[-1] + 1 and self.policy != self.player
        )
        ending = f"played on by {self.policy.label}" if is_taken_over else ""
        return ", ".join(filter(None, (*parts, ending)))

    def _run(self, moves: list[int]) -> str:
        columns = " ".join(str(self.game.columns[move]) for move in moves)
        if len(moves) == 1:
            return f"your column {columns} at move {moves[0]}"
        if len(moves) <= _SPELT_OUT:
            return f"your columns {columns} from move {moves[0]}"
        return f"your moves {moves[0]} to {moves[-1]} (#{digest(columns)})"

    def known(self, search: Judge) -> dict[Position, Opinion]:
        """The opinions that this search has given. A game's branches share them."""
        return self.opinions.setdefault(search, {})

    def opinion(self, search: Judge, position: Position, workers: int | None = 1) -> Opinion:
        known = self.known(search)
        if position not in known:
            known[position] = opinion_of(search, position, workers)
        return known[position]

    def analyse(self, report: Report) -> None:
        """Find the luck, and then every search's opinion of every move."""
        if not self.luck:
            self.luck.append(move_luck(replayed_game(self.game).moves))
        searches, done = dict.fromkeys([self.search, self.tree, self.judge]), count(1)
        positions = [
            position
            for position in self.game.positions[: self.played]
            if any(position not in self.known(search) for search in searches)
        ]

        def analyse_move(position: Position) -> None:
            for search in searches:
                self.opinion(search, position)
            report(next(done), len(positions))

        map_in_threads(analyse_move, positions, max(worker_count(None) - 1, 1))  # one is for clicks


@dataclass(frozen=True)
class _Counted(Policy):
    """A policy that says when it makes a move."""

    policy: Policy
    tick: Callable[[], None]

    def choose(self, positions: Table, clock: int) -> Choices:
        self.tick()
        return self.policy.choose(positions, clock)._replace(counts=None)

    @property
    def label(self) -> str:
        return self.policy.label
