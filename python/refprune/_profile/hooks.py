"""What is changed in Numba while a profile is active, and put back afterwards."""

import contextlib
import weakref
from collections.abc import Iterator
from typing import Any
from unittest import mock

from numba.core import caching, cgutils, codegen, compiler_lock, entrypoints, lowering

from . import library
from .lines import nesting_only_arrays, starting_with_lines

# The code libraries whose machine code has counters.
COUNTED: weakref.WeakSet[object] = weakref.WeakSet()


@contextlib.contextmanager
def installed() -> Iterator[None]:
    """Whatever Numba compiles meanwhile has lines and counters, and bypasses the cache."""
    # The extensions may change Numba for good, so theirs must not be undone with ours.
    entrypoints.init_all()
    load = codegen.JITCodeLibrary._finalize_final_module

    def load_with_counters(code: Any) -> None:
        plain = code._final_module
        code._final_module = plain.clone()
        library.insert_counters(code._final_module)
        engine = code.codegen._engine._ee
        library.watch_loading(engine, True)
        try:
            load(code)
        finally:
            library.watch_loading(engine, False)
        COUNTED.add(code)
        # Only the machine code that runs has counters. Callers link the plain module, as code
        # generation leaves it, and so are optimised as ever. Nor can the counters be saved.
        code._final_module, machine_code = plain, code.codegen._tm.emit_object(plain)
        if code._object_caching_enabled:
            code._compiled_object = machine_code

    replacements = [
        (lowering.BaseLower, "__init__", starting_with_lines(object)),
        (cgutils, "loop_nest", nesting_only_arrays()),
        (codegen.JITCodeLibrary, "_finalize_final_module", load_with_counters),
        (caching.Cache, "_load_overload", lambda *_: None),
        (caching.Cache, "_save_overload", lambda *_: None),
    ]
    # Under the lock, no other thread is halfway through a compilation.
    undo = contextlib.ExitStack()
    try:
        with compiler_lock.global_compiler_lock:
            for owner, name, replacement in replacements:
                undo.enter_context(mock.patch.object(owner, name, replacement))
            library.switch(True)
        yield
    finally:
        with compiler_lock.global_compiler_lock:
            library.switch(False)
            undo.close()
