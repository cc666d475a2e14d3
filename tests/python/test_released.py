"""What the manual has shown users still works, where no other test would notice its loss.

ffi-tests/released.c does the same for the header and the libraries.
"""

import dataclasses
import re
import subprocess
import sys

import pytest

import refprune
from test_explain import ODD_NAMES, ROOT, prune, python, rows
from test_scripts import script

EXPORTS = """
LLVMPY_AddRefPrunePass_module LLVMPY_AddRefPrunePass_function LLVMPY_DumpRefPruneStats
refprune_version refprune_mode refprune_cache_key refprune_knows_numba
refprune_profile_switch refprune_profile_module refprune_profile_counts
"""
PASSES = """
identify delay reshape pairing flow cleanup raises recursion inline lend split temporaries
recycle restore results generators zip exceptions lists reductions
"""
REPORT_KEYS = """
function symbol refop number pointer file line loop_depth every_iteration estimate cold internal
reason advice blame gave_up process
"""


def missing(names, found):
    return set(names.split()) - set(found)


def words(text):
    return re.findall(r"[\w-]+", text)


def test_the_wheel_s_exports():
    from llvmlite.binding import ffi

    assert [name for name in EXPORTS.split() if not hasattr(ffi.lib, name)] == []


def test_the_module_s_names():
    def fields(kind):
        return [field.name for field in dataclasses.fields(kind)]

    assert not missing("status profile", refprune.__all__)
    assert not missing("active version mode reason replacements", fields(refprune.Status))
    row = "file line source allocations bytes refops reason advice"
    assert not missing(row, fields(refprune.Row))
    profile = refprune.profile()
    assert not missing("rows allocations bytes refops unseen", dir(profile))
    assert profile.table(top=10) == str(profile)


def test_a_profile_refuses_to_start_without_refprune(monkeypatch):
    monkeypatch.setattr("numba.config.LLVM_REFPRUNE_PASS", 0)
    with pytest.raises(RuntimeError, match="not in use"), refprune.profile():
        pass


def test_the_profile_runs_a_module(tmp_path):
    (tmp_path / "greeting.py").write_text("import sys; print(__name__, sys.argv[1:])")
    done = python("-m", "refprune", "profile", "-m", "greeting", "you", cwd=tmp_path)
    assert done.stdout == "__main__ ['you']\n"


@pytest.mark.parametrize("separator", [",", ";", " "])
def test_each_pass_can_be_skipped(separator):
    assert prune(ODD_NAMES, REFPRUNE_SKIP=separator.join(PASSES.split())).stderr == ""


def test_an_unknown_pass_gets_one_line():
    [line] = prune(ODD_NAMES, REFPRUNE_SKIP="nothing").stderr.splitlines()
    assert line.startswith('refprune: REFPRUNE_SKIP: unknown pass "nothing"; the passes are ')
    assert not missing(PASSES, words(line))


def test_the_report_s_keys(tmp_path):
    prune(ODD_NAMES, REFPRUNE_EXPLAIN=str(tmp_path / "report.jsonl"))
    assert [missing(REPORT_KEYS, row) for row in rows(tmp_path / "report.jsonl")] == [set()] * 2


@pytest.mark.parametrize(
    ("typed", "lines"), [("none", [0, 0]), ("stderr", [0, 2]), ("stdout", [2, 0]), ("-", [2, 0])]
)
def test_the_report_s_streams(typed, lines, tmp_path):
    done = prune(ODD_NAMES, cwd=tmp_path, REFPRUNE_EXPLAIN=typed)
    assert [text.count("loop depth") for text in (done.stdout, done.stderr)] == lines
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "offered"),
    [
        ("try", "FILE"),
        ("build-wheel", "--llvmlite --source"),
        ("test", "lint rust c llvmlite numba pytest"),
        ("test-releases", "VERSION"),
        ("bench", "workloads leaks speed growth suites mutants library_tests differential"),
    ],
)
def test_a_script_s_arguments(name, offered):
    assert not missing(f"--no-install {offered}", words(script(name, "--help").stdout))


@pytest.mark.parametrize(
    ("program", "offered"),
    [
        ("bench/workloads.py", "--sides --repeat --sites --columns"),
        ("tests/python/fuzz.py", "--seed --count --show"),
    ],
)
def test_a_benchmark_s_arguments(program, offered):
    shown = subprocess.check_output([sys.executable, ROOT / program, "--help"], text=True)
    assert not missing(offered, words(shown))
