import numpy as np
import pytest
from helpers import as_plain, positions
from hypothesis import given, settings
from hypothesis import strategies as st
from plain import leaf as plain_leaf
from plain import search as plain_search

import drop7kit as d7

FAIR = plain_leaf.weighted(d7.FairLeaf().weights)


@settings(max_examples=20)
@given(positions(), st.sampled_from([(1, 7, 10), (1, 32, 2), (1, 1, 72), (2, 2, 3), (2, 3, 2)]))
def test_values_risks_and_the_tree_equal_the_plain_search(position, shape):
    depth, strata, reveal_samples = shape
    policy = d7.Expectimax(depth, strata, reveal_samples=reveal_samples)
    values, deaths = plain_search.search(
        *as_plain(position), FAIR, depth, strata, reveal_samples=reveal_samples
    )
    decision, chances = policy.assess(position)
    np.testing.assert_allclose(decision.values, values, rtol=0, atol=1e-6)
    np.testing.assert_allclose(chances, deaths, rtol=0, atol=1e-12)
    samples = d7.search_tree(position, policy).samples(decision.column)
    assert len(samples) == strata * reveal_samples
    assert np.mean([each.total for each in samples]) == pytest.approx(values[decision.column])


def test_it_is_a_setting_like_any_other():
    assert d7.Expectimax(reveal_samples=1).settings() == {"kind": "Expectimax"}
    swept = d7.sweep(d7.Expectimax(1, 7), "reveal_samples", [3], games=20)
    assert sorted(d7.list_games()["policy"]) == ["d1s7", "d1s7m3"]
    assert swept.table().loc[3, "ties"] < 20
    assert d7.verify()["passed"].all()
    assert swept.policies[3].worst_case_work == 2 * 7 * 21
    with pytest.raises(ValueError, match=r"With 7 strata, reveal_samples must be .* 1 to 10"):
        d7.Expectimax(1, 7, reveal_samples=11)
    with pytest.raises(ValueError, match="2 reveal samples could take"):
        d7.Expectimax(6, 7, reveal_samples=2)
