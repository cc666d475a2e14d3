"""src/numba/helpers.txt is well formed and covers the installed Numba."""

import inspect
import re
from collections import Counter
from pathlib import Path

from numba import _dynfunc, _helperlib
from numba.core import intrinsics
from numba.core.registry import cpu_target
from numba.core.runtime import _nrt_python, nrtdynmod
from numba.np.ufunc import parallel

TABLE = Path(__file__).parents[2] / "src/numba/helpers.txt"
LINES = [line.split(": ") for line in TABLE.read_text().splitlines() if line and line[0] != "#"]
ROWS = [[name, *effect.split()] for effect, names in LINES for name in names.split()]
NAMES = [row[0] for row in ROWS]


def exported():
    """The functions that Numba registers with LLVM or defines for its runtime, by origin."""
    runtime, _ = nrtdynmod.create_nrt_module(cpu_target.target_context)
    return {
        "_helperlib": {f"numba_{name}" for name in _helperlib.c_helpers},
        "_dynfunc": {f"numba_{name}" for name in _dynfunc.c_helpers},
        "nrt": {name if name[0] == "_" else f"NRT_{name}" for name in _nrt_python.c_helpers},
        "nrtdynmod": {function.name for function in runtime.functions},
        "libm": set(intrinsics.INTR_MATH),
        "threading": set(re.findall(r"add_symbol\(\s*['\"](\w+)", inspect.getsource(parallel))),
    }


def test_every_exported_helper_is_listed():
    for origin, names in exported().items():
        assert names, f"found no helper in {origin}: has Numba moved them?"
        missing = sorted(names - set(NAMES))
        assert not missing, f"read these in {origin} and add them to {TABLE.name}: {missing}"


def test_every_listed_numba_helper_exists():
    ours = {name for name in NAMES if name.lower().startswith(("numba_", "nrt_"))}
    assert ours - set().union(*exported().values()) == set()


def test_no_helper_is_listed_twice():
    assert [name for name, count in Counter(NAMES).items() if count > 1] == []


def test_effects_are_known():
    plain = ("inert", "counts", "keeps", "allocates", "allocates-owner", "releases")
    plain += ("enters-python",)
    for name, effect, *arguments in ROWS:
        assert effect in (("calls-back",) if arguments else plain), name
        assert all(argument.isdigit() for argument in arguments), name
