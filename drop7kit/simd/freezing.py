"""A private copy of a user's function, which nothing done later can change.

Numba copies a small array that a function reads, but only points at a large one, and a helper keeps
the values of its first call. So the copy gets its own arrays and its own helpers. Those check their
indexes, like the function itself.
"""

from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.np.ufunc.dufunc import DUFunc

from drop7kit.simd.counting import REWRITTEN
from drop7kit.user_code import is_installed, names_read, python_function

COMPILE_ERRORS = NumbaError, UnsupportedBytecodeError, TypeError
_UNSAFE_OPTIONS = ("nopython", "parallel", "boundscheck")  # parallel loops check no index


def frozen(value: Any, names: tuple[str, ...] = (), copies: dict[Any, Any] | None = None) -> Any:
    """A user's function comes back as an @njit one. `names` are those that may be read from it."""
    copies = {} if copies is None else copies
    key = (id(value), names) if isinstance(value, ModuleType) else id(value)
    if key not in copies:
        copies[key] = value  # for a module that leads back to itself
        copies[key] = _copy(value, names, copies)
    return copies[key]


def _copy(value: Any, names: tuple[str, ...], copies: dict[Any, Any]) -> Any:
    if isinstance(value, np.ndarray) and _can_change(value):
        value = np.array(value)
        value.flags.writeable = False
    elif isinstance(value, tuple):
        items = [frozen(item, names, copies) for item in value]
        value = value._make(items) if hasattr(value, "_make") else tuple(items)
    elif isinstance(value, DUFunc) and not is_installed(value._dispatcher):
        inner = _copy_function(value._dispatcher.py_func, copies).py_func
        given = [each.signature for each in value._dispatcher.overloads.values()]
        value = numba.vectorize(given if value._frozen else [])(inner)
    elif isinstance(value, ModuleType):
        value = _copy_module(value, names, copies)
    elif isinstance(python_function(value), FunctionType) and not is_installed(value):
        value = _copy_function(value, copies)
    return value


def _can_change(array: Any) -> bool:
    """A read-only view changes with the array that it is a view of."""
    if isinstance(array, np.ndarray):
        return array.flags.writeable or _can_change(array.base)
    return array is not None and not memoryview(array).readonly


def _copy_module(module: ModuleType, names: tuple[str, ...], copies: dict[Any, Any]) -> ModuleType:
    if is_installed(module):
        return module
    copy = ModuleType(f"frozen {module.__name__}")  # under its own name, it would not be pickled
    read = vars(module).keys() & names
    vars(copy).update({name: frozen(vars(module)[name], names, copies) for name in read})
    return copy


def _copy_function(original: Any, copies: dict[Any, Any]) -> Any:
    function = python_function(original)
    code, names = function.__code__, names_read(function.__code__)
    # Numba takes every argument by position.
    code = code.replace(co_argcount=code.co_argcount + code.co_kwonlyargcount, co_kwonlyargcount=0)
    cells = tuple(CellType() for _ in code.co_freevars)
    # Numba's own int() leaves a cell unsigned, and a difference of two would wrap round.
    namespace = {"__name__": function.__module__, "int": np.int64, REWRITTEN: True}
    copy = FunctionType(code, namespace, function.__name__, None, cells)
    given = getattr(original, "targetoptions", {})
    options = {name: option for name, option in given.items() if name not in _UNSAFE_OPTIONS}
    copy.__defaults__ = tuple(
        frozen(default, names, copies)
        for default in (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
    )
    jit = numba.njit(boundscheck=True, locals=getattr(original, "locals", {}), **options)
    copies[id(original)] = compiled = jit(copy)  # before its globals, which may include itself

    for name in function.__globals__.keys() & names:
        copy.__globals__[name] = frozen(function.__globals__[name], names, copies)
    for cell, source in zip(cells, function.__closure__ or (), strict=True):
        cell.cell_contents = frozen(source.cell_contents, names, copies)
    if not getattr(original, "_can_compile", True):  # it was given its signatures
        for signature in original.nopython_signatures:
            compiled.compile(signature)
        compiled.disable_compile()
    return compiled
