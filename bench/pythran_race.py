"""Time array programs on stock Numba, with refprune, on Pythran, and tuned by hand.

Pythran gets each program without its decorators, and with -O3 -march=native -DUSE_XSIMD. It uses
the compiler that CXX names. The twins in each by_hand folder run on stock and with refprune.
The group `calls` races only its twins.

A time is the least CPU time of a warm call, in ms. The sides take turns on one core. Pythran may
reorder sums, so its checksum and a twin's need only be close to stock's. A program that Pythran
does not compile, or gets wrong, is left out of its means. The exit status is 1 if our checksum
differs from stock's, or a twin's is not close.
"""

import ast
import os
import re
import runpy
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from support import cli, fetch
from support.sides import BENCH, Side, stay_on_one_core
from support.worker import Worker, WorkerError

GROUPS = ("arrays", "unseen_arrays", "calls")
PATHS = {path.stem: path for group in GROUPS for path in sorted((BENCH / group).glob("[a-z]*.py"))}
FLAGS = ("-O3", "-march=native", "-DUSE_XSIMD")
COLUMNS = ("stock", "refprune", "Pythran", "by hand, stock", "by hand, refprune")
TOLERANCE = 1e-6
# The arguments still come from the program itself.
DRIVER = """
import runpy
from {module} import {entry}

def make():
    return {entry}, runpy.run_path({program!r})["make"]()[1]
"""


class NotCompiled(Exception):
    pass


def pythran_type(value: object) -> str:
    if not isinstance(value, np.ndarray):
        return type(value).__name__
    order = "" if value.flags.c_contiguous else " order(F)"
    return f"{value.dtype}[{','.join(':' * value.ndim)}]{order}"


def without_numba(source: str) -> str:
    """The program without Numba's import, the decorators and `make`."""
    kept: list[ast.stmt] = []
    for node in ast.parse(source).body:
        match node:
            case ast.ImportFrom(module="numba") | ast.FunctionDef(name="make"):
                continue
            case ast.FunctionDef():
                node.decorator_list = []
        kept.append(node)
    return "\n".join(map(ast.unparse, kept))


def compile_with_pythran(path: Path, folder: Path, seconds: int) -> Path:
    """A program in `folder` that runs Pythran's build of `path`."""
    function, arguments = runpy.run_path(str(path))["make"]()
    entry, source = function.__name__, folder / f"{path.stem}_pythran.py"
    export = f"#pythran export {entry}({', '.join(map(pythran_type, arguments))})"
    source.write_text(f"{export}\n{without_numba(path.read_text())}\n")
    with subprocess.Popen(
        [sys.executable, "-m", "pythran.run", *FLAGS, source],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(fetch.pythran()), "TMPDIR": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,  # So that the C++ compiler can be stopped with it.
    ) as compiler:
        try:
            lines = compiler.communicate(timeout=seconds)[0].splitlines()
        except subprocess.TimeoutExpired:
            raise NotCompiled(f"it takes over {seconds} s") from None
        finally:
            if compiler.poll() is None:
                os.killpg(compiler.pid, signal.SIGKILL)
    if compiler.returncode:
        errors = [line.partition("error: ")[2] for line in lines if "error: " in line]
        raise NotCompiled((errors or lines[-1:] or ["it crashes"])[0][:200])
    driver = folder / path.name
    driver.write_text(DRIVER.format(module=source.stem, entry=entry, program=str(path)))
    return driver


def numbers(checksum: str) -> list[float]:
    """Of a number or a tuple. NumPy puts the type around a scalar's digits."""
    return [float(digits) for digits in re.findall(r"(?<![\w.])-?\d[\d.e+-]*|nan|inf", checksum)]


def race(path: Path, folder: Path, limit: int, repeat: int) -> tuple[dict[str, float], list[str]]:
    """The seconds for each column that is right, and the faults."""
    entrants = {"stock": ("stock", path), "refprune": ("flow", path)}
    try:
        if path.parent.name != "calls":
            entrants["Pythran"] = ("stock", compile_with_pythran(path, folder, limit))
    except NotCompiled as error:
        cli.progress(f"Pythran does not compile {path.stem}: {error}")
    if (twin := path.parent / "by_hand" / path.name).is_file():
        entrants |= {"by hand, stock": ("stock", twin), "by hand, refprune": ("flow", twin)}

    workers, checksums, faults = {}, {}, []
    with ExitStack() as stack:
        for column, (side, program) in entrants.items():
            worker = stack.enter_context(Worker(Side(side), "support.probe:Probe", folder))
            worker.call("prepare", "time")
            core = max(os.sched_getaffinity(0))
            checksums[column] = worker.call("compile", program, core)["checksum"]
            got, wanted = checksums[column], checksums["stock"]
            story = f"{path.stem}: {column} gives {got}, and stock {wanted}"
            tolerance = 0 if column == "refprune" else TOLERANCE
            if np.allclose(numbers(got), numbers(wanted), tolerance, 0):
                workers[column] = worker
            elif column == "Pythran":
                cli.progress(story)
            else:
                faults.append(story)
        turns = [{name: each.call("time") for name, each in workers.items()} for _ in range(repeat)]
    return {column: min(turn[column] for turn in turns) for column in workers}, faults


def print_results(results: dict[str, dict[str, float]]) -> None:
    rows = [
        [name, *(f"{1000 * times[column]:.1f}" if column in times else "-" for column in COLUMNS)]
        for name, times in results.items()
    ]
    cli.print_table(["ms", *COLUMNS], rows)
    rows = []
    for column in COLUMNS[1:]:
        if shared := [times for times in results.values() if {column, "refprune"} <= set(times)]:
            speeds = (
                geometric_mean(times["stock"] / times[each] for times in shared)
                for each in (column, "refprune")
            )
            rows.append([column, str(len(shared)), *(f"{speed:.2f}" for speed in speeds)])
    cli.print_table(
        ["times stock's speed", "programs", "geometric mean", "refprune on those"], rows
    )


def main() -> None:
    parser = cli.parser(__doc__)
    choices = (*GROUPS, *PATHS)
    parser.add_argument(
        "names",
        nargs="*",
        type=cli.some_of(choices),
        metavar="NAME",
        help=f"{', '.join(choices)} (default: arrays)",
    )
    parser.add_argument("--repeat", type=cli.positive, default=7, help="timed calls (7)")
    parser.add_argument(
        "--limit", type=cli.positive, default=120, help="seconds for each Pythran compile (120)"
    )
    options = parser.parse_args()
    stay_on_one_core()
    results, faults = {}, []
    wanted = {name for names in options.names for name in names} or {"arrays"}
    for name in (name for name, path in PATHS.items() if {name, path.parent.name} & wanted):
        cli.progress(name)
        with tempfile.TemporaryDirectory() as folder:
            try:
                results[name], found = race(
                    PATHS[name], Path(folder), options.limit, options.repeat
                )
            except WorkerError as error:
                found = [f"{name}: {error}"]
        faults += found
    print_results(results)
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
