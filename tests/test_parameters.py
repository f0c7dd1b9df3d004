import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import drop7kit as d7
from drop7kit import values

numbers = values.several(values.number)


@pytest.mark.parametrize(
    "given_as",
    [
        -1e6,
        -1_000_000,
        "-1e6",
        "-1_000_000",
        "-1000000",
        "-1,000,000",
        "−1e6",
        [-1e6],
        "[-1e6]",
        np.int64(-(10**6)),
    ],
)
def test_one_number_however_it_arrives(given_as):
    assert numbers("x", given_as) == [-1e6]


@pytest.mark.parametrize(
    "given_as",
    [
        "[-1e5, -300000]",
        "-1e5,-3e5",
        "-100,000, -300,000",
        "-100,000,-300,000",
        "-1e5 -3e5",
        "-1e5,\t-3e5",
        "(-1e5; -3e5,)",
        ["-1e5", -3e5, -1e5],
        "['-1e5','-3e5']",
    ],
)
def test_a_list_however_it_arrives(given_as):
    assert numbers("x", given_as) == [-1e5, -3e5]


@pytest.mark.parametrize(
    "given_as",
    [
        "nan",
        float("nan"),
        "-inf",
        "",
        [],
        "ten",
        True,
        None,
        "100,200",
        "5,000,7",
        "-100 000, -300 000",
        {"a": 1},
        range(10**9),
    ],
)
def test_what_is_not_clearly_numbers_is_refused_by_name(given_as):
    with pytest.raises((TypeError, ValueError), match="terminal_utility"):
        numbers("terminal_utility", given_as)


@pytest.mark.parametrize(
    "typed",
    ["[-100,000]", "[1,000,000]", "[-100,000, -300,000]", "[400, 2,000]", "[1,250, 2,500]"],
)
def test_thousands_that_yaml_has_split_are_refused_with_the_cause(typed):
    with pytest.raises(ValueError, match="commas group its thousands"):
        numbers("candidates", yaml.safe_load(typed))


@pytest.mark.parametrize(
    "listed", [[0, -100], [-100, 0.0], [-1000, 0], [50, 100, 200], [400, 1250, 2500], [5, 7]]
)
def test_other_lists_are_taken_as_they_stand(listed):
    assert numbers("x", listed) == numbers("x", str(listed)) == listed


def test_a_choice_may_have_a_space_in_it():
    read = values.several(values.one_of("rollout veto", "learned"))
    assert read("x", "rollout veto, learned") == ["rollout veto", "learned"]


@pytest.mark.parametrize("text", ["a=1, a=2", "a", "a=", "1250", "a=[1]", "a=1, b"])
def test_what_is_not_clearly_weights_is_refused_by_name(text):
    with pytest.raises((TypeError, ValueError), match="leaf_weights"):
        values.weights("leaf_weights", text)


@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=5, unique=True),
    st.sampled_from(["d", "_d", ",d", ".10e"]),
    st.sampled_from([", ", " ", ",", ";"]),
)
def test_any_spelling_gives_the_numbers_or_says_it_is_ambiguous(listed, spec, separator):
    text = separator.join(format(number, spec) for number in listed)
    try:
        read = numbers("x", text)
    except ValueError as error:
        assert "one number or several" in str(error)
    else:
        # With commas doing both jobs and no space, "1,000,100" can only be taken as one number.
        assert read == listed or (spec, separator) == (",d", ",")


@given(
    st.text(max_size=12)
    | st.floats()
    | st.integers()
    | st.none()
    | st.lists(st.text(max_size=3), max_size=2)
)
def test_any_value_is_read_or_refused_by_name(value):
    for reader in (numbers, values.count, values.seed, values.store, values.weights):
        try:
            reader("the_name", value)
        except (TypeError, ValueError) as error:
            assert "the_name" in str(error)


def test_seeds_truths_and_weights():
    assert values.seed("x", "0xa51d1000") == values.seed("x", 0xA51D1000) == d7.COHORT_B
    assert [values.store("x", each) for each in ("false", "False", False, "true", "games")] == [
        False,
        False,
        False,
        True,
        "games",
    ]
    expected = {"solid_exposure": 1250, "roughness": -1e3}
    for each in (
        "solid_exposure=1,250, roughness=-1e3",
        '{"solid_exposure": 1250, "roughness": -1000}',
        expected,
    ):
        assert values.weights("x", each) == expected


def read(injected, *later_cells):
    namespace = {
        "terminal_utility": -1e6,
        "games": 64,
        "_ih": ["", "defaults", injected, *later_cells, "this cell"],
    }
    exec(injected, namespace)
    return d7.read_parameters(namespace, "terminal_utility", "games")


def test_injected_names_are_checked_but_a_cell_run_by_hand_is_not():
    assert read("# Parameters\nterminalUtility = '-5'\n").terminal_utility == -5
    with pytest.raises(ValueError, match=r"no parameter 'game'. Did you mean 'games'"):
        read("# Parameters\ngame = 3\n")
    with pytest.raises(ValueError, match="one parameter"):
        read("# Parameters\nterminalUtility = 1\nterminal_utility = 2\n")
    assert read("# Parameters\ngame = 3\n", "another = 1").games == 64
    assert read("scratch = 3").games == 64
