"""The table of moves, and the rates that come from it."""

import numpy as np
import pandas as pd
import pytest

import drop7kit as d7
from drop7kit.statistics.luck import game_luck

QUICK = d7.Expectimax(1)


@pytest.fixture(scope="module")
def games():
    return d7.run_cohort(QUICK, 0, 12, max_moves=50, store=False)


def made_up(*games):
    """Each game is its discs by move, and whether it then died."""
    rows = [
        (seed, move, count, died and move == len(discs) - 1)
        for seed, (discs, died) in enumerate(games)
        for move, count in enumerate(discs)
    ]
    return pd.DataFrame(rows, columns=["seed", "move", "discs", "died"])


def test_the_moves_add_up_to_their_games(games):
    moves = d7.move_table(games[::-1])
    totals = moves.groupby("seed", sort=False)[["points", "clears", "reveals", "died"]].sum()
    assert 0 < games["censored"].sum() < len(games)
    expected = games.assign(died=1 - games["censored"])[["score", "clears", "reveals", "died"]]
    assert totals.to_numpy().tolist() == expected.to_numpy().tolist()

    game, first = d7.replay(0, games["columns"][0]), moves[moves["seed"] == 0]
    assert first.equals(d7.move_table(game))
    assert tuple(first["column"]) == game.columns
    assert list(first["discs"]) == [position.occupancy for position in game.positions]
    assert list(first["covers"]) == [(position.board > 7).sum() for position in game.positions]


def test_its_luck_is_that_of_luck_adjusted():
    games = d7.run_cohort(QUICK, 0, 3, store=False)
    moves = d7.move_table(games)
    weights = 0.8 + (moves["value"] - moves["disc_luck"]) / 1e6
    totals = moves[["disc_luck", "reveal_luck"]].mul(weights, axis=0).groupby(moves["seed"]).sum()
    assert totals.to_numpy() == pytest.approx(game_luck(games))
    assert (moves["reveal_luck"][moves["reveals"] == 0] == 0).all()

    position = d7.replay(0, games["columns"][0]).positions[9]
    search = d7.Expectimax(1, 7, leaf=d7.LearnedLeaf())
    dealt = [d7.Position(position.board, disc, position.moves_until_rise) for disc in range(1, 8)]
    values = [np.nanmax(search.decide(each).values) for each in dealt]
    assert moves["value"][9] == pytest.approx(values[position.next_disc - 1])
    assert moves["disc_luck"][9] == pytest.approx(moves["value"][9] - np.mean(values))


@pytest.mark.parametrize("judge", [d7.Expectimax(2), d7.SelectiveSearch(3)], ids=str)
def test_regret_is_the_gap_at_the_last_stage_that_valued_the_column(judge):
    game = d7.play(d7.RandomColumn(), 3)
    moves = d7.move_table(game, judge, luck=False)
    stages_of = getattr(judge, "stages", lambda position: [judge.decide(position)])
    for position, row in zip(game.positions, moves.itertuples(), strict=True):
        gaps = [np.nanmax(s.values) - s.values[row.column] for s in stages_of(position)]
        assert row.regret == [gap for gap in gaps if gap == gap][-1]
        assert row.best_column == judge(position)
    assert moves["regret"].max() > 0
    assert not d7.move_table(d7.play(judge, 3, 8), judge, luck=False)["regret"].any()


def test_last_keeps_each_games_final_moves(games):
    every = d7.move_table(games[:3], QUICK)
    assert d7.move_table(games[:3], QUICK, last=4, workers=1).equals(
        every.groupby("seed").tail(4).reset_index(drop=True)
    )


def test_death_rates_leave_out_what_a_cut_off_game_cannot_tell():
    moves = made_up(([10, 10, 30, 30], True), ([10, 30, 30, 30], False))
    by_move = d7.death_rates(moves, bands=[0, 3])
    assert by_move["value"].to_dict() == {"0 to 2": 0, "3 or more": 1 / 2}
    assert by_move["high"].iloc[0] > 0  # no deaths in six moves is not a certainty
    soon = d7.death_rates(moves, "discs", [0, 20], within=3)
    assert soon[["value", "moves"]].to_numpy().tolist() == [[1 / 3, 3], [2 / 3, 3]]


def test_recovery_counts_climbs_that_ended():
    moves = made_up(([5, 12, 14, 5, 12, 13], True), ([5, 11, 5, 14], False))
    rates = d7.recovery_rates(moves, back_to=10)
    assert rates["value"].to_dict() == {11: 2 / 3, 12: 1 / 2, 13: 1 / 2, 14: 1}
    assert list(rates["climbs"]) == [3, 2, 2, 1]


def test_pooled_rates_are_the_cohorts_flow(games):
    moves, flow = d7.move_table(games, luck=False), d7.flow_rates(games)
    for name in ("clears", "reveals"):
        [row] = d7.move_rates(moves, name, bands=[0])[["value", "low", "high", "break_even"]].values
        assert row == pytest.approx(flow.loc[name, ["value", "low", "high", "steady_state"]])


def test_intervals_are_over_whole_games():
    """Half of the games are all danger, so their 1,000 moves tell no more than the 20 games do."""
    moves = made_up(*[([30] * 50, died) for died in (True, False) * 10])
    moves = pd.concat(
        [moves, made_up(*[([30] * 100, False)] * 20).query("move >= 50 and seed % 2")]
    )
    [(value, low, high)] = d7.estimates(d7.death_rates(moves, "discs", within=50)).values()
    assert value == pytest.approx(0.5, abs=0.01)
    assert high - low > 0.4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda games: d7.move_table(games, d7.RandomColumn()), "judge must be a search"),
        (lambda games: d7.move_table(games, last=0), "last must be"),
        (lambda games: d7.move_table(games.assign(score=1)), "do not replay"),
        (lambda games: d7.death_rates(games), r"move_table\(games\) makes one"),
        (lambda games: d7.move_rates(made_up(([1], True)), "disks"), "Did you mean 'discs'"),
        (lambda games: d7.death_rates(pd.concat([made_up(([1], True))] * 2)), "more than once"),
    ],
)
def test_bad_arguments_are_named(games, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(games)
