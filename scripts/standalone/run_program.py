"""Usage: run_program.py FILE  Runs a Numba program, then shows what was pruned from it."""

import inspect
import sys
import types
from pathlib import Path

from llvmlite.binding import dump_refprune_stats


def execute(path: Path) -> None:
    # Not runpy: Numba compiles lazily, so the module must outlive its top level.
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__ = str(path)
    sys.argv = [str(path)]
    sys.path[0] = str(path.resolve().parent)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))

    make = vars(module).get("make")
    if inspect.isfunction(make) and not inspect.signature(make).parameters:
        match make():
            case (function, tuple() | list() as arguments) if callable(function):
                print("checksum:", function(*arguments))


def report() -> None:
    stats = dump_refprune_stats()
    counts = {
        "within a block": stats.basicblock,
        "in diamonds": stats.diamond,
        "in fanouts": stats.fanout,
        "in fanouts that raise": stats.fanout_raise,
    }
    if total := sum(counts.values()):
        print(f"pruned {total} refops:", ", ".join(f"{n} {rule}" for rule, n in counts.items()))
    else:
        print("pruned 0 refops: Numba compiled nothing that has any, or used its cache")


if __name__ == "__main__":
    try:
        execute(Path(sys.argv[1]))
    finally:
        report()
