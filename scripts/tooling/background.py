"""Work that starts now, and whose output is shown when its turn comes."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import Future, wait
from tempfile import TemporaryFile
from threading import Thread
from typing import TypeVar

from .shell import LOG

T = TypeVar("T")


def start(work: Callable[[], T]) -> Callable[[], T]:
    """Returns a stand-in for `work`, which shows its output so far, and follows it to the end."""
    log = TemporaryFile("w+")
    result: Future[T] = Future()

    def do() -> None:
        LOG.set(log)
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    def follow() -> T:
        shown, is_done = 0, False
        while not is_done:
            is_done = bool(wait([result], timeout=0.2).done)
            while text := os.pread(log.fileno(), 2**16, shown):
                shown += sys.stderr.buffer.write(text)
            sys.stderr.flush()
        return result.result()

    Thread(target=do, daemon=True).start()
    return follow
