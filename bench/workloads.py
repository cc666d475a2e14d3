"""Run groups of programs on each side, and compare them in a table for each group.

ordinary       Written with no thought for reference counts.
unseen         More of those, from other fields. The pass is not tuned on them.
arrays         Written with array expressions, slices and reductions.
unseen_arrays  More of those, from other fields. The pass is not tuned on them.
calls          They spend their time in BLAS, LAPACK and typed containers.
unseen_calls   More of those, from other fields. The pass is not tuned on them.
workloads      Chosen for their refops.
libraries      Short drivers of libraries from PyPI.

All but the last two run on one thread.

The sides are PyPI's wheel (`stock`), our modes, and the `floor`, where both refops are empty and
inlined. Nothing is freed there, so a workload that allocates much can beat its floor, and the other
groups, which allocate all the time, have none. `cxx` is the C++ pass on our LLVM. PyPI's LLVM
has assertions and other build flags, so `cxx` is the side against which compile time shows the pass
alone. A side such as `flow-lend` or `flow-inline-lend` leaves those passes out, by REFPRUNE_SKIP,
to show what they earn. Every process has an empty Numba cache of its own.

refops   Non-null increfs and decrefs executed by one warm call, in a process where the two
         functions count. Each heap object that the call frees (`freed`) needs one.
time     CPU time of all threads in one warm call, in an uninstrumented process. The sides take
         turns, and the least of each side's calls is shown.
leaks    Objects allocated and not freed by one warm call.
memory   How far one warm call raises the resident memory, once malloc has given back all it can.
compile  CPU time under Numba's compiler lock, start-up aside. The sides compile at once, pinned to
         one core, so that they swap every few milliseconds and meet the same noise. The counting
         and the timing processes each give a sample; the gap between the two shows the error.
size     Bytes in the text sections of all the objects that the JIT made.

The exit status is 1 if a checksum differs, a mode leaks more than stock, or it executes more refops
(classic: over 5% more). A timed run of all three unseen groups redraws docs/unseen.svg.
"""

import argparse
import os
import pickle
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean

from support import cli, fetch, report
from support.report import Group, Result, Sides
from support.sides import BENCH, BUILD, MODES, ROOT, Side
from support.worker import Worker, WorkerError

UNSEEN = ("unseen", "unseen_arrays", "unseen_calls")
NATURAL = ("ordinary", "arrays", "calls", *UNSEEN)
GROUPS = (*NATURAL, "workloads", "libraries")
PATHS = {
    path.stem.removesuffix("_driver"): path
    for group in GROUPS
    for path in sorted((BENCH / group).glob("[a-z]*.py"))
}
COLUMNS = ("refops", "time", "leaks", "memory", "compile", "size")
SIDES = ("stock", "cxx", *MODES, "floor")
CHARTED = ("stock", "flow")
CHART = ROOT / "docs/unseen.svg"
SAVED = BUILD / "workloads.pickle"


def start(stack: ExitStack, path: Path, side: str, kind: str) -> Worker:
    extra = [fetch.libraries()] if path.parent.name == "libraries" else []
    threads = {"NUMBA_NUM_THREADS": "1"} if path.parent.name in NATURAL else {}
    worker = stack.enter_context(Worker(Side(side), "support.probe:Probe", *extra, **threads))
    worker.call("prepare", "floor" if side == "floor" else kind)
    return worker


def measure(path: Path, sides: list[str], columns: set[str], repeat: int) -> Sides:
    cores = sorted(os.sched_getaffinity(0))
    counted = [side for side in sides if side != "floor"]
    if path.parent.name in NATURAL:
        sides = counted
    with ExitStack() as stack:
        counters, timers = [], []
        if columns - {"time"}:
            counters = [start(stack, path, side, "count") for side in counted]
        if columns & {"time", "compile"}:
            timed = sides if "time" in columns else counted
            timers = [start(stack, path, side, "time") for side in timed]
        for team, core in ((counters, cores[0]), (timers, cores[-1])):
            for worker in team:
                worker.start("compile", path, core)

        results = {worker.side.name: Result() for worker in (*timers, *counters)}
        for worker in (*counters, *timers):
            result, compiled = results[worker.side.name], worker.finish()
            result.checksums.append(compiled["checksum"])
            if worker.side.name != "floor":
                result.figures["size"] = compiled["size"]
                result.compile_samples.append(compiled["compile"])
                result.figures["compile"] = fmean(result.compile_samples)
        for worker in counters:
            results[worker.side.name].figures |= worker.call("count")
            if "memory" in columns:
                results[worker.side.name].figures["memory"] = worker.call("memory")
        for _ in range(repeat if "time" in columns else 0):
            for worker in timers:
                figures, seconds = results[worker.side.name].figures, worker.call("time")
                figures["time"] = min(figures.get("time", seconds), seconds)
    return results


