"""Check values are from the study's records, or derived from its rules by another program."""

import numpy as np
import pytest
from helpers import as_plain, grid, positions
from hypothesis import given, settings
from hypothesis import strategies as st
from plain import search as plain_search
from plain.game import legal
from plain.structure import gain, quantities, structural_value

import drop7kit as d7
from drop7kit.policies.vetoes import rollout as rollout_veto
from drop7kit.policies.vetoes.constructive import (
    POLICY_SEED,
    constructive_columns,
    constructive_values,
)
from drop7kit.policies.vetoes.futures import futures_seed, public_hash, roll_out
from drop7kit.policies.vetoes.terminal import MOST_LOSSES, PANELS, panel_test
from drop7kit.positions.batch import Batch, to_positions
from drop7kit.search.nodes import root_nodes

ROUTED = d7.FIXTURES["routed"]
ROOT = Batch.of([ROUTED]).table
TIED = d7.Position.parse("0000000000000000000007006000517155088198898888888 next 6 rise 4")


def test_the_tape_seed():
    assert public_hash(ROOT, 5) == 0x129C93309E9955AF
    assert futures_seed(ROOT, 5, 0x44325254) == 0xE939DBA8
    assert rollout_veto.t_factor(7) == 2.446912


def test_the_published_decision_once_its_one_exact_tie_is_broken_as_the_study_broke_it(monkeypatch):
    tie = d7.Expectimax(2).decide(TIED)
    assert tie.values[4] == tie.values[5] == np.nanmax(tie.values)
    assert tie.column == 4  # column order, on the canonical board

    class RoundsTheOtherWay(d7.Expectimax):
        def choose(self, table, clock):
            choices = super().choose(table, clock)
            choices.columns[[position == TIED for position in to_positions(table, clock)]] = 5
            return choices

    monkeypatch.setattr(rollout_veto, "_CONTINUATION", RoundsTheOtherWay(2))
    review = d7.RolloutVeto().review(ROUTED)
    rows = review.alternatives.set_index("column")[
        ["mean", "sd", "survivors", "clears", "value_gap"]
    ]
    assert (review.incumbent, review.column) == (6, 6)
    assert rows.loc[3].tolist() == pytest.approx(
        [-2533.552932, 15552.24392, 0, 1 / 7, 2876.177971], rel=1e-9
    )
    assert rows.loc[0].tolist() == pytest.approx(
        [-170077.3075, 367508.902, -1, -65 / 7, 1994.151852], rel=1e-9
    )


def test_a_published_game_with_its_counters():
    row = d7.run_cohort(d7.RolloutVeto(), 0xA51E0007, 1, 600).iloc[0]
    assert (row["score"], row["moves"]) == (120_820, 40)
    assert row[list(d7.RolloutVeto.counters)].tolist() == [27, 140, 2, 2, 26, 96, 138, 10, 16_308]


def test_a_low_board_is_not_routed():
    review = d7.RolloutVeto().review(d7.FIXTURES["manual"])
    assert (review.column, review.counts, review.tests) == (4, {}, [])


def test_horizon_and_scenarios_are_settings():
    review = d7.RolloutVeto(horizon=3, scenarios=32).review(ROUTED)
    assert review.counts["continuation_calls"] == 7 * 32 * 2
    for arguments in ({"scenarios": 1}, {"horizon": 0}, {"band": -1}, {"band": np.nan}):
        with pytest.raises(ValueError, match=next(iter(arguments))):
            d7.RolloutVeto(**arguments)


def test_the_structural_value_and_the_continuation():
    board = as_plain(ROUTED)[0]
    assert quantities(board) == [20, 15, 4, 4, 0, 5, 20, 4, 4, 0, 6, 0, 6, 7, 3, 3, 1]
    assert structural_value(board, 5) == -1200
    totals = 7 * constructive_values(root_nodes(ROOT)[0], 5, 17)[:, 0]
    assert totals.round().tolist() == [138_177, 6825, -32_725, -126_175, 217_089, -56_525, -48_825]
    assert constructive_columns(ROOT, 5, 17).tolist() == [4]


