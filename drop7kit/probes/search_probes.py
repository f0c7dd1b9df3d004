"""Audit 02's probes of a search. Raw boards are settled before they are searched."""

from typing import Any

import numpy as np
import pandas as pd

from drop7kit.cohorts.game import play
from drop7kit.cohorts.seeds import COHORT_A
from drop7kit.engine.constants import SIZE
from drop7kit.engine.draws import SAMPLED_DISC_DOMAIN, sampled_discs
from drop7kit.policies.expectimax import REFERENCE, Expectimax, require_search
from drop7kit.policies.function import PolicyFunction, as_policy
from drop7kit.policies.policy import Decision, Policy
from drop7kit.positions.position import Position
from drop7kit.probes.boards import searchable, some_boards
from drop7kit.search.nodes import position_seeds, root_nodes, salt
from drop7kit.statistics.estimates import Estimate, estimates_frame, normal_estimate, share_estimate
from drop7kit.threads import map_in_threads

_AT_ONCE = 1 << 16


def chance_coverage(boards: Any, search: Expectimax = REFERENCE) -> pd.DataFrame:
    """How many of the seven next discs a node's samples hold, over each board at every depth."""
    search, seen, counts = require_search(search), [], np.zeros(SIZE + 1)
    for clock, _, table in some_boards(boards).by_rise_clock(_AT_ONCE):
        nodes, _ = root_nodes(table)
        for depth in range(1, search.depth + 1):
            keys = (
                position_seeds(nodes, salt(search.policy_seed, depth, clock)) ^ SAMPLED_DISC_DOMAIN
            )
            discs = sampled_discs(keys, np.arange(search.strata)[:, None], search.strata, 0)
            seen.append(np.bitwise_count(np.bitwise_or.reduce(1 << discs, axis=0)))
            counts += np.bincount(discs.ravel().view(np.int64), minlength=SIZE + 1)
    distinct = np.concatenate(seen)
    rows = {f"{k} distinct": share_estimate(distinct == k) for k in np.unique(distinct)[::-1]}
    rows["mean distinct"] = normal_estimate(distinct).within(1, SIZE)
    rows["largest error in a disc's frequency"] = Estimate.exact(
        np.abs(counts[1:] / counts.sum() - 1 / SIZE).max()
    )
    return estimates_frame(rows)


def column_spread(
    boards: Any, search: Expectimax = REFERENCE, workers: int | None = None
) -> pd.DataFrame:
    """A row for each position: its best value, its gaps to the second and worst, and its risk."""
    search = require_search(search)

    def probe(position: Position) -> dict[str, Any]:
        decision, deaths = search.assess(position)
        values = np.sort(decision.values[list(position.legal_columns)])
        return {
            "position": str(position),
            "occupancy": position.occupancy,
            "column": decision.column,
            "best": values[-1],
            "margin": values[-1] - values[-2] if len(values) > 1 else np.nan,
            "spread": values[-1] - values[0],
            "chosen_death": deaths[decision.column],
            "least_death": np.nanmin(deaths),
            "most_death": np.nanmax(deaths),
        }

    return pd.DataFrame(map_in_threads(probe, searchable(boards), workers))


def risk(boards: Any, search: Expectimax = REFERENCE, workers: int | None = None) -> pd.DataFrame:
    """How far the chance of death outweighs everything else. It is meant for `crowded` boards."""
    return summarise_risk(column_spread(boards, search, workers))


def summarise_risk(rows: pd.DataFrame) -> pd.DataFrame:
    """`risk`, from rows of `column_spread` that are already to hand."""
    at_risk = rows["most_death"] > 0
    matters = rows[rows["most_death"] - rows["least_death"] > 1e-12]
    safest = matters["chosen_death"] - matters["least_death"] <= 1e-12
    return estimates_frame(
        {
            "share where some column can die": share_estimate(at_risk),
            "spread where none can": normal_estimate(rows["spread"][~at_risk]).within(0),
            "spread where some can": normal_estimate(rows["spread"][at_risk]).within(0),
            "share that take the safest column": share_estimate(safest),
        }
    )


def logical_work(
    boards: Any, search: Expectimax = REFERENCE, workers: int | None = None
) -> pd.DataFrame:
    """A row for each position: the study's count of its work, and that count's bound."""
    search, positions = require_search(search), searchable(boards)
    work = map_in_threads(search.work, positions, workers)
    return pd.DataFrame(
        {"position": map(str, positions), "work": work, "bound": search.worst_case_work}
    )


def verified_positives(
    boards: Any, policy: Policy | PolicyFunction = REFERENCE, seed: int = COHORT_A, moves: int = 20
) -> pd.DataFrame:
    """The audit's checks, run now: how many cases were tried, and how many failed."""
    player, positions = as_policy(policy), searchable(boards)
    decisions = [player.decide(position) for position in positions]
    again = map_in_threads(player.decide, positions[::-1], 2)[::-1]
    game = play(policy, seed, moves)
    outcomes: dict[str, list[bool]] = {
        # Parsed from its one line, a position has no seed, score or move number left to leak.
        "public information only": [
            player(Position.parse(str(position))) == column
            for position, column in zip(game.positions[::-1], game.columns[::-1], strict=True)
        ],
        "determinism": [first == second for first, second in zip(decisions, again, strict=True)],
        "mirroring": [],
    }
    for position, decision in zip(positions, decisions, strict=True):
        if position != position.mirrored():
            mirrored = Decision(SIZE - 1 - decision.column, decision.values[::-1])
            outcomes["mirroring"].append(player.decide(position.mirrored()) == mirrored)
    rows = {
        check: {"cases": len(each), "failures": each.count(False)}
        for check, each in outcomes.items()
    }
    return pd.DataFrame(rows).T
