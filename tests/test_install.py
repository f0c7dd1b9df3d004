"""A plain install, in a new environment outside the checkout."""

import os
import subprocess
import sys

import pandas as pd
import pytest
from helpers import HANG, ROOT

pytestmark = pytest.mark.slow


def run(*command, cwd):
    environment = {k: v for k, v in os.environ.items() if k not in ("DROP7KIT_HOME", "VIRTUAL_ENV")}
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=environment,
        capture_output=True,
        text=True,
        timeout=HANG,
    )
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_new_workspace_runs_the_sweep(tmp_path, source):
    uv, environment = (sys.executable, "-m", "uv"), tmp_path / "environment"
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(*uv, "build", "--out-dir", tmp_path, ROOT, cwd=tmp_path)
        [package] = tmp_path.glob("*.whl")
    run(*uv, "venv", "--python", sys.executable, environment, cwd=tmp_path)
    run(
        *uv,
        "pip",
        "install",
        "--python",
        environment,
        "-c",
        ROOT / ".ci" / "constraints.txt",
        package,
        cwd=tmp_path,
    )

    programs, workspace = environment / "bin", tmp_path / "workspace"
    run(programs / "drop7kit", "init", workspace, cwd=tmp_path)
    run(programs / "jupyter", "lab", "--version", cwd=workspace)
    sweep = "notebooks/terminal-utility-sweep.ipynb", "out.ipynb", "-p", "output", "out.csv"
    log = run(programs / "papermill", *sweep, "--log-output", cwd=workspace)
    assert "game/s" not in log  # the shipped games were found
    assert round(pd.read_csv(workspace / "out.csv", index_col=0).loc[-100_000, "mean"]) == 320_161
