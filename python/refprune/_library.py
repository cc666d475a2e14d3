"""Puts questions to the library that llvmlite has loaded."""

import ctypes


def ask(symbol: str) -> str | None:
    """The string that a C function returns, or None if the library lacks refprune."""
    from llvmlite.binding import ffi

    function = getattr(ffi.lib, symbol, None)
    if function is None:
        return None
    function.restype = ctypes.c_char_p
    return str(function().decode())
