"""With a Numba that we do not know, nothing rests on its layouts or its helpers."""

import subprocess
from pathlib import Path

import pytest

from support.sides import POISONED_HEAP, Side, warnings_in

PROGRAM = """
import runpy, sys
import numba, numpy as np, refprune
numba.__version__ = sys.argv[1]
runpy.run_path(sys.argv[2])

@numba.njit
def norm(a):
    return (a * a).sum()

assert norm(np.ones(3)) == 3
print("%buffer" in norm.inspect_llvm(norm.signatures[0]), bool(refprune.status()))
print(refprune.status())
"""
MISCOMPILED_ON_STOCK = Path(__file__).parents[1] / "programs/dict_pop_sum.py"


@pytest.mark.parametrize(("version", "is_known"), [("0.68.1", True), ("0.68.1+fork", False)])
def test_only_a_known_numba_gets_buffers(version, is_known, tmp_path):
    side = Side("flow")
    done = subprocess.run(
        [side.python, "-c", PROGRAM, version, MISCOMPILED_ON_STOCK],
        env=side.environment(tmp_path) | POISONED_HEAP,
        capture_output=True,
        text=True,
        check=True,
    )
    assert f"{is_known} True" in done.stdout.splitlines()
    assert (f"does not know the runtime of Numba {version}" in done.stdout) != is_known
    assert [version in line for line in warnings_in(done.stderr)] == [True] * (not is_known)
