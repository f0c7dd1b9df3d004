"""The stepper's frame: the game, the board, and tabs that each look at the cursor."""

from dataclasses import replace
from functools import partial
from html import escape
from typing import Any

import ipywidgets as widgets

from drop7kit.arguments import whole_number
from drop7kit.cohorts.game import Game, play
from drop7kit.cohorts.seeds import COHORT_A
from drop7kit.cohorts.workspace import StoreChoice
from drop7kit.display.boards import values_picture
from drop7kit.display.stepper.analysis import AnalysedGame
from drop7kit.display.stepper.cursor import Cursor
from drop7kit.display.stepper.move_tab import MoveTab
from drop7kit.display.stepper.playout_tab import PlayoutTab
from drop7kit.display.stepper.sources import Sources
from drop7kit.display.stepper.timeline import timeline_svg
from drop7kit.display.stepper.tree_tab import TreeTab
from drop7kit.display.stepper.veto_tab import VetoTab
from drop7kit.display.stepper.what_if_tab import WhatIfTab
from drop7kit.display.widgets import Panel, Status, row
from drop7kit.engine.constants import SIZE
from drop7kit.policies.expectimax import REFERENCE
from drop7kit.policies.function import PolicyFunction, as_policy
from drop7kit.policies.policy import Policy
from drop7kit.positions.picture import CELL, MARGIN, WIDTH
from drop7kit.positions.position import Position, require_legal
from drop7kit.probes.playouts import FUTURE_SEEDS

_MOST_UNDOS = 20


