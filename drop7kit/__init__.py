"""A Jupyter workbench for Drop7 strategy research. `interface.py` gathers the public names.

They are imported together when the first is used, so that `drop7kit --help` answers at once.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from drop7kit.interface import *  # noqa: F403
else:

    def __getattr__(name):
        # `from drop7kit import values` asks here too, perhaps while the interface is loading.
        if name.isidentifier() and not name.startswith("_") and find_spec(f"drop7kit.{name}"):
            return import_module(f"drop7kit.{name}")
        interface = import_module("drop7kit.interface")
        for each in vars(interface).keys() & interface.__all__:
            globals().setdefault(each, vars(interface)[each])
        return getattr(interface, name)

    def __dir__():
        return import_module("drop7kit.interface").__all__
