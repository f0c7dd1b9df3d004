"""One setting of a policy, varied over paired cohorts."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

import pandas as pd

from drop7kit.arguments import distinct_names, suggestion
from drop7kit.cohorts.cohort import run_cohort
from drop7kit.leaves.leaf import Leaf
from drop7kit.policies.function import as_policy
from drop7kit.policies.policy import Policy
from drop7kit.statistics.comparison import Comparison, compare
from drop7kit.statistics.luck import luck_adjusted


def settings_of(policy: Policy) -> dict[str, Any]:
    """Everything that can be swept: the policy's own settings, and those of its leaf."""
    own = {each.name: getattr(policy, each.name) for each in fields(policy)}
    return _leaf_settings(own) | own


def _leaf_settings(own: dict[str, Any]) -> dict[str, Any]:
    return own["leaf"].adjustable() if "leaf" in own else {}


def with_setting(policy: Policy, setting: str, value: Any) -> Policy:
    """The policy with one setting of its own, or of its leaf, changed."""
    settings = settings_of(policy)
    if setting not in settings:
        advice = suggestion(setting, settings) if settings else "It has none."
        raise ValueError(f"{policy!r} has no setting {setting!r}. {advice}")
    changes = {setting: value}
    if setting in _leaf_settings(settings):
        if setting in {each.name for each in fields(policy)}:
            raise ValueError(
                f"Both the search and its leaf have a setting {setting!r}. Rename the leaf's."
            )
        changes = {"leaf": settings["leaf"].with_setting(setting, value)}
    if "leaf" in changes and "terminal_utility" in settings.keys() - policy.changes().keys():
        changes["terminal_utility"] = None  # it follows the new leaf
    return replace(policy, **changes)


def _labels(values: Iterable[Any]) -> list[Any]:
    """A number stands for itself. Leaves are told apart even if their functions are namesakes."""
    listed = list(values)
    if not isinstance(listed[0], Leaf):
        return listed
    return distinct_names(leaf.label or leaf.name for leaf in listed)


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """Each value's policy and games. `baseline` is the value that the others are paired against."""

    setting: str
    baseline: Any
    policies: dict[Any, Policy]
    games: dict[Any, pd.DataFrame]

    def comparisons(self, column: str = "score") -> dict[Any, Comparison]:
        """For each value, `compare` of its games with the baseline's."""
        return {
            value: compare(each, self.games[self.baseline], column)
            for value, each in self.games.items()
        }

    def adjusted(self, workers: int | None = None) -> Sweep:
        """The same sweep, with an adjusted_score for every game."""
        return replace(
            self, games={value: luck_adjusted(each, workers) for value, each in self.games.items()}
        )

    def table(self, column: str = "score") -> pd.DataFrame:
        """A row for each value: its mean of `column`, and its paired difference."""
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
        return pd.DataFrame(rows, pd.Index(_labels(self.games), name=self.setting))

    def __repr__(self) -> str:
        return f"<Sweep of {self.setting} over {_labels(self.games)}, against {self.baseline!r}>"


def sweep(policy: Policy, setting: str, values: Iterable[Any], **cohort: Any) -> Sweep:
    """Play the policy, and the policy with each value, on one cohort. Returns a `Sweep`.

    `setting` names one of the policy's, a weight of a fair leaf, a keyword argument of a function
    that is a leaf, or a term of a blend for its weight. `cohort` is as for `run_cohort`.
    """
    base = as_policy(policy)
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"values must be a list, not {values!r}")
    with_setting(base, setting, baseline := settings_of(base).get(setting))
    # Every value is checked before any game is played.
    arms = [with_setting(base, setting, value) for value in [*values, baseline]]
    policies = {settings_of(arm)[setting]: arm for arm in arms}

    def play(value: Any, label: Any) -> pd.DataFrame:
        is_named_leaf = setting == "leaf" and cohort.get("name")
        own: dict[str, Any] = {"name": f"{cohort['name']} {label}"} if is_named_leaf else {}
        return run_cohort(policies[value], **cohort | own)

    games = dict(zip(policies, map(play, policies, _labels(policies), strict=True), strict=True))
    return Sweep(setting, baseline, policies, games)
