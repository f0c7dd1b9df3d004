from functools import cache, partial
from types import ModuleType, SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from helpers import run_module, run_python

import drop7kit as d7
from drop7kit.user_code import code_digest


class Holder:
    def __init__(self, weight):
        self.weight = weight


def module_with(weight):
    module = ModuleType("mine")
    module.__file__, module.weight = __file__, weight
    return module


@pytest.mark.parametrize(
    "holding",
    [
        float,
        lambda x: {"a": [x]},
        lambda x: np.append(np.zeros(5000), x),
        lambda x: pd.Series([0] * 500 + [x] + [0] * 500),
        lambda x: SimpleNamespace(weight=x),
        lambda x: partial(max, x),
        lambda x: lambda: x,
        lambda x: d7.Expectimax(strata=x).decide,
        lambda x: type("Config", (), {"weight": x, "__module__": __name__}),
        lambda x: type("Config", (), {"weight": property(lambda _: x), "__module__": __name__})(),
        lambda x: cache(lambda: x),
        lambda x: d7.Expectimax(leaf=d7.LearnedLeaf.of_weights(np.int16(x))),
        Holder,
        module_with,
    ],
)
def test_the_digest_follows_whatever_a_function_reads(holding):
    def digest(x):
        return code_digest(eval("lambda position: setting.weight", {"setting": holding(x)}))

    assert digest(1) == digest(1) != digest(2)


def test_the_digest_is_the_same_in_another_process():
    code = """
        from drop7kit.user_code import code_digest
        names, search = {"a", "b", "c"}, d7.Expectimax()
        print(code_digest(lambda position: search(d7.Position.parse(min(names)))))
    """
    assert run_python(code, PYTHONHASHSEED="1")[0] == run_python(code, PYTHONHASHSEED="2")[0]


def test_a_script_is_the_users_even_when_an_installed_module_runs_it(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "from drop7kit.user_code import code_digest\n"
        "for weight in (1, 1, 2): print(code_digest(lambda position: weight))"
    )
    first, same, changed = run_module("cProfile", "-o", tmp_path / "out", script).stdout.split()
    assert first == same != changed
