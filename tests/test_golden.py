"""The files in golden/ were computed from the study's rules by another implementation."""

import numpy as np
import pytest
from helpers import golden, position_of

import drop7kit as d7


def test_leaf_and_all_thirty_features():
    for row in golden("leaf"):
        position = position_of(row)
        terms = d7.FairLeaf().terms(position)
        assert d7.FairLeaf()(position) == pytest.approx(row.leaf, abs=1e-6)
        assert terms["contribution"].sum() == pytest.approx(row.leaf, abs=1e-6)
        studys = list(row._fields[-30:])
        expected = [getattr(row, name) for name in studys]
        np.testing.assert_allclose(terms.loc[studys, "value"], expected, rtol=0, atol=1e-6)


def test_search():
    for row in golden("search"):
        decision = d7.Expectimax(row.depth, row.strata, row.terminal_utility).decide(
            position_of(row)
        )
        assert decision.column == row.column
        np.testing.assert_allclose(decision.values, row[-7:], rtol=0, atol=1e-6)


@pytest.mark.parametrize("row", golden("games"), ids=lambda r: f"d{r.depth}s{r.strata}-{r.seed}")
def test_games(row):
    game = d7.play(d7.Expectimax(row.depth, row.strata), int(row.seed, 0))
    assert "".join(map(str, game.columns)) == row.columns
    assert (game.score, game.moves, game.clears, game.reveals) == (
        row.score,
        row.moves,
        row.clears,
        row.reveals,
    )
    assert d7.replay(row.seed, row.columns) == game
