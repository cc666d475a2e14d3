"""The profile's functions in the library that llvmlite has loaded."""

import ctypes
import json
from typing import Any, TypedDict


class Record(TypedDict):
    """How often something has happened on behalf of one line."""

    id: str
    function: str
    directory: str | None
    file: str | None
    line: int | None
    reason: str
    advice: str
    count: int


class Count(Record):
    """One refop or allocation has run."""

    kind: str
    bytes: int


class Sample(Record):
    """A thread was found at one address."""

    cause: str | None
    microseconds: int


def _call(name: str, result: Any, *arguments: object) -> Any:
    from llvmlite.binding import ffi

    function = getattr(ffi.lib, name)
    function.restype = result
    return function(*arguments)


def switch(on: bool) -> None:
    _call("refprune_profile_switch", None, ctypes.c_bool(on))


def insert_counters(module: object) -> None:
    _call("refprune_profile_module", None, module)


def watch_loading(engine: object, on: bool) -> None:
    _call("refprune_profile_engine", None, engine, ctypes.c_bool(on))


def counts() -> list[Count]:
    """All that the process has counted so far."""
    return json.loads(_call("refprune_profile_counts", ctypes.c_char_p))


def samples() -> list[Sample]:
    """All that it has sampled so far."""
    return json.loads(_call("refprune_profile_samples", ctypes.c_char_p))


def explains() -> bool:
    return _call("refprune_explains", ctypes.c_bool)
