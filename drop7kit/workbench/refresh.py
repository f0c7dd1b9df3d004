"""Re-executing notebooks in place, so that they hold results and nothing about the run."""

import os
import sys
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

from drop7kit.files import write_atomically

_WIDGET = "application/vnd.jupyter.widget-view+json"
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


class _Client(NotebookClient):
    def output(self, outs: Any, msg: Any, display_id: Any, cell_index: int) -> Any:
        """Notices and progress go to the terminal, not into the notebook."""
        if msg["msg_type"] == "stream" and msg["content"]["name"] == "stderr":
            sys.stderr.write(msg["content"]["text"])
            return None
        return super().output(outs, msg, display_id, cell_index)


def read_notebook(path: Path) -> Any:
    """The saved notebook, in format 4. Anything else is a ValueError that names the file."""
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise ValueError(f"{path} is not a notebook: {error}") from None


def refresh(path: Path) -> None:
    """Run the notebook and save it, unless it fails or somebody else saves it meanwhile."""
    before, notebook = path.read_bytes(), read_notebook(path)
    client = _Client(
        notebook,
        kernel_name="python3",
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(path.parent)}},
    )
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # else a user's own python3 kernel may win
    try:
        client.execute()
    except CellExecutionError as error:
        raise RuntimeError(
            f"{path.name} failed, and is unchanged. {error.ename}: {error.evalue}"
        ) from None
    except DeadKernelError:
        raise RuntimeError(f"The kernel of {path.name} died. The notebook is unchanged.") from None

    notebook.metadata.update(nbformat.from_dict(_METADATA))
    for key in ("papermill", "widgets"):
        notebook.metadata.pop(key, None)
    for cell in notebook.cells:
        for key in ("execution", "papermill"):
            cell.metadata.pop(key, None)
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(_WIDGET, None)  # it names a model that dies with the kernel
    refreshed = f"{nbformat.writes(notebook)}\n".encode()
    if not path.exists() or path.read_bytes() != before:
        raise RuntimeError(
            f"{path.name} was changed while it ran, and is left with that change. "
            "Refresh it again: the games that were stored need no second playing."
        )
    write_atomically(path.resolve(), refreshed)