class Stepper(Panel):
    """An analysis board for a game or a position.

    `policy` is by default the game's own, or else the reference search. `move` is where to begin.
    """

    def __init__(
        self,
        game: Game | Position | None = None,
        policy: Policy | PolicyFunction | None = None,
        move: int = 0,
        store: StoreChoice = True,
    ) -> None:
        if not isinstance(game, Game | Position | None):
            raise TypeError(
                f"game must be from play or replay, or a Position, not {type(game).__name__}"
            )
        player = as_policy(policy or getattr(game, "policy", None) or REFERENCE)
        if isinstance(game, Position):
            analysed = AnalysedGame.of_position(game, player, FUTURE_SEEDS, "Position")
        else:
            game = game or play(player, COHORT_A)
            analysed = AnalysedGame.of(game, player, f"Seed {game.seed:#010x}")
        self.cursor = Cursor.at(analysed, whole_number("move", move, 0, analysed.game.moves - 1))
        self._earlier: list[Cursor] = []

        self.status = Status()
        self.sources = Sources(
            self.status, player, analysed.game.seed, store, lambda new: self._open(new, 0)
        )
        self.heading, self.timeline = widgets.HTML(), widgets.HTML()
        navigation = self._navigation()
        sides = row(self._board_side(), self._tab_side(), align_items="flex-start")
        super().__init__(self.sources, self.heading, self.timeline, navigation, self.status, sides)
        self.status.guarded("drawing", lambda: self.go(self.cursor))(None)

    @property
    def position(self) -> Position:
        """The position on the board, for use in other cells."""
        return self.cursor.node.position

    def _navigation(self) -> Any:
        def to(text: str, target: Any) -> Any:
            return self.status.button(text, "searching", lambda: self._go_to(target()))

        self.slider = widgets.IntSlider(
            continuous_update=False, layout={"flex": "1", "min_width": "160px"}
        )
        self.status.watch(self.slider, "searching", lambda: self._go_to(self.slider.value))
        self.player = widgets.Play(interval=800, show_repeat=False)
        self.status.watch(self.player, "searching", lambda: self._go_to(self.player.value))
        self.buttons = {
            "first": to("First", lambda: 0),
            "back": to("◂ Back", lambda: self.cursor.move - 1),
            "next": to("Next ▸", lambda: self.cursor.move + 1),
            "last": to("Last", lambda: self.cursor.analysed.game.moves),
            "close": to("○ Next close", lambda: self._next_of(self.cursor.analysed.close)),
            "dangerous": to(
                "▼ Next dangerous", lambda: self._next_of(self.cursor.analysed.dangerous)
            ),
            "overruled": to("◆ Next", lambda: self._next_of(self.cursor.analysed.overruled)),
        }
        buttons = list(self.buttons.values())
        return row(*buttons[:4], self.player, self.slider, *buttons[4:])

    def _board_side(self) -> Any:
        self.board = widgets.HTML(layout={"margin": "0"})
        size = {"width": f"{CELL - 2}px", "margin": "3px 1px"}
        self.columns = [
            self.status.button(
                str(column),
                "searching",
                partial(self._select, column),
                layout=size,
                tooltip=f"Select column {column}",
            )
            for column in range(SIZE)
        ]
        self.branch = self.status.button("", "playing on and searching every move", self._branch)
        self.undo = self.status.button(
            "Undo", "drawing", self._undo, tooltip="Back to the game before"
        )
        self.notation = widgets.HTML()
        selectors = widgets.HBox(self.columns, layout={"padding": f"0 {MARGIN}px"})
        selectors.add_class("d7-columns")
        layout = {
            "width": f"{WIDTH}px",
            "flex": "none",
            "margin": "0 10px 0 2px",
            "overflow": "hidden",
        }
        return widgets.VBox(
            [self.board, selectors, row(self.branch, self.undo), self.notation], layout=layout
        )

    def _tab_side(self) -> Any:
        status = self.status
        self.tree, self.watch, self.what_if = (
            TreeTab(status, self.go),
            MoveTab(status),
            WhatIfTab(status),
        )
        self.playouts, self.veto = PlayoutTab(status), VetoTab(status)
        tabs = self.tree, self.watch, self.what_if, self.playouts, self.veto
        self.tabs = widgets.Tab(
            tabs, titles=[tab.title for tab in tabs], layout={"flex": "1", "min_width": "440px"}
        )
        # The other tabs are about the game's own position, so they leave the trail.
        self.tabs.observe(
            status.guarded("drawing", lambda: self.go(self.cursor.up_to(0))), "selected_index"
        )
        return self.tabs

    def _go_to(self, move: int) -> None:
        self.go(Cursor.at(self.cursor.analysed, move))

    def _next_of(self, moves: list[int]) -> int:
        """After the last, it goes round to the first."""
        return next(
            (move for move in moves if move > self.cursor.move),
            moves[0] if moves else self.cursor.move,
        )

    def _select(self, column: int) -> None:
        self.go(replace(self.cursor, column=require_legal(self.position, column)))

    def _branch(self) -> None:
        cursor = self.cursor.up_to(0)
        self._open(cursor.analysed.branch(cursor.move, cursor.column), cursor.move + 1)

    def _open(self, analysed: AnalysedGame, move: int) -> None:
        self._earlier = [*self._earlier, self.cursor.up_to(0)][-_MOST_UNDOS:]
        self.go(Cursor.at(analysed, move))

    def _undo(self) -> None:
        if self._earlier:
            self.go(self._earlier.pop())

    def go(self, cursor: Cursor) -> None:
        """Move the cursor and redraw. Only the open tab does any work."""
        self.cursor = cursor
        self._draw_game(cursor)
        self._draw_board(cursor)
        self.tabs.children[self.tabs.selected_index or 0].show(cursor)

    def _draw_game(self, cursor: Cursor) -> None:
        analysed, game, move = cursor.analysed, cursor.analysed.game, cursor.move
        result = (
            f"{game.score:,} points in {game.moves} moves{', still alive' * game.censored}. "
            * (game.moves > 1)
        )
        choice, played = cursor.root.decision.column, game.columns[move]
        played_instead = f", but column {played} was played" * (played != choice)
        self.heading.value = (
            f'<span class="tex2jax_ignore">{escape(analysed.title)}. {result}<b>Move {move}:</b> '
            f"{escape(analysed.search.label)} chooses column {choice}{played_instead}.</span>"
        )
        self.timeline.value = timeline_svg(analysed, move) if game.moves > 1 else ""
        for control in (self.slider, self.player):
            control.max = game.moves - 1
            control.value = move
        for name in ("close", "dangerous", "overruled"):
            self.buttons[name].disabled = not getattr(analysed, name)
        self.buttons["overruled"].tooltip = f"Next move marked: {analysed.overruled_name}"
        self.undo.disabled = not self._earlier

    def _draw_board(self, cursor: Cursor) -> None:
        node = cursor.node
        if node.depth:
            self.board.value = values_picture(
                node.position, node.decision.column, node.decision.values, node.death_chances
            ).svg
        else:
            self.board.value = node.position.svg()
        for column, button in enumerate(self.columns):
            is_selected = column == cursor.column and node.depth > 0
            button.disabled = not node.depth or column not in node.position.legal_columns
            button.description, button.button_style = (
                (f"[{column}]", "primary") if is_selected else (str(column), "")
            )
        self.branch.description = f"Play column {cursor.up_to(0).column} and go on"
        self.branch.disabled = bool(cursor.trail)
        style = "user-select:all;overflow-wrap:anywhere;font-size:11px;cursor:copy"
        self.notation.value = (
            f'<code class="d7-position" style="{style}" title="Click to select, then copy">'
            f"{node.position}</code>"
        )
