"""Looking at a user's function as it is in memory. Its source on disk may be newer."""

import hashlib
import inspect
from collections.abc import Iterator
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

# Numba knows these packages' functions by identity, and none of them holds a user's values.
_INSTALLED = {"drop7kit", "numpy", "numba", "scipy", "math", "random", "operator", "heapq"}


def python_function(function: Any) -> Any:
    """What an @njit function was made from, or else the function itself."""
    return (
        function
        if isinstance(function, type | ModuleType)
        else getattr(function, "py_func", function)
    )


def function_name(function: object) -> str:
    inner = function.func if isinstance(function, partial) else function
    return str(getattr(inner, "__name__", type(inner).__name__))


def is_installed(value: Any) -> bool:
    """Whether a module, function or class is of a package that compiled code builds on."""
    module = value.__name__ if isinstance(value, ModuleType) else python_function(value).__module__
    return str(module).partition(".")[0] in _INSTALLED


def names_read(code: CodeType) -> tuple[str, ...]:
    """The global names and attributes that a function, or one within it, mentions."""
    inner = (names_read(each) for each in code.co_consts if isinstance(each, CodeType))
    return tuple(sorted(set(code.co_names).union(*inner)))


def code_digest(function: object) -> str:
    """A hash of a function's bytecode, and of the numbers, arrays and functions that it names.

    It is a tripwire and no more: it sees no import, file or object.
    """
    digest = hashlib.sha256()
    for part in _parts(function, (), set()):
        digest.update(part)
    return digest.hexdigest()[:16]


def _parts(value: Any, names: tuple[str, ...], seen: set[int]) -> Iterator[Any]:
    value, inner = python_function(value), list[Any]()
    if isinstance(value, str | bytes | int | float | np.generic):
        yield f"{value!r},".encode()
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        yield np.ascontiguousarray(value).data
    elif isinstance(value, tuple):
        inner = [*value]
    elif isinstance(value, CodeType):
        inner = [value.co_code, value.co_names, value.co_consts]
    elif isinstance(value, partial):
        inner = [value.func, value.args, *value.keywords.items()]
    elif type(value).__name__ == "DUFunc":  # made by numba.vectorize
        inner = [value.__wrapped__]
    elif inspect.ismethod(value):
        inner = [value.__func__]
    elif (
        isinstance(value, FunctionType | ModuleType)
        and not is_installed(value)
        and id(value) not in seen
    ):
        seen.add(id(value))
        if isinstance(value, ModuleType):
            inner = [vars(value).get(name) for name in names]
        else:
            names = names_read(value.__code__)
            inner = [value.__code__, value.__defaults__, *map(value.__globals__.get, names)]
            inner += [cell.cell_contents for cell in value.__closure__ or ()]
    for each in inner:
        yield from _parts(each, names, seen)
