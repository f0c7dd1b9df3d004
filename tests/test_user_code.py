"""A user's code is known by what it does, and a compiled leaf is frozen."""

import importlib
import pickle
import shutil
import sys
from functools import partial
from types import ModuleType

import numpy as np
import pytest
from helpers import EXCEPTIONAL, ROOT, run_module, run_python
from numba import njit

import drop7kit as d7
from drop7kit.cohorts import asking
from drop7kit.policies import catalogue
from drop7kit.user_code import code_digest
from drop7kit.workbench.cli import main

MANUAL = d7.FIXTURES["manual"]


def defined(code, **names):
    """As in a notebook's cell."""
    cell = {"__name__": "__main__", "np": np, "njit": njit, **names}
    exec(code, cell)
    return cell


def exceptional(limit):
    return defined(EXCEPTIONAL.format(limit))["policy"]


def stored(policy, games=200, name="mine"):
    return d7.run_cohort(policy, 0, games, name=name)


def fresh(policy, games=200):
    return d7.run_cohort(policy, 0, games, store=False)


def test_a_file_saved_while_the_old_code_was_in_memory(tmp_path):
    (path := tmp_path / "mine.py").write_text(EXCEPTIONAL.format(5))
    play = "print(d7.run_cohort(mine.policy, 0, 200, name='mine')['score'].sum())"
    edit = f"open({str(path)!r}, 'w').write({EXCEPTIONAL.format(4)!r})"
    python = partial(run_python, PYTHONPATH=str(tmp_path), PYTHONDONTWRITEBYTECODE="1")
    totals = [int(python(f"import mine; {first}; {play}")[0]) for first in (edit, "pass")]
    assert totals == [fresh(exceptional(limit))["score"].sum() for limit in (5, 4)]
    assert totals[0] != totals[1]


def hidden_in_an_import(position):
    import hidden

    return hidden.policy(position)


def test_a_change_that_no_digest_sees_and_going_back(monkeypatch, played):
    hidden = ModuleType("hidden")
    monkeypatch.setitem(sys.modules, "hidden", hidden)
    for limit, replayed in ((5, 200), (4, 200), (5, 0), (4, 0)):
        hidden.policy = exceptional(limit)
        truth = fresh(hidden.policy)
        played.clear()
        assert stored(hidden_in_an_import).equals(truth)
        assert len(played) == replayed
    versions = d7.list_games()
    assert versions["policy"].nunique() == 2
    assert len(d7.load_games(versions["policy"][0])) == 200
    with pytest.raises(ValueError, match="Several versions"):
        d7.load_games("mine")


def test_new_games_join_only_a_version_that_the_code_would_have_played(played):
    stored(exceptional(5))
    d7.run_cohort(exceptional(4), 1000, 5, name="mine")
    assert sorted(d7.list_games()["games"]) == [5, 200]
    assert d7.list_games()["file"].nunique() == 2


def test_other_code_that_plays_the_same_is_served(played):
    stored(exceptional(5))
    played.clear()
    stored(partial(exceptional(99), limit=5))
    assert played == []


def test_a_slow_policy_is_asked_a_sample_and_then_its_digest_counts(monkeypatch, played, capsys):
    monkeypatch.setattr(asking, "SECONDS", 0)
    for limit, replayed in ((98, 20), (98, 0), (99, 20)):  # no position tells these apart
        played.clear()
        stored(exceptional(limit), 20)
        assert len(played) == replayed
        assert ("a random sample of 8 of their" in capsys.readouterr().err) == (not replayed)


def test_a_model_behind_a_slow_search_is_known_by_its_values(monkeypatch):
    monkeypatch.setattr(asking, "SECONDS", 0)
    model = {"weights": np.arange(50) * -500.0}
    leaf = d7.BatchLeaf(lambda boards, *_: model["weights"][(boards > 0).sum(axis=(1, 2))])
    policy = d7.Expectimax(1, leaf=leaf)
    before = stored(policy, 50)
    model["weights"][40] = 1e5
    assert stored(policy, 50).equals(fresh(policy, 50))
    assert not before.equals(fresh(policy, 50))


def test_named_games_of_the_first_release_open_and_are_served(store, played):
    shutil.copytree(ROOT / "tests" / "format-1-named", store)
    leaf = defined("def leaf(board, disc, clock): return -500.0 * (board > 0).sum() / 7")["leaf"]
    for name, policy in (("mine", exceptional(5)), ("few discs", d7.Expectimax(2, leaf=leaf))):
        assert stored(policy, 3, name).equals(d7.load_games(name))
    assert played == []


