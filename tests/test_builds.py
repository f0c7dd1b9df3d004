"""The same bits from any process and any instruction set, and the compile cache."""

import json
import re

import numpy as np
import pytest
from helpers import ROOT, SHIPPED, run_python

import drop7kit as d7
from drop7kit.simd.compiler import HAS_AVX2, PARTS

SIGNATURE = "print(d7.probes.signature())"
LARGE = "d7.SelectiveSearch(leaf=d7.LearnedLeaf.large()).fingerprint()"


def test_a_second_process_loads_the_cache_and_gives_the_same_bits():
    ours = d7.probes.signature()
    out, errors = run_python(SIGNATURE)
    assert out.strip() == ours
    assert "compiling" not in errors
    saved = json.loads((SHIPPED / "benchmark.json").read_text())
    assert {build["signature"] for build in saved["builds"].values()} == {ours}


@pytest.mark.slow
@pytest.mark.parametrize("processor", ["generic", "x86-64-v3"])
def test_a_cold_compile_for_another_processor_says_so_and_gives_the_same_bits(processor, tmp_path):
    if processor != "generic" and not HAS_AVX2:
        pytest.skip("this processor cannot run AVX2 code")
    build = {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": ""}
    out, errors = run_python(f"{SIGNATURE}; print({LARGE})", NUMBA_CACHE_DIR=str(tmp_path), **build)
    assert out.splitlines() == [d7.probes.signature(), str(eval(LARGE))]
    assert "compiling 'fair leaf'" in errors


def test_nothing_depends_on_numpys_vector_sorts():
    """They order equal items otherwise than its plain ones, which ARM processors use."""
    code = "print(d7.probes.game_positions(d7.run_cohort(d7.LowestColumn(), 0, 99)).positions())"
    plain = {"NPY_DISABLE_CPU_FEATURES": " ".join(np._core._multiarray_umath.__cpu_dispatch__)}
    assert run_python(code, **plain)[0] == run_python(code)[0]


def test_other_packages_caches_are_not_moved():
    out, _ = run_python(
        """
        import numba
        before = numba.config.CACHE_DIR
        d7.FairLeaf()(d7.FIXTURES["manual"])
        print(numba.config.CACHE_DIR == before == "")
    """,
        NUMBA_CACHE_DIR="",
    )
    assert out == "True\n"


def test_imports_run_one_way():
    parts = [*PARTS, "exchange", "gym", "display", "workbench"]
    folders = {path.parent.name for path in ROOT.glob("drop7kit/*/__init__.py")}
    assert folders == set(parts)
    for index, part in enumerate(parts):
        for source in (ROOT / "drop7kit" / part).rglob("*.py"):
            later = "|".join(parts[index + 1 :] or ["nothing"])
            pattern = rf"(from|import) drop7kit(\.| import )({later})\b"
            assert not re.search(pattern, source.read_text(encoding="utf-8")), source


def test_only_simd_touches_the_internals_of_numba_and_llvmlite():
    internals = re.compile(
        r"llvmlite|numba\.(core|cpython|extending|np|config)|import .*\bconfig\b"
    )
    touching = {
        source.relative_to(ROOT).parts[1]
        for source in ROOT.glob("drop7kit/**/*.py")
        if internals.search(source.read_text(encoding="utf-8"))
    }
    assert touching == {"simd"}


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_damaged_cache_is_compiled_again(tmp_path, ending):
    code = "from drop7kit.engine.draws import mixed; print(mixed([1]))"
    out, _ = run_python(code, NUMBA_CACHE_DIR=str(tmp_path))
    [file] = tmp_path.rglob(f"*.{ending}")
    file.write_bytes(b"" if ending == "nbi" else file.read_bytes()[:100])
    again, errors = run_python(code, NUMBA_CACHE_DIR=str(tmp_path))
    assert (again, "compiling" in errors) == (out, True)
    assert "compiling" not in run_python(code, NUMBA_CACHE_DIR=str(tmp_path))[1]
