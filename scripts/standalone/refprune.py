"""`python -m refprune` tells whether Numba prunes with refprune here, and exits 0 if it does."""

import ctypes
import os
import sys
from importlib.util import find_spec


def _ask(symbol: str) -> str | None:
    """The answer of the library that llvmlite has loaded, or None if that lacks refprune."""
    from llvmlite.binding import ffi

    function = getattr(ffi.lib, symbol, None)
    if function is None:
        return None
    function.restype = ctypes.c_char_p
    return str(function().decode())


def _status() -> tuple[bool, str]:
    import llvmlite.binding

    llvm = ".".join(map(str, llvmlite.binding.llvm_version_info))
    host = f"llvmlite {llvmlite.__version__} (LLVM {llvm}) at {os.path.dirname(llvmlite.__file__)}"
    version = _ask("refprune_version")
    if version is None:
        return False, f"refprune is not in use: Python loads the stock {host}"
    if find_spec("numba"):
        from numba.core import config

        if not vars(config)["LLVM_REFPRUNE_PASS"]:
            return False, f"refprune {version} is not in use: NUMBA_LLVM_REFPRUNE_PASS is 0"
    return True, f"refprune {version} is in use, in {_ask('refprune_mode')} mode, in {host}"


if __name__ == "__main__":
    in_use, message = _status()
    print(message)
    sys.exit(0 if in_use else 1)
