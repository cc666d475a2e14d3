"""REFPRUNE_MODE and REFPRUNE_EXPLAIN, as a user's process sees them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
IR = ROOT / "tests/ir"

# Prunes the IR on stdin in Numba's three stages, and prints the result.
PRUNE = """
import sys
from llvmlite import binding as llvm
llvm.initialize_native_target()
machine = llvm.Target.from_default_triple().create_target_machine()
builder = lambda: llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(0))
module = llvm.parse_assembly(sys.stdin.read())
for function in module.functions:
    manager = llvm.create_new_function_pass_manager()
    manager.add_refprune_pass()
    manager.run(function, builder())
for _ in range(2):
    manager = llvm.create_new_module_pass_manager()
    manager.add_refprune_pass()
    manager.run(module, builder())
module.verify()
print(module)
"""
ODD_NAMES = r"""
define void @"say \22hi\22\0Acaf\C3\A9"(ptr %"a\0Ab") {
  call void @NRT_incref(ptr %"a\0Ab")
  call void @"\1B[2J\0D"()
  call void @"\1B[2J\0A"(ptr null)
  call void @NRT_decref(ptr %"a\0Ab")
  ret void
}
declare void @"\1B[2J\0D"()
declare void @"\1B[2J\0A"(ptr)
declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
"""


def python(*arguments, stdin="", **environment):
    done = subprocess.run(
        [sys.executable, *arguments],
        env={**os.environ, "REFPRUNE_MODE": "", **environment},
        input=stdin,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done


def prune(text, **environment):
    return python("-c", PRUNE, stdin=text, **environment)


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize(
    ("mode", "left"), [("", 0), ("flow", 0), (" FLOW\t", 0), ("Classic ", 3), ("upstream", 3)]
)
def test_a_mode_is_read_as_typed(mode, left):
    done = prune((IR / "missed_phi_with_null.ll").read_text(), REFPRUNE_MODE=mode)
    assert (done.stdout.count("call void @NRT_"), done.stderr) == (left, "")


def test_an_unknown_mode_gets_one_line_and_the_default():
    done = prune((IR / "missed_phi_with_null.ll").read_text(), REFPRUNE_MODE="fast")
    [line] = done.stderr.splitlines()
    assert all(word in line for word in ('"fast"', "upstream", "classic", "flow"))
    assert "call void @NRT_" not in done.stdout


def test_each_refop_is_reported_once_and_deepest_first():
    done = prune((IR / "missed_unrelated_decref.ll").read_text(), REFPRUNE_EXPLAIN="1")
    first, *rest = done.stderr.splitlines()
    assert "decref of %scratch, loop depth 1: frees the object made by" in first
    assert len(rest) == 2
    assert all("loop depth 0: may be released by the call to fill" in line for line in rest)


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("missed_returned_argument", "returned to the caller"),
        ("fault_f6_escape_on_raise", "stored"),
        ("odd_optnone", "the function is marked optnone"),
    ],
)
def test_the_reason_names_the_cause(case, reason, tmp_path):
    report = tmp_path / "a report.JSONL"
    prune((IR / f"{case}.ll").read_text(), REFPRUNE_EXPLAIN=str(report))
    assert rows(report)[0]["reason"].startswith(reason)


def test_names_stay_text(tmp_path):
    lines = prune(ODD_NAMES, REFPRUNE_EXPLAIN="1").stderr.splitlines()
    assert len(lines) == 2
    assert all(line.startswith(r'say "hi"\ncafé: ') and line.isprintable() for line in lines)
    prune(ODD_NAMES, REFPRUNE_EXPLAIN=str(tmp_path / "report.jsonl"))
    found = [(row["function"], row["pointer"]) for row in rows(tmp_path / "report.jsonl")]
    assert found == [('say "hi"\ncafé', "%a\nb")] * 2


@pytest.mark.parametrize("path", ["missing/report.txt", "/dev/full"])
def test_a_file_that_cannot_be_written_gets_one_warning(path, tmp_path):
    done = prune(ODD_NAMES, REFPRUNE_EXPLAIN=str(tmp_path / path))
    [line] = done.stderr.splitlines()
    assert line.startswith("refprune: REFPRUNE_EXPLAIN: cannot write") and path in line


@pytest.mark.parametrize("off", ["", "0"])
def test_it_can_be_off(off):
    assert prune(ODD_NAMES, REFPRUNE_EXPLAIN=off).stderr == ""


def test_the_manual_s_slow_loop(tmp_path):
    report = tmp_path / "report.jsonl"
    python(ROOT / "examples/slow_loop.py", REFPRUNE_EXPLAIN=str(report), NUMBA_DEBUGINFO="1")
    hot = [row for row in rows(report) if row["function"] == "__main__.slow" and row["loop_depth"]]
    assert [row["refop"] for row in hot] == ["incref", "decref"]
    assert all("setitem" in row["reason"] and "slow_loop.py:18" in row["reason"] for row in hot)
    assert any(row["file"] == "slow_loop.py" and row["line"] for row in rows(report))
