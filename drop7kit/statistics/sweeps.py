"""One setting of a policy, varied over paired cohorts."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

import pandas as pd

from drop7kit.arguments import suggestion
from drop7kit.cohorts.cohort import run_cohort
from drop7kit.leaves.fair.leaf import FairLeaf
from drop7kit.policies.function import as_policy
from drop7kit.policies.policy import Policy
from drop7kit.statistics.comparison import Comparison, compare
from drop7kit.statistics.luck import luck_adjusted


def settings_of(policy: Policy) -> dict[str, Any]:
    """Everything that can be swept: the policy's own settings, and the weights of a fair leaf."""
    own = {each.name: getattr(policy, each.name) for each in fields(policy)}
    return own | (own["leaf"].weights if isinstance(own.get("leaf"), FairLeaf) else {})


def with_setting(policy: Policy, setting: str, value: Any) -> Policy:
    """The policy with one setting, or one weight of its leaf, changed."""
    settings = settings_of(policy)
    if setting not in settings:
        advice = suggestion(setting, settings) if settings else "It has none."
        raise ValueError(f"{policy!r} has no setting {setting!r}. {advice}")
    changes = {setting: value}
    if setting not in {each.name for each in fields(policy)}:
        changes = {"leaf": FairLeaf(**settings["leaf"].weights | changes)}
    elif setting == "leaf" and "terminal_utility" in settings.keys() - policy.changes().keys():
        changes["terminal_utility"] = None  # it follows the new leaf
    return replace(policy, **changes)


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """Each value's policy and games. `baseline` is the value that the others are paired against."""

    setting: str
    baseline: Any
    policies: dict[Any, Policy]
    games: dict[Any, pd.DataFrame]

    def comparisons(self, column: str = "score") -> dict[Any, Comparison]:
        return {
            value: compare(each, self.games[self.baseline], column)
            for value, each in self.games.items()
        }

    def adjusted(self, workers: int | None = None) -> "Sweep":
        """The same sweep, with an adjusted_score for every game."""
        return replace(
            self, games={value: luck_adjusted(each, workers) for value, each in self.games.items()}
        )

    def table(self, column: str = "score") -> pd.DataFrame:
        rows = [
            {
                "games": each.games,
                "censored": each.censored,
                "mean": each.mean,
                "difference": each.mean_difference,
                "difference_low": each.interval[0],
                "difference_high": each.interval[1],
                "lower_bound": each.lower_bound,
                "wins": each.wins,
                "ties": each.ties,
                "losses": each.losses,
            }
            for each in self.comparisons(column).values()
        ]
        return pd.DataFrame(rows, pd.Index(list(self.games), name=self.setting))

    def __repr__(self) -> str:
        return f"<Sweep of {self.setting} over {list(self.games)}, against {self.baseline!r}>"


def sweep(policy: Policy, setting: str, values: Iterable[Any], **cohort: Any) -> Sweep:
    """Play the policy, and the policy with each value, on one cohort (see `run_cohort`)."""
    base = as_policy(policy)
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"values must be a list, not {values!r}")
    with_setting(base, setting, baseline := settings_of(base).get(setting))
    # Every value is checked before any game is played.
    arms = [with_setting(base, setting, value) for value in [*values, baseline]]
    policies = {settings_of(arm)[setting]: arm for arm in arms}

    def play(value: Any) -> pd.DataFrame:
        # Users' leaves are told apart in the store only by name.
        is_named_leaf = setting == "leaf" and cohort.get("name")
        own: dict[str, Any] = {"name": f"{cohort['name']} {value.label}"} if is_named_leaf else {}
        return run_cohort(policies[value], **cohort | own)

    return Sweep(setting, baseline, policies, {value: play(value) for value in policies})
