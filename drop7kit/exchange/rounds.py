"""Scripted rounds, in which every disc and every cover's number is fixed beforehand."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import numpy as np

from drop7kit.arguments import whole_number
from drop7kit.cohorts.game import Game, play_on
from drop7kit.cohorts.playing import Opening
from drop7kit.cohorts.seeds import DEFAULT_MAX_MOVES, MOST_MOVES
from drop7kit.engine.constants import MOVES_PER_RISE, SIZE
from drop7kit.engine.draws import UNSTRATIFIED, sampled_discs
from drop7kit.engine.scripts import Script
from drop7kit.exchange import fields
from drop7kit.files import write_atomically
from drop7kit.policies.function import IllegalColumnError, PolicyFunction, as_policy
from drop7kit.policies.policy import Choices, Policy
from drop7kit.positions.batch import column_heights
from drop7kit.simd.memory import Table

_FORMAT = "drop7-scripted-round-v1"
_GAUNTLETS, _GAUNTLET_SEEDS, _GAUNTLET_ROWS = 8, 0x5EED0000, 420


@dataclass(frozen=True, repr=False)
class Round:
    """One whole future. `latent_rows` has the numbers under the opening's covers, then each rise's.

    Get one from `Round.gauntlet(n)` or `Round.read(path)`. A round is no evidence of strength.
    """

    id: str
    name: str
    generator_seed: str
    max_moves: int
    discs: tuple[int, ...]
    latent_rows: tuple[tuple[int, ...], ...]

    def __post_init__(self) -> None:
        fields.matching("id", self.id, fields.SLUG, "gauntlet-02")
        fields.matching("name", self.name, ".+", "Gauntlet 02")
        fields.matching("generatorSeedHex", self.generator_seed, ".*", "0x5eed0002")
        cap = whole_number("maximumMoves", self.max_moves, 1, MOST_MOVES)
        discs = tuple(whole_number("Each of discs", each, 1, SIZE) for each in self.discs)
        if not all(isinstance(row, list | tuple) and len(row) == SIZE for row in self.latent_rows):
            raise ValueError(f"Each of latentRows must be a list of {SIZE} numbers")
        rows = tuple(
            tuple(whole_number("Each number of latentRows", each, 1, SIZE) for each in row)
            for row in self.latent_rows
        )
        needs = ("discs", discs, cap), ("latentRows", rows, -(-cap // MOVES_PER_RISE) + 1)
        for name, given, needed in needs:
            if len(given) < needed:
                raise ValueError(f"{name} has {len(given):,}, but {cap:,} moves need {needed:,}")
        vars(self).update(max_moves=cap, discs=discs, latent_rows=rows)

    @classmethod
    def gauntlet(cls, number: int) -> Self:
        """The study's gauntlet with this number, from 1 to 8."""
        number, cap = whole_number("A gauntlet's number", number, 1, _GAUNTLETS), DEFAULT_MAX_MOVES
        seed, draws = _GAUNTLET_SEEDS + number, np.arange(cap + _GAUNTLET_ROWS * SIZE)
        numbers: Any = sampled_discs(seed, 0, UNSTRATIFIED, draws)
        names = f"gauntlet-{number:02}", f"Gauntlet {number:02}", f"{seed:#x}"
        return cls(*names, cap, numbers[:cap].tolist(), numbers[cap:].reshape(-1, SIZE).tolist())

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """The round in one of the study's JSON files."""
        with fields.reading(path) as text:
            record = json.loads(text)
            fields.matching("format", fields.field(record, "format"), _FORMAT, _FORMAT)
            return cls(*(fields.field(record, name, kind) for name, kind in _FIELDS.items()))

    def json(self) -> str:
        """The text of its file, as the study writes it."""
        record = {"format": _FORMAT} | dict(zip(_FIELDS, vars(self).values(), strict=True))
        return json.dumps(record, separators=(",", ":")) + "\n"

    def play(self, policy: Policy | PolicyFunction) -> RoundGame:
        """The policy's game. If it gives no legal column, the leftmost is played and counted."""
        player = _Forgiven(as_policy(policy))
        script = Script(self.name, self.discs[: self.max_moves], self.latent_rows)
        game = play_on(player, 0, self.max_moves, Opening(script=script))
        parts: dict[str, Any] = vars(game) | {"policy": policy}
        return RoundGame(**parts, round=self, illegal_moves=len(player.slips))

    def __repr__(self) -> str:
        return f"<Round {self.id}: up to {self.max_moves:,} moves>"


_FIELDS: dict[str, type] = {
    **dict.fromkeys(("id", "name", "generatorSeedHex", "maximumMoves"), object),
    **dict.fromkeys(("discs", "latentRows"), list),
}


@dataclass(frozen=True)
class _Forgiven(Policy):
    policy: Policy
    slips: list[IllegalColumnError] = field(default_factory=list)

    def choose(self, positions: Table, clock: int) -> Choices:
        try:
            return Choices(self.policy.choose(positions, clock).columns)
        except IllegalColumnError as slip:
            self.slips.append(slip)
            return Choices((column_heights(positions) < SIZE).argmax(axis=1))

    @property
    def label(self) -> str:
        return self.policy.label


@dataclass(frozen=True, repr=False)
class RoundGame(Game):
    """A `Game` of a round. Its `seed` means nothing."""

    round: Round
    illegal_moves: int

    @property
    def checksum(self) -> str:
        """The study's hash of every column, score and board."""
        moves = (f"{each['column']}:{each['scoreDelta']}:{each['board']}" for each in self._moves())
        return hashlib.sha256("|".join(moves).encode()).hexdigest()[:16]

    def save_replay(self, path: str | os.PathLike[str], policy_id: str) -> Path:
        """Write the file that the study's competition imports, and return its path.

        In a folder, it gets the study's name for it. A file with other contents is not replaced.
        """
        fields.matching("policy_id", policy_id, fields.SLUG, "my-policy-2")
        file = Path(path).expanduser()
        file = file / f"{policy_id}--{self.round.id}.json" if file.is_dir() else file
        replay = {
            "policyId": policy_id,
            "roundId": self.round.id,
            "score": self.score,
            "moves": self.moves,
            "illegalMoves": self.illegal_moves,
            "censored": self.censored,
            "checksum": self.checksum,
            "maxChain": self.longest_chain,
            "discsCleared": self.clears,
            "coveredRevealed": self.reveals,
            "frames": self._moves(),
        }
        data = f"{json.dumps(replay)}\n".encode()
        if file.exists() and file.read_bytes() not in (b"", data):
            raise ValueError(f"{file} exists and differs. Delete it, or use a new policy_id.")
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, data)
        return file

    def _moves(self) -> list[dict[str, Any]]:
        records = []
        for move, score in enumerate(accumulate(self.points)):
            frames = self.frames(move)
            record = {"move": move + 1, "disc": self.positions[move].next_disc}
            record |= {
                "column": self.columns[move],
                "scoreDelta": self.points[move],
                "score": score,
            }
            boards = {"placedBoard": frames[0].board, "board": frames[-1].board}
            counts = {
                "chainDepth": sum(bool(frame.popping) for frame in frames),
                "cleared": sum(len(frame.popping) for frame in frames),
                "revealed": sum(len(frame.revealed) for frame in frames),
            }
            records.append(
                record | {k: "".join(map(str, b.flat)) for k, b in boards.items()} | counts
            )
        return records
