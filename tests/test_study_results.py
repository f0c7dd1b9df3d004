"""The study's result files, written here from our own games, and its gates."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import SHIPPED

import drop7kit as d7
from drop7kit.statistics import gates


@pytest.fixture(scope="module")
def ours():
    return d7.run_cohort(d7.RandomColumn(), 0, 300, 30, store=False)


def screen_row(row):
    game = d7.replay(row.seed, row.columns)
    after = [each.occupancy for each in game.positions[1:]]
    after.append(np.count_nonzero(game.frames(game.moves - 1)[-1].board))
    return {
        **{
            "seedHex": hex(row.seed),
            "score": row.score,
            "moves": row.moves,
            "censored": row.censored,
        },
        **{
            "numberedCleared": row.clears,
            "coversRevealed": row.reveals,
            "maxChainDepth": row.longest_chain,
        },
        **{"meanOccupiedCells": np.mean(after), "illegalDecisions": 0},
    }


def screen(games):
    rows = [screen_row(row) for row in games.itertuples()]
    return {"config": {"moveCap": 30}, "individuals": [{"name": "a", "games": rows[::-1]}]}


def cohort(games):
    rows = [
        screen_row(row)
        | {"meanOccupiedCells": row.occupancy, "rises": row.rises, "chainPoints": row.wave_points}
        | {"clearPoints": 70_000 * row.board_clears}
        for row in games.itertuples()
    ]
    kind = "drop7-lifetime-cohort-v1"
    return {"format": kind, "policy": "a", "config": {}, "maximumMoves": 30, "gamesDetail": rows}


def single(row):
    return {
        **{"format": "drop7-game-result-v1", "seedHex": hex(row.seed), "censored": row.censored},
        **{"score": row.score, "moves": row.moves, "numberedClears": row.clears},
        **{"coveredReveals": row.reveals, "maximumChainDepth": row.longest_chain},
        **{"experimentId": "EX-20260902-a-b-0123abcd", "runId": "RUN-20260902T035644Z-c1fd8987"},
        **dict.fromkeys(["policyId", "cohortId", "seedLeaseId", "trajectoryChecksum"], "a"),
        **dict.fromkeys(
            [
                "cohortOrdinal",
                "illegalDecisions",
                "incompleteDecisions",
                "runnerFailures",
                "meanChainDepth",
            ],
            0,
        ),
        **dict.fromkeys(["logicalWork", "nodesOrTransitions", "modelInferences", "wallSeconds"]),
    }


@pytest.fixture
def read(tmp_path):
    def written_and_read(record):
        (path := tmp_path / "games.json").write_text(
            record if isinstance(record, str) else json.dumps(record)
        )
        return d7.read_games(path)["a"]

    return written_and_read


def test_a_cohort_file_gives_our_rows(ours, read):
    pd.testing.assert_frame_equal(read(cohort(ours)), ours.drop(columns="columns"))
    population = screen(ours) | {"format": "drop7-leaf-evolution-population-v1", "maximumMoves": 30}
    population["individuals"][0]["games"] = rows = cohort(ours)["gamesDetail"]
    for row in rows:
        del row["clearPoints"]
    pd.testing.assert_frame_equal(read(population), ours.drop(columns="columns"))


def test_a_screen_is_converted_and_leaves_out_what_it_cannot_tell(ours, read):
    games = read(screen(ours))
    known = games["rises"].notna()
    assert 0 < (~known).sum() < 60
    pd.testing.assert_frame_equal(games[known], ours.loc[known, games.columns], check_dtype=False)
    assert d7.compare(games, ours).ties == 300
    assert "mean occupancy" not in d7.summary(games).index
    assert d7.flow_rates(games).equals(d7.flow_rates(ours))
    with pytest.raises(ValueError, match="rises"):
        d7.score_decomposition(games)


def test_the_published_row_of_a_screen(read):
    row = {"seedHex": "0xa52e1300", "score": 243_738, "moves": 72, "censored": False}
    row |= {
        "numberedCleared": 128,
        "coversRevealed": 72,
        "maxChainDepth": 5,
        "meanOccupiedCells": 25.0139,
    }
    games = read({"config": {"moveCap": 2000}, "individuals": [{"name": "a", "games": [row]}]})
    played = d7.run_cohort(d7.Expectimax(3, 7), 0xA52E1300, 1)
    pd.testing.assert_frame_equal(games, played[games.columns], atol=1e-4)


def test_rows_as_a_list_or_a_line_each(ours, read):
    dead = ours[~ours["censored"]].reset_index(drop=True)
    rows = [single(row) for row in dead.itertuples()]
    games = read(rows)
    assert games.equals(read("\n".join(map(json.dumps, rows))))
    assert games.equals(dead[games.columns])
    assert d7.compare(games, dead).ties == len(dead)
    protected = read([row | {"seedHex": None} for row in rows])
    assert d7.summary(protected).loc["mean score", "value"] == dead["score"].mean()
    with pytest.raises(ValueError, match="no column 'seed'"):
        d7.compare(protected, dead)
    with pytest.raises(ValueError, match="cut off"):
        d7.compare(read([single(row) for row in ours.itertuples()]), ours)


def test_void_and_malformed_files_are_refused_with_the_reason(ours, read):
    some = ours.head(2)
    first, whole = screen(some)["individuals"][0]["games"][0], cohort(some)

    def arm(*rows, **more):
        return screen(some) | {"individuals": [{"name": "a", "games": list(rows), **more}]}

    for record, reason in (
        (arm(first | {"illegalDecisions": 1}), "void, because illegalDecisions"),
        (arm(first, incompleteDecisions=2), "void, because incompleteDecisions"),
        (whole | {"config": {"incompleteDecisions": 1}}, "void"),
        (arm(first | {"score": 7000 * (first["moves"] // 5)}), "early runs"),
        (arm(first, first), "comes twice"),
        (arm(first | {"moves": "9"}), "moves must be"),
        (arm(first | {"seedHex": 5}), "seedHex must be"),
        (arm(3), "score is missing"),
        (arm(), "no games"),
        (whole | {"gamesDetail": [whole["gamesDetail"][0] | {"chainPoints": 1}]}, "do not add up"),
        (single(next(some.itertuples())) | {"extra": 1}, "unknown field 'extra'"),
        ({"format": "other"}, "not one of per-game results"),
        ("{", "not JSON"),
        ("3", "format is missing"),
    ):
        with pytest.raises(ValueError, match=f"games.json.*{reason}"):
            read(record)


def shipped(label, seed_start=d7.COHORT_B):
    return d7.load_games(label, seed_start, 64, store=SHIPPED)


def test_the_gate_of_the_studys_own_rows():
    """Our games' total falls 7 points short of its rows', so some one game is given those."""
    deep, shallow = shipped("d4s7", 0xA52E1300), shipped("d3s7", 0xA52E1300)
    published = [29_329.54375, 27_011.37, 75_457.78, 118_659.66, 198_524.75, 69_023.44]
    results = [
        d7.gate(deep.assign(score=deep["score"] + 7 * (deep.index == game)), shallow)
        for game in range(32)
    ]
    figures = [[*each.table["value"][1:], each.detection_floor] for each in results]
    assert pytest.approx(published, abs=0.005) in figures
    assert d7.gate(deep, shallow).passed


def test_the_gates_check_values(monkeypatch):
    deep, shallow = shipped("d4s7"), shipped("d3s7")
    result, expected = d7.gate(deep, shallow), [27_333.50, 23_803.48, 63_029.97, 109_313.44]
    assert result.passed
    assert result.table["value"].tolist()[1:5] == pytest.approx(expected, abs=0.005)
    assert not d7.gate(shallow, deep).table["passes"][1:].any()
    assert not d7.gate(deep.assign(illegal_moves=1), shallow)
    whole = d7.gate(deep.head(33), shallow.head(33))
    monkeypatch.setattr(gates, "_DRAWS_AT_ONCE", 33 * 777)
    assert d7.gate(deep.head(33), shallow).table.equals(whole.table)


def test_the_first_stage_of_a_million():
    games = shipped("d4s7")
    result = d7.million_gate(games)
    assert result.table.loc["bootstrap bound", "value"] == 348_149.296875
    assert result.table["passes"].tolist() == [False, True, True, False, False]
    assert d7.study_lower_bound(games["score"]) == 349_160.171875
    rich = pd.concat([games] * 4).assign(seed=range(256), score=lambda each: 3 * each["score"])
    assert d7.million_gate(rich).passed
    assert not d7.million_gate(rich.assign(seed=rich["seed"] + 0x7D000000)).passed
