import itertools

import numpy as np
import pytest
from helpers import as_plain
from plain import search as plain_search

import drop7kit as d7
from drop7kit import probes

BOARDS = probes.synthetic_boards(300, seed=1)
QUICK = d7.Expectimax(2)


def test_synthetic_boards_are_the_audits_kind():
    boards = np.array([position.board for position in BOARDS.positions()])
    assert (boards[:, -1] == 8).all()
    assert boards[:, :-1].max() == 7
    assert set(np.count_nonzero(boards[:, :-1], axis=(1, 2))) == set(range(14, 37))


def test_settled_and_crowded_boards_are_positions():
    assert all(d7.Position.parse(str(each)) == each for each in probes.settled(BOARDS).positions())
    assert {max(each.heights) for each in probes.crowded(BOARDS).positions()} == {6, 7}


def test_game_positions_are_those_of_the_games():
    games = d7.run_cohort(QUICK, 0, 3, store=False)
    expected = [p for row in games.itertuples() for p in d7.replay(row.seed, row.columns).positions]
    assert sorted(map(str, probes.game_positions(games).positions())) == sorted(map(str, expected))
    with pytest.raises(ValueError, match="do not replay"):
        probes.game_positions(games.assign(seed=[7, 8, 9]))


def test_chance_coverage_counts_the_plain_draws():
    distinct = []
    for position, depth in itertools.product(BOARDS.positions(), (1, 2)):
        board, disc, clock = as_plain(position)
        seed = plain_search.position_seed(
            plain_search.canonical(board), disc, clock, depth, QUICK.policy_seed
        )
        distinct.append(
            len({plain_search.stratified_disc(seed, s, 5, plain_search.DISC, 0) for s in range(5)})
        )
    assert probes.chance_coverage(BOARDS, QUICK).loc["mean distinct", "value"] == np.mean(distinct)
    assert probes.chance_coverage(BOARDS, d7.Expectimax(2, 7)).loc["7 distinct", "value"] == 1


def test_the_leaf_probes_on_the_fixtures():
    fixtures = [d7.FIXTURES[name] for name in ("initial", "manual", "walked")]
    scale = probes.leaf_scale(fixtures)["value"]
    assert (scale["minimum"], scale["median"]) == pytest.approx((-23_504.1, -4057.5))
    sizes = sum(d7.FairLeaf().terms(position)["contribution"].abs() for position in fixtures)
    shares = probes.feature_shares(fixtures)["value"]
    assert shares.to_dict() == pytest.approx((sizes / sizes.sum())[shares.index].to_dict())
    assert probes.column_spread(fixtures)["spread"].round(1).tolist() == [217.2, 2133.4, 9745.1]


def test_risk_tells_safe_boards_from_deadly_ones():
    risk = probes.risk([d7.FIXTURES["initial"], d7.FIXTURES["near death"]])["value"]
    assert risk["share where some column can die"] == 0.5
    assert risk["spread where none can"] == pytest.approx(217.2, abs=0.05)
    assert risk["spread where some can"] > 100_000


def test_the_live_checks_can_fail():
    boards, calls = probes.sample(BOARDS, 12), itertools.count()
    assert not probes.verified_positives(boards, QUICK)["failures"].any()

    def remembers(position):
        return position.legal_columns[next(calls) % len(position.legal_columns)]

    assert probes.verified_positives(boards, remembers)["failures"].all()


def test_play_outs_are_paired_on_the_same_futures():
    symmetric = d7.play_out(d7.FIXTURES["initial"], d7.LowestColumn(), 50, 1, baseline=3)
    assert symmetric["difference"].tolist() == [0] * 7
    judge = d7.Expectimax(1, 28)
    endings = (d7.play(QUICK, seed).positions[-1] for seed in itertools.count())
    position = next(
        p
        for p in endings
        if np.nanmin(judge.death_chances(p)) < 0.6 and np.nanmax(judge.death_chances(p)) == 1
    )
    results = d7.play_out(position, QUICK, futures=400, horizon=1)
    survival = 1 - judge.death_chances(position)
    np.testing.assert_allclose(results["survival"], survival[results.index], atol=0.12)
    assert (results["difference"] != 0).any()


def test_the_census_counts_the_work_of_the_search_on_any_number_of_threads():
    positions, search = list(d7.FIXTURES.values()), d7.Expectimax(3, 3)
    counts = probes.census(positions, search, workers=2)
    assert counts["work"].tolist() == [search.work(position) for position in positions]
    assert counts.equals(probes.census(positions, search, workers=1))
