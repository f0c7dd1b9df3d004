"""The controls that choose a game or a position."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ipywidgets as widgets

from drop7kit import values
from drop7kit.cohorts.game import replay
from drop7kit.cohorts.listing import stored_policies
from drop7kit.cohorts.seeds import cohort_seeds
from drop7kit.cohorts.workspace import StoreChoice
from drop7kit.display.stepper.analysis import AnalysedGame
from drop7kit.display.widgets import Status, classed, count_in, labelled, row, text_box
from drop7kit.display.worker import Report
from drop7kit.policies.policy import Policy
from drop7kit.positions.files import read_positions
from drop7kit.positions.fixtures import FIXTURES
from drop7kit.positions.position import Position

BY_HAND, _STORED = "seed, to play myself", "stored game"
_MOST_LISTED = 2000

Loader = Callable[[Policy, Report], AnalysedGame]


class Sources(widgets.VBox):
    """Each kind of source has its inputs, and a way to load given the policy that is on show."""

    def __init__(
        self, status: Status, seed: int, store: StoreChoice, load: Callable[[], None]
    ) -> None:
        self._store = store
        self.seed = text_box("Seed", 170, f"{seed:#010x}")
        self.stored = status.watch(labelled(widgets.Dropdown, "Policy", 250), self._list_games)
        self.stored_game = labelled(widgets.Dropdown, "Game", 310)
        self.fixture = labelled(widgets.Dropdown, "Fixture", 210, options=list(FIXTURES))
        self.pasted = widgets.Textarea(
            placeholder="49 cells, then: next 6 rise 3",
            rows=1,
            continuous_update=False,
            layout={"width": "520px"},
        )
        self.file = text_box("Path", 340, "", "positions.csv")
        self.number = text_box("Position", 120, 1)
        self._kinds: dict[str, tuple[list[Any], Loader]] = {
            "seed": ([self.seed], lambda policy, report: self._opening(policy).played_on(report)),
            BY_HAND: ([self.seed], lambda policy, _: self._opening(policy)),
            _STORED: ([self.stored, self.stored_game], self._from_store),
            "fixture": ([self.fixture], self._from_fixture),
            "pasted position": ([self.pasted], self._from_pasted),
            "file": ([self.file, self.number], self._from_file),
        }
        self.kind = labelled(widgets.Dropdown, "Open", 205, options=list(self._kinds))
        status.watch(self.kind, self._show_inputs)
        self.load = status.button("Load", load, button_style="primary")
        self._inputs = classed(row(self.kind, self.seed, self.load), "form")
        super().__init__([self._inputs])

    @property
    def loader(self) -> Loader:
        return self._kinds[self.kind.value][1]

    def _show_inputs(self) -> None:
        self._inputs.children = [self.kind, *self._kinds[self.kind.value][0], self.load]
        if self.kind.value == _STORED:
            self.stored.options = [(each.label, each) for each in stored_policies(self._store)]
            self.stored.index = 0 if self.stored.options else None
            self._list_games()

    def _list_games(self) -> None:
        self.stored_game.options = []  # never one policy's games under another's name
        if self.stored.value is None:
            raise ValueError("The store has no games")
        self.stored_game.options = [
            (f"{game.seed:#010x}: {game.score:,} in {game.moves} moves", (game.seed, game.columns))
            for game in self.stored.value.games().head(_MOST_LISTED).itertuples()
        ]
        self.stored_game.index = 0 if self.stored_game.options else None

    def _opening(self, policy: Policy) -> AnalysedGame:
        seed = values.seed("Seed", self.seed.value)
        try:
            cohort_seeds(seed, 1)
        except ValueError:  # its advice is about an argument, which has no control here
            raise ValueError(f"Seed {seed:#010x} is sealed by the study. Choose another.") from None
        return AnalysedGame.unplayed(f"Seed {seed:#010x}", policy, None, seed)

    def _from_store(self, policy: Policy, _: Report) -> AnalysedGame:
        if self.stored_game.value is None:
            raise ValueError("There is no stored game to load")
        stored = self.stored.value
        game = replace(replay(*self.stored_game.value), policy=stored.policy)
        name = f"Seed {game.seed:#010x}{'' if stored.policy else f' of {stored.label}'}"
        return AnalysedGame(game, name, stored.policy or policy, stored.policy)

    def _from_fixture(self, policy: Policy, _: Report) -> AnalysedGame:
        name = self.fixture.value
        return AnalysedGame.unplayed(f"Fixture '{name}'", policy, FIXTURES[name])

    def _from_pasted(self, policy: Policy, _: Report) -> AnalysedGame:
        return AnalysedGame.unplayed("Pasted position", policy, Position.parse(self.pasted.value))

    def _from_file(self, policy: Policy, _: Report) -> AnalysedGame:
        if not self.file.value.strip():
            raise ValueError("Path must name a file of positions")
        positions = read_positions(self.file.value.strip())
        number = count_in(self.number, 1, len(positions))
        name = f"Position {number:,} of {len(positions):,}"
        return AnalysedGame.unplayed(name, policy, positions[number - 1])