def test_verify_passes_only_what_it_has_played(tmp_path, monkeypatch, capsys):
    stored(exceptional(5), 50)
    d7.run_cohort(d7.LowestColumn(), 0, 2)
    for module, limit in (("right_one", 5), ("wrong_one", 4)):
        (tmp_path / f"{module}.py").write_text(EXCEPTIONAL.format(limit))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    importlib.invalidate_caches()
    assert main(["verify", "--all"]) == 1
    assert "mine: not played" in capsys.readouterr().out
    assert main(["verify", "--all", "--policy", "wrong_one:policy"]) == 1
    assert main(["verify", "--all", "--policy", "right_one:policy"]) == 0
    assert main(["verify", "--only", "lowest column"]) == 0
    assert main(["verify", "--policy", "no_such:policy"]) == 1


def test_a_policy_missing_from_the_catalogue_fails_verify(monkeypatch):
    d7.run_cohort(d7.LowestColumn(), 0, 2)
    monkeypatch.delitem(catalogue._KINDS, "LowestColumn")
    assert d7.verify()["passed"].tolist() == [False]


def test_every_built_in_policy_is_in_the_catalogue():
    exported = [
        each for each in vars(d7).values() if isinstance(each, type) and issubclass(each, d7.Policy)
    ]
    for kind in set(exported) - {d7.Policy, d7.BatchPolicy, d7.D7PProgram}:
        assert catalogue.rebuild(kind().settings()) == kind()


def test_a_subclass_is_a_users_code_too(store):
    class Mine(d7.LowestColumn):
        pass

    d7.run_cohort(Mine(), 0, 1)
    assert not store.exists()


@pytest.mark.parametrize(
    "holding",
    [float, lambda x: np.append(np.zeros(5000), x), lambda x: partial(max, x), lambda x: lambda: x],
)
def test_the_digest_follows_numbers_arrays_and_functions(holding):
    def digest(x):
        return code_digest(eval("lambda position: setting", {"setting": holding(x)}))

    assert digest(1) == digest(1) != digest(2)


def test_the_digest_is_the_same_in_another_process(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "from drop7kit.user_code import code_digest\n"
        "print(code_digest(lambda x: x in {'a', 'b', 'c'} and (lambda: x)))"
    )
    runs = [run_module("cProfile", "-o", tmp_path / "out", script, PYTHONHASHSEED=s) for s in "12"]
    assert runs[0].stdout == runs[1].stdout != ""


@pytest.mark.parametrize(
    "code",
    [
        "leaf = lambda board, disc, clock: W[disc]",
        "leaf = lambda board, disc, clock, table=W: table[disc]",
        "V = W.view(); V.flags.writeable = False; leaf = lambda board, disc, clock: V[disc]",
        "leaf = (lambda T: lambda board, disc, clock: T[0][disc])((W, 1))",
        "inner = njit(lambda x: W[x]); inner(1); leaf = lambda board, disc, clock: inner(disc)",
        "module.W = W; leaf = lambda board, disc, clock: module.W[disc]",
    ],
)
def test_a_leaf_keeps_the_arrays_that_it_was_made_with(code):
    cell = defined(code, W=np.full(125_001, -500.0), module=ModuleType("mine"))
    old = d7.UserLeaf(cell["leaf"])
    cell["W"] *= -1
    new = d7.UserLeaf(cell["leaf"])
    assert (old(MANUAL), new(MANUAL), old != new) == (-500, 500, True)


def test_a_leaf_travels_as_it_was_made():
    code = "module.W = W; leaf = lambda board, disc, clock, *, by=2: by * module.W[disc]"
    cell = defined(code, W=np.full(125_001, -500.0), module=ModuleType("mine"))
    leaf = d7.UserLeaf(cell["leaf"]).with_setting("by", 3)
    cell["W"] *= -1
    assert pickle.loads(pickle.dumps(leaf))(MANUAL) == -1500


def test_a_sparse_update_of_a_table_gives_new_games():
    cell = defined("leaf = lambda b, d, m: W[(b > 0).sum()]", W=np.arange(125_001) * -500.0)
    before = stored(d7.Expectimax(1, leaf=cell["leaf"]), 50)
    cell["W"][40] = 1e5
    policy = d7.Expectimax(1, leaf=cell["leaf"])
    assert stored(policy, 50).equals(fresh(policy, 50))
    assert not before.equals(fresh(policy, 50))