def print_sites(name: str, side: str, top: int) -> None:
    listing = BUILD / f"sites/{name}.{side}.ll"
    with ExitStack() as stack:
        worker = start(stack, PATHS[name], side, "sites")
        worker.call("compile", PATHS[name], max(os.sched_getaffinity(0)))
        sites = worker.call("sites", listing)
    total = sum(site.count for site in sites)
    print(f"{name}, {side}: {total:,} refops at {len(sites)} sites; the IR is in {listing}\n")
    rows = [[s.function, s.block[-30:], s.refop, str(s.line), f"{s.count:,}"] for s in sites[:top]]
    cli.print_table(["function", "block", "refop", "line", "executed"], rows)


def side_list(text: str) -> list[str]:
    """The sides in their usual order, each mode followed by its variants."""
    names = dict.fromkeys(map(cli.word, text.split(",")))
    for name in names:
        if name not in SIDES and not (Side(name).mode and all(name.split("-"))):
            valid = f"{', '.join(SIDES)}, or MODE-PASS"
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {valid}")
    return sorted(names, key=lambda name: (SIDES.index(Side(name).mode or name), name))


def charts(options: argparse.Namespace) -> dict[Path, tuple[str, ...]]:
    """The files to draw, each with its groups."""
    if options.chart:
        return {options.chart: GROUPS}
    if options.saved or "time" not in options.columns:
        return {}
    incomplete = {path.parent.name for name, path in PATHS.items() if name not in options.names}
    is_whole = incomplete.isdisjoint(UNSEEN) and set(CHARTED) <= set(options.sides)
    return {CHART: UNSEEN} if is_whole else {}


def parse_arguments() -> argparse.Namespace:
    parser = cli.parser(__doc__)
    choices = (*GROUPS, *PATHS)
    parser.add_argument(
        "names", nargs="*", type=cli.some_of(choices), metavar="NAME", help=", ".join(choices)
    )
    parser.add_argument(
        "--sides",
        type=side_list,
        default="stock,classic,flow,floor",
        metavar="A,B",
        help=f"some of {', '.join(SIDES)}, MODE-PASS (default: %(default)s)",
    )
    cli.add_list(parser, "--columns", COLUMNS)
    parser.add_argument("--repeat", type=cli.positive, default=7, help="timed calls (7)")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw here, as .svg or .png")
    parser.add_argument("--saved", action="store_true", help="show the last run again")
    parser.add_argument("--sites", action="store_true", help="list the refops that execute instead")
    parser.add_argument("--top", type=cli.positive, default=12, help="sites to list (12)")
    options = parser.parse_args()
    wanted = {name for names in options.names for name in names} or set(GROUPS)
    options.names = [name for name, path in PATHS.items() if {name, path.parent.name} & wanted]
    can_draw = "time" in options.columns and set(CHARTED) <= set(options.sides)
    if options.chart and not can_draw:
        parser.error(f"--chart needs the column time and the sides {', '.join(CHARTED)}")
    if options.sides == ["floor"] and (options.sites or "time" not in options.columns):
        parser.error("the floor has only the column time")
    if options.sides == ["floor"]:
        options.names = [name for name in options.names if PATHS[name].parent.name not in NATURAL]
        if not options.names:
            parser.error("only the groups workloads and libraries have a floor")
    if options.saved and not SAVED.is_file():
        parser.error("--saved needs an earlier run")
    return options


def main() -> None:
    options = parse_arguments()
    fetch.cxx_if_among(options.sides)
    if options.sites:
        for name in options.names:
            for side in options.sides:
                if side != "floor":
                    print_sites(name, side, options.top)
        return

    groups: dict[str, Group] = pickle.loads(SAVED.read_bytes()) if options.saved else {}
    faults = []
    BUILD.mkdir(exist_ok=True)
    for done, name in enumerate([] if options.saved else options.names):
        cli.progress(f"[{done + 1}/{len(options.names)}] {name}")
        try:
            results = measure(PATHS[name], options.sides, set(options.columns), options.repeat)
        except WorkerError as error:
            faults.append(f"{name}: {error}")
            continue
        groups.setdefault(PATHS[name].parent.name, {})[name] = results
        SAVED.write_bytes(pickle.dumps(groups))

    shown = [name for name in report.FORMATS if name.replace("freed", "refops") in options.columns]
    complete = not faults
    for title, group in groups.items():
        report.print_details(title, group, shown)
        report.print_summary(title, group)
        faults += report.faults(group)
    for file, titles in charts(options).items() if complete else ():
        from support import chart  # Only this needs matplotlib.

        chart.draw({title: groups[title] for title in titles if title in groups}, file)
        cli.progress(f"drew {file}")
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
