"""How kernels are compiled and cached.

A *kernel* is compiled code that Python calls. It allocates nothing, releases the GIL and checks no
index, so the Python beside it validates the input and allocates the output. A *helper* is
compiled code that only other compiled code calls.
"""

import hashlib
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from platformdirs import user_cache_path

from drop7kit.notices import notify

# In import order: a part's kernels can call only those of the parts before it.
PARTS = (
    *("simd", "engine", "positions", "leaves", "search", "policies", "cohorts", "training"),
    *("statistics", "probes"),
)
# No reference counting and no checks for division by zero. Fast maths stays off: it would make
# results depend on the processor.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_TARGET = cpu_target.target_context.codegen().magic_tuple()

HAS_AVX512 = "+avx512bw" in _TARGET[2] or _TARGET[1] == "x86-64-v4"
HAS_AVX2 = "+avx2" in _TARGET[2] or _TARGET[1] == "x86-64-v3"

helper: Callable[[Callable[..., Any]], Any] = numba.njit(
    forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS
)

# Scratch dies with the function that asks for it, so numba must paste these into their callers.
allocator: Callable[[Callable[..., Any]], Any] = numba.njit(inline="always", **_OPTIONS)


def thread_limit() -> int:
    """NUMBA_NUM_THREADS if it is set, and otherwise every core that this process may use."""
    return int(numba.config.NUMBA_NUM_THREADS)


def kernel(signature: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile a function for one signature at its first call, or load it from the cache."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        compiled = _on_demand(function, partial(numba.njit, signature, nogil=True, **_OPTIONS))
        return lambda *arguments: compiled()(*arguments)

    return decorate


def callback(signature: Any) -> Callable[[Callable[..., Any]], Callable[[], Any]]:
    """Like `kernel`, for a C function that is called by address. Call the result to get it."""
    return lambda function: _on_demand(
        function, partial(numba.cfunc, signature, error_model="numpy")
    )


def _on_demand(function: Callable[..., Any], compiler: Callable[..., Any]) -> Callable[[], Any]:
    compiled: list[Any] = []

    def get() -> Any:
        if not compiled:
            with global_compiler_lock:
                if not compiled:  # another thread may have compiled it while this one waited
                    with _announced(function):
                        compiled.append(_load_or_compile(function, compiler))
        return compiled[0]

    return get


def _load_or_compile(function: Callable[..., Any], compiler: Callable[..., Any]) -> Any:
    """Numba misses edits to a callee in another file, so the cache is named after all sources."""
    usual = numba.config.CACHE_DIR
    root = Path(usual) if usual else user_cache_path("drop7kit") / "compiled"
    part = function.__module__.split(".")[1]
    folder = root / f"{part}-{SOURCE_HASHES[part]}" / function.__name__
    numba.config.CACHE_DIR = str(folder)
    try:
        for _ in range(2):  # a damaged file can raise anything, and is gone the second time
            with suppress(Exception):
                folder.mkdir(parents=True, exist_ok=True)
                if os.access(folder, os.W_OK):  # or numba would cache it somewhere unsafe
                    return compiler(cache=True)(function)
            shutil.rmtree(folder, ignore_errors=True)
        return compiler(cache=False)(function)
    finally:
        numba.config.CACHE_DIR = usual


def _hash_sources() -> dict[str, str]:
    digest = hashlib.sha256(repr((_TARGET, numba.__version__)).encode())
    hashes = {}
    for part in PARTS:
        for source in sorted((Path(__file__).parents[1] / part).rglob("*.py")):
            digest.update(source.read_bytes())
        hashes[part] = digest.hexdigest()[:16]
    return hashes


# Taken at import, so that a file edited later cannot label the code that was already loaded.
SOURCE_HASHES = _hash_sources()


class _Announcer(event.Listener):
    def __init__(self, message: str) -> None:
        self.announce_once = cache(lambda: notify(message))

    def on_start(self, _: object) -> None:
        self.announce_once()

    def on_end(self, _: object) -> None:
        pass


def _announced(function: Callable[..., Any]) -> Any:
    """Say what is being compiled, unless it comes from the cache."""
    name = function.__name__.strip("_").replace("_", " ")
    announcer = _Announcer(f"compiling '{name}' for this processor (first use only)")
    return event.install_listener("numba:run_pass", announcer)
