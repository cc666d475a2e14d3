"""REFPRUNE_MODE and REFPRUNE_EXPLAIN, as a user's process sees them."""

import json
import os
import re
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
DECLARATIONS = """
declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)
declare void @keep(ptr)
declare i1 @test(i64)
"""
# Python calls `outer`, whose inner loop calls `leaf`, and on some iterations one of Numba's own.
CALLERS = """
define void @leaf() {
  %hot = call ptr @NRT_MemInfo_alloc_aligned(i64 8, i32 32)
  call void @keep(ptr %hot)
  ret void
}
define void @_ZN5numba4sortE() {
  %inside = call ptr @NRT_MemInfo_alloc_aligned(i64 8, i32 32)
  call void @keep(ptr %inside)
  ret void
}
define void @outer() {
entry:
  br label %rows
rows:
  %always = call ptr @NRT_MemInfo_alloc_aligned(i64 8, i32 32)
  call void @keep(ptr %always)
  br label %columns
columns:
  call void @leaf()
  %more = call i1 @test(i64 0)
  br i1 %more, label %columns, label %check
check:
  %odd = call i1 @test(i64 1)
  br i1 %odd, label %rare, label %next, !prof !0
rare:
  call void @_ZN5numba4sortE()
  br label %next
next:
  %again = call i1 @test(i64 2)
  br i1 %again, label %rows, label %end
end:
  ret void
}
!0 = !{!"branch_weights", i32 1, i32 3}
"""
# Each worker prunes a module of its own. The parent loads llvmlite, and prunes only at the end.
POOL = f"""
import io, multiprocessing, sys
import llvmlite.binding
def work(name):
    sys.stdin = io.StringIO(
        "define void @" + name + "(ptr %p) {{\\n call void @NRT_decref(ptr %p)\\n ret void\\n}}"
        + {DECLARATIONS!r}
    )
    exec({PRUNE!r}, {{}})
if __name__ == "__main__":
    work("first") if sys.argv[1] == "fork" else None
    with multiprocessing.get_context(sys.argv[1]).Pool(2, maxtasksperchild=1) as pool:
        pool.map(work, ["w0", "w1", "w2", "w3"], chunksize=1)
    work("last")
"""
STORES_A_ROW = """
import numpy as np
from numba import njit, typed
@njit
def last_good(rows):
    latest = typed.List([rows[0]])
    for row in rows:
        if row[0] > 0.1:
            latest[0] = row
    return latest[0]
last_good(typed.List([np.ones(2)]))
print(last_good.inspect_llvm(last_good.signatures[0]))
"""
# LLVM copies the outer loop for arrays that are too small to enter the inner ones.
DIFFUSES = """
import numpy as np
from numba import njit
@njit
def diffuse(u, steps):
    for _ in range(steps):
        new = u.copy()
        for i in range(1, len(u) - 1):
            new[i] = u[i - 1] + u[i + 1]
        u = new
        u[0] = (u * u).sum()
    return u
diffuse(np.ones(3), 1)
"""
# What the JSON report has held since the first release.
PROMISED = {
    "function": str,
    "symbol": str,
    "number": int,
    "refop": str,
    "pointer": str,
    "file": str | None,
    "line": int | None,
    "loop_depth": int,
    "reason": str,
    "blame": str | None,
}


