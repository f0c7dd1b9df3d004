import csv
import errno
import io
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from helpers import HANG, ROOT, run_python, start_python, stored_lines
from hypothesis import given
from hypothesis import strategies as st

import drop7kit as d7
from drop7kit import show
from drop7kit.cohorts import reading, scanning
from drop7kit.cohorts import store as store_module
from drop7kit.cohorts.file_format import Header, Layout, genuine_rows, rows_text
from drop7kit.cohorts.fingerprint import fingerprint
from drop7kit.cohorts.playing import COUNTS
from drop7kit.cohorts.store import GameFile, header_of
from drop7kit.leaves.leaf import CompiledLeaf

POLICY = d7.Expectimax(1, 3)


def cohort(games=6, **more):
    return d7.run_cohort(POLICY, 0, games, **more)


@pytest.fixture
def file(store, played) -> Path:
    cohort()
    played.clear()
    return next(store.glob("*.csv"))


@pytest.fixture(scope="module")
def truth():
    return cohort(store=False)


def test_only_missing_games_are_played(file, played, truth):
    assert cohort().equals(truth)
    assert played == []
    cohort(8)
    cohort(1, max_moves=10)
    assert sorted(played) == [0, 6, 7]


def test_pandas_reads_a_file_and_no_text_column_is_a_number(file, truth):
    read = pd.read_csv(file, comment="#")
    assert read["score"].equals(truth["score"])
    assert read["columns"].tolist() == ("c" + truth["columns"]).tolist()
    assert file.name.startswith("d1s3-")


def test_the_same_games_make_the_same_file(file, tmp_path):
    d7.run_cohort(POLICY, 3, 3, store=tmp_path / "other")
    cohort(store=tmp_path / "other", workers=3)
    assert (tmp_path / "other" / file.name).read_bytes() == file.read_bytes()


def test_a_file_of_the_first_format_opens_whole(store, played):
    shutil.copytree(ROOT / "tests" / "format-1", store)
    assert d7.list_games()[["policy", "games"]].to_numpy().tolist() == [
        ["d2s5", 3],
        ["rollout veto", 1],
    ]
    assert d7.run_cohort(d7.RolloutVeto(), 0xA51E0007, 1, 600)["vetoes"].tolist() == [2]
    assert played == []


def as_spreadsheet(text, separator):
    out = io.StringIO()
    rows = [(row + [""] * 14)[:14] for row in csv.reader(io.StringIO(text))]
    for row in rows[4:]:
        row[10:12] = f"{float(row[10]):.2f}".replace(".", ","), "FALSCH"
    csv.writer(out, delimiter=separator).writerows([*rows[:4], *rows[:3:-1], [""] * 14])
    return "\ufeff" + out.getvalue()


def with_lines(change):
    return lambda text: "".join(change(text.splitlines(keepends=True)))


