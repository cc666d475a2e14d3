"""Quick shares of fuzz_containers.py and fuzz_algebra.py, and proof that fast paths are taken."""

import ctypes
import re
import subprocess

import numpy as np
import pytest
from numba import _helperlib, njit, types
from numba.cpython.unicode_support import _PyUnicode_gettyperecord
from numba.typed import Dict

import fuzz_algebra
import fuzz_containers
from fuzz_arrays import start
from support.sides import STOCK, Side

# Each with the errors that its operations must come to raise.
CONTAINERS = {
    "dict-integer": {"KeyError"},
    "dict-mixed": {"KeyError"},
    "list-padded": {"IndexError", "RuntimeError", "ValueError"},
    "set-integer": set(),
}
ALGEBRA = {
    "float64": ("dot", "norm", "transposed", "inverse", "solve", "cholesky"),
    "float32": ("right", "slogdet"),
}
OTHER_LAYOUT = """
import ctypes, sys
import llvmlite.binding as llvm
from numba import _helperlib, njit

# This helper claims that a list's length is somewhere else.
moved = ctypes.CFUNCTYPE(ctypes.c_size_t, ctypes.c_size_t)(lambda address: address + 16)
if sys.argv[1] == "moved":
    _helperlib.c_helpers["list_size_address"] = ctypes.cast(moved, ctypes.c_void_p).value
has = njit(lambda key: key in {1: 2})
assert has(1) and not has(2)
print("@refprune.find" in has.inspect_llvm(has.signatures[0]))
"""


def test_containers_do_what_they_do_on_stock():
    with start(Side("flow"), "fuzz_containers") as ours, start(STOCK, "fuzz_containers") as stock:
        for name in CONTAINERS.keys() & fuzz_containers.CASES.keys():
            assert fuzz_containers.check((ours, stock), name, range(12)) == ([], CONTAINERS[name])


def test_linear_algebra_is_as_accurate_as_on_stock():
    with start(Side("flow"), "fuzz_algebra") as ours, start(STOCK, "fuzz_algebra") as stock:
        for dtype, names in ALGEBRA.items():
            for name in names:
                faults, worst = fuzz_algebra.check((ours, stock), name, dtype, range(420))
                assert not faults, "\n".join(faults)
                assert 0 < worst.min() and worst.max() < 4, name


@pytest.mark.parametrize("layout", ["usual", "moved"])
def test_another_layout_gets_no_fast_path(layout, tmp_path):
    side = Side("flow")
    command = [side.python, "-c", OTHER_LAYOUT, layout]
    printed = subprocess.check_output(command, env=side.environment(tmp_path), text=True)
    assert printed == f"{layout == 'usual'}\n"


def callees(function, *arguments):
    """What the function's own body calls, once it is compiled for these."""
    compiled = njit(function)
    compiled(*arguments)
    body = compiled.inspect_llvm(compiled.signatures[0]).split("\ndefine ")[1].split("\n}")[0]
    return [name for name in re.findall(r"call [^@\n]*@([\w.]+)", body) if "llvm." not in name]


def test_a_product_of_constant_size_needs_no_call():
    def turn(x, turns):
        rotation, point = np.array(((0.6, -0.8), (0.8, 0.6))), np.array((x, 1.0))
        total = 0.0
        for step in range(turns):
            point[1] = step
            total += point @ (rotation @ rotation.T @ point)
        return total

    assert callees(turn, 1.0, 3) == []


def test_an_update_probes_once():
    pair = types.UniTuple(types.int64, 2)

    def count(keys):
        counts = Dict.empty(pair, types.int64)
        for key in keys:
            counts[key, 0] = counts.get((key, 0), 0) + 1
        return len(counts)

    assert sum(name.startswith("refprune.find") for name in callees(count, np.arange(3))) == 1


def test_characters_have_the_properties_that_numbas_helper_gives():
    describe = njit(lambda count: [_PyUnicode_gettyperecord(code) for code in range(count)])
    found = describe(600)
    assert "@refprune.table" in describe.inspect_llvm(describe.signatures[0])

    kinds = [ctypes.c_int] * 3 + [ctypes.c_ubyte] * 2 + [ctypes.c_ushort]
    signature = ctypes.CFUNCTYPE(None, ctypes.c_uint32, *map(ctypes.POINTER, kinds))
    helper = signature(_helperlib.c_helpers["gettyperecord"])
    for code, record in enumerate(found):
        properties = [kind() for kind in kinds]
        helper(code, *properties)
        assert record == tuple(each.value for each in properties), code


def test_integers_have_pythons_hashes():
    hashes = njit(lambda numbers: [hash(number) for number in numbers])
    near = [base * 2**61 + step for base in range(9) for step in range(-300, 301)]
    for kind in (ctypes.c_int64, ctypes.c_uint64):
        numbers = np.array([kind(number).value for number in near], kind)
        assert hashes(numbers) == [hash(number) for number in numbers.tolist()]
