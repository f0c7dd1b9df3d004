"""The two lines above the board: which game this is, and what happened at this move."""

from html import escape

from drop7kit.display.stepper.cursor import Cursor


def heading_html(cursor: Cursor) -> str:
    analysed, game = cursor.analysed, cursor.analysed.game
    ending = ", still alive" * (game.censored or analysed.is_open)
    result = (
        f" {sum(game.points[: analysed.played]):,} points in {analysed.played:,} moves{ending}."
    )
    score = sum(game.points[: cursor.move])
    return (
        f'<div class="d7-heading tex2jax_ignore">{escape(analysed.title)}.'
        f"{result * bool(analysed.played)}<br><b>Move {cursor.move}</b>, with {score:,} points so "
        f"far. {escape(_choices(cursor))}</div>"
    )


def _choices(cursor: Cursor) -> str:
    analysed, played = cursor.analysed, cursor.played
    search, opinion = analysed.search, cursor.up_to(0).opinion
    is_yours = cursor.move in analysed.yours
    happened = f"You played column {played}." if is_yours else f"Column {played} was played."
    if cursor.blind or opinion is None:
        return happened * (played is not None)
    if analysed.is_second_opinion(search):
        choice = f"A second opinion, {search.label}, chooses column {opinion.column}."
    else:
        choice = f"{search.label} chooses column {opinion.column}."
        if played == opinion.column and not is_yours:
            return choice
    return choice if played is None else f"{happened} {choice}"
