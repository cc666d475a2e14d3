"""Poisons and quarantines what NRT frees, without changing the code that Numba compiles.

NRT frees through CPython's raw allocator, whose `free` can be replaced at run time. A freed block
gets a zero first word and 0xDD elsewhere, and is never reused. So a late read changes the result,
a late write or lone refop shows in the pattern, and a late incref and decref crash.
"""

import ctypes
from contextlib import contextmanager

from numba import cfunc, types

PATTERN = 0xDD
CAPACITY = 1 << 16
RAW_DOMAIN = 0
M_PERTURB = -6

usable_size = types.ExternalFunction("malloc_usable_size", types.intp(types.intp))
memset = types.ExternalFunction("memset", types.intp(types.intp, types.intc, types.intp))


class Allocator(ctypes.Structure):
    _fields_ = [(name, ctypes.c_void_p) for name in ("ctx", "malloc", "calloc", "realloc", "free")]


@cfunc(types.void(types.CPointer(types.intp), types.intp))
def quarantine(log, block):
    """`log` is a count followed by the blocks."""
    if block:
        memset(block, PATTERN, usable_size(block))
        memset(block, 0, 8)
        if log[0] < CAPACITY:
            log[0] += 1
            log[log[0]] = block


@contextmanager
def poisoned():
    """Yields a list that names, after the block, each misuse of freed memory."""
    libc = ctypes.CDLL(None)
    libc.mallopt(M_PERTURB, PATTERN)  # Typed containers free their tables through libc.
    log = (ctypes.c_ssize_t * (CAPACITY + 1))()
    usual = Allocator()
    ctypes.pythonapi.PyMem_GetAllocator(RAW_DOMAIN, ctypes.byref(usual))
    assert not usual.ctx, "the raw allocator is already hooked: unset PYTHONMALLOC"
    ours = Allocator.from_buffer_copy(usual)
    ours.ctx, ours.free = ctypes.addressof(log), quarantine.address
    misuse = []
    ctypes.pythonapi.PyMem_SetAllocator(RAW_DOMAIN, ctypes.byref(ours))
    try:
        yield misuse
    finally:
        ctypes.pythonapi.PyMem_SetAllocator(RAW_DOMAIN, ctypes.byref(usual))
    blocks = log[1 : log[0] + 1]
    if len(set(blocks)) < len(blocks):
        misuse.append("double free")
    for block in blocks:
        size = libc.malloc_usable_size(ctypes.c_void_p(block))
        if ctypes.string_at(block, size) != bytes(8) + bytes([PATTERN]) * (size - 8):
            misuse.append("write to freed memory")
            break
