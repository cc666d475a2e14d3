"""`refprune.profile()`."""

import contextlib
import gc
import threading
from typing import Any

from .._status import status
from . import library
from .rows import Row, by_line, printable, table

TOP = 10
NAMES_SHOWN = 8


class _Hooks:
    """Profiles may nest and overlap. Numba is changed from the first's start to the last's end."""

    lock, users, stack = threading.Lock(), 0, contextlib.ExitStack()

    @classmethod
    def acquire(cls) -> None:
        from . import hooks

        with cls.lock:
            if cls.users == 0:
                cls.stack.enter_context(hooks.installed())
            cls.users += 1

    @classmethod
    def release(cls) -> None:
        with cls.lock:
            cls.users -= 1
            if cls.users == 0:
                cls.stack.close()


class Profile:
    """What compiled code allocates and counts inside a `with` block, in every thread."""

    def __init__(self) -> None:
        self._before: dict[str, library.Count] | None = None
        self._rows: list[Row] = []
        self.unseen: list[str] = []
        """The user's functions that were compiled outside any profile, and so have no counters."""

    def __enter__(self) -> "Profile":
        found = status()
        if not found:
            raise RuntimeError(f"cannot profile: {found}")
        if self._before is not None:
            raise RuntimeError("this profile is already active")
        _Hooks.acquire()
        self.unseen = _compiled_without_counters()
        self._before = {count["id"]: count for count in library.counts()}
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._rows = self.rows
        finally:
            self._before = None
            _Hooks.release()

    @property
    def rows(self) -> list[Row]:
        """One for each line, costliest first. Inside the block, they are the counts so far."""
        if self._before is None:
            return self._rows
        counts = library.counts()
        for count in counts:
            if before := self._before.get(count["id"]):
                count["count"] -= before["count"]
                count["bytes"] -= before["bytes"]
        return by_line(count for count in counts if count["count"])

    @property
    def allocations(self) -> int:
        return sum(row.allocations for row in self.rows)

    @property
    def bytes(self) -> int:
        return sum(row.bytes for row in self.rows)

    @property
    def refops(self) -> int:
        return sum(row.refops for row in self.rows)

    def table(self, top: int = TOP) -> str:
        """The `top` costliest lines, the totals, and what the profile could not see."""
        rows = self.rows
        lines = (
            table(rows, top) if rows else ["No allocation or refop was counted in this process."]
        )
        if self.unseen:
            more = len(self.unseen) - NAMES_SHOWN
            names = ", ".join(self.unseen[:NAMES_SHOWN]) + f" and {more} more" * (more > 0)
            lines += [
                printable(f"Compiled before the profile began: {names}."),
                "Python's calls of these are not counted. Define them again, and call them first"
                " inside the profile.",
            ]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.table()


def profile() -> Profile:
    """Use as `with refprune.profile() as p:`, and then `print(p)` or read `p.rows`.

    It sees only functions that are first compiled inside a profile. Entering the block raises
    RuntimeError if refprune is not in use.
    """
    return Profile()


def _compiled_without_counters() -> list[str]:
    from numba.core.dispatcher import Dispatcher

    from .hooks import COUNTED
    from .lines import is_users

    def is_unseen(each: Any) -> bool:
        function = each.py_func
        return any(
            result.library not in COUNTED for result in each.overloads.values()
        ) and is_users(function.__code__.co_filename, function.__module__)

    # Numba keeps no list of its functions. `isinstance` would run the `__class__` of proxies.
    dispatchers: list[Any] = [it for it in gc.get_objects() if issubclass(type(it), Dispatcher)]
    return sorted({each.py_func.__qualname__ for each in dispatchers if is_unseen(each)})