@settings(max_examples=25)
@given(positions(), st.integers(1, 200))
def test_the_continuation_equals_the_plain_one(position, tag):
    board, disc, clock = as_plain(position)
    board = plain_search.canonical(board)
    seed = plain_search.position_seed(board, disc, clock, tag, POLICY_SEED)
    values = constructive_values(root_nodes(Batch.of([position]).table)[0], clock, tag)[:, 0]
    for column in legal(board):
        moves = [
            plain_search.sampled_step(board, disc, clock, column, seed, j, 7)[0] for j in range(7)
        ]
        worths = [
            -1e9 if m.ended else gain(m) + structural_value(m.board, clock - 1 or 5) for m in moves
        ]
        assert values[column] == sum(worths) / 7


@pytest.mark.parametrize(
    ("panel", "seed", "points", "moves", "bounds"),
    [
        ("A", 0xE182A71F, [14_920_909, 16_853_767], [4910, 5454], [763.6905, 0.1634, 5]),
        ("B", 0xA724D1AB, [14_416_955, 17_163_253], [4766, 5532], [6761.7731, 1.8616, 6]),
    ],
)
def test_the_panels(panel, seed, points, moves, bounds):
    rollouts = roll_out(ROOT, 5, [6, 4], PANELS[panel], constructive_columns)
    assert futures_seed(ROOT, 5, PANELS[panel].seed_domain) == seed
    assert (rollouts.points.sum(axis=1).tolist(), rollouts.moves.sum(axis=1).tolist()) == (
        points,
        moves,
    )
    assert list(panel_test(rollouts).values())[:3] == pytest.approx(bounds, abs=5e-5)


def test_the_most_losses_are_those_within_wilsons_bound():
    def upper(k, n=127, z=2.326347874):
        p = k / n
        return (p + z * z / (2 * n) + z * ((p * (1 - p) + z * z / (4 * n)) / n) ** 0.5) / (
            1 + z * z / n
        )

    assert upper(MOST_LOSSES) <= 0.10 < upper(MOST_LOSSES + 1)


@pytest.mark.parametrize("veto", [d7.RolloutVeto(), d7.TerminalVeto()], ids=str)
def test_a_veto_mirrors(veto):
    review, mirrored = veto.review(ROUTED), veto.review(ROUTED.mirrored())
    assert mirrored.column == 6 - review.column
    for measure, by_column in review.outcomes.items():
        for column, outcomes in by_column.items():
            assert (mirrored.outcomes[measure][6 - column] == outcomes).all()


def constructive_planner(position):
    """The study's other policy on the same continuation. It has a published mean."""
    board, disc, clock = as_plain(position)
    root = plain_search.canonical(board)
    values = d7.Expectimax(3).decide(d7.Position(grid(root), disc, clock)).values
    ranked = sorted((c for c in plain_search.ORDER if c in legal(root)), key=lambda c: -values[c])
    kept = [
        c for c in plain_search.ORDER if c in ranked[:2] and values[c] >= values[ranked[0]] - 2500
    ]
    if len(kept) > 1:
        kept = [max(kept, key=lambda c: sum(line_worth(root, disc, clock, c, j) for j in range(7)))]
    return kept[0] if root == board else 6 - kept[0]


def line_worth(board, disc, clock, column, line):
    length, worth = min(7, clock + 5), 0
    for step in range(length):
        if step:
            table = Batch.of_boards(grid(board)[None], disc, clock).table
            [column] = constructive_columns(table, clock, length - step)
        seed = plain_search.position_seed(board, disc, clock, length - step, POLICY_SEED)
        move, disc = plain_search.sampled_step(
            board, disc, clock, column, seed, (line + 2 * step) % 7, 7
        )
        if move.ended:
            return -(10**9)
        board, clock, worth = plain_search.canonical(move.board), clock - 1 or 5, worth + gain(move)
    return worth + structural_value(board, clock)


@pytest.mark.slow
def test_the_constructive_planner():
    games = d7.run_cohort(constructive_planner, 0x3D69C000, 32, workers=1)
    assert (round(games["score"].mean(), 1), round(games["moves"].mean(), 1)) == (266_695.5, 79.5)
