"""Rebuilding a policy from the settings that the store keeps."""

from typing import Any

from drop7kit.leaves.blend import Blend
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


def rebuild(settings: Any) -> Any:
    """The policy or leaf with these settings. It is an error if it needs a user's code or files."""
    arguments = dict(settings)
    kind = arguments.pop("kind", None)
    if kind == "LearnedLeaf" and settings == LearnedLeaf().settings():
        return LearnedLeaf()
    if kind == "Blend":
        return Blend((weight, rebuild(leaf)) for weight, leaf in arguments.get("parts", ()))
    if kind not in _KINDS or "name" in arguments:
        raise ValueError(f"drop7kit cannot make {settings!r} by itself")
    if "leaf" in arguments:
        arguments["leaf"] = rebuild(arguments["leaf"])
    return _KINDS[kind](**arguments)