DAMAGE = {
    "torn last line": (lambda text: text[:-12], [5]),
    "torn check": (lambda text: text[:-3], [5]),
    "no last line end": (str.rstrip, []),
    "empty": (lambda text: "", [0, 1, 2, 3, 4, 5]),
    "torn header": (lambda text: text[:40], [0, 1, 2, 3, 4, 5]),
    "missing row": (with_lines(lambda lines: lines[:6] + lines[7:]), [2]),
    "duplicates": (with_lines(lambda lines: lines + lines[5:8]), []),
    "edited score": (lambda text: text.replace("0x00000003,2000,", "0x00000003,2000,9"), [3]),
    "edited cap": (lambda text: text.replace("0x00000003,2000,", "0x00000003,200,"), [3]),
    "zeros from a crash": (lambda text: text.replace("0x00000001,", "\0" * 30), [1]),
    "conflict": (
        with_lines(
            lambda lines: [
                *lines[:5],
                "<<<<<<< HEAD\n",
                *lines[5:8],
                "=======\n",
                *lines[7:],
                ">>>>>>> b\n",
            ]
        ),
        [],
    ),
    "windows": (lambda text: text.replace("\n", "\r\n"), []),
    "spreadsheet": (lambda text: as_spreadsheet(text, ","), []),
    "european spreadsheet": (lambda text: as_spreadsheet(text, ";"), []),
    "comments dropped by pandas": (with_lines(lambda lines: lines[3:]), []),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_costs_only_the_damaged_rows(file, played, truth, kind):
    (damage, lost), whole = DAMAGE[kind], file.read_text()
    file.write_bytes(damage(whole).encode())
    assert cohort().equals(truth)
    assert sorted(played) == lost
    played.clear()
    assert cohort(7).head(6).equals(truth)
    assert played == [6]
    assert file.read_text().startswith(whole)


@given(st.integers(0, 2000), st.integers(0, 40), st.binary(max_size=4))
def test_no_edit_gives_a_wrong_result(file, truth, at, cut, insert):
    whole = file.read_bytes()
    at = at % len(whole)
    file.write_bytes(whole[:at] + insert + whole[at + cut :])
    try:
        assert cohort().equals(truth)
    except d7.StoreError as error:
        assert "format version" in str(error)
    file.write_bytes(whole)


def test_a_row_that_the_engine_does_not_confirm_is_played_again(file, played, truth, capsys):
    game_file = GameFile(file, POLICY, header_of(POLICY))
    forged = truth.iloc[2].to_dict() | {"clears": 1}
    lines = [
        line for line in file.read_text().splitlines(True) if not line.startswith("0x00000002")
    ]
    damaged = "".join(lines) + rows_text([forged], game_file.header)
    file.write_text(damaged)
    assert cohort().equals(truth)
    assert played == [2]
    assert "1 damaged or stale line left out" in capsys.readouterr().err
    assert [each.read_text() for each in file.parent.glob("set-aside/*")] == [damaged]


def test_rows_of_another_policy_are_not_taken(file, played, store):
    d7.run_cohort(d7.LowestColumn(), 6, 1)
    file.write_text(file.read_text() + next(store.glob("lowest*")).read_text().splitlines(True)[-1])
    played.clear()
    cohort(7)
    assert played == [6]


def test_changed_code_sets_the_old_games_aside(file, played, monkeypatch, capsys):
    old, changed = file.read_text(), d7.FairLeaf(height_load=-20.001).compiled()
    monkeypatch.setattr(d7.FairLeaf, "compiled", lambda self: CompiledLeaf(*changed))
    cohort()
    assert len(played) == 6
    assert "stale, because its values on the fixed test positions" in capsys.readouterr().err
    assert [each.read_text() for each in file.parent.glob("set-aside/*")] == [old]


def test_a_changed_rollout_is_noticed_although_the_columns_stay(monkeypatch, store):
    before = header_of(d7.RolloutVeto())
    monkeypatch.setattr("drop7kit.policies.vetoes.rollout.DEATH_PENALTY", -999_999)
    assert header_of(d7.RolloutVeto()) != before


def policy_with(limit):
    return lambda position: position.legal_columns[-1 if position.occupancy > limit else 0]


def test_a_users_policy_is_stored_only_by_name(store, played):
    d7.run_cohort(policy_with(98), 0, 2)
    assert not store.exists()
    for expected in (2, 0):
        played.clear()
        d7.run_cohort(policy_with(98), 0, 2, name="mine")
        assert len(played) == expected


@pytest.mark.parametrize("name", ["../../up", "a/b\\c:*?", '<b>"x", y</b>\n# $z$', "=1+1", "名前"])
def test_any_name_stays_text(store, played, name):
    games = d7.run_cohort(policy_with(20), 0, 2, name=name)
    assert [path.parent for path in store.parent.rglob("*.csv")] == [store]
    assert d7.list_games()["policy"].tolist() == [name]
    assert d7.load_games(name).equals(games)
    assert "<b>" not in show.table(d7.list_games())._repr_html_()


def test_a_newer_format_is_refused_and_left_alone(file):
    file.write_text(newer := file.read_text().replace("games,1", "games,2", 1))
    with pytest.raises(d7.StoreError, match=r"format version 2.*Upgrade"):
        cohort()
    assert file.read_text() == newer


def test_under_nbval_the_store_is_read_only(file, monkeypatch, truth):
    monkeypatch.setenv("DROP7KIT_CHECKING", "1")
    file.write_text(torn := file.read_text()[:-12])
    assert cohort(5).equals(truth.head(5))
    with pytest.raises(d7.StoreError, match=r"Expectimax\(depth=1, strata=3\).*drop7kit refresh"):
        cohort()
    assert file.read_text() == torn


def test_a_read_only_folder_loads_and_refuses_to_play_before_it_begins(
    file, played, truth, monkeypatch
):
    def refuse(*_, **__):
        raise PermissionError(errno.EACCES, "Permission denied")

    # Tests may run as root, whom permissions do not stop.
    monkeypatch.setattr(store_module.os, "access", lambda *_: False)
    monkeypatch.setattr(store_module, "FileLock", refuse)
    assert cohort().equals(truth)
    with pytest.raises(d7.StoreError, match="Permission denied"):
        cohort(7)
    assert played == []


def test_a_full_disk_loses_no_finished_game(store):
    pytest.importorskip("resource")
    out, _ = run_python("""
        import resource
        from drop7kit.cohorts import cohort
        policy, finished, play_rows = d7.Expectimax(1, 3), [], cohort.play_rows
        truth = d7.run_cohort(policy, 0, 60, store=False)
        d7.run_cohort(policy, 0, 1), d7.run_cohort(policy, 0, 1)

        def counted(*arguments):
            for rows in play_rows(*arguments):
                finished.extend(rows)
                yield rows

        cohort.play_rows = counted
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, -1))
        try:
            d7.run_cohort(policy, 0, 60, workers=1)
        except d7.StoreError as error:
            print(error)
        resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
        print(d7.run_cohort(policy, 0, 60).equals(truth), len(finished))
    """)
    assert "Cannot write" in out
    assert out.endswith("True 59\n")


def test_several_processes_share_a_store(store):
    code = "print(d7.run_cohort(d7.Expectimax(2, 3), {}, 300)['score'].sum())"
    processes = [start_python(code.format(start)) for start in (0, 0, 100, 200)]
    totals = [int(process.communicate(timeout=HANG)[0]) for process in processes]
    scores = d7.run_cohort(d7.Expectimax(2, 3), 0, 500, store=False)["score"]
    assert totals == [scores[start : start + 300].sum() for start in (0, 0, 100, 200)]
    assert len(stored_lines(store)) == 500
    assert not (store / "set-aside").exists()


def test_listing_and_loading(file, truth, store):
    d7.run_cohort(POLICY, 100, 2)
    (store / "notes.csv").write_text("not,games\n")
    runs = d7.list_games()
    assert runs[["policy", "seed_start", "games"]].to_numpy().tolist() == [
        ["d1s3", "0x00000000", 6],
        ["d1s3", "0x00000064", 2],
    ]
    assert runs["mean_score"][0] == truth["score"].mean()
    assert d7.load_games(runs.iloc[0]).equals(truth)
    assert d7.load_games("d1s3", 0, 6).equals(truth)
    with pytest.raises(d7.StoreError, match="has 6 usable games"):
        d7.load_games("d1s3", 0, 7)
    cohort(2, max_moves=5)
    with pytest.raises(ValueError, match="several caps"):
        d7.load_games("d1s3", 0, 2)
    with pytest.raises(ValueError, match="Did you mean 'd1s3'"):
        d7.load_games("d1s5")


def test_verify_catches_a_legal_game_that_the_policy_did_not_play(file):
    assert d7.verify(sample=None)["passed"].tolist() == [True]
    impostor = d7.run_cohort(d7.LowestColumn(), 6, 1, store=False).to_dict("records")
    GameFile(file, POLICY, header_of(POLICY)).add(impostor)
    assert d7.verify(sample=None)["faults"][0].startswith("seed 0x00000006 differs in score")


@pytest.mark.parametrize("name", ["._{}", "~${}", "Copy of {}", "a-{}"])
def test_what_other_programs_leave_is_not_taken_for_the_file(file, truth, name):
    stray = file.with_name(name.format(file.name))
    stray.write_bytes(left := b"\0\5\26\7" if name[0] in ".~" else file.read_bytes())
    file.with_name("folder.csv").mkdir()
    assert cohort(7).head(6).equals(truth)
    assert stray.read_bytes() == left
    assert len(d7.load_games(file.name)) == 7
    if name != "a-{}":
        assert len(d7.load_games("d1s3")) == 7
        file.unlink()
        cohort(1)
        assert stray.read_bytes() == left


@pytest.mark.parametrize(
    "settings",
    ['""leaf"": 1', '""leaf"": [[]]', '""leaf"": {""kind"": []}', '""depth"": {}', '""x"": 1'],
)
def test_an_edited_header_is_listed_without_games_and_fails_verify(file, settings):
    file.write_text(file.read_text().replace('""strata"": 3', settings))
    assert d7.list_games().empty
    assert not d7.verify()["passed"].any()


def test_stored_games_load_where_there_are_no_locks(file, truth, monkeypatch, played):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    assert cohort().equals(truth)
    file.write_text(file.read_text()[:-12])
    assert cohort(5).equals(truth.head(5))
    with pytest.raises(d7.StoreError, match="No locks available"):
        cohort()
    assert played == []


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can be two users")
def test_a_second_user_plays_in_a_shared_store():
    out, _ = run_python("""
        import os, pathlib, tempfile
        with tempfile.TemporaryDirectory() as folder:
            os.chmod(folder, 0o777)
            play = lambda games: len(d7.run_cohort(d7.LowestColumn(), 0, games, store=folder))
            play(1), play(1)
            [file] = pathlib.Path(folder).glob("*.csv")
            for user, games in ((61001, 2), (61002, 3), (61001, 4)):
                os.seteuid(user)
                print(play(games))
                file.write_text(file.read_text() + "damage\\n")
                os.seteuid(0)
                file.chmod(0o644 if games == 3 else file.stat().st_mode)  # as release 0.1.0 left it
    """)
    assert out.split() == ["2", "3", "4"]


def test_a_selective_search_is_known_at_its_own_effort(store, played):
    policy, at_one = d7.SelectiveSearch(1, effort=2), d7.SelectiveSearch(1)
    assert fingerprint(policy) != fingerprint(at_one)
    games = d7.run_cohort(policy, 0, 2, 20)
    [file] = store.glob("*.csv")
    released = replace(header_of(policy), fingerprint=fingerprint(at_one))
    others = d7.run_cohort(d7.LowestColumn(), 0, 2, 20, store=False)
    for rows, replayed in ((games, 0), (others, 2)):
        file.write_text(released.text() + rows_text(rows.to_dict("records"), released))
        played.clear()
        assert d7.run_cohort(policy, 0, 2, 20).equals(games)
        assert len(played) == replayed


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_file_saved_in_another_encoding_loses_nothing(file, played, truth, encoding):
    file.write_text(whole := file.read_text(), encoding)
    assert d7.load_games("d1s3").equals(truth)
    cohort(7)
    assert (played, file.read_text().startswith(whole)) == ([6], True)


counts = st.integers(0, 10**14)
forged_rows = st.fixed_dictionaries(
    dict.fromkeys((*COUNTS, "vetoes"), counts)
    | {"seed": st.integers(0, 2**32 - 1), "max_moves": st.integers(1, 100_000)}
    | {"occupancy": st.floats(0, 49), "censored": st.booleans()}
    | {"columns": st.text("0123456", min_size=1)}
)


@given(forged_rows, st.integers(0, 300), st.integers(0, 2), st.text("0179acfkx,\r", max_size=2))
def test_the_compiled_reader_takes_a_line_only_as_its_twin_does(row, at, cut, insert):
    header = Header("{}", "built-in", ("vetoes",))
    whole = rows_text([row], header)
    at %= len(whole) - 3
    for line in (whole, whole[:at] + insert + whole[at + cut :], whole[:at]):
        [scanned] = scanning.scan(line.encode(), 1, header.salt).T.tolist()
        cells = dict(zip((*header.names, "check"), scanned[scanning.CELLS :], strict=True))
        cells["columns"] = line[cells["columns"] : scanned[scanning.COLUMNS_STOP]]
        if line == whole or scanned[scanning.COLUMNS_STOP]:
            [twin], _ = genuine_rows(line.replace("\r", ""), Layout(names=(*cells,)), header)
            assert cells == twin | {"occupancy": 0, "censored": 0}


def test_only_the_wanted_games_are_replayed_but_every_line_is_checked(file, truth, monkeypatch):
    replayed, replay_totals = [], reading.replay_totals
    monkeypatch.setattr(
        reading, "replay_totals", lambda *each: replayed.extend(each[0]) or replay_totals(*each)
    )
    wanted = truth[2:4].reset_index(drop=True)
    assert d7.run_cohort(POLICY, 2, 2).equals(wanted)
    assert d7.load_games("d1s3", 2, 2).equals(wanted)
    assert d7.load_games("d1s3", games=1).equals(truth.head(1))
    assert d7.list_games()["games"].tolist() == [6]
    assert replayed == [2, 3, 2, 3, 0]

    file.write_text(file.read_text().replace("0x00000005,2000,", "0x00000005,2000,9"))
    assert d7.list_games()["games"].tolist() == [5]
    assert d7.run_cohort(POLICY, 2, 2).equals(wanted)
    assert len(stored_lines(file.parent)) == 5


def test_a_listing_tells_a_censored_game_from_one_that_died_at_its_cap(truth):
    cap = int(truth["moves"].min())
    games = cohort(max_moves=cap)
    assert 0 < d7.list_games()["censored"].item() == games["censored"].sum() < len(games)


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_file_of_many_blocks_reads_alike(file, played, truth, monkeypatch, kind):
    monkeypatch.setattr(reading, "_BLOCK_BYTES", 90)
    test_damage_costs_only_the_damaged_rows(file, played, truth, kind)


def test_two_different_games_of_one_seed_fail_verify(file):
    impostor = d7.run_cohort(d7.LowestColumn(), 3, 1, store=False).to_dict("records")
    game_file = GameFile(file, POLICY, header_of(POLICY))
    game_file.add(impostor)
    game_file.tidy()
    assert d7.verify(sample=1)["faults"][0].startswith("1 damaged or stale line")
