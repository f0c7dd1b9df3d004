from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from drop7kit.cohorts import cohort

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,  # the first example may compile a kernel
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch) -> Path:
    """Every test has an empty workspace of its own, so none can touch the shipped games."""
    monkeypatch.setenv("DROP7KIT_HOME", str(tmp_path))
    return tmp_path / "data"


@pytest.fixture
def played(monkeypatch) -> list[int]:
    """The seeds that cohorts have really played, rather than loaded."""
    seeds, play_rows = [], cohort.play_rows

    def watched(policy, batch, *rest):
        seeds.extend(batch)
        return play_rows(policy, batch, *rest)

    monkeypatch.setattr(cohort, "play_rows", watched)
    return seeds
