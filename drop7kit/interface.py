"""The public names. `docs/interface.md` describes them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from drop7kit import probes, values
from drop7kit.cohorts.cluster import ClusterError
from drop7kit.cohorts.cohort import run_cohort
from drop7kit.cohorts.file_format import StoreError
from drop7kit.cohorts.game import Game, play, replay
from drop7kit.cohorts.listing import list_games, load_games
from drop7kit.cohorts.playing import PolicyError
from drop7kit.cohorts.seeds import COHORT_A, COHORT_B
from drop7kit.cohorts.verify import verify
from drop7kit.cohorts.workspace import data_file
from drop7kit.exchange.program import D7PProgram
from drop7kit.exchange.results import read_games
from drop7kit.exchange.rounds import Round
from drop7kit.leaves.batch import BatchLeaf
from drop7kit.leaves.fair.leaf import FairLeaf, fair_features
from drop7kit.leaves.fair.weights import FEATURES, RISE_AWARE_WEIGHTS
from drop7kit.leaves.leaf import Leaf
from drop7kit.leaves.learned.leaf import LearnedLeaf
from drop7kit.leaves.user import UserLeaf
from drop7kit.policies.baselines import FirstLegal, LowestColumn, RandomColumn
from drop7kit.policies.expectimax import Expectimax
from drop7kit.policies.function import BatchPolicy
from drop7kit.policies.policy import Decision, Policy
from drop7kit.policies.selective import SelectiveSearch
from drop7kit.policies.vetoes.rollout import RolloutVeto
from drop7kit.policies.vetoes.terminal import TerminalVeto
from drop7kit.positions.files import read_positions
from drop7kit.positions.fixtures import FIXTURES
from drop7kit.positions.position import Position
from drop7kit.positions.step import play_move, step
from drop7kit.probes.playouts import play_out
from drop7kit.probes.tree import search_tree
from drop7kit.statistics.bootstrap import study_lower_bound
from drop7kit.statistics.comparison import Comparison, compare, games_needed
from drop7kit.statistics.estimates import (
    Estimate,
    estimates,
    lower_bound,
    mean_estimate,
    normal_estimate,
    ratio_estimate,
    share_estimate,
)
from drop7kit.statistics.gates import gate, million_gate
from drop7kit.statistics.luck import luck_adjusted
from drop7kit.statistics.moves import move_table
from drop7kit.statistics.rates import death_rates, move_rates, recovery_rates
from drop7kit.statistics.summary import flow_rates, score_decomposition, summary
from drop7kit.statistics.sweeps import sweep, with_setting
from drop7kit.training.run import train
from drop7kit.workbench.parameters import SHARED, read_parameters

if TYPE_CHECKING:
    from drop7kit.display.probe_panel import ProbePanel
    from drop7kit.display.stepper.stepper import Stepper

# Imported on first use, since matplotlib and ipywidgets would double the time to import.
_WIDGETS = {
    "ProbePanel": "drop7kit.display.probe_panel",
    "Stepper": "drop7kit.display.stepper.stepper",
}


def __getattr__(name: str) -> Any:
    if name in _WIDGETS:
        return getattr(import_module(_WIDGETS[name]), name)
    raise AttributeError(f"module 'drop7kit' has no attribute {name!r}")


__all__ = [
    "COHORT_A",
    "COHORT_B",
    "FEATURES",
    "FIXTURES",
    "RISE_AWARE_WEIGHTS",
    "SHARED",
    "BatchLeaf",
    "BatchPolicy",
    "ClusterError",
    "Comparison",
    "D7PProgram",
    "Decision",
    "Estimate",
    "Expectimax",
    "FairLeaf",
    "FirstLegal",
    "Game",
    "Leaf",
    "LearnedLeaf",
    "LowestColumn",
    "Policy",
    "PolicyError",
    "Position",
    "ProbePanel",
    "RandomColumn",
    "RolloutVeto",
    "Round",
    "SelectiveSearch",
    "Stepper",
    "StoreError",
    "TerminalVeto",
    "UserLeaf",
    "compare",
    "data_file",
    "death_rates",
    "estimates",
    "fair_features",
    "flow_rates",
    "games_needed",
    "gate",
    "list_games",
    "load_games",
    "lower_bound",
    "luck_adjusted",
    "mean_estimate",
    "million_gate",
    "move_rates",
    "move_table",
    "normal_estimate",
    "play",
    "play_move",
    "play_out",
    "probes",
    "ratio_estimate",
    "read_games",
    "read_parameters",
    "read_positions",
    "recovery_rates",
    "replay",
    "run_cohort",
    "score_decomposition",
    "search_tree",
    "share_estimate",
    "step",
    "study_lower_bound",
    "summary",
    "sweep",
    "train",
    "values",
    "verify",
    "with_setting",
]
