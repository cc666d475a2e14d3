"""Real Numba programs, most of which the C++ pass miscompiles, are right in the safe modes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROGRAMS = ROOT / "tests/programs"
STOCK = os.environ.get("REFPRUNE_STOCK_PYTHON", ROOT / "build/stock/bin/python")
RAISE_LEAKS = Path(__file__).with_name("raise_leaks.py")
SPECIAL = ("raise_pins_argument.py", "stock_caller.py")
ORDINARY = sorted(path.name for path in PROGRAMS.glob("*.py") if path.name not in SPECIAL)

# Numba keys its cache by target triple, whose vendor differs between builds of LLVM.
SHARING_CACHE = """
import runpy, sys
from numba.core.codegen import CPUCodegen
CPUCodegen.magic_tuple = lambda self: "this machine"
runpy.run_path(sys.argv[1], run_name="__main__")
"""

safe_modes = pytest.mark.parametrize("mode", ["", "classic"], ids=["default", "classic"])


def run(*command, **environment):
    done = subprocess.run(
        command,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert [line for line in done.stderr.splitlines() if line.startswith("refprune: ")] == []
    return done.stdout


@safe_modes
@pytest.mark.parametrize("name", ORDINARY)
def test_program_is_right(name, mode):
    run(sys.executable, PROGRAMS / name, REFPRUNE_MODE=mode)


def test_flow_does_not_pin_an_argument_on_a_forwarded_error():
    run(sys.executable, PROGRAMS / "raise_pins_argument.py", REFPRUNE_MODE="flow")


@safe_modes
def test_a_caller_that_stock_cached_stays_right(mode, tmp_path):
    script, cache = ["-c", SHARING_CACHE, PROGRAMS / "stock_caller.py"], str(tmp_path)
    assert "cache hits: 0" in run(STOCK, *script, NUMBA_CACHE_DIR=cache)
    output = run(sys.executable, *script, NUMBA_CACHE_DIR=cache, REFPRUNE_MODE=mode)
    assert "cache hits: 1" in output


@pytest.fixture(scope="module")
def stock_leaks():
    leaks = json.loads(run(STOCK, RAISE_LEAKS))
    assert min(leaks.values()) == 0 < max(leaks.values()), "the count tells nothing apart"
    return leaks


@safe_modes
def test_a_raise_leaks_no_more_than_on_stock(mode, stock_leaks):
    ours = json.loads(run(sys.executable, RAISE_LEAKS, REFPRUNE_MODE=mode))
    worse = {name: (ours[name], leak) for name, leak in stock_leaks.items() if ours[name] > leak}
    assert worse == {}, "blocks leaked (ours, stock)"
