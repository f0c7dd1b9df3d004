"""A leaf that learned from its own games what a board is worth."""

import hashlib
import io
import os
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from drop7kit.files import write_atomically
from drop7kit.leaves.leaf import CompiledLeaf, Leaf
from drop7kit.leaves.learned.network import WEIGHT_ROWS, WIDTH, learned_leaf
from drop7kit.simd.memory import Table, aligned_table

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("weights.npz")
_LARGEST_FILE = 100_000_000  # unpacked; a checkpoint is the largest, at a fraction of this


@dataclass(frozen=True, init=False, repr=False)
class LearnedLeaf(Leaf):
    """The shipped network, or one that `drop7kit train` wrote to `path`.

    Its value estimates the score still to come, discounted by 0.5% a move. It does not read the
    next disc.
    """

    digest: str
    _path: str | None = field(compare=False)
    _weights: Table = field(compare=False)
    cost = 5

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        if not (path is None or isinstance(path, str | os.PathLike)):
            raise TypeError(f"path must name a file that `drop7kit train` wrote, not {path!r}")
        if path is None:
            vars(self).update(vars(_shipped()), _path=None)
        else:
            weights = read_arrays(Path(path).expanduser(), {"weights": np.dtype(np.int16)})[
                "weights"
            ]
            vars(self).update(vars(self.of_weights(weights)), _path=str(path))

    @classmethod
    def of_weights(cls, weights: NDArray[np.int16]) -> Self:
        leaf, own = object.__new__(cls), aligned_table(WEIGHT_ROWS, WIDTH, np.int16)
        own[:] = weights
        own.flags.writeable = False
        vars(leaf).update(
            digest=hashlib.sha256(own.data).hexdigest()[:16], _path="...", _weights=own
        )
        return leaf

    def save(self, path: Path) -> None:
        """Write the file that `LearnedLeaf(path)` reads."""
        write_arrays(path, {"weights": self._weights})

    @property
    def own_terminal_utility(self) -> float:
        return 0.0

    @property
    def name(self) -> str:
        return "learned"

    def compiled(self) -> CompiledLeaf:
        return CompiledLeaf(learned_leaf().address, self._weights)

    def settings(self) -> dict[str, Any]:
        return {"kind": "LearnedLeaf", "weights": self.digest}

    @property
    def label(self) -> str:
        return "learned" if self == _shipped() else f"learned {self.digest[:6]}"

    def __repr__(self) -> str:
        return "LearnedLeaf()" if self._path is None else f"LearnedLeaf({self._path!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        # A cluster's workers have the shipped weights; any others travel with the task.
        return (LearnedLeaf, ()) if self._path is None else (self.of_weights, (self._weights,))


@cache
def _shipped() -> LearnedLeaf:
    return LearnedLeaf(SHIPPED)


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    archive = io.BytesIO()
    np.savez_compressed(archive, format_version=FORMAT_VERSION, **arrays)
    write_atomically(path, archive.getvalue())


def read_arrays(path: Path, tables: Mapping[str, np.dtype[Any]]) -> dict[str, NDArray[Any]]:
    """Every array of a file, of which `tables` must have the weights' shape. No code is run."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _LARGEST_FILE:
                raise ValueError(f"it unpacks to more than {_LARGEST_FILE:,} bytes")
        with np.load(path, allow_pickle=False) as file:
            arrays = {name: np.asarray(file[name]) for name in file}
        if (version := int(arrays["format_version"])) <= FORMAT_VERSION:
            for name, element in tables.items():
                if (arrays[name].shape, arrays[name].dtype) != ((WEIGHT_ROWS, WIDTH), element):
                    raise ValueError(f"its {name} have the wrong shape or type")
            return arrays
    except FileNotFoundError:
        raise ValueError(f"There is no file {path}. `drop7kit train` makes a leaf.") from None
    except _DAMAGE as error:
        raise ValueError(f"{path} is damaged, or not from `drop7kit train`: {error!r}") from None
    raise ValueError(
        f"{path} has format version {version}, and this drop7kit reads up to {FORMAT_VERSION}. "
        "Upgrade drop7kit."
    )


_DAMAGE = (
    OSError,
    EOFError,
    KeyError,
    TypeError,
    ValueError,
    RuntimeError,
    MemoryError,
    zipfile.BadZipFile,
    zlib.error,
)
