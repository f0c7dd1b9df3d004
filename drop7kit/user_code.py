"""Telling when a user's function has changed."""

import ast
import hashlib
import inspect
import sysconfig
import textwrap
from functools import partial
from types import CodeType, FunctionType
from typing import Any

import numpy as np

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def function_name(function: object) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def code_digest(function: object) -> str:
    """A hash of a function's source, and of the constants and the user's functions that it reads.

    Comments and layout do not count. It is the same in every process.
    """
    return hashlib.sha256(repr(_describe(function, set())).encode()).hexdigest()[:16]


def _describe(value: Any, seen: set[int]) -> object:
    value = getattr(value, "py_func", value)  # a function that numba compiled
    if isinstance(value, np.ndarray):
        return value.shape, hashlib.sha256(repr(value.tolist()).encode()).hexdigest()
    if isinstance(value, str | bytes | int | float | np.generic) or hasattr(value, "settings"):
        return value if not hasattr(value, "settings") else repr(value)
    if id(value) in seen:
        return None
    seen = seen | {id(value)}
    if isinstance(value, tuple | list):
        return [_describe(item, seen) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(repr(_describe(item, seen)) for item in value)
    if isinstance(value, dict):
        return _describe(list(value.items()), seen)
    if isinstance(value, partial):
        return _describe([value.func, value.args, value.keywords], seen)
    if inspect.ismethod(value):
        return _describe([value.__func__, value.__self__], seen)
    if isinstance(value, FunctionType):
        return _describe_function(value, seen)
    if _is_users(type(value)):
        methods = [each for each in vars(type(value)).values() if isinstance(each, FunctionType)]
        return _describe([methods, getattr(value, "__dict__", None)], seen)
    return None


def _is_users(definition: Any) -> bool:
    """Whether it was written in a cell or a script, rather than installed."""
    module = inspect.getmodule(definition)
    file = getattr(module, "__file__", None)
    if file is None:
        return module is None or module.__name__ == "__main__"
    return not file.startswith(_INSTALLED)


def _describe_function(function: FunctionType, seen: set[int]) -> object:
    if not _is_users(function):
        return function.__module__, function.__qualname__
    code = function.__code__
    try:
        source: object = ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))))
    except (OSError, SyntaxError):  # typed at a prompt, or a lambda within a longer statement
        source = [
            (part.co_code, part.co_names, _describe(part.co_consts, seen)) for part in _parts(code)
        ]
    names = sorted({name for part in _parts(code) for name in part.co_names})
    read = [function.__globals__[name] for name in names if name in function.__globals__]
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    return source, _describe([read, enclosed, function.__defaults__, function.__kwdefaults__], seen)


def _parts(code: CodeType) -> list[CodeType]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [code, *(part for each in inner for part in _parts(each))]
