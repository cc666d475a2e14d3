"""Asks the library that llvmlite has loaded, and Numba's settings, whether refprune will run."""

import ctypes
import os
import sys
from dataclasses import dataclass
from importlib.util import find_spec

from . import _replacements
from ._library import ask


@dataclass(frozen=True)
class Status:
    """True when refprune is active, so `assert refprune.status()` guards a program."""

    active: bool
    """Whether what Numba compiles from now on goes through refprune."""
    version: str | None
    """refprune's version, or None if the llvmlite that Python loads does not hold it."""
    mode: str | None
    """One of "flow", "classic" and "upstream", or None when `version` is."""
    reason: str | None
    """Why refprune is not active, or None if it is."""
    limited: str | None = None
    """Why refprune does less than it can, though it is active, or None if it does all."""
    replacements: tuple[str, ...] = ()
    """The parts of Numba whose reference counts refprune mends."""

    def __bool__(self) -> bool:
        return self.active

    def __str__(self) -> str:
        name = f"refprune {self.version}" if self.version else "refprune"
        if self.active:
            limit = f"\nIt is limited: {self.limited}" if self.limited else ""
            names = ", ".join(self.replacements) or "none"
            mended = f"\nReplacements in force: {names}"
            return f"{name} is in use, in {self.mode} mode, in {_llvmlite()}{mended}{limit}"
        return f"{name} is not in use: {self.reason}"


def status() -> Status:
    """Whether refprune is active in this process. Imports llvmlite, and Numba if there is one."""
    try:
        version, mode = ask("refprune_version"), ask("refprune_mode")
    except (ImportError, OSError) as error:
        return Status(False, None, None, f"llvmlite does not load: {error}")
    reason = _why_numba_skips_it() if version else f"Python loads the stock {_llvmlite()}"
    return Status(reason is None, version, mode, reason, None if reason else _limit(), _in_force())


def _in_force() -> tuple[str, ...]:
    """Has Numba load its extensions, as it does before it first compiles."""
    if entry_points := sys.modules.get("numba.core.entrypoints"):
        entry_points.init_all()
    return tuple(_replacements.in_force)


def _limit() -> str | None:
    from llvmlite.binding import ffi

    ffi.lib.refprune_knows_numba.restype = ctypes.c_bool
    if ffi.lib.refprune_knows_numba():
        return None
    return (
        f"it does not know the runtime of Numba {sys.modules['numba'].__version__}, so temporaries"
        " stay on the heap, exceptions leak and fewer refops are removed"
    )


def _llvmlite() -> str:
    import llvmlite.binding

    llvm = ".".join(map(str, llvmlite.binding.llvm_version_info))
    return f"llvmlite {llvmlite.__version__} (LLVM {llvm}) at {os.path.dirname(llvmlite.__file__)}"


def _why_numba_skips_it() -> str | None:
    if not find_spec("numba"):
        return None
    try:
        from numba.core import config
    except ImportError as error:
        return f"Numba does not load: {' '.join(str(error).split())}"
    from llvmlite.binding import RefPruneSubpasses

    # Numba looks at the environment again before each compilation.
    config.reload_config()
    if config.DISABLE_JIT:
        return "NUMBA_DISABLE_JIT is set, so Numba compiles nothing"
    if not config.LLVM_REFPRUNE_PASS:
        return "NUMBA_LLVM_REFPRUNE_PASS is 0"
    flags = config.LLVM_REFPRUNE_FLAGS
    if not any(flag.strip().upper() in RefPruneSubpasses.__members__ for flag in flags.split(",")):
        return f"NUMBA_LLVM_REFPRUNE_FLAGS is {flags!r}, which names no subpass"
    return None
