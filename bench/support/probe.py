"""One workload in one process, measured step by step: the inside of workloads.py."""

import measure  # isort: skip (it sets Numba's environment)

import os
import time
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
from numba.core import codegen, event, registry
from numba.core.runtime import rtsys

from support import memory
from support.sites import Site, SiteCounter


class CompileClock(event.Listener):  # type: ignore[misc]
    """The CPU time spent under Numba's compiler lock, which is reentrant."""

    depth, seconds = 0, 0.0

    def on_start(self, _: object) -> None:
        if self.depth == 0:
            self.seconds -= time.thread_time()
        self.depth += 1

    def on_end(self, _: object) -> None:
        self.depth -= 1
        if self.depth == 0:
            self.seconds += time.thread_time()


def keep_objects() -> list[bytes]:
    """A list that receives every object file that the JIT makes."""
    objects: list[bytes] = []
    hook = codegen.JITCodeLibrary._object_compiled_hook

    def keep(module: llvm.ModuleRef, code: bytes) -> None:
        objects.append(code)
        hook(module, code)

    registry.cpu_target.target_context.codegen()._engine.set_object_cache(
        keep, codegen.JITCodeLibrary._object_getbuffer_hook
    )
    return objects


def text_bytes(code: bytes) -> int:
    sections = llvm.ObjectFileRef.from_data(code).sections()
    return sum(section.size() for section in sections if section.is_text())


def run_on(cores: set[int]) -> None:
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), cores)


class Probe:
    def prepare(self, kind: str) -> None:
        """Start Numba to `count` refops, count them by `sites`, `time` them, or as the `floor`."""
        if kind == "floor":
            measure.install_floor()
        elif kind == "count":
            self.counter = measure.install_counter()
        context = registry.cpu_target.target_context
        context.refresh()
        rtsys.initialize(context)
        if kind == "sites":
            self.site_counter = SiteCounter()

    def compile(self, path: Path, core: int) -> dict[str, Any]:
        cores = os.sched_getaffinity(0)
        run_on({core})
        objects, clock = keep_objects(), CompileClock()
        with event.install_listener("numba:compiler_lock", clock):
            self.job = measure.load(path)
            self.checksum = self.job()
        run_on(cores)
        size = sum(map(text_bytes, objects))
        return {"checksum": repr(self.checksum), "compile": clock.seconds, "size": size}

    def count(self) -> dict[str, int]:
        measure.check_counter(self.counter)
        leaks = measure.count_leaks(self.job)
        freed = rtsys.get_allocation_stats().mi_free
        refops = measure.count_refops(self.job, self.counter)
        freed = rtsys.get_allocation_stats().mi_free - freed
        return {"refops": refops, "freed": freed, "leaks": leaks}

    def memory(self) -> int:
        return memory.peak_bytes(self.job)

    def time(self) -> float:
        return measure.best_seconds(self.job, self.checksum, 1)[1]

    def sites(self, listing: Path) -> list[Site]:
        return self.site_counter.count(self.job, listing)
