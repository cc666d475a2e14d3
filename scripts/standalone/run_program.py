"""Usage: run_program.py time|count FILE REPORT  Runs a Numba program, and measures it.

If the program defines `make()`, returning a function and its arguments, the figures are for one
call of that function once it is compiled. Otherwise they are for the whole program. Counting slows
a program down, so it takes a run of its own. REPORT receives the figures as JSON.
"""

import inspect
import json
import os
import sys
import time
import timeit
import types
from collections.abc import Callable
from functools import partial
from pathlib import Path

BENCH = Path(__file__).resolve().parents[2] / "bench"

Call = Callable[[], object]
Figures = dict[str, float]


def execute(path: Path) -> Call | None:
    """Run the program, and then once the call that its `make()` describes, which is returned."""
    # Not runpy: Numba compiles lazily, so the module must outlive its top level.
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__ = str(path)
    sys.argv = [str(path)]
    sys.path[0] = str(path.resolve().parent)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except SystemExit as request:
        if request.code:
            raise
        return None

    make = vars(module).get("make")
    if inspect.isfunction(make) and not inspect.signature(make).parameters:
        match make():
            case (function, tuple() | list() as arguments) if callable(function):
                print("checksum:", function(*arguments))
                return partial(function, *arguments)
    return None


def time_of(path: Path) -> Figures:
    from numba.core import event, registry

    # Numba's own start-up is no part of the program.
    registry.cpu_target.target_context.refresh()
    compiling: list[float] = []
    start = time.perf_counter()
    with event.install_timer("numba:compiler_lock", compiling.append):
        call = execute(path)
    seconds = time.perf_counter() - start - sum(compiling)
    if call:
        seconds = min(timeit.repeat(call, number=1, repeat=3))
    return {"seconds": seconds, "compiling": sum(compiling)}


def counts_of(path: Path) -> Figures:
    os.environ["NUMBA_NRT_STATS"] = "1"
    # The benchmarks' counter would default to two threads, and hide a `measure` of the program's.
    os.environ.setdefault("NUMBA_NUM_THREADS", str(len(os.sched_getaffinity(0))))
    sys.path[0] = str(BENCH)
    from numba.core.runtime import rtsys

    import measure

    del sys.modules["measure"]
    refops = measure.install_counter()
    measure.check_counter(refops)

    def totals() -> Figures:
        return {"objects": rtsys.get_allocation_stats().mi_alloc, "refops": refops.value}

    before = totals()
    if call := execute(path):
        before = totals()
        call()
    return {name: total - before[name] for name, total in totals().items()}


if __name__ == "__main__":
    kind, program, report = sys.argv[1:]
    destination = Path(report)
    figures = {"time": time_of, "count": counts_of}[kind](Path(program))
    destination.write_text(json.dumps(figures))
