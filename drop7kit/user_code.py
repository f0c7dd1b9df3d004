"""Telling when a user's function has changed."""

import ast
import hashlib
import inspect
import os
import sysconfig
import textwrap
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from numba.extending import is_jitted

_LIBRARIES = (sysconfig.get_path("stdlib"), f"{Path(__file__).parent}{os.sep}")


def function_name(function: object) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def code_digest(function: object) -> str:
    """A hash of a function's source, and of the values and the user's functions that it reads.

    Comments and layout do not count. It is the same in every process.
    """
    return _hash(repr(_describe(function, {})).encode())


def compiled_helpers(function: object) -> list[Any]:
    """The user's own @njit functions that a function reaches, innermost first."""
    seen: dict[int, object] = {}
    _describe(function, seen)
    return [each for each in seen.values() if is_jitted(each) and _is_users(each)]


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _describe(value: Any, seen: dict[int, object]) -> object:
    if is_jitted(value):
        description = _describe(value.py_func, seen)
        seen[id(value)] = value  # after those that it calls
        return description
    if isinstance(value, str | bytes | int | float):
        return value
    if id(value) in seen:
        return None
    seen[id(value)] = value  # held, so that its id is not reused
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.shape, value.dtype.str, _hash(value.tobytes())
    if isinstance(value, pd.DataFrame | pd.Series):
        return value.to_csv(lineterminator="\n")
    if isinstance(value, set | frozenset):
        return sorted(repr(_describe(item, {})) for item in value)
    if isinstance(value, FunctionType):
        return _describe_function(value, seen)
    if (parts := _parts_of(value)) is not None:
        return [_describe(part, seen) for part in parts]
    text = repr(value)
    return None if isinstance(value, ModuleType) or " at 0x" in text else text


def _parts_of(value: Any) -> list[Any] | None:
    """What a container or an object is made of, or None if its repr must do."""
    if isinstance(value, tuple | list | np.ndarray):
        return list(value)
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if isinstance(value, property):
        return [value.fget]
    if inspect.isroutine(value) and hasattr(value, "__wrapped__"):  # cached, static and the like
        return [value.__wrapped__]
    if type(value).__module__.startswith("drop7kit.") and hasattr(value, "settings"):
        return [value.settings(), getattr(value, "user_code", None), getattr(value, "digest", None)]
    if isinstance(value, type):
        members = [each for kind in filter(_is_users, value.__mro__) for each in vars(kind).items()]
        return [each for each in members if each[0] == "__call__" or each[0][:2] != "__"] or None
    if isinstance(value, SimpleNamespace) or _is_users(type(value)):
        slots = [getattr(value, name, None) for name in getattr(value, "__slots__", ())]
        return [type(value), getattr(value, "__dict__", None), slots]
    return None


def _is_users(definition: Any) -> bool:
    """Whether it was written in a cell or a script, rather than installed."""
    module = inspect.getmodule(definition)
    if module is None or module.__name__ == "__main__":  # whose file may be a launcher's
        return True
    file = getattr(module, "__file__", None)
    return file is not None and not (file.startswith(_LIBRARIES) or "-packages" in file)


def _describe_function(function: FunctionType, seen: dict[int, object]) -> object:
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    bound = _describe([enclosed, function.__defaults__, function.__kwdefaults__], seen)
    if not _is_users(function):
        wrapped = _describe(getattr(function, "__wrapped__", None), seen)
        return function.__module__, function.__qualname__, bound, wrapped
    codes = _with_inner_code(function.__code__)
    try:
        source: object = ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))))
    except (OSError, SyntaxError):  # typed at a prompt, or a lambda within a longer statement
        source = [(code.co_code, code.co_names, _describe(code.co_consts, seen)) for code in codes]
    names = sorted({name for code in codes for name in code.co_names})
    read = [function.__globals__[name] for name in names if name in function.__globals__]
    modules = [each for each in read if isinstance(each, ModuleType) and _is_users(each)]
    read += [vars(module).get(name) for module in modules for name in names]
    return source, bound, _describe(read, seen)


def _with_inner_code(code: CodeType) -> list[CodeType]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [code, *(part for each in inner for part in _with_inner_code(each))]
