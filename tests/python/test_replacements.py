"""Which replacements are in force. tests/programs/lifetimes shows what each does."""

import subprocess
from pathlib import Path

import numba
import pytest

from support.sides import POISONED_HEAP, Side, warnings_in

ALL = ["generators", "zip", "exceptions", "handlers", "lists", "reductions"]

# Another thread may compile before the entry point has finished.
MIXED = """
import numba.core.entrypoints as entry_points, numpy as np, refprune
from numba import njit

@njit
def steps(n):
    kept = np.ones(n)
    for i in range(n):
        yield kept
    raise ValueError("ended", kept)

entry_points._already_initialized = True
steps.compile("(int64,)")
entry_points._already_initialized = False

@njit
def drain(n):
    total = 0
    for a in steps(n):
        total += a[0]
    return total

@njit
def caught(n):
    try:
        return drain(n)
    except Exception:
        return -1

@njit
def first(n):
    return next(steps(n))[0]

print(caught(50), first(50), *refprune.status().replacements)
"""
TRACED = """
import numpy as np
from numba import njit
from support.balance import leaked_by

@njit
def made(n):
    a = np.empty(n)
    if n > 10:
        raise ValueError("too large")
    return a

print("leaked", leaked_by(made, 1000), flush=True)
"""


@pytest.fixture
def python(tmp_path):
    def run(side, *arguments, path=(), **variables):
        environment = Side(side).environment(tmp_path, *path) | POISONED_HEAP | variables
        command = [Side(side).python, *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert (done.returncode, warnings_in(done.stderr)) == (0, []), done.stderr
        return done.stdout

    return run


def listed(output):
    (line,) = (it for it in output.splitlines() if it.startswith("Replacements in force: "))
    return line.partition(": ")[2].split(", ")


@pytest.mark.parametrize(
    ("side", "expected"),
    [("flow", ALL), ("flow-ZIP-handlers-reductions", ALL[::2]), ("upstream", ["none"])],
)
def test_status_lists_those_in_force(python, side, expected):
    assert listed(python(side, "-m", "refprune")) == expected


def test_a_changed_source_keeps_its_replacement_out(python, tmp_path):
    home, fork = Path(numba.__file__).parent, tmp_path / "fork/numba"
    (fork / "cpython").mkdir(parents=True)
    for file in (*home.iterdir(), *(home / "cpython").iterdir()):
        if file.name not in ("cpython", "listobj.py", "__pycache__"):
            (fork / file.relative_to(home)).symlink_to(file)
    (fork / "cpython/listobj.py").write_text((home / "cpython/listobj.py").read_text() + "\n")
    output = python("flow", "-m", "refprune", path=[fork.parent])
    assert listed(output) == [name for name in ALL if name != "lists"]


def test_importing_does_not_import_numba(python):
    program = "import sys, llvmlite.binding, refprune; print('numba' in sys.modules)"
    assert python("flow", "-c", program) == "False\n"


def test_code_that_was_lowered_without_them_stays_right(python):
    assert python("flow", "-c", MIXED).split() == ["-1.0", "1.0", *ALL]


@pytest.mark.skipif(not hasattr(numba.config, "DEBUG_NRT_STACK_LIMIT"), reason="an older Numba")
def test_tracing_refops_leaves_the_cleanup_on(python):
    tracing = {"NUMBA_DEBUG_NRT": "1", "NUMBA_DEBUG_NRT_STACK_LIMIT": "1", "NUMBA_NRT_STATS": "1"}
    output = python("flow", "-c", TRACED, **tracing)
    assert "Traceback:" in output
    assert "leaked 0\n" in output
