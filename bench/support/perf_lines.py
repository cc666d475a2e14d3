"""Asks `perf` which lines a program spends its time in, with none of the profile's machinery.

The program is compiled with a line table and no counters. perf can read neither lines nor frames
from a JIT, so each module is also linked into a file, which is mapped in place of its code.
"""

import ctypes
import mmap
import os
import re
import runpy
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

PAGE = mmap.PAGESIZE
MAP_FIXED = 0x10
# perf wants the file's headers mapped below all else. They go this far below the code.
BELOW = 1 << 30
LAYOUT = """SECTIONS {{
    .eh_frame_hdr {frames} + SIZEOF_HEADERS : {{ *(.eh_frame_hdr) }} .eh_frame : {{ *(.eh_frame) }}
    .text {start} : {{ *(.text .ltext) }}
}}"""


def output(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, stderr=subprocess.DEVNULL)


def compile_with_line_tables() -> list[Any]:
    """Returns the list to which Numba's libraries will be added."""
    from llvmlite import ir
    from numba.core import cgutils, codegen, lowering

    from refprune._profile.lines import nesting_only_arrays, starting_with_lines

    libraries, load = [], codegen.JITCodeLibrary._finalize_final_module
    describe, define = ir.Module.add_debug_info, ir.Function.__init__

    def describe_fully(module: Any, kind: str, fields: dict[str, Any], **options: Any) -> Any:
        table = {"emissionKind": ir.DIToken("LineTablesOnly")} if "emissionKind" in fields else {}
        return describe(module, kind, fields | table, **options)

    def define_with_frames(function: Any, *arguments: Any, **options: Any) -> None:
        define(function, *arguments, **options)
        function.attributes.add("uwtable")

    def load_and_keep(library: Any) -> None:
        library.enable_object_caching()
        load(library)
        libraries.append(library)

    lowering.BaseLower.__init__ = starting_with_lines(object)
    cgutils.loop_nest = nesting_only_arrays()
    ir.Module.add_debug_info, ir.Function.__init__ = describe_fully, define_with_frames
    codegen.JITCodeLibrary._finalize_final_module = load_and_keep
    return libraries


def map_at(address: int, size: int, kind: int, file: int = -1, offset: int = 0) -> int:
    call, word = ctypes.CDLL(None).mmap, ctypes.c_size_t
    call.restype, call.argtypes = word, [word, word, *[ctypes.c_int] * 3, word]
    return call(address, size, mmap.PROT_READ | mmap.PROT_EXEC, kind, file, offset)


def map_from_file(library: Any, folder: Path) -> None:
    """The file is named by what turns an offset in its code into an address."""
    plain, linked, layout = folder / "module.o", folder / "linked", folder / "layout"
    plain.write_bytes(library._get_compiled_object())
    symbols = [row.split() for row in output("nm", "-S", plain).splitlines()]
    code = [row for row in symbols if len(row) == 4 and row[2] in "TtW"]
    exported = next((row for row in code if row[2] == "T"), None)
    if exported is None:
        return
    start = library.get_pointer_to_function(exported[3]) - int(exported[0], 16)
    before = start % PAGE
    size = before + max(int(row[0], 16) + int(row[1], 16) for row in code)
    frames = map_at(start - before - BELOW, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    layout.write_text(LAYOUT.format(frames=frames, start=start))
    options = f"--eh-frame-hdr --noinhibit-exec -z max-page-size={PAGE}".split()
    output("ld", *options, "-T", layout, "-o", linked, plain)
    sections = [row.split() for row in output("objdump", "-h", linked).splitlines()]
    offsets = {row[1]: int(row[5], 16) for row in sections if len(row) == 7 and row[0].isdigit()}

    with linked.rename(folder / f"{start - offsets['.text']}.elf").open("r+b") as file:
        file.seek(offsets[".text"])
        file.write(ctypes.string_at(start, size - before))
        file.flush()
        kind = mmap.MAP_PRIVATE | MAP_FIXED
        map_at(start - before, size, kind, file.fileno(), offsets[".text"] - before)
        map_at(frames, size, kind, file.fileno())


def run_when_told(program: str, folder: str, seconds: str) -> None:
    libraries = compile_with_line_tables()
    function, arguments = runpy.run_path(program)["make"]()
    function(*arguments)
    for library in libraries:
        map_from_file(library, Path(folder))
    with open(f"{folder}/control", "w") as control:
        control.write("enable\n")
    end = time.thread_time() + float(seconds)
    while time.thread_time() < end:
        function(*arguments)
    # Python's own ending would be sampled too.
    os._exit(0)


def shares(program: Path, seconds: float) -> dict[int | None, float]:
    """By line, its part of the samples. None has those whose stack shows no line."""
    with tempfile.TemporaryDirectory() as folder:
        output("mkfifo", f"{folder}/control")
        record = "perf record -N -e cpu-clock -F 997 --call-graph dwarf,32768 -m 16M -D -1".split()
        files = ["--control", f"fifo:{folder}/control", "-o", f"{folder}/data"]
        output(*record, *files, sys.executable, __file__, program, folder, seconds)
        script = output("perf", "script", "-i", f"{folder}/data", "-F", "ip,dso", "--no-inline")
        frame = r"([0-9a-f]+) \(.*/(\d+)\.elf\)"
        stacks = [re.findall(frame, sample) for sample in script.strip().split("\n\n")]
        offsets = defaultdict(set)
        for offset, bias in (each for stack in stacks for each in stack):
            offsets[bias].add(offset)
        lines = {}
        for bias, wanted in offsets.items():
            addresses = (hex(int(bias) + int(offset, 16)) for offset in wanted)
            places = output("addr2line", "-e", f"{folder}/{bias}.elf", *addresses).splitlines()
            for offset, place in zip(wanted, places, strict=True):
                if found := re.search(rf"{re.escape(program.name)}:([1-9]\d*)", place):
                    lines[offset, bias] = int(found[1])
    innermost = (next((lines[it] for it in stack if it in lines), None) for stack in stacks)
    counts = Counter(innermost)
    return {line: count / counts.total() for line, count in counts.most_common()}


if __name__ == "__main__":
    run_when_told(*sys.argv[1:])
