"""Making a workspace from the notebooks and games that ship with the package."""

from pathlib import Path

from drop7kit.cohorts.workspace import shipped_folder
from drop7kit.files import visible_files, write_atomically

_CONTENTS = (("notebooks", "*.ipynb"), ("data", "*.csv"), ("data", "*.json"))
_GITIGNORE = "data/store.lock\ndata/set-aside/\n*.partial\n.ipynb_checkpoints/\n"


def init_workspace(folder: Path) -> tuple[list[Path], list[Path]]:
    """Copy the shipped files into `folder`. Returns those written, and those already there."""
    shipped = shipped_folder()
    written, kept = [], []
    sources = [path for part, kind in _CONTENTS for path in visible_files(shipped / part, kind)]
    for source in sources:
        target = folder / source.relative_to(shipped)
        if target.exists() or target.is_symlink():
            kept.append(target)
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        # A half-copied file would pass for the user's own next time.
        write_atomically(target, source.read_bytes())
        written.append(target)
    ignore = folder / ".gitignore"
    if not (ignore.exists() or ignore.is_symlink()):
        ignore.write_text(_GITIGNORE)
    return written, kept
