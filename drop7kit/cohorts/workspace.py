"""Where games are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path

HOME = "DROP7KIT_HOME"
StoreChoice = bool | str | os.PathLike[str]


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
