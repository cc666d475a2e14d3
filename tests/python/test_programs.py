"""Whole Numba programs are right, on a poisoned heap. In tests/programs:

*.py         what the C++ pass miscompiles, and traps for a pruner that goes further
regressions  right on stock, some only by luck
temporaries  what a careless move to the stack would break
raises       what an exception must release
lifetimes    what Numba itself miscounts, and the replacements mend
arithmetic   what stock gets wrong too, and what keeps loops fast
counts       each has a test of its own; most print figures, which are compared with stock's
"""

import json
import subprocess
import sysconfig
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest

from support.sides import BENCH, POISONED_HEAP, ROOT, Side, warnings_in
from support.worker import Worker

PROGRAMS = ROOT / "tests/programs"
MIB = 2**20
FLOW_ONLY = ["raise_pins_argument.py"]
NEEDS_STOCK_CACHE = "stock_caller.py"
MISCOMPILED_BY_THE_CXX = [
    "conditional_alias.py",
    "dict_del_in_try.py",
    "dict_pop_sum.py",
    "foreign_owner.py",
    "hook_without_arguments.py",
    "jitclass_field.py",
    "list_item.py",
]

# Numba keys its cache by target triple, which keeps stock's entries apart from ours.
SHARING_CACHE = """
import runpy, sys
from numba.core.codegen import CPUCodegen
CPUCodegen.magic_tuple = lambda self: "this machine"
runpy.run_path(sys.argv[1], run_name="__main__")
"""

safe_modes = pytest.mark.parametrize("mode", ["flow", "classic"])


def programs(*patterns):
    paths = sorted(path for pattern in patterns for path in PROGRAMS.glob(pattern))
    names = [str(path.relative_to(PROGRAMS)) for path in paths]
    return [name for name in names if name not in (*FLOW_ONLY, NEEDS_STOCK_CACHE)]


@pytest.fixture(scope="session")
def launchers():
    """Each of xdist's processes starts those that it needs."""
    with ExitStack() as stack:

        @cache
        def launcher(side):
            variables = POISONED_HEAP | {"NUMBA_NRT_STATS": "1"}
            worker = Worker(Side(side), "launcher", Path(__file__).parent, **variables)
            stack.enter_context(worker).call("warm_up", sysconfig.get_path("platlib"))
            return worker

        yield launcher


@pytest.fixture
def run(launchers, tmp_path):
    """Runs a program on a side, requires it to be right, and gives its output."""

    def run(side, name):
        status, output = launchers(side).call("run", PROGRAMS / name, tmp_path / side)
        assert (status, warnings_in(output)) == (0, []), output
        return output

    return run


def run_alone(side, cache, *arguments, heap=POISONED_HEAP):
    """As `run`, but in a new process."""
    command, environment = (
        [Side(side).python, *arguments],
        Side(side).environment(cache) | heap,
    )
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert (done.returncode, warnings_in(done.stderr)) == (0, []), done.stdout + done.stderr
    return done.stdout


@safe_modes
@pytest.mark.parametrize("name", programs("*.py", "regressions/*.py"))
def test_program_is_right(run, name, mode, tmp_path):
    run(mode, name)
    filled_the_cache = any(tmp_path.rglob("*.nbc"))
    assert filled_the_cache == ("cache=True" in (PROGRAMS / name).read_text())
    if filled_the_cache:
        run(mode, name)


@pytest.mark.parametrize("name", programs("regressions/*.py"))
def test_a_regression_is_right_on_stock(run, name, tmp_path):
    run("stock", name)
    if any(tmp_path.rglob("*.nbc")):
        run("stock", name)


@pytest.mark.parametrize(
    "name",
    [*FLOW_ONLY, *programs("temporaries/*.py", "raises/*.py", "lifetimes/*.py", "arithmetic/*.py")],
)
def test_program_is_right_in_flow(run, name):
    run("flow", name)


@pytest.mark.parametrize("name", MISCOMPILED_BY_THE_CXX)
def test_program_fails_in_upstream_mode(launchers, name, tmp_path):
    status, output = launchers("upstream").call("run", PROGRAMS / name, tmp_path)
    assert status < 0 or output.splitlines()[-1:] == ["AssertionError"], output


@safe_modes
def test_a_caller_that_stock_cached_stays_right(mode, tmp_path):
    script = ["-c", SHARING_CACHE, PROGRAMS / NEEDS_STOCK_CACHE]
    assert "cache hits: 0" in run_alone("stock", tmp_path, *script)
    assert "cache hits: 1" in run_alone(mode, tmp_path, *script)


def test_a_function_that_could_draw_runs_at_shutdown(tmp_path):
    assert run_alone("flow", tmp_path, PROGRAMS / "counts/unused_random_at_exit.py") == "3.0\n"


@pytest.mark.parametrize("side", ["stock", "flow"])
def test_a_dead_array_lasts_as_long_as_on_a_plain_heap(side, tmp_path):
    run_alone(side, tmp_path, PROGRAMS / "counts/record_of_the_last_turn.py", heap={})


def test_a_raise_leaks_no_more_than_on_stock(run):
    stock = json.loads(run("stock", "counts/raise_leaks.py"))
    assert min(stock.values()) == 0 < max(stock.values()), "the count tells nothing apart"
    for mode in ("flow", "classic"):
        ours = json.loads(run(mode, "counts/raise_leaks.py"))
        worse = {name: (ours[name], leak) for name, leak in stock.items() if ours[name] > leak}
        assert worse == {}, f"blocks leaked ({mode}, stock)"


def test_early_returns_do_not_multiply_refops_in_flow(run):
    stock, ours = (int(run(side, "counts/early_returns.py")) for side in ("stock", "flow"))
    assert 0 < ours <= 2 * stock


def test_large_temporaries_die_no_later_in_flow(run):
    stock, ours = (json.loads(run(side, "counts/peak_memory.py")) for side in ("stock", "flow"))
    assert min(stock.values()) > 7 * MIB, "the measure misses an array of 8 MB"
    worse = {name: (ours[name], peak) for name, peak in stock.items() if ours[name] > peak + MIB}
    assert worse == {}, "peak bytes (flow, stock)"


def test_a_monte_carlo_loop_keeps_its_gain_in_flow(tmp_path):
    command = [BENCH / "measure.py", "--count", PROGRAMS / "counts/monte_carlo.py"]
    stock, ours = (json.loads(run_alone(side, tmp_path, *command)) for side in ("stock", "flow"))
    assert ours["checksum"] == stock["checksum"]
    # One pair for each of the 40,000 draws. Stock's count depends on the release.
    assert ours["refops"] < 80_100 < stock["refops"] / 2


def test_a_generator_of_views_counts_nothing_in_its_loop(tmp_path):
    command = [BENCH / "measure.py", "--count", BENCH / "workloads/generator_windows.py"]
    assert json.loads(run_alone("flow", tmp_path, *command))["refops"] < 10


def test_cleanup_adds_no_refop_to_a_normal_path(tmp_path):
    """This program's exits release different arrays, whose decrefs LLVM would merge."""
    command = [BENCH / "measure.py", "--count", BENCH / "ordinary/kalman.py"]
    sides = ("flow", "flow-cleanup")
    cleaned, leaking = (json.loads(run_alone(side, tmp_path, *command)) for side in sides)
    assert cleaned["refops"] <= leaking["refops"]