@pytest.mark.parametrize(
    "decorator", ["njit", "njit('float64(int64)')", "njit(inline='always')", ""]
)
def test_a_helper_that_indexes_past_an_array_is_an_error(decorator):
    code = f"inner = {decorator}(lambda x: W[x * 10**9]); leaf = lambda b, disc, m: inner(disc - 1)"
    policy = d7.Expectimax(1, leaf=defined(code, W=np.zeros(3))["leaf"])
    with pytest.raises(d7.PolicyError, match="IndexError"):
        d7.play(policy, 1)


def test_two_leaves_of_one_name_in_a_sweep(played):
    def leaf_with(weight):
        return lambda board, disc, clock: weight * (board > 0).sum()

    base, leaves = d7.Expectimax(1), [d7.UserLeaf(leaf_with(weight)) for weight in (-500.0, 1.0)]
    for order, replayed in ((leaves, 12), (leaves, 0)):
        played.clear()
        swept = d7.sweep(base, "leaf", order, games=4, name="mine")
        assert len(played) == replayed
    assert swept.table().index.tolist() == ["<lambda>", "<lambda> #2", "fair"]
    assert d7.list_games()["policy"].nunique() == 3


def test_a_leaf_does_not_differ_from_python_unnoticed(capsys):
    walked = d7.FIXTURES["walked"]
    assert d7.UserLeaf(lambda b, d, m: int(b[0, 0]) - int(b[6, 0]))(walked) == -8
    with pytest.raises(TypeError, match="Cells are unsigned"):
        d7.UserLeaf(lambda b, d, m: -10.0 * abs(b[0, 0] - b[6, 0]))
    assert "but Python gives" not in capsys.readouterr().err
    assert d7.UserLeaf(lambda b, d, m: (b[6, 0] > 0) + (b[6, 1] > 0))(walked) == 2
    assert "but Python gives 1" in capsys.readouterr().err
    with pytest.raises(TypeError, match=r"cannot take \*args"):
        d7.UserLeaf(lambda *arguments: 0.0)
    with pytest.raises(ValueError, match="wrapped round"):
        d7.BatchLeaf(lambda b, d, m: -b.sum(axis=(1, 2)))(walked)


@pytest.mark.parametrize("signatures", ["[]", "['int64(int64)']"])
def test_a_vectorised_helper_sees_a_changed_constant(signatures):
    code = f"import numba; inner = numba.vectorize({signatures})(lambda x: W * x)"
    cell = defined(f"{code}; leaf = lambda b, disc, m: inner(disc)", W=2)
    old = d7.UserLeaf(cell["leaf"])
    cell["W"] = 3
    new = d7.UserLeaf(cell["leaf"])
    assert (old(MANUAL), new(MANUAL), old != new) == (12, 18, True)


def test_namesakes_are_listed_by_what_differs():
    leaf = d7.UserLeaf(lambda board, disc, clock, weight=1.0: weight * board[5, 0])
    d7.sweep(d7.Expectimax(1, leaf=leaf), "weight", [-2], games=1, name="d1s5")
    ours = d7.run_cohort(d7.Expectimax(1), games=1)
    assert sorted(d7.list_games()["policy"]) == ["d1s5", "d1s5 (weight=-2)", "d1s5 (weight=1)"]
    assert d7.load_games("d1s5").equals(ours)


def counts_cells(board, next_disc, moves_until_rise):
    mask = board > 7
    counts = (
        np.count_nonzero(board),
        (board[2:] > 0).sum() + np.sum(board == 8) + np.count_nonzero(board[:, 3] < next_disc),
        (board > 2.5).sum() + (board[0] == board[1]).sum() + np.sum(3 < board),  # noqa: SIM300
        mask.sum() + mask[6, 0] + mask[5].sum() + (board > 0).sum(axis=0)[2],
        np.count_nonzero((next_disc, 0))
        + np.count_nonzero(board * 0.5)
        + (board != np.int64(-1)).sum(),
    )
    return float(sum([100**place * int(count) for place, count in enumerate(counts)]))


def test_counts_that_are_compiled_as_loops_are_numpys():
    leaf, some = d7.UserLeaf(counts_cells), d7.play(d7.Expectimax(1), 3).positions
    for position in some:
        either = (position.board, position.board[:, ::-1])  # a leaf sees one of the mirror images
        assert leaf(position) in [counts_cells(board, position.next_disc, 1) for board in either]
