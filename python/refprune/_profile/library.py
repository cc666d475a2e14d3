"""The profile's three functions in the library that llvmlite has loaded."""

import ctypes
import json
from typing import Any, TypedDict


class Count(TypedDict):
    """How often one refop or allocation has run, on behalf of one line."""

    id: str
    function: str
    kind: str
    directory: str | None
    file: str | None
    line: int | None
    reason: str
    advice: str
    count: int
    bytes: int


def _call(name: str, result: Any, *arguments: object) -> Any:
    from llvmlite.binding import ffi

    function = getattr(ffi.lib, name)
    function.restype = result
    return function(*arguments)


def switch(on: bool) -> None:
    _call("refprune_profile_switch", None, ctypes.c_bool(on))


def insert_counters(module: object) -> None:
    _call("refprune_profile_module", None, module)


def counts() -> list[Count]:
    """All that the process has counted so far."""
    found: list[Count] = json.loads(_call("refprune_profile_counts", ctypes.c_char_p))
    return found
