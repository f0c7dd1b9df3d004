"""Making a built-in policy from the settings that the store keeps, or from a short name."""

import re
from typing import Any

from drop7kit.arguments import suggestion
from drop7kit.leaves.blend import Blend
from drop7kit.leaves.fair.leaf import FairLeaf
from drop7kit.leaves.learned.leaf import LearnedLeaf
from drop7kit.policies.baselines import FirstLegal, LowestColumn, RandomColumn
from drop7kit.policies.expectimax import Expectimax
from drop7kit.policies.policy import Policy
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
_LEARNED = {None: LearnedLeaf, " large": LearnedLeaf.large}  # by the last word of a name


def rebuild(settings: Any) -> Any:
    """The policy or leaf with these settings. It is an error if it needs a user's code or files."""
    arguments = dict(settings)
    kind = arguments.pop("kind", None)
    for shipped in _LEARNED.values() if kind == "LearnedLeaf" else ():
        if settings == shipped().settings():
            return shipped()
    if kind == "Blend":
        return Blend((weight, rebuild(leaf)) for weight, leaf in arguments.get("parts", ()))
    if kind not in _KINDS or "name" in arguments:
        raise ValueError(f"drop7kit cannot make {settings!r} by itself")
    if "leaf" in arguments:
        arguments["leaf"] = rebuild(arguments["leaf"])
    return _KINDS[kind](**arguments)


def named_policy(name: str) -> Policy:
    """From a label such as "d4s5", "d3s7m6", "d2s7 learned", "selective" or "rollout veto"."""
    words = " ".join(re.split(r"[\s_-]+", name.strip().lower()))
    if shape := re.fullmatch(r"d(\d+)s(\d+)(?:m(\d+))?( learned( large)?)?", words):
        leaf, samples = _LEARNED[shape[5]]() if shape[4] else FairLeaf(), int(shape[3] or 1)
        return Expectimax(int(shape[1]), int(shape[2]), leaf=leaf, reveal_samples=samples)
    if shape := re.fullmatch(r"selective(?: d(\d+))?(?: learned)?( large)?", words):
        return SelectiveSearch(int(shape[1] or SelectiveSearch.depth), leaf=_LEARNED[shape[2]]())
    plain = {
        each.label: each
        for each in (kind() for kind in _KINDS.values())
        if isinstance(each, Policy)
    }
    if words not in plain:
        raise ValueError(f"There is no built-in policy {name!r}. {suggestion(words, plain)}")
    return plain[words]
