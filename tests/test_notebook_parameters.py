"""Every parameter of every notebook changes its result or is refused, in any order of cells.

The notebooks run in this process, on a few short games. A new one needs only its entry in `TRIALS`.
"""

import ast

import nbformat
import pandas as pd
import pytest
from helpers import ROOT
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

import drop7kit as d7
from drop7kit.cohorts import cohort
from drop7kit.policies.policy import Policy
from drop7kit.statistics import sweeps

SEEDS = (0x40000000, 0x40001000)
COHORT = {"seed_start": SEEDS, "games": (2, 3), "max_moves": (8, 13)}
SEARCH = {"depth": (1, 2), "strata": (3, 4), "reveal_samples": (1, 2)}
# For each parameter, the value of a small run, and another that must give another result.
TRIALS = {
    "start-here": COHORT,
    "audit-02-fair-d4": COHORT
    | SEARCH
    | {
        "terminal_utility": (-1e6, -1e4),
        "leaf_weights": ({}, "roughness=-9"),
        "board_source": ("synthetic, real", "real"),
        "positions_file": (None, str(ROOT / "bench" / "positions.txt")),
        "sample_size": (30, 40),
        "searched": (8, 9),
    },
    "your-own-idea": COHORT
    | {
        "weights": (-9000, 9000),
        "futures": (1, 3),
        "horizon": (5, 1),  # futures of a single move seldom differ
        "tuning_seed_start": (0x40002000, 0x40003000),
    },
    "terminal-utility-sweep": COHORT
    | SEARCH
    | {
        "terminal_utility": (-1e4, -1e3),
        "fresh_utility": (-1e4, -1e3),
        "fresh_seed_start": (0x40002000, 0x40003000),
        "fresh_games": (2, None),
    },
    "finding-09-reveal-samples": COHORT
    | {
        "depth": ("1, 2", 1),
        "reveal_samples": (2, 3),
        "more_reveal_samples": (4, 5),
        "study_seed_start": (0x40002000, 0x40003000),
        "study_games": (1, 2),
    },
    "finding-15-depth-5": COHORT
    | {
        "depth": (2, 3),
        "strata": (3, 4),
        "study_seed_start": (0x40002000, 0x40003000),
        "study_games": (1, 2),
    },
    "finding-05-chance-strata": COHORT
    | {
        "depth": ("1, 2", 1),
        "strata": ("2, 3", "2, 3, 4"),
        "second_seed_start": (0x40002000, 0x40003000),
        "sample_size": (3, 1),
        "work_bound": (10**6, 1),
    },
    "finding-03-rollout-veto": COHORT
    | {
        "horizon": (2, 3),
        "scenarios": (2, 3),
        "band": (5, 0),
        "diagnostic_seed": (1, 2),
        "diagnostic_moves": (22, 2),
    },
    "structural-terminal-veto": COHORT | {"fitting_seed_start": (0x40002000, 0x40003000)},
    "step-through-a-decision": SEARCH
    | {
        "seed": (5, 6),
        "move": (None, 0),
        "terminal_utility": (-1e6, -1e5),
        "futures": (2, 3),
        "horizon": (2, 9),
        "max_moves": (2000, 4),
    },
    "why-games-end": {
        "policy": ("d1s5", "lowest column"),
        "baseline": ("first legal", "lowest column"),
        "games": (3, 2),
        "baseline_games": (3, 2),
        "max_moves": (60, 13),
        "endings": (2, 1),
        "last": (5, 9),
        "judge_depth": (1, 2),
    },
    "audit-06-engine-efficiency": COHORT | SEARCH | {"sample_size": (2, 3)},
    "learned-leaf": COHORT
    | {
        "leaf_file": (None, "missing.npz"),
        "record_seed_start": (0x40002000, 0x40003000),
        "record_games": (1, 2),
        "paired_seed_start": (0x40004000, 0x40005000),
        "paired_games": (2, 3),
    },
    "open-questions": COHORT
    | {"death_delay": (100_000, 1), "rise_aware_weights": ("roughness=-9", "roughness=-900")},
    "sweep-a-setting": COHORT
    | SEARCH
    | {
        "policy": ("expectimax", "selective"),
        "setting": ("solid_exposure", "roughness"),
        "candidates": (-400, 9000),
        "effect": (5, 1),
        "max_moves": (30, 13),
    },
}
# A notebook that plays nothing needs its games to be in the store.
STORED = {"why-games-end": (d7.Expectimax(1), d7.FirstLegal(), d7.LowestColumn())}
# These say how and where to play, and must reach every cohort.
PLUMBING = {"workers", "store", "scheduler", "output"}
NAMES = sorted(path.stem for path in (ROOT / "notebooks").glob("*.ipynb"))


def code_cells(name):
    cells = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", 4).cells
    return [(c.source, c.metadata.get("tags", [])) for c in cells if c.cell_type == "code"]


def small(name):
    return {parameter: first for parameter, (first, _) in TRIALS[name].items()}


def results(name, **changes):
    """The text of what each cell shows, as the cells run. An echo of the policy is no result."""
    shown = []
    namespace = {"display": shown.append, "__name__": "__main__"}
    for source, tags in code_cells(name):
        *statements, last = ast.parse(source).body
        if isinstance(last, ast.Expr):
            last = ast.parse(f"display({ast.unparse(last)})").body[0]
        if "nbval-ignore-output" not in tags:
            exec(compile(ast.Module([*statements, last], []), name, "exec"), namespace)
        if "parameters" in tags:
            namespace |= small(name) | changes
            for policy in STORED.get(name, ()):
                played = namespace["games"], namespace["max_moves"]
                cohort.run_cohort(policy, SEEDS[0], *played, store=namespace["store"])
        yield [repr(each) for each in shown if not isinstance(each, Policy)]
        shown.clear()


