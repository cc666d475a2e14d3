"""Replaces the parts of Numba's lowering whose reference counts are wrong before LLVM sees them.

`install` runs before Numba first compiles or loads anything. Each replacement is a module here,
with an `install` of its own. It must be right beside code that was lowered without it, since a
second thread does not wait for Numba's entry point.
"""

import hashlib
from importlib import import_module
from pathlib import Path
from typing import Any

from .._library import ask
from .sources import KEYING, WRITTEN_FOR, are_known

in_force: list[str] = []


def install() -> None:
    """Another thread may be compiling, and must see all of a replacement or none."""
    from numba.core.compiler_lock import global_compiler_lock

    with global_compiler_lock:
        _install()


def _install() -> None:
    from numba.core.codegen import CPUCodegen

    from .patching import wrap

    # Replaced code must never meet other code through a cache.
    can_key = are_known(KEYING) and CPUCodegen.magic_tuple.__module__ == CPUCodegen.__module__
    names = [name for name in _allowed() if can_key and are_known(WRITTEN_FOR[name])]
    if not names:
        return
    version = _digest()

    @wrap(CPUCodegen)
    def magic_tuple(original: Any, codegen: Any) -> tuple[str, ...]:
        return (*original(codegen), " ".join([version, *in_force]))

    for name in names:
        import_module(f"{__name__}.{name}").install()
        in_force.append(name)


def _allowed() -> list[str]:
    """The library reads the settings, and its key spells them out."""
    key = ask("refprune_cache_key")
    words = key.split("_") if key else []
    if not words or "upstream" in words:
        return []
    return [name for name in WRITTEN_FOR if f"no{name}" not in words]


def _digest() -> str:
    files = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]
