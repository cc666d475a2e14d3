"""`refprune.profile()`."""

import contextlib
import gc
import threading
from typing import Any, TypeVar

from .._status import status
from . import library, table
from .rows import Row, by_line

TOP = 10

Records = TypeVar("Records", list[library.Count], list[library.Sample])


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
    """The time, allocations and refops of compiled code inside a `with` block, in every thread."""

    def __init__(self) -> None:
        self._before: tuple[list[library.Count], list[library.Sample]] | None = None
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
        self._before = library.counts(), library.samples()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._rows = self.rows
        finally:
            self._before = None
            _Hooks.release()

    @property
    def rows(self) -> list[Row]:
        """One for each line, the slowest first. Inside the block, they are the figures so far."""
        if self._before is None:
            return self._rows
        counts = _since(self._before[0], library.counts(), "bytes")
        return by_line(counts, _since(self._before[1], library.samples(), "microseconds"))

    @property
    def seconds(self) -> float:
        return sum(row.seconds for row in self.rows)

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
        """The `top` slowest lines, the totals, and what the profile could not see."""
        return table.text(self.rows, top, self.unseen)

    def __repr__(self) -> str:
        return self.table()


def profile() -> Profile:
    """Use as `with refprune.profile() as p:`, and then `print(p)` or read `p.rows`.

    It sees only functions that are first compiled inside a profile. Entering the block raises
    RuntimeError if refprune is not in use.
    """
    return Profile()


def _since(before: Records, now: Records, amount: str) -> Records:
    earlier: dict[str, Any] = {record["id"]: record for record in before}
    record: Any
    for record in now:
        for key in ("count", amount) if record["id"] in earlier else ():
            record[key] -= earlier[record["id"]][key]
    return [each for each in now if each["count"]]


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
