"""A leaf that learned from its own games what a board is worth."""

import hashlib
import io
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from drop7kit.files import write_atomically
from drop7kit.leaves.leaf import CompiledLeaf, Leaf
from drop7kit.leaves.learned.layout import GROUP, SMALLEST, Shape, checked_shape, table_rows
from drop7kit.leaves.learned.network import learned_leaf
from drop7kit.simd.memory import Table, aligned_table

FORMAT_VERSION = 2  # version 1 has no shape, since every leaf was the smallest
SHIPPED, SHIPPED_LARGE = (Path(__file__).with_name(name) for name in ("weights.npz", "large.npz"))
_LARGEST_FILE = 100_000_000  # unpacked; a checkpoint is the largest, at a fraction of this


@dataclass(frozen=True, init=False, repr=False)
class LearnedLeaf(Leaf):
    """The shipped network, or one that `drop7kit train` wrote to `path`.

    Its value estimates the score still to come, discounted by 0.5% a move. It does not read the
    next disc. `LearnedLeaf.large()` is a stronger network, and a much slower one.
    """

    digest: str
    shape: Shape
    guide: LearnedLeaf | None  # of a larger leaf: the smallest, which learned from the same games
    _call: str = field(compare=False)  # that made it
    _parameters: Table = field(compare=False)

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        if not (path is None or isinstance(path, str | os.PathLike)):
            raise TypeError(f"path must name a file that `drop7kit train` wrote, not {path!r}")
        if path is None:
            vars(self).update(vars(_shipped(SHIPPED)), _call="()")
        else:
            vars(self).update(vars(self._read(Path(path).expanduser())), _call=f"({str(path)!r})")

    @classmethod
    def large(cls) -> Self:
        """The shipped large network. Use it in a `SelectiveSearch`, which asks it sparingly."""
        leaf = object.__new__(cls)
        vars(leaf).update(vars(_shipped(SHIPPED_LARGE)), _call=".large()")
        return leaf

    @classmethod
    def _read(cls, path: Path) -> Self:
        with opened(path) as arrays:
            return cls.of_arrays(arrays)

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """The reverse of `arrays`."""
        guide = cls.of_weights(arrays["guide"]) if "guide" in arrays else None
        return cls.of_weights(
            arrays["weights"], checked_shape(*arrays.get("shape", SMALLEST)), guide
        )

    @classmethod
    def of_weights(
        cls, weights: NDArray[np.int16], shape: Shape = SMALLEST, guide: LearnedLeaf | None = None
    ) -> Self:
        if weights.shape != (table_rows(shape), GROUP) or weights.dtype != np.int16:
            raise ValueError("its weights have the wrong shape or type")
        leaf, parameters = object.__new__(cls), aligned_table(len(weights) + 1, GROUP, np.int16)
        parameters[0, : len(shape)], parameters[1:] = shape, weights
        parameters.flags.writeable = False
        digest = hashlib.sha256(parameters[1:].data)
        digest.update(guide.digest.encode() if guide else b"")
        vars(leaf).update(digest=digest.hexdigest()[:16], shape=shape, guide=guide)
        vars(leaf).update(_call="(...)", _parameters=parameters)
        return leaf

    @property
    def weights(self) -> NDArray[np.int16]:
        return self._parameters[1:]

    def arrays(self) -> dict[str, NDArray[Any]]:
        own = {"weights": self.weights, "shape": np.array(self.shape)}
        return own | ({"guide": self.guide.weights} if self.guide else {})

    def save(self, path: Path) -> None:
        """Write the file that `LearnedLeaf(path)` reads."""
        write_arrays(path, self.arrays())

    @property
    def cost(self) -> int:  # type: ignore[override]
        groups = self.shape.width // GROUP
        return 5 * groups + 25 * self.shape.blocks * groups**2

    @property
    def own_terminal_utility(self) -> float:
        return 0.0

    @property
    def name(self) -> str:
        return "learned"

    def compiled(self) -> CompiledLeaf:
        return CompiledLeaf(learned_leaf().address, self._parameters)

    def settings(self) -> dict[str, Any]:
        return {"kind": "LearnedLeaf", "weights": self.digest}

    @property
    def label(self) -> str:
        if self != self._shipped_kin()():
            return f"learned {self.digest[:6]}"
        return "learned large" if self.guide else "learned"

    def _shipped_kin(self) -> Callable[[], LearnedLeaf]:
        """What makes the only shipped leaf that this one could equal."""
        return LearnedLeaf.large if self.guide else LearnedLeaf

    def __repr__(self) -> str:
        return f"LearnedLeaf{self._call}"

    def __reduce__(self) -> tuple[Any, ...]:
        # A cluster's workers have the shipped weights; any others travel with the task.
        if self == (shipped := self._shipped_kin())():
            return shipped, ()
        return self.of_weights, (self.weights, self.shape, self.guide)


@cache
def _shipped(path: Path) -> LearnedLeaf:
    return LearnedLeaf(path)


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    archive = io.BytesIO()
    np.savez_compressed(archive, format_version=FORMAT_VERSION, **arrays)
    write_atomically(path, archive.getvalue())


@contextmanager
def opened(path: Path) -> Iterator[dict[str, NDArray[Any]]]:
    """Every array of a file. No code is run, and an error in the block is the file's damage."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _LARGEST_FILE:
                raise ValueError(f"it unpacks to more than {_LARGEST_FILE:,} bytes")
        with np.load(path, allow_pickle=False) as file:
            arrays = {name: np.asarray(file[name]) for name in file}
        if (version := int(arrays["format_version"])) <= FORMAT_VERSION:
            yield arrays
            return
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
