"""The worked boards in the kernels' docstrings."""

import drop7kit as d7


def features(cells):
    return d7.FairLeaf().terms(d7.Position.parse(f"{cells:0>49} next 1 rise 5"))["value"]


def test_the_column_of_readiness():
    column = features("500000040000002000")
    assert column["direct_potential"] == 1 + 1 + (1 - (1 - 2**-11) / 2)
    assert column["latent_chain_potential"] == 1


def test_the_row_of_potential():
    row = features("0094000")
    assert row["direct_potential"] == row["cracked_exposure"] == 5 / 8
