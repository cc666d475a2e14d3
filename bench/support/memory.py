"""This process's resident memory, as Linux counts it."""

import ctypes
import re
from collections.abc import Callable
from pathlib import Path

PR_SET_THP_DISABLE, M_PERTURB = 41, -6
LIBC = ctypes.CDLL(None)


def use_small_pages() -> None:
    """One huge page would be a step of 2 MiB."""
    LIBC.prctl(PR_SET_THP_DISABLE, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def status_bytes(field: str) -> int:
    (kibibytes,) = re.findall(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024


def peak_bytes(job: Callable[[], object]) -> int:
    """How far `job` raises the resident memory, once malloc has given back its free pages."""
    use_small_pages()
    LIBC.mallopt(M_PERTURB, 0)  # A poisoned heap touches each page before the program does.
    LIBC.malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
    before = status_bytes("VmRSS")
    job()
    return max(0, status_bytes("VmHWM") - before)
