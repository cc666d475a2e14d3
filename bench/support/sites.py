"""Count how often each refop of the final IR runs, by a counter put in after the last pruning."""

import ctypes
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
from numba.core import codegen

DEFINE = re.compile(r'define [^@]*@("[^"]*"|[^(]*)')
LABEL = re.compile(r'("[^"]*"|[^\s:;]+):')
REFOP = re.compile(r'  [^@;]*call [^@]*@NRT_(incref|decref)\(ptr [^%)]*(%"[^"]*"|%[^,)]*)')


@dataclass(frozen=True)
class Site:
    count: int
    refop: str
    function: str
    block: str
    line: int


@dataclass
class Listing:
    """A module's text, and for each line with a refop its counter, kind, function and block."""

    lines: list[str]
    refops: dict[int, tuple[ctypes.c_uint64, str, str, str]] = field(default_factory=dict)

    def instrumented(self) -> str:
        lines, function, block = [], "", ""
        for number, line in enumerate(self.lines):
            if found := DEFINE.match(line):
                function, block = readable(found[1].strip('"')), ""
            elif found := LABEL.match(line):
                block = found[1]
            elif found := REFOP.match(line):
                counter, name = ctypes.c_uint64(), f"%site.{number}"
                self.refops[number] = (counter, f"{found[1]} {found[2]}", function, block)
                cell = f"ptr inttoptr (i64 {ctypes.addressof(counter)} to ptr)"
                lines += [
                    f"{name}.live = icmp ne ptr {found[2]}, null",
                    f"{name}.step = zext i1 {name}.live to i64",
                    f"{name}.old = atomicrmw add {cell}, i64 {name}.step monotonic",
                ]
            lines.append(line)
        return "\n".join(lines)


def readable(symbol: str) -> str:
    """The dotted name inside one of Numba's mangled symbols."""
    _, mangled, rest = symbol.partition("_ZN")
    parts = []
    while length := re.match(r"\d+", rest):
        end = length.end() + int(length[0])
        parts.append(rest[length.end() : end])
        rest = rest[end:]
    return ".".join(part for part in parts if part != "_3clocals_3e") if mangled else symbol


class SiteCounter:
    def __init__(self) -> None:
        self.listings: list[Listing] = []
        finalize = codegen.CPUCodeLibrary._finalize_final_module

        def finalize_with_counters(library: Any) -> None:
            plain = library._final_module
            self.listings.append(Listing(str(plain).split("\n")))
            library._final_module = llvm.parse_assembly(self.listings[-1].instrumented())
            finalize(library)
            # Callers link the module without counters, so they are optimised as ever. That
            # includes what code generation does to a module.
            library.codegen._tm.emit_object(plain)
            library._final_module = plain

        codegen.CPUCodeLibrary._finalize_final_module = finalize_with_counters

    def count(self, job: Callable[[], object], path: Path) -> list[Site]:
        """Run `job`, and write the modules in which refops ran to `path`, with their counts."""
        for listing in self.listings:
            for counter, *_ in listing.refops.values():
                counter.value = 0
        job()
        sites: list[Site] = []
        text: list[str] = []
        for listing in self.listings:
            lines = list(listing.lines)
            for number, (counter, refop, function, block) in listing.refops.items():
                if counter.value:
                    lines[number] += f"  ; executed {counter.value}"
                    sites.append(
                        Site(counter.value, refop, function, block, len(text) + number + 1)
                    )
            if lines != listing.lines:
                text += lines
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(text))
        return sorted(sites, key=lambda site: -site.count)
