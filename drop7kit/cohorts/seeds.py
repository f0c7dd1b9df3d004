"""Which seeds and move caps may be played."""

from drop7kit.arguments import LAST_SEED, seed_number, whole_number

COHORT_A, COHORT_B = 0xA51D0000, 0xA51D1000  # the study's two cohorts of 64 start here
TRAINING_SEEDS = range(0x10000000, 0x30000000)

DEFAULT_MAX_MOVES = 2000
MOST_MOVES = 100_000
MOST_GAMES = 1_000_000
_SEALED = (0x7D, 0xD7)  # first bytes


def is_sealed(seed: int) -> bool:
    return seed >> 24 in _SEALED


def move_cap(max_moves: object) -> int:
    return whole_number("max_moves", max_moves, 1, MOST_MOVES)


def cohort_seeds(seed_start: object, games: object, unseal: bool = False) -> range:
    first = seed_number("seed_start", seed_start)
    seeds = range(first, first + whole_number("games", games, 1, MOST_GAMES))
    if seeds[-1] > LAST_SEED:
        raise ValueError(
            f"{len(seeds):,} games from seed_start {first:#010x} pass the last seed, {LAST_SEED:#x}"
        )
    if not isinstance(unseal, bool):
        raise TypeError(f"unseal must be True or False, not {unseal!r}")
    # A cohort is shorter than a sealed block, so one of its ends would be inside.
    for seed in (seeds[0], seeds[-1]):
        if is_sealed(seed) and not unseal:
            raise ValueError(
                f"Seed {seed:#010x} is sealed: the study keeps those starting 0x7d and 0xd7 for "
                "validating a million-point policy. Choose other seeds, or pass unseal=True."
            )
    return seeds
