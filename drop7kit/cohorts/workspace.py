"""Workspaces, where notebooks and games are kept: finding one, and making one."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from drop7kit.files import visible_files, write_atomically

HOME = "DROP7KIT_HOME"
StoreChoice = bool | str | os.PathLike[str]

_CONTENTS = (("notebooks", "*.ipynb"), ("data", "*.csv"), ("data", "*.json"))
_GITIGNORE = "data/store.lock\ndata/set-aside/\n*.partial\n.ipynb_checkpoints/\n"


def find_workspace() -> Path | None:
    """The nearest folder upward with `notebooks/` and `data/`, unless DROP7KIT_HOME names one."""
    if home := os.environ.get(HOME):
        return Path(home).expanduser().resolve()
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if _is_workspace(folder)), None)


def shipped_folder() -> Path:
    """Where the shipped notebooks and data are: in a wheel's package, or beside a checkout's."""
    package = Path(__file__).parents[1]
    return package / "shipped" if (package / "shipped").is_dir() else package.parent


def data_file(name: str) -> Path:
    """A file of the workspace's data, or the shipped one if the workspace has none."""
    workspace = find_workspace()
    own = workspace and workspace / "data" / name
    return own if own and own.exists() else shipped_folder() / "data" / name


def _is_workspace(folder: Path) -> bool:
    return (folder / "notebooks").is_dir() and (folder / "data").is_dir()


def store_folder(store: StoreChoice) -> Path | None:
    """True is the workspace's data, or the user's cache if there is no workspace."""
    if store is True:
        workspace = find_workspace()
        return workspace / "data" if workspace else user_cache_path("drop7kit") / "data"
    if store is False:
        return None
    if not isinstance(store, str | os.PathLike):
        raise TypeError(f"store must be True, False or a folder, not {store!r}")
    if str(store).strip().lower() in {"", "true", "false"}:
        raise ValueError(f"store is the text {store!r}. Give True, False or a folder.")
    folder = Path(store).expanduser().resolve()
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"store must be a folder, but {store} is a file")
    return folder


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
