"""Making a workspace from the notebooks and games that ship with the package."""

import shutil
from pathlib import Path

from drop7kit.cohorts.workspace import shipped_folder

_CONTENTS = ("notebooks/*.ipynb", "data/*.csv", "data/*.json")
_GITIGNORE = "data/store.lock\ndata/set-aside/\n*.partial\n.ipynb_checkpoints/\n"


def init_workspace(folder: Path) -> tuple[list[Path], list[Path]]:
    """Returns the files written, and those that were there already and were left alone."""
    shipped = shipped_folder()
    written, kept = [], []
    for source in sorted(path for pattern in _CONTENTS for path in shipped.glob(pattern)):
        target = folder / source.relative_to(shipped)
        if target.exists() or target.is_symlink():
            kept.append(target)
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        # A half-copied file would pass for the user's own next time.
        Path(shutil.copyfile(source, target.with_suffix(".partial"))).replace(target)
        written.append(target)
    ignore = folder / ".gitignore"
    if not (ignore.exists() or ignore.is_symlink()):
        ignore.write_text(_GITIGNORE)
    return written, kept
