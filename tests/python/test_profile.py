"""`refprune.profile()` and `python -m refprune profile`, as a user's process sees them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# One process answers most questions, since starting Numba is what takes time.
SESSION = """
import dataclasses, json, pathlib
import numpy as np
import refprune
from numba import njit, prange
from numba.core import caching, codegen, lowering
from numba.core.runtime import rtsys

@njit(inline="never")
def early(n):
    return np.ones(n).sum()

@njit(cache=True)
def cached(n):
    return np.ones(n)  # cached

@njit
def joined(words, n):
    total = 0
    for _ in range(n):
        # A routine of this size is not inlined at two calls.
        total += len(words.upper().upper())  # upper
    return total

@njit(parallel=True)
def spread(n, size):
    out = np.empty(n)
    for i in prange(n):
        out[i] = early(size + i)  # spread
    return out

@njit
def windows(n):
    for i in range(n):
        yield np.ones(5000 + i)  # yielded

def hooks():
    owners = lowering.BaseLower, codegen.JITCodeLibrary, caching.Cache
    return [dict(vars(owner)) for owner in owners]

def rows(profile):
    return [dataclasses.asdict(row) for row in profile.rows]

found, before = {}, hooks()
early(1)
with refprune.profile() as first:
    cached(7), joined("abc", 1), spread(2, 5000), list(windows(1))
    made = rtsys.get_allocation_stats().mi_alloc
    with refprune.profile() as warm:
        cached(7), joined("abc" * 999, 100), spread(1000, 5000), list(windows(3))
    found["made"] = rtsys.get_allocation_stats().mi_alloc - made
cached(7)
with refprune.profile() as later:
    cached(9)
found |= {"first": rows(first), "warm": rows(warm), "later": rows(later), "text": str(warm)}
found |= {"restored": hooks() == before, "unseen": later.unseen, "total": warm.allocations}
found["saved"] = [path.name for path in pathlib.Path(__file__).parent.rglob("*.nb?")]
print(json.dumps(found))
"""
PROGRAM = """
import sys
import numpy as np
from numba import njit

@njit(cache=True)
def make(n):
    return np.ones(n)  # \\u202e

make(int(sys.argv[1]))
print(__name__, sys.argv[1:], sum(make.stats.cache_hits.values()))
sys.exit(3)
""".replace("\\u202e", "\u202e")


def python(*arguments, **environment):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, "NUMBA_CACHE_DIR": "", **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    program = tmp_path_factory.mktemp("profile") / "session.py"
    program.write_text(SESSION)
    done = python(program, NUMBA_NRT_STATS="1", NUMBA_NUM_THREADS="2")
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def row(rows, comment):
    [found] = (each for each in rows if each["source"].endswith(f"# {comment}"))
    return found


def test_a_row_has_the_user_s_line_and_its_counts(session):
    found = row(session["warm"], "cached")
    assert (found["allocations"], found["bytes"]) == (1, 7 * 8)
    assert SESSION.split("\n")[found["line"] - 1].strip() == found["source"]
    assert Path(found["file"]).name == "session.py" and found["reason"] and found["advice"]
    assert row(session["warm"], "yielded")["allocations"] == 3


def test_the_total_is_the_runtime_s_own(session):
    assert session["total"] == session["made"]


def test_work_inside_numba_is_charged_to_the_calling_line(session):
    found = row(session["warm"], "upper")
    assert found["allocations"] >= 200 and found["reason"].startswith("in numba.")


def test_every_thread_of_a_prange_is_counted(session):
    found = row(session["warm"], "spread")
    assert (found["allocations"], found["bytes"]) == (1000, 8 * sum(range(5000, 6000)))


def test_each_profile_has_what_ran_inside_it(session):
    assert row(session["first"], "cached")["allocations"] == 2
    assert row(session["later"], "cached")["bytes"] == 9 * 8


def test_it_says_what_it_cannot_see(session):
    assert session["unseen"] == ["early"]
    assert "Compiled before the profile began: early." in session["text"]


def test_numba_is_left_as_it_was_and_nothing_is_cached(session):
    assert session["restored"] and session["saved"] == []


def test_the_command_runs_a_program_as_python_would_but_past_the_cache(tmp_path):
    program = tmp_path / "a program.py"
    program.write_text(PROGRAM)
    assert python(program, 1).returncode == 3
    done = python("-m", "refprune", "profile", "--top", 1, program, 5, "--top", "-h")
    assert (done.returncode, done.stdout) == (3, "__main__ ['5', '--top', '-h'] 0\n")
    heading, *lines, total, samples = done.stderr.splitlines()
    [line] = (each for each in lines if "a program.py" in each)
    assert line.split()[1:3] == ["1", "40"] and total.endswith("in all")
    assert line.endswith(r"a program.py:8  return np.ones(n)  # \u202e")
    assert heading.split()[:2] == ["time", "allocations"]
    assert samples.startswith("Too few samples") and "try:" not in done.stderr


def test_a_program_that_fails_gets_its_traceback_and_its_table(tmp_path):
    (tmp_path / "fails.py").write_text("1 / 0")
    done = python("-m", "refprune", "profile", tmp_path / "fails.py")
    assert done.returncode == 1 and "runpy" not in done.stderr
    assert done.stderr.endswith(
        "by zero\nNo time, allocation or refop was seen in this process's compiled code.\n"
    )


@pytest.mark.parametrize(
    ("arguments", "environment", "cause"),
    [
        ([], {}, "name the program"),
        (["missing.py"], {}, "no such file: 'missing.py'"),
        (["--top", "0", __file__], {}, "a whole number from 1"),
        ([__file__], {"NUMBA_DISABLE_JIT": "1"}, "NUMBA_DISABLE_JIT is set"),
    ],
)
def test_a_command_that_cannot_work_names_the_cause(arguments, environment, cause):
    done = python("-m", "refprune", "profile", *arguments, **environment)
    assert done.returncode != 0 and cause in done.stderr and "Traceback" not in done.stderr


def test_it_measures_the_code_that_normally_runs():
    program = ROOT / "bench/ordinary/ray_tracer.py"
    warm_call = f"""
import runpy, refprune
with refprune.profile():
    function, arguments = runpy.run_path({str(program)!r})["make"]()
    function(*arguments)
    with refprune.profile() as warm:
        function(*arguments)
print(warm.allocations, warm.refops, max(warm.rows, key=lambda row: row.allocations).source)
"""
    skip = {"REFPRUNE_SKIP": "temporaries"}
    plain = json.loads(python(ROOT / "bench/measure.py", "--count", program, **skip).stdout)
    counted = python("-c", warm_call, **skip).stdout
    assert counted == f"{plain['freed']} {plain['refops']} oc = origin - center\n"


def test_it_runs_in_a_jupyter_kernel(tmp_path, monkeypatch):
    from jupyter_client.manager import run_kernel

    cells = [
        "import refprune\nfrom numba import njit",
        "@njit\ndef chaos(x):\n    for _ in range(10**6):\n        x = 3.9 * x * (1 - x)\n"
        "    return x",
        "with refprune.profile() as p:\n    while p.seconds < 0.2:\n        chaos(0.3)\np",
    ]
    for name in ("JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    messages = []
    with run_kernel(startup_timeout=300) as kernel:
        for cell in cells:
            reply = kernel.execute_interactive(cell, output_hook=messages.append, timeout=300)
            assert reply["content"]["status"] == "ok", reply["content"]
    [shown] = (each["content"] for each in messages if each["msg_type"] == "execute_result")
    first = shown["data"]["text/plain"].splitlines()[1]
    assert first.endswith(":4  x = 3.9 * x * (1 - x)")
