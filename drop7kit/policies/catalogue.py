"""Rebuilding a policy from the settings that the store keeps."""

from typing import Any

from drop7kit.leaves.fair.leaf import FairLeaf
from drop7kit.leaves.learned.leaf import LearnedLeaf
from drop7kit.policies.baselines import FirstLegal, LowestColumn, RandomColumn
from drop7kit.policies.expectimax import Expectimax
from drop7kit.policies.selective import SelectiveSearch
from drop7kit.policies.vetoes.rollout import RolloutVeto
from drop7kit.policies.vetoes.terminal import TerminalVeto

_KINDS = {
    kind.__name__: kind
    for kind in (
        FairLeaf,
        FirstLegal,
        LowestColumn,
        RandomColumn,
        Expectimax,
        RolloutVeto,
        SelectiveSearch,
        TerminalVeto,
    )
}


def rebuild(settings: dict[str, Any]) -> Any:
    """The policy or leaf with these settings, or None if it needs a user's code or files."""
    if settings.get("kind") == "LearnedLeaf":
        return LearnedLeaf() if settings == LearnedLeaf().settings() else None
    if settings.get("kind") not in _KINDS or "name" in settings:
        return None
    arguments = {name: value for name, value in settings.items() if name != "kind"}
    if "leaf" in arguments:
        arguments["leaf"] = rebuild(arguments["leaf"])
        if arguments["leaf"] is None:
            return None
    return _KINDS[settings["kind"]](**arguments)
