"""The fair leaf's ceiling, and the search that passes over columns by it."""

from unittest.mock import patch

import numpy as np
import pytest
from helpers import clocks, discs, grid, positions, raw_boards
from hypothesis import given, settings
from hypothesis import strategies as st

import drop7kit as d7
from drop7kit.leaves.fair.weights import FAIR_WEIGHTS
from drop7kit.leaves.leaf import CompiledLeaf
from drop7kit.search import tree
from drop7kit.search.pruning import OPENED

SIGNED = (
    *("direct_potential", "latent_chain_potential", "cracked_exposure", "solid_exposure"),
    *("adjacent_ones", "triple_twos", "dead_low_numbers"),
)
NOTHING = dict.fromkeys(FAIR_WEIGHTS, 0.0)
FREE = [name for name in FAIR_WEIGHTS if name not in SIGNED]
weights_with_a_ceiling = st.fixed_dictionaries(
    {},
    optional={name: st.floats(0, 4).map(FAIR_WEIGHTS[name].__mul__) for name in SIGNED}
    | dict.fromkeys(FREE, st.floats(-1e4, 1e4) | st.floats(-1e20, 1e20)),
)
any_weights = st.dictionaries(
    st.sampled_from(list(d7.FairLeaf().weights)), st.floats(-1e100, 1e100), max_size=2
)


class Ceiling(d7.FairLeaf):
    def compiled(self):
        _, parameters, ceiling = super().compiled()
        assert ceiling
        return CompiledLeaf(ceiling, parameters)


class WithoutCeiling(d7.FairLeaf):
    def compiled(self):
        return super().compiled()._replace(ceiling=0)


@pytest.fixture(scope="module")
def boards():
    games = d7.run_cohort(d7.Expectimax(1), 0, 100, store=False)
    return d7.probes.game_positions(games), d7.probes.synthetic_boards(20_000)


@settings(max_examples=150)
@given(
    st.lists(st.tuples(raw_boards, discs, clocks), min_size=1, max_size=8), weights_with_a_ceiling
)
def test_the_leaf_never_exceeds_its_ceiling(cases, weights):
    raw, next_discs, rise_clocks = zip(*cases, strict=True)
    arguments = [grid(board) for board in raw], next_discs, rise_clocks
    values = d7.FairLeaf(**weights).values(*arguments)
    assert (values <= Ceiling(**weights).values(*arguments)).all()


@pytest.mark.parametrize("name", FAIR_WEIGHTS)
def test_each_feature_is_bounded_without_help_from_the_others(name, boards):
    for weight in [FAIR_WEIGHTS[name]] if name in SIGNED else [1e20 / 3, -1e20 / 3, 1e-60]:
        weights = NOTHING | {name: weight}
        for some in boards:
            assert (d7.FairLeaf(**weights).values(some) <= Ceiling(**weights).values(some)).all()


@pytest.mark.parametrize(
    "weights",
    [{name: -FAIR_WEIGHTS[name]} for name in SIGNED] + [{"roughness": 1e40}, {"low_cap_load": 1}],
    ids=str,
)
def test_weights_that_the_bounds_do_not_cover_have_no_ceiling(weights):
    assert not d7.FairLeaf(**weights).compiled().ceiling


@settings(max_examples=80)
@given(
    positions(),
    st.sampled_from([(3, 2), (3, 7), (3, 19), (4, 2), (4, 3), (5, 1)]),
    weights_with_a_ceiling | any_weights | st.just(NOTHING),
    st.sampled_from([-1e6, -20_000, 0, 5e4, -1e100, 1e100]),
    st.sampled_from([0, 5000, -5000]),
    st.sampled_from([1, 2]),
    st.sampled_from([3000, tree._EDGES_AT_ONCE]),
)
def test_pruning_changes_no_bit(position, shape, weights, terminal, delay, reveals, edges):
    pruned, full = (
        d7.Expectimax(*shape, terminal, 7, kind(**weights), delay, reveals)
        for kind in (d7.FairLeaf, WithoutCeiling)
    )
    with patch.multiple(tree, _FEWEST_LINES_TO_PRUNE=0, _EDGES_AT_ONCE=edges):
        assert pruned.decide(position) == full.decide(position)


@pytest.mark.parametrize(
    "shape", [(3, 7, 1), (4, 5, 1), (3, 7, 2), (3, 24, 3)], ids="d{0[0]}s{0[1]}m{0[2]}".format
)
def test_nor_on_positions_of_games_with_two_threads(shape, boards):
    pruned, full = (
        d7.Expectimax(*shape[:2], leaf=kind(), reveal_samples=shape[2])
        for kind in (d7.FairLeaf, WithoutCeiling)
    )
    for position in d7.probes.sample(boards[0], 6).positions():
        assert pruned.decide(position, workers=2) == full.decide(position)


def test_most_nodes_of_the_last_ply_never_meet_the_leaf():
    with patch.object(tree, "settle_last_ply", wraps=tree.settle_last_ply) as settle:
        d7.Expectimax(4, 5).decide(d7.FIXTURES["manual"])
    marks = settle.call_args.args[-1]
    assert 0 < np.mean(marks[OPENED] != 0) < 1 / 3