def answer(name, **changes):
    return list(results(name, **changes))[-1][-1]


@pytest.fixture
def cohorts(monkeypatch):
    """The policy and options of each cohort that is asked for. All are played here."""
    asked = []

    def run_cohort(policy, **options):
        asked.append((getattr(policy, "label", "your own"), options))
        return cohort.run_cohort(policy, **options | {"scheduler": None})

    for module in (d7, sweeps):
        monkeypatch.setattr(module, "run_cohort", run_cohort)
    return asked


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_every_parameter_changes_the_result_or_is_refused(name, cohorts, tmp_path):
    [defaults] = [source for source, tags in code_cells(name) if "parameters" in tags]
    parameters = {node.targets[0].id for node in ast.parse(defaults).body}
    assert parameters - PLUMBING == TRIALS[name].keys()

    how = {"workers": 1, "store": str(tmp_path / "games"), "scheduler": "an address"}
    plumbing = how | {"output": str(tmp_path / "main.csv")}
    usual = list(results(name, **plumbing))
    assert len(pd.read_csv(plumbing["output"]))
    seeds = {value for key, value in small(name).items() if key.endswith("seed_start")}
    for _, options in cohorts:
        assert options.items() >= (how | {"max_moves": small(name)["max_moves"]}).items()
        assert options["seed_start"] & ~0x10000 in seeds  # open-questions plays the next block too
    assert cohorts or "games" not in parameters or name in STORED
    policies = [policy for policy, _ in cohorts]

    for parameter, (_, other) in TRIALS[name].items():
        cohorts.clear()
        pairs = zip(results(name, **how, **{parameter: other}), usual, strict=True)
        try:
            differs = any(ours != theirs for ours, theirs in pairs)
        except (ValueError, OSError) as error:
            assert parameter in str(error) or str(other) in str(error) or "no setting" in str(error)
        else:  # Short games never meet death, so a setting about it shows only in who plays.
            assert differs or [policy for policy, _ in cohorts] != policies, parameter


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_every_notebook_answers_on_one_game_of_two_moves(name):
    assert answer(name, games=1, max_moves=2).startswith("**")


@pytest.mark.parametrize(
    ("policy", "unused"),
    [("selective", "strata"), ("rollout veto", "strata"), ("rollout veto", "depth")],
)
def test_the_sweep_refuses_a_setting_that_its_policy_lacks(policy, unused):
    with pytest.raises(ValueError, match=f"has no setting '{unused}'"):
        answer(
            "sweep-a-setting",
            policy=policy,
            **{"depth": None, "strata": None, "reveal_samples": None, unused: 3},
        )


def test_the_sweep_calls_no_losing_value_the_best():
    said = answer("sweep-a-setting", setting="solid_cells", candidates=9e5, games=24, max_moves=99)
    assert said.startswith("**Every value tried scores less")


def test_an_output_over_stored_games_is_refused_before_any_game(store, played):
    d7.run_cohort(d7.LowestColumn(), games=2)
    [file] = store.glob("*.csv")
    before = file.read_bytes()
    played.clear()
    with pytest.raises(ValueError, match="output would replace"):
        answer("sweep-a-setting", output=str(file))
    assert (played, file.read_bytes()) == ([], before)


def test_points_that_do_not_add_up_are_caught(monkeypatch):
    def miscounted(policy, **options):
        games = cohort.run_cohort(policy, **options)
        return games.assign(wave_points=games["wave_points"] + (games.index == len(games) - 1))

    monkeypatch.setattr(d7, "run_cohort", miscounted)
    assert "inconclusive" in answer("finding-03-rollout-veto", max_moves=2, diagnostic_moves=1)
    with pytest.raises(AssertionError, match="do not add up"):
        answer("audit-02-fair-d4", max_moves=2)


@pytest.fixture
def run_cells(tmp_path):
    """Runs cells in one IPython shell, and gives all the Markdown that they show."""
    config = Config({"HistoryManager": {"enabled": False}})
    shell = InteractiveShell.instance(config=config, ipython_dir=str(tmp_path))

    def run(*sources):
        with capture_output() as captured:
            for source in sources:
                (result := shell.run_cell(source, store_history=True)).raise_error()
        shown = [output.data.get("text/markdown", "") for output in captured.outputs]
        return "".join(shown) + repr(result.result)

    yield run
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


def test_cells_rerun_out_of_order_are_right_or_say_so(run_cells):
    defaults, reader, arms, paired, *rest = (s for s, _ in code_cells("terminal-utility-sweep"))
    rest = [source for source in rest if "_chart(paired" not in source]  # all but the picture

    def parameters(games):
        return f"{defaults}\ndepth = 1\nterminal_utility = -1e4\ngames = {games}"

    assert "Out of date" not in run_cells(parameters(12), reader, arms, paired, *rest)
    assert "uses `given`, from before `games` changed" in run_cells(parameters(6), arms)
    assert "uses `swept`" in run_cells(reader, paired)
    assert "`paired`" in run_cells(arms, rest[-1])
    mended = run_cells(paired, *rest)
    assert "Out of date" not in mended
    assert "Over 6 paired games" in mended
    # A name that is put to another use is no change of parameters.
    reuse = "games = d7.run_cohort(reference, **given.cohort())", "for depth in (2, 3): pass"
    assert "Out of date" not in run_cells(*reuse, arms)
