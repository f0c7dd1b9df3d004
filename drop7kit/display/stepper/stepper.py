"""The stepper's frame: it holds the cursor, and keeps every part in step with it."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import ipywidgets as widgets

from drop7kit.arguments import whole_number
from drop7kit.cohorts.game import Game, play, play_on, replay
from drop7kit.cohorts.listing import find_stored, load_games
from drop7kit.cohorts.playing import Opening
from drop7kit.cohorts.seeds import COHORT_A
from drop7kit.cohorts.workspace import StoreChoice
from drop7kit.display.inputs import Keys
from drop7kit.display.stepper.analysis import AnalysedGame
from drop7kit.display.stepper.board import Board
from drop7kit.display.stepper.cursor import Cursor
from drop7kit.display.stepper.grade_tab import GradeTab
from drop7kit.display.stepper.grades import Grades
from drop7kit.display.stepper.heading import heading_html
from drop7kit.display.stepper.move_tab import MoveTab
from drop7kit.display.stepper.navigation import Navigation
from drop7kit.display.stepper.playout_tab import PlayoutTab
from drop7kit.display.stepper.sources import BY_HAND, Sources
from drop7kit.display.stepper.stages_tab import StagesTab
from drop7kit.display.stepper.tab import Tabs
from drop7kit.display.stepper.tree_tab import TreeTab
from drop7kit.display.stepper.veto_tab import VetoTab
from drop7kit.display.stepper.what_if_tab import WhatIfTab
from drop7kit.display.widgets import Panel, Status, row, set_visible
from drop7kit.display.worker import Worker, wait_for
from drop7kit.engine.constants import SIZE
from drop7kit.policies.expectimax import REFERENCE
from drop7kit.policies.function import PolicyFunction, as_policy
from drop7kit.policies.policy import Policy
from drop7kit.positions.position import Position, require_legal
from drop7kit.statistics.opinions import Judge, require_judge

_MOST_UNDOS = 200


class Stepper(Panel):
    """An analysis board for a game or a position. `docs/analysis.md` is its manual.

    `policy` is the one whose values are shown and that plays on: by default the game's own, or
    else the reference search. A game from `replay` is taken to be that policy's, if one is given.
    `move` is where to begin. `judge` is the search that grades the moves: by default
    `SelectiveSearch()`, and a heavier one for the games of a selective search.
    """

    def __init__(
        self,
        game: Game | Position | None = None,
        policy: Policy | PolicyFunction | None = None,
        move: int = 0,
        store: StoreChoice = True,
        judge: Judge | None = None,
    ) -> None:
        self._judge = None if judge is None else require_judge(judge)
        analysed = replace(_analysed(game, policy), given_judge=self._judge)
        self.cursor = Cursor(analysed, whole_number("move", move, 0, analysed.game.moves - 1))
        self.grades, self._is_seen = Grades(analysed), False
        self._earlier: list[Cursor] = []

        self.status = status = Status()
        self.loading, self.looking = Worker(status), Worker(status)
        self.grading = Worker(status, self._draw_grades, self._grade)
        self.sources = Sources(status, analysed.game.seed, store, self._load)
        self.heading, self.navigation = widgets.HTML(), Navigation(status, self.go)
        self.drop = status.button("", self._drop, tooltip="Make this move yourself (Enter)")
        self.branch = status.button("and play on", self._branch)
        self.reveal = status.button("Grade my game", self._reveal, button_style="primary")
        self.undo = status.button("Undo", self._undo, tooltip="Back to the game before")
        self.board = Board(status, self._pick, row(self.drop, self.branch, self.reveal, self.undo))
        self.grade, self.stages = GradeTab(lambda: self.grades), StagesTab()
        self.tree, self.watch = TreeTab(status, self._follow), MoveTab(status)
        self.veto, self.playouts = VetoTab(status), PlayoutTab(status)
        self.what_if = WhatIfTab(status, lambda: self.go(self.cursor))
        self.tabs = Tabs(
            self.grade, self.stages, self.veto, self.tree, self.watch, self.what_if, self.playouts
        )
        # The other tabs are about the game's own position, so they leave the trail.
        status.watch(self.tabs, lambda: self.go(self.cursor.up_to(0)), "selected_index")
        actions = self.navigation.actions | {str(c): partial(self._pick, c) for c in range(SIZE)}
        self.keyboard = Keys(
            status, {**actions, "Enter": self._drop, "submit": self._load}, self._see
        )
        self._workers = self.loading, self.playouts.worker, self.grading, self.looking

        news = row(status, *self._workers, min_height="25px")
        side = widgets.VBox(
            [self.navigation, news, self.tabs], layout={"flex": "1", "min_width": "440px"}
        )
        sides = row(self.board, side, align_items="flex-start")
        super().__init__(self.keyboard, self.sources, self.heading, sides)
        status.guarded(self._show_game)(self.cursor)

    @classmethod
    def of_stored(
        cls,
        policy: str,
        seed: int,
        move: int = 0,
        max_moves: int | None = None,
        store: StoreChoice = True,
        judge: Judge | None = None,
    ) -> Self:
        """A stepper on the stored game of this seed, of a policy named as for `load_games`."""
        [columns] = load_games(policy, seed, 1, max_moves, store)["columns"]
        return cls(replay(seed, columns), find_stored(policy, store).policy, move, store, judge)

    @property
    def position(self) -> Position:
        """The position on the board, for use in other cells."""
        return self.cursor.position

    @property
    def game(self) -> Game:
        """The game on show, as far as it has been played."""
        analysed = self.cursor.analysed
        if not analysed.played:
            raise ValueError("No move has been played yet. The stepper's .position is on show.")
        game, opening = (
            analysed.game,
            Opening(analysed.start, analysed.game.columns, analysed.game.script),
        )
        if analysed.is_open:
            game = play_on(analysed.policy, game.seed, analysed.played, opening)
        return replace(game, policy=None) if analysed.yours else game

    def wait(self) -> None:
        """Return once the game is graded, and all other work in the background is done."""
        with self.status.acting():
            self._see(True)
        wait_for(*self._workers)

    def go(self, cursor: Cursor) -> None:
        """Move the cursor within its game, and redraw. Only the open tab does any work."""
        self.cursor, analysed, tab = cursor, cursor.analysed, self.tabs.current
        self.looking.cancel()
        self.navigation.show(cursor)
        self._draw_board()

        def draw_tab(studied: Any) -> None:
            tab.draw(cursor, studied)
            self.tabs.remove_class("d7-waiting")

        if tab.is_instant:
            draw_tab(None)
        else:
            self.tabs.add_class("d7-waiting")  # never another move's answer beside an error
        if not (cursor.blind or cursor.trail or cursor.opinion):
            self.looking.start(
                "Searching",
                lambda _: analysed.opinion(analysed.search, cursor.root, None),
                lambda _: self.go(cursor),
            )
        elif not tab.is_instant:
            self.looking.start("Searching", lambda _: tab.study(cursor), draw_tab)

    def _follow(self, drawn: Cursor, to: Cursor) -> None:
        """A click on a tree that has yet to catch up with the board means nothing."""
        if drawn is self.cursor:
            self.go(to)

    def _draw_board(self) -> None:
        cursor = self.cursor
        self.heading.value = heading_html(cursor)
        self.board.show(cursor)
        self.drop.description = f"Drop in {cursor.up_to(0).column}"
        self.drop.disabled = self.branch.disabled = bool(cursor.trail)

    def _show_game(self, cursor: Cursor) -> None:
        self.loading.cancel()
        self.cursor, analysed = cursor, cursor.analysed
        self.tabs.offer_for(cursor)
        for button in (self.drop, self.branch, self.reveal):
            set_visible(button, cursor.blind == (button is self.reveal))
        self.branch.tooltip = f"Make this move, and let {analysed.policy.label} finish the game"
        self.undo.disabled = not self._earlier
        self.grades = Grades(analysed)
        self.navigation.show_game(cursor, self.grades)
        self.go(cursor)
        self._grade()

    def _see(self, is_seen: bool) -> None:
        """Long work needs a reader. Nobody is there under papermill, or once a cell is rerun."""
        was_seen, self._is_seen = self._is_seen, is_seen
        if is_seen != was_seen:
            self._grade()
        if not is_seen:
            self.loading.cancel()
            self.playouts.worker.cancel()

    def _grade(self) -> None:
        self.grading.cancel()
        if self._is_seen and not self.cursor.blind:
            self.grading.start(
                "Grading", self.cursor.analysed.analyse, lambda _: self._draw_grades()
            )

    def _draw_grades(self) -> None:
        cursor, analysed = self.cursor, self.cursor.analysed
        self.grades = Grades(analysed)
        self.navigation.show_game(cursor, self.grades)
        if self.tabs.current is self.grade and (
            opinion := analysed.known(analysed.judge).get(cursor.root)
        ):
            self.grade.draw(cursor, opinion)

    def _open(self, analysed: AnalysedGame, move: int, blind: bool = False) -> None:
        self._earlier = [*self._earlier, self.cursor.up_to(0)][-_MOST_UNDOS:]
        self._show_game(Cursor(analysed, 0, blind=blind and analysed.is_open).at(move))

    def _load(self) -> None:
        load, blind = self.sources.loader, self.sources.kind.value == BY_HAND
        self.loading.start(
            "Playing moves" if self.sources.kind.value == "seed" else "Loading",
            partial(load, self.cursor.analysed.policy),
            lambda new: self._open(replace(new, given_judge=self._judge), 0, blind),
        )

    def _pick(self, column: int) -> None:
        if self.cursor.blind:
            self._drop(column)
        else:
            self.go(replace(self.cursor, selected=require_legal(self.position, column)))

    def _drop(self, column: int | None = None) -> None:
        cursor = self.cursor
        if not cursor.trail and (column is not None or not cursor.blind):
            after = cursor.analysed.with_move(
                cursor.move, cursor.column if column is None else column
            )
            self._open(after, cursor.move + 1, cursor.blind)

    def _branch(self) -> None:
        cursor = self.cursor.up_to(0)
        after = cursor.analysed.with_move(cursor.move, cursor.column)
        self.loading.start(
            "Playing moves", after.played_on, lambda new: self._open(new, cursor.move + 1)
        )

    def _reveal(self) -> None:
        self._open(self.cursor.analysed, self.cursor.move)

    def _undo(self) -> None:
        if self._earlier:
            self._show_game(self._earlier.pop())


def _analysed(game: object, policy: Policy | PolicyFunction | None) -> AnalysedGame:
    if not isinstance(game, Game | Position | None):
        raise TypeError(
            f"game must be from play or replay, or a Position, not {type(game).__name__}"
        )
    own = getattr(game, "policy", None)
    shown = as_policy(policy or own or REFERENCE)
    if isinstance(game, Position):
        return AnalysedGame.unplayed("Position", shown, game)
    game = game or play(shown, COHORT_A)
    player = as_policy(known) if (known := game.policy or policy) else None
    # A game need not have begun at the opening, and a branch of it must begin where it did.
    return AnalysedGame(game, game.title, shown, player, start=game.positions[0])
