"""Time and memory of one pruning of one family's member: the inside of growth.py."""

import ctypes
import resource
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from families import FAMILIES
from support import pruning

STACK_BYTES = 256 * 1024
M_TRIM_THRESHOLD, M_MMAP_MAX, PR_SET_THP_DISABLE = -1, -4, 41


@dataclass(frozen=True)
class Footprint:
    seconds: float
    bytes: int
    removed: int


def keep_pages() -> None:
    """Have malloc keep every page, and pages stay small: faults then count the peak."""
    libc = ctypes.CDLL(None)
    libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
    libc.mallopt(M_MMAP_MAX, 0)
    libc.prctl(PR_SET_THP_DISABLE, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def touched_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_THREAD).ru_minflt * resource.getpagesize()


def measure(family: str, size: int, limit: int, repeat: int, cpu_limit: float) -> Footprint:
    """Call once in a process. SIGPROF ends it if a pruning takes more than `cpu_limit` seconds."""
    keep_pages()
    # Load the pass's own code, which is not what is measured.
    pruning.prune(FAMILIES[family](3), "module", pruning.ALL, pruning.LIMIT)
    original = pruning.parse(FAMILIES[family](size))
    threading.stack_size(STACK_BYTES)
    samples: list[Footprint] = []
    # A new thread has a new heap, without the free space that parsing leaves.
    with ThreadPoolExecutor(1) as thread:
        while len(samples) < repeat and sum(sample.seconds for sample in samples) < 0.5:
            with original.clone() as module:
                warm_up, idle = (pruning.runs(module, "module", None) for _ in range(2))
                pruner = pruning.runs(module, "module", pruning.ALL, limit)
                thread.submit(pruning.cpu_seconds, warm_up).result()
                overhead = thread.submit(pruning.cpu_seconds, idle).result()
                removed = pruning.removed_so_far()
                before = thread.submit(touched_bytes).result()
                signal.setitimer(signal.ITIMER_PROF, cpu_limit)
                seconds = thread.submit(pruning.cpu_seconds, pruner).result() - overhead
                signal.setitimer(signal.ITIMER_PROF, 0)
                touched = thread.submit(touched_bytes).result() - before
                if not samples:
                    module.verify()
                samples.append(Footprint(seconds, touched, pruning.removed_so_far() - removed))
    return Footprint(min(each.seconds for each in samples), samples[0].bytes, samples[0].removed)
