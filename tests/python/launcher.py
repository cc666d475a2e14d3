"""Runs whole programs, each in a fork of a process in which Numba is warm.

Starting Numba and compiling the commonest routines takes longer than most programs do. A fork
shares that work, yet starts from the same state every time, as a new process would, and may crash.
"""

import gc
import os
import runpy
import signal
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

SECONDS = 300


class Outcome(NamedTuple):
    status: int
    output: str


def warm_up(packages):
    """`packages` is searched last. It lends SciPy to stock, whose environment has none."""
    sys.path.append(packages)
    import numpy as np
    from numba import njit
    from numba.typed import List

    @njit
    def common(n):
        a = np.full(n, 1.0) + np.ones(n) + np.zeros(n) + np.empty(n)
        return np.empty_like(a).copy().sum()

    common(1)
    List([np.ones(1)])
    # Or each fork's collector would scan all of Numba, and so copy its pages.
    gc.collect()
    gc.freeze()


def execute(program, cache, log):
    from numba.core import config

    signal.alarm(SECONDS)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(log.fileno(), stream.fileno())
    os.environ["NUMBA_CACHE_DIR"] = str(cache)
    config.reload_config()
    runpy.run_path(str(program), run_name="__main__")


def run(program, cache):
    with tempfile.NamedTemporaryFile() as log:
        child = get_context("fork").Process(target=execute, args=(program, cache, log))
        child.start()
        child.join()
        return Outcome(child.exitcode, Path(log.name).read_text(errors="replace"))