def python(*arguments, stdin="", cwd=None, **environment):
    done = subprocess.run(
        [sys.executable, *arguments],
        env={**os.environ, "REFPRUNE_MODE": "", **environment},
        input=stdin,
        cwd=cwd,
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


def releasing(*names):
    body = "(ptr %p) {\n  call void @NRT_decref(ptr %p)\n  ret void\n}\n"
    return "".join(f"define void @{name}{body}" for name in names) + DECLARATIONS


def test_each_refop_is_reported_once_and_costliest_first():
    done = prune((IR / "missed_unrelated_decref.ll").read_text(), REFPRUNE_EXPLAIN="1")
    first, *rest = (line for line in done.stderr.splitlines() if "cref of" in line)
    assert "decref of %scratch, loop depth 1: frees the object made by" in first
    assert len(rest) == 2
    assert all("loop depth 0: may be released by the call to fill" in line for line in rest)


def test_allocations_are_ranked_across_callers_and_numba_s_own_are_folded():
    hot, always, call, folded = prune(
        CALLERS + DECLARATIONS, REFPRUNE_EXPLAIN="1"
    ).stderr.splitlines()
    assert hot.startswith("leaf: #1 allocation of %hot") and "about 64 times" in hot
    assert "%always" in always and "about 8.0 times, on every iteration" in always
    assert call.startswith("outer: call to numba.sort") and "2.0 times, on some iterations" in call
    assert folded.startswith("(1 more in wrappers")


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
    prune((IR / f"{case}.ll").read_text(), REFPRUNE_EXPLAIN=f" {report} ")
    first = next(row for row in rows(report) if row["refop"] != "allocation")
    assert first["reason"].startswith(reason)


def test_a_pass_that_gave_up_says_why(tmp_path):
    text = (IR / "missed_phi_with_null.ll").read_text().replace("%retptr", "%out")
    prune(text, REFPRUNE_EXPLAIN=str(tmp_path / "report.jsonl"))
    first = rows(tmp_path / "report.jsonl")[0]
    assert "calling convention" in first["gave_up"]["flow"]


def raising(arrays, exits, before=""):
    """A function of Numba's that holds new arrays over raises, each with its own return."""
    made = range(arrays)
    return "\n".join(
        [
            "define i32 @_ZN1fE(ptr %retptr, ptr %excinfo, ptr %p, i1 %c) {",
            before,
            *(f"%m{i} = call ptr @NRT_MemInfo_alloc_aligned(i64 65536, i32 32)" for i in made),
            *(
                f"br i1 %c, label %raise{i}, label %on{i}\nraise{i}:\nret i32 1\non{i}:"
                for i in range(exits)
            ),
            *(f"call void @NRT_decref(ptr %m{i})" for i in made),
            "ret i32 0\n}",
            DECLARATIONS,
        ]
    )


@pytest.mark.parametrize(
    ("arrays", "exits", "before", "reason"),
    [
        (513, 1, "", "more work than its budget"),
        (257, 4096, "", "more work than its budget"),
        (1, 1, "%all = load [1025 x ptr], ptr %p", "too large to follow"),
        (20, 20, "", "too many decrefs"),
    ],
)
def test_a_cleanup_that_gave_up_says_why_after_its_turn(tmp_path, arrays, exits, before, reason):
    report = tmp_path / "report.jsonl"
    left = prune(raising(arrays, exits, before), REFPRUNE_EXPLAIN=str(report)).stdout
    assert reason in rows(report)[0]["gave_up"]["cleanup"]
    assert '"refprune-cleaned"' in left
    assert left.count("call void @NRT_decref") == arrays


def test_names_stay_text(tmp_path):
    text = ODD_NAMES.replace("caf", r"\E2\80\AE\C2\9Bcaf")
    lines = prune(text, REFPRUNE_EXPLAIN="1").stderr.splitlines()
    assert len(lines) == 2
    name = r'say "hi"\n\u{202e}\u{9b}café: '
    assert all(line.startswith(name) and line.isprintable() for line in lines)
    report = tmp_path / "report.jsonl"
    prune(text, REFPRUNE_EXPLAIN=str(report))
    assert report.read_text().replace("\n", "").isprintable()
    found = [(row["function"], row["pointer"]) for row in rows(report)]
    assert found == [('say "hi"\n\u202e\x9bcafé', "%a\nb")] * 2


def test_functions_are_told_apart():
    done = prune(releasing("a.lentil", "a.lenticular", "0", "1"), REFPRUNE_EXPLAIN="1")
    names = [line.partition(":")[0] for line in done.stderr.splitlines()]
    assert names == ["@0", "@1", "a.lenticular", "a.lentil"]


@pytest.mark.parametrize("path", ["missing/report.txt", "/dev/full"])
def test_a_file_that_cannot_be_written_gets_one_warning(path, tmp_path):
    done = prune(ODD_NAMES, REFPRUNE_EXPLAIN=str(tmp_path / path))
    [line] = done.stderr.splitlines()
    assert line.startswith("refprune: REFPRUNE_EXPLAIN: cannot write") and path in line


@pytest.mark.parametrize(
    ("typed", "lines"),
    [("", 0), ("0", 0), ("false", 0), (" Off", 0), ("no", 0), ("TRUE ", 2), ("yes", 2), ("on", 2)],
)
def test_it_is_switched_by_the_usual_words(typed, lines, tmp_path):
    assert len(prune(ODD_NAMES, cwd=tmp_path, REFPRUNE_EXPLAIN=typed).stderr.splitlines()) == lines
    assert not list(tmp_path.iterdir())


def test_a_redirected_stderr_keeps_what_it_holds(tmp_path):
    with (tmp_path / "log").open("w") as log:
        print("earlier", file=log, flush=True)
        environment = {**os.environ, "REFPRUNE_EXPLAIN": "/dev/stderr"}
        command = [sys.executable, "-c", PRUNE]
        subprocess.run(command, input=releasing("f"), text=True, stderr=log, env=environment)
    earlier, report = (tmp_path / "log").read_text().splitlines()
    assert (earlier, report[:12]) == ("earlier", "f: #1 decref")


@pytest.mark.parametrize(("method", "parent"), [("fork", ["first", "last"]), ("spawn", ["last"])])
def test_a_pool_s_processes_share_one_file(method, parent, tmp_path):
    report, program = tmp_path / "report.jsonl", tmp_path / "pool.py"
    report.write_text("from an earlier run\n" * 1000)
    program.write_text(POOL)
    python(program, method, REFPRUNE_EXPLAIN=str(report))
    assert sorted(row["function"] for row in rows(report)) == [*parent, "w0", "w1", "w2", "w3"]


def test_programs_that_run_side_by_side_share_one_file(tmp_path):
    report = tmp_path / "report.txt"
    environment = {**os.environ, "REFPRUNE_EXPLAIN": str(report)}
    command = [sys.executable, "-uc", "import llvmlite.binding; print()" + PRUNE]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    programs = {name: subprocess.Popen(command, env=environment, **pipes) for name in "ab"}
    assert [program.stdout.readline() for program in programs.values()] == ["\n", "\n"]
    for name, program in programs.items():
        program.communicate(releasing(name))
    starts = [line.split(":")[0] for line in report.read_text().splitlines()]
    assert starts == [f"# process {programs['a'].pid}", "a", f"# process {programs['b'].pid}", "b"]


def test_forked_workers_report_on_stderr(tmp_path):
    (tmp_path / "pool.py").write_text(POOL)
    lines = python(tmp_path / "pool.py", "fork", REFPRUNE_EXPLAIN="1").stderr.splitlines()
    names = sorted(line.partition(":")[0] for line in lines)
    assert names == ["first", "last", "w0", "w1", "w2", "w3"]


def test_the_json_report_keeps_its_keys_and_every_row(tmp_path):
    report, program = tmp_path / "report.jsonl", tmp_path / "rows.py"
    program.write_text(STORES_A_ROW)
    module = python(program, REFPRUNE_EXPLAIN=str(report), NUMBA_DEBUGINFO="1").stdout
    found = rows(report)
    assert all(isinstance(row[key], kind) for row in found for key, kind in PROMISED.items())

    compared = 0
    for symbol, body in re.findall(r"(?ms)^define [^@]*@(\S*last_good\w*)\(.*?$(.*?)^}", module):
        own = (row for row in found if row["symbol"] == symbol and row["refop"] != "allocation")
        refops = re.findall(r"call void @NRT_(incref|decref)", body)
        assert sorted((row["number"], row["refop"]) for row in own) == list(enumerate(refops, 1))
        compared += bool(refops)
    assert compared >= 2, "the function and its wrapper"

    own = [row for row in found if row["function"] == "__main__.last_good"]
    hot = [row for row in own if row["loop_depth"] and not row["cold"]]
    assert sorted(row["refop"] for row in hot) == ["decref", "incref"]
    assert all("setitem" in row["reason"] and "rows.py:9" in row["reason"] for row in hot)
    assert any(row["file"] == "rows.py" and row["line"] for row in own)


def test_the_report_speaks_of_lines_and_not_of_llvm_s_copies(tmp_path):
    (tmp_path / "heat.py").write_text(DIFFUSES)
    report = python(tmp_path / "heat.py", REFPRUNE_EXPLAIN="1").stderr
    found = [line for line in report.splitlines() if ": allocation" in line]
    assert sorted(line.split(": ")[:3] for line in found) == [
        [f"heat.py:{line}", "__main__.diffuse", "allocation, loop depth 1"] for line in (11, 7)
    ]
    assert all(line.endswith("(on every iteration)") for line in found)
    assert "%" not in report and " times" not in report
