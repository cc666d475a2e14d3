"""Where the profile puts time, and that sampling leaves a program's own affairs alone.

Each line that is looked at takes nearly all of its run, so load cannot change the answer.
"""

import json

import pytest

from test_profile import python

SESSION = """
import ctypes, json, os, signal, sys, threading, time
import numpy as np
import refprune
from numba import njit, prange, vectorize

@njit(nogil=True)
def chaos(x, n):
    for _ in range(n):
        x = 3.9 * x / (1 + x * x)  # arithmetic
    return x

@njit
def product(a):
    b = a @ a  # BLAS
    return b[0, 0]

@njit
def sines(x):
    total = 0.0
    for i in range(100_000):
        angle = x * i
        sine = np.sin(angle)  # libm
        total += sine
    return total

@njit(parallel=True)
def spread(n):
    total = 0.0
    for i in prange(2):
        total += chaos(0.3, n * i)
    return total

@vectorize
def wave(x):
    return np.sin(x)  # ufunc

usleep = ctypes.CDLL(None).usleep
usleep.argtypes = [ctypes.c_uint]

@njit
def naps():
    return sum([usleep(3000) + int(chaos(0.3, 10_000) < 0) for _ in range(50)])

def first_row(function, *arguments):
    function(*arguments)
    with refprune.profile() as warm:
        end = time.process_time() + 60
        while sum(row.samples for row in warm.rows) < 40 and time.process_time() < end:
            function(*arguments)
    row = warm.rows[0]
    return [row.source.partition("# ")[2], row.cause, row.advice], str(warm)

def in_threads():
    threads = [threading.Thread(target=chaos, args=(0.3, 2_000_000)) for _ in range(4)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]

def timers():
    return open("/proc/self/timers").read().count("ID:")

found, signals = {}, []
for number in (signal.SIGURG, signal.SIGPROF):
    signal.signal(number, lambda number, _: signals.append(number))
with refprune.profile():
    found["arithmetic"], found["text"] = first_row(chaos, 0.3, 10**6)
    found["BLAS"] = first_row(product, np.ones((400, 400)))[0]
    found["libm"] = first_row(sines, 1e20)[0]
    found["ufunc"] = first_row(wave, np.ones(10**5))[0]
    found["threads"] = first_row(in_threads)[0]
    found["interrupted"] = naps()
    if os.fork() == 0:
        os._exit(first_row(chaos, 0.3, 10**6)[0][0] != "arithmetic")
    found["child"] = os.wait()[1]
    signal.raise_signal(signal.SIGURG)
    signal.setitimer(signal.ITIMER_PROF, 0.001)
    while len(signals) < 2:
        chaos(0.3, 10**6)
    found["prange"] = first_row(spread, 10**7)[0]
chaos(0.3, 10**7)
signal.raise_signal(signal.SIGURG)
found |= {"signals": [signal.Signals(it).name for it in signals], "timers": timers()}
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    program = tmp_path_factory.mktemp("sampling") / "session.py"
    program.write_text(SESSION)
    # A thread that waits must sleep, or under load its spinning would outweigh the work.
    threads = {"NUMBA_NUM_THREADS": "2", "NUMBA_THREADING_LAYER": "workqueue"}
    done = python("-W", "ignore", program, OPENBLAS_NUM_THREADS="1", **threads)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_a_line_s_own_work_gets_no_advice(session):
    assert session["arithmetic"] == ["arithmetic", None, ""]
    assert "refprune has no advice" in session["text"] and "try:" not in session["text"]


def test_time_in_a_library_goes_to_the_calling_line(session):
    assert session["BLAS"] == ["BLAS", "BLAS", ""] and session["libm"] == ["libm", None, ""]


def test_a_ufunc_has_its_lines(session):
    assert session["ufunc"][0] == "ufunc"


def test_other_threads_are_sampled(session):
    assert session["threads"][0] == session["prange"][0] == "arithmetic"


def test_a_forked_child_can_profile_itself(session):
    assert session["child"] == 0


def test_no_system_call_is_interrupted(session):
    assert session["interrupted"] == 0


def test_the_program_gets_its_own_signals_and_none_of_ours(session):
    assert session["signals"] == ["SIGURG", "SIGPROF", "SIGURG"]


def test_no_timer_is_left(session):
    assert session["timers"] == 0
