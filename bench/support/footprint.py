"""Time, memory and output of one pruning of one family's member: the inside of growth.py."""

import ctypes
import resource
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import families
import module_families
from support import memory, pruning

FAMILIES = families.FAMILIES | module_families.FAMILIES
STACK_BYTES = 256 * 1024
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


@dataclass(frozen=True)
class Footprint:
    seconds: float
    bytes: int
    removed: int
    growth: float
    """Instructions after pruning, for each one before."""


def instructions(module: object) -> int:
    return str(module).count("\n  ")


def keep_pages() -> None:
    """Have malloc keep every page, and pages stay small: faults then count the peak."""
    libc = ctypes.CDLL(None)
    libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
    libc.mallopt(M_MMAP_MAX, 0)
    memory.use_small_pages()


def touched_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_THREAD).ru_minflt * resource.getpagesize()


class Member:
    """One member of a family. A process takes only one, and only its first run's memory counts."""

    def load(self, family: str, size: int) -> None:
        keep_pages()
        # Load the pass's own code, which is not what is measured.
        pruning.prune(FAMILIES[family](3), "module", pruning.ALL, pruning.LIMIT)
        self.original = pruning.parse(FAMILIES[family](size))
        threading.stack_size(STACK_BYTES)
        # A new thread has a new heap, without the free space that parsing leaves.
        self.thread = ThreadPoolExecutor(1)

    def prune(self, limit: int, cpu_limit: float) -> Footprint:
        """SIGPROF ends the process if this takes more than `cpu_limit` seconds."""
        submit = self.thread.submit
        with self.original.clone() as module:
            warm_up, idle = (pruning.runs(module, "module", None) for _ in range(2))
            pruner = pruning.runs(module, "module", pruning.ALL, limit)
            submit(pruning.cpu_seconds, warm_up).result()
            overhead = submit(pruning.cpu_seconds, idle).result()
            removed, before = pruning.removed_so_far(), submit(touched_bytes).result()
            signal.setitimer(signal.ITIMER_PROF, cpu_limit)
            seconds = submit(pruning.cpu_seconds, pruner).result() - overhead
            signal.setitimer(signal.ITIMER_PROF, 0)
            touched = submit(touched_bytes).result() - before
            module.verify()
            growth = instructions(module) / instructions(self.original)
        return Footprint(seconds, touched, pruning.removed_so_far() - removed, growth)
