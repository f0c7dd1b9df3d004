"""The controls that choose a game or a position."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from drop7kit import values
from drop7kit.arguments import whole_number
from drop7kit.cohorts.game import play, replay
from drop7kit.cohorts.listing import stored_policies
from drop7kit.cohorts.workspace import StoreChoice
from drop7kit.display.stepper.analysis import AnalysedGame
from drop7kit.display.widgets import Status, labelled, row, text_box
from drop7kit.policies.policy import Policy
from drop7kit.positions.files import read_positions
from drop7kit.positions.fixtures import FIXTURES
from drop7kit.positions.position import Position
from drop7kit.probes.playouts import FUTURE_SEEDS

_MOST_LISTED = 2000


class Sources(widgets.VBox):
    """`policy` plays new games. A stored game brings its own, if that can be rebuilt."""

    def __init__(
        self,
        status: Status,
        policy: Policy,
        seed: int,
        store: StoreChoice,
        show: Callable[[AnalysedGame], None],
    ) -> None:
        self._policy, self._store = policy, store
        self.seed = text_box("Seed", 170, f"{seed:#010x}")
        self.stored = status.watch(
            labelled(widgets.Dropdown, "Policy", 260), "reading the store", self._list_games
        )
        self.stored_game = labelled(widgets.Dropdown, "Game", 300)
        self.fixture = labelled(widgets.Dropdown, "Fixture", 210, options=list(FIXTURES))
        self.pasted = widgets.Textarea(
            placeholder="49 cells, then: next 6 rise 3", rows=1, layout={"width": "520px"}
        )
        self.file, self.number = (
            text_box("Path", 340, "", "positions.csv"),
            text_box("Position", 120, 1),
        )
        self._kinds: dict[str, tuple[list[Any], Callable[[], AnalysedGame]]] = {
            "seed": ([self.seed], self._from_seed),
            "stored game": ([self.stored, self.stored_game], self._from_store),
            "fixture": (
                [self.fixture],
                lambda: self._alone(
                    FIXTURES[self.fixture.value], f"Fixture '{self.fixture.value}'"
                ),
            ),
            "pasted position": (
                [self.pasted],
                lambda: self._alone(Position.parse(self.pasted.value), "Pasted position"),
            ),
            "file": ([self.file, self.number], self._from_file),
        }
        self.kind = labelled(widgets.Dropdown, "Open", 180, options=list(self._kinds))
        status.watch(self.kind, "reading the store", self._show_inputs)
        self.load = status.button(
            "Load",
            "playing and searching every move",
            lambda: show(self._kinds[self.kind.value][1]()),
            button_style="primary",
        )
        self._inputs = row(self.kind, self.seed, self.load)
        super().__init__([self._inputs])

    def _show_inputs(self) -> None:
        self._inputs.children = [self.kind, *self._kinds[self.kind.value][0], self.load]
        if self.kind.value == "stored game":
            self.stored.options = [(each.label, each) for each in stored_policies(self._store)]
            self.stored.index = 0 if self.stored.options else None
            self._list_games()

    def _list_games(self) -> None:
        if self.stored.value is None:
            raise ValueError("The store has no games")
        self.stored_game.options = [
            (f"{game.seed:#010x}: {game.score:,} in {game.moves} moves", (game.seed, game.columns))
            for game in self.stored.value.games().head(_MOST_LISTED).itertuples()
        ]
        self.stored_game.index = 0 if self.stored_game.options else None

    def _from_seed(self) -> AnalysedGame:
        game = play(self._policy, values.seed("Seed", self.seed.value))
        return AnalysedGame.of(game, self._policy, f"Seed {game.seed:#010x}")

    def _from_store(self) -> AnalysedGame:
        if self.stored_game.value is None:
            raise ValueError("There is no stored game to load")
        game, stored = replay(*self.stored_game.value), self.stored.value
        return AnalysedGame.of(
            game, stored.policy or self._policy, f"Seed {game.seed:#010x} of {stored.label}"
        )

    def _from_file(self) -> AnalysedGame:
        positions = read_positions(self.file.value.strip())
        number = whole_number(
            "Position", values.count("Position", self.number.value), 1, len(positions)
        )
        return self._alone(positions[number - 1], f"Position {number} of {len(positions):,}")

    def _alone(self, position: Position, title: str) -> AnalysedGame:
        return AnalysedGame.of_position(position, self._policy, FUTURE_SEEDS, title)
