"""The `drop7kit` command. Each part imports what it needs, since numba and Jupyter load slowly."""

import argparse
import os
import pkgutil
import sys
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

import drop7kit as d7
from drop7kit.arguments import suggestion, whole_number
from drop7kit.cohorts.seeds import MOST_GAMES
from drop7kit.cohorts.workspace import find_workspace, init_workspace
from drop7kit.files import visible_files

_INTERRUPTED = 130
_ONE_MOVE = ("board", "next", "rise")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def main(arguments: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else arguments
    options = _parser(words).parse_args(words)
    try:
        options.run(options)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        print(f"drop7kit {options.command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"drop7kit {options.command}: interrupted", file=sys.stderr)
        return _INTERRUPTED
    return 0


def _parser(words: Sequence[str]) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="drop7kit", description="A Jupyter workbench for Drop7 strategy research."
    )
    parser.add_argument("--version", action="version", version=f"drop7kit {version('drop7kit')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, run: Callable[[Any], None]) -> Callable[..., Any]:
        description = run.__doc__ or ""
        sub = commands.add_parser(
            name, help=description.partition("\n")[0], description=description
        )
        sub.set_defaults(run=run)
        return sub.add_argument

    store = {
        "default": True,
        "metavar": "DIR",
        "help": "a folder of games (default: the workspace's data)",
    }
    workers = {"metavar": "N", "help": "threads (default: every core)"}

    command("init", _init)("folder", type=Path, metavar="DIR", help="made if it does not exist")
    command("list", _list)("--store", **store)
    command("refresh", _refresh)(
        "notebooks", nargs="*", metavar="NOTEBOOK", help="paths or names (default: all)"
    )
    command("report", _report)(
        "--output", type=Path, metavar="DIR", help="default: the workspace's reports"
    )

    option = command("verify", _verify)
    option("--sample", default=2, metavar="N", help="games of each policy (default: 2)")
    option("--all", action="store_true", help="play every game")
    option(
        "--policy",
        action="append",
        default=[],
        metavar="MODULE:NAME",
        help="a policy of your own, or a list of them, to play the games that need it (repeatable)",
    )
    option(
        "--only",
        action="append",
        default=[],
        metavar="LABEL",
        help="as `list` shows it (repeatable)",
    )
    option("--seed", default=0, help="picks the sample (default: 0)")
    option("--store", **store)
    option("--workers", **workers)

    option = command("serve", _serve)
    option(
        "policy", metavar="POLICY", help='such as d4s5, "d2s7 learned", selective, or MODULE:NAME'
    )
    for part in _ONE_MOVE:
        option(f"--{part}", help="with the other two: print this position's column, and stop")

    option = command("train", _train)
    option("output", type=Path, metavar="FILE", help="where the leaf goes, such as my-leaf.npz")
    if "train" in words:
        from drop7kit.training.run import DEFAULT_MOVES

        usual = f"of self-play (default: {DEFAULT_MOVES:,})"
        option("--moves", default=DEFAULT_MOVES, metavar="N", help=usual)
    option("--start", metavar="LEAF", help="the file of a leaf to go on from")
    option("--width", metavar="N", help="64, 128 or 256 (default: the start's, or 64)")
    option("--blocks", metavar="N", help="0 to 8 (default: the start's, or 0)")
    option("--seed", default=0, help="decides the first weights and the games (default: 0)")
    option("--workers", **workers)
    return parser


def _workspace() -> Path:
    workspace = find_workspace()
    if workspace is None or not (workspace / "notebooks").is_dir():
        raise ValueError(
            "there is no workspace here. Go to one, or make one with `drop7kit init DIR`."
        )
    return workspace


def _all_notebooks() -> list[Path]:
    if not (notebooks := visible_files(_workspace() / "notebooks", "*.ipynb")):
        raise ValueError("the workspace has no notebooks")
    return notebooks


def _existing_store(options: Any) -> Any:
    if options.store is not True and not Path(options.store).expanduser().is_dir():
        raise ValueError(f"there is no folder {options.store}")
    return options.store


def _workers(options: Any) -> int | None:
    return d7.values.optional(d7.values.count)("--workers", options.workers)


def _init(options: Any) -> None:
    """Make a workspace with the notebooks and the shipped games.

    A file that is already there is never overwritten.
    """
    written, kept = init_workspace(options.folder)
    print(f"Wrote {len(written)} files to {options.folder}, and left {len(kept)} as they were.")
    print("Next: go there and run `jupyter lab notebooks/start-here.ipynb`.")


def _list(options: Any) -> None:
    """List the stored games: policy, seeds and mean score."""
    from drop7kit.display.tables import table

    runs = d7.list_games(_existing_store(options))
    print(table(runs).cells.to_string(index=False) if len(runs) else "The store has no games.")


def _refresh(options: Any) -> None:
    """Re-execute notebooks in place, playing any games that are missing or stale."""
    from drop7kit.workbench.refresh import refresh

    paths = [_find_notebook(name) for name in options.notebooks] or _all_notebooks()
    for path in paths:
        refresh(path)
        print(f"Refreshed {path.name}", flush=True)


def _find_notebook(name: str) -> Path:
    if Path(name).is_file():
        return Path(name)
    known = {path.stem: path for path in _all_notebooks()}
    if (stem := name.removesuffix(".ipynb")) not in known:
        raise ValueError(f"there is no notebook {name!r}. {suggestion(stem, known)}")
    return known[stem]


def _report(options: Any) -> None:
    """Render the saved notebooks as self-contained HTML pages, with an index."""
    from drop7kit.workbench.report import write_reports

    print(f"Wrote {write_reports(_all_notebooks(), options.output or _workspace() / 'reports')}")


def _verify(options: Any) -> None:
    """Play stored games afresh, and fail on any difference.

    Games of your own code or trained leaf fail unless a --policy plays them.
    """
    sample = (
        None
        if options.all
        else whole_number("--sample", d7.values.count("--sample", options.sample), 1, MOST_GAMES)
    )
    policies = [policy for name in options.policy for policy in _imported(name)]
    seed, store = d7.values.seed("--seed", options.seed), _existing_store(options)
    verdicts = d7.verify(policies, options.only, sample, seed, _workers(options), store)
    for label, played, _, faults in verdicts.itertuples(index=False):
        print(f"{label}: {faults or f'{played:,} played afresh, the same'}")
    if verdicts.empty:
        raise RuntimeError("the store has no games")
    if failed := (~verdicts["passed"]).sum():
        advice = "" if verdicts["played"].all() else ". Give your own with --policy, or use --only"
        raise RuntimeError(f"{failed} of {len(verdicts)} policies did not pass{advice}")


def _imported(name: str) -> list[Any]:
    sys.path.insert(0, str(Path.cwd()))  # as `python -m` does
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"{name} cannot be imported: {error}") from None
    return list(found) if isinstance(found, list | tuple) else [found]


def _serve(options: Any) -> None:
    """Speak the study's D7P protocol on standard input and output."""
    from drop7kit.exchange.server import answers, read_position
    from drop7kit.policies.catalogue import named_policy
    from drop7kit.policies.function import as_policy

    # Whatever the policy or its libraries print goes to standard error from here on.
    protocol = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8", newline="\n")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    name = options.policy
    found = _imported(name) if ":" in name else [named_policy(name)]
    if len(found) != 1:
        raise ValueError(f"{name} must be one policy, not {len(found)}")
    policy = as_policy(found[0])
    if given := [
        word for part in _ONE_MOVE if vars(options)[part] for word in (part, vars(options)[part])
    ]:
        lines: Iterable[object] = [policy(read_position(given))]
    else:
        lines = answers(policy, (line.decode("utf-8-sig", "replace") for line in sys.stdin.buffer))
    for line in lines:
        print(line, file=protocol, flush=True)


def _train(options: Any) -> None:
    """Train a learned leaf by self-play: from nothing, or onward from another leaf.

    A checkpoint and a learning curve are kept beside FILE. Run the same command again to resume.
    """
    moves, seed = d7.values.count("--moves", options.moves), d7.values.seed("--seed", options.seed)
    shape: dict[str, Any] = {
        name: d7.values.count(f"--{name}", text)
        for name in ("width", "blocks")
        if (text := getattr(options, name)) is not None
    }
    d7.train(options.output, moves, seed, _workers(options), start=options.start, **shape)
    print(f"Wrote {options.output}. Use it as LearnedLeaf({str(options.output)!r}).")
