import numpy as np
import pytest
from helpers import positions
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import drop7kit as d7
from drop7kit.positions.batch import Batch
from drop7kit.search.nodes import root_nodes
from drop7kit.search.second_opinion import SecondOpinion, remembering
from drop7kit.search.selective import Deepening
from drop7kit.search.stages import Stage
from drop7kit.search.tree import Search

LARGE = d7.LearnedLeaf.large()
UNGUIDED = d7.LearnedLeaf.of_weights(LARGE.weights, LARGE.shape)


def test_with_nothing_dropped_the_stages_add_up_to_the_full_search():
    # Both estimate the same expectation. Neither is exact, so average the full search over seeds.
    position, leaf = d7.FIXTURES["manual"], d7.LearnedLeaf()
    searches = [d7.Expectimax(3, 7, policy_seed=seed, leaf=leaf) for seed in range(60)]
    full = np.array([search.decide(position).values for search in searches])
    root, [mirrored] = root_nodes(Batch.of([position]).table)
    stages = Deepening(
        searches[0].search(), (Stage(512), Stage(128), Stage(64)), (Stage(1), Stage(1))
    )
    values = stages.root_values(root, position.moves_until_rise)[:: -1 if mirrored else 1, 0]
    shallow = d7.Expectimax(2, 7, leaf=leaf).decide(position).values
    assert np.abs(values - full.mean(axis=0)).max() < np.abs(shallow - full.mean(axis=0)).max() / 3


@settings(max_examples=25)
@given(positions(), st.sampled_from([(4, 1, None), (5, 0, None), (3, 0, LARGE)]))
def test_it_mirrors_and_takes_its_best_value(position, settings):
    policy = d7.SelectiveSearch(*settings[:2], leaf=settings[2])
    assume(position != position.mirrored())
    decision, mirrored = (policy.decide(p) for p in (position, position.mirrored()))
    assert mirrored == d7.Decision(6 - decision.column, decision.values[::-1])
    assert decision.column in position.legal_columns
    assert decision.values[decision.column] == np.nanmax(decision.values)


@pytest.mark.parametrize("depth", [1, 2])
def test_a_guide_leads_to_the_large_leafs_own_values(depth):
    some = d7.play(d7.Expectimax(2), 1).positions[10:40:5]
    own, guided, guide = (
        np.array([d7.SelectiveSearch(depth, leaf=leaf).decide(each).values for each in some])
        for leaf in (UNGUIDED, LARGE, LARGE.guide)
    )
    both = np.isfinite(own + guided + guide) & (own > np.nanmax(own, axis=1, keepdims=True) - 5000)
    # Sampling alone parts two searches by some hundreds of points.
    assert np.abs(guided - own)[both].mean() < np.abs(guide - own)[both].mean() / 2


@given(positions(), st.integers(1, 7))
def test_columns_without_a_second_opinion_stay_behind(position, most):
    guide, clock = d7.Expectimax(1, 7, leaf=LARGE.guide).search(), position.moves_until_rise
    root, _ = root_nodes(Batch.of([position]).table)
    before = guide.values(root, clock, 1, 7)
    after = SecondOpinion(LARGE.table_values, guide).revised(
        before, root, clock, Stage(1, most_columns=most)
    )
    assert np.isfinite(after).sum() == len(position.legal_columns)
    is_close = before >= np.sort(before, axis=0)[-most]
    assert after[~is_close].max(initial=-np.inf) <= after[is_close].min()


def test_a_remembering_leaf_is_asked_about_each_board_once_at_each_clock():
    asked = []

    def large(table, clock):
        asked.append(table.shape[1])
        return LARGE.table_values(table, clock)

    table, values = Batch.of(d7.play(d7.Expectimax(2), 1).positions[:3]).table, remembering(large)
    for some, clock in ([0, 1, 0], 5), ([2, 1], 5), ([1, 2], 5), ([1], 4), ([], 4):
        expected = LARGE.table_values(table[:, some], clock)
        assert values(table[:, some], clock).tolist() == expected.tolist()
    assert asked == [2, 1, 0, 1, 0]


def test_only_the_trusted_share_of_a_stage_counts():
    position, search = d7.FIXTURES["manual"], d7.Expectimax(2, 7, leaf=d7.LearnedLeaf()).search()
    root, _ = root_nodes(Batch.of([position]).table)
    (before, whole), (_, part) = (
        Deepening(search, (Stage(4), Stage(4, trust=trust)), (Stage(1),)).stages(root, 5)
        for trust in (1, 0.25)
    )
    assert (whole != before).all()
    assert part - before == pytest.approx((whole - before) / 4)


def test_a_decision_does_not_depend_on_its_batch():
    policy, position = d7.SelectiveSearch(3), d7.FIXTURES["routed"]
    choices = policy.choose(Batch.of([position, position, d7.FIXTURES["walked"]]).table, 5)
    alone = policy.decide(position).values
    np.testing.assert_array_equal(choices.values[:, 1], np.nan_to_num(alone, nan=-np.inf))


def test_a_decision_does_not_depend_on_the_order_of_the_children(monkeypatch):
    class Backwards(Search):
        def expand(self, *arguments):
            level = super().expand(*arguments)
            alive = level.edges >= 0
            level.edges[alive] = level.children.shape[1] - 1 - level.edges[alive]
            return level._replace(children=level.children[:, ::-1].copy())

    monkeypatch.setattr("drop7kit.search.stages._NODES_AT_ONCE", 50)
    policy, position = d7.SelectiveSearch(), d7.FIXTURES["manual"]
    usual = policy.decide(position).values
    monkeypatch.setattr("drop7kit.policies.selective.Search", Backwards)
    np.testing.assert_array_equal(policy.decide(position).values, usual)


def test_its_settings():
    assert eval(repr(d7.SelectiveSearch(3, 2)), vars(d7).copy()) == d7.SelectiveSearch(3, 2)
    with pytest.raises(TypeError, match="leaf must be"):
        d7.SelectiveSearch(leaf="fair")
    with pytest.raises(ValueError, match="depth"):
        d7.SelectiveSearch(6)
    with pytest.raises(ValueError, match="effort"):
        d7.SelectiveSearch(effort=-1)


def test_the_stages_drop_columns_and_end_in_the_decision():
    policy = d7.SelectiveSearch()
    for position in (d7.FIXTURES["walked"], d7.FIXTURES["walked"].mirrored()):
        stages = policy.stages(position)
        assert stages[0] == d7.SelectiveSearch(depth=1).decide(position)
        assert stages[-1] == policy.decide(position)
        running = [np.isfinite(stage.values).sum() for stage in stages]
        assert running == sorted(running, reverse=True)
        assert running[-1] < running[0] == len(position.legal_columns)
