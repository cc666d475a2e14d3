"""The checkout's places, and running commands with progress and short errors."""

import atexit
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ROOT / "scripts"
BUILD = ROOT / "build"

Word = str | Path

LOG: ContextVar[IO[str]] = ContextVar("LOG")
"""Takes the place of stderr in a thread that works in the background."""


class Failure(Exception):
    """An error that one line explains to the user."""


@contextmanager
def short_errors() -> Iterator[None]:
    try:
        yield
    except (Failure, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def require_linux() -> None:
    if sys.platform != "linux":
        raise Failure(f"refprune builds only on Linux, not on {sys.platform}")


def main(command: Callable[[], int | None]) -> None:
    with short_errors():
        require_linux()
        sys.exit(command())


def say(text: str) -> None:
    print(f"==> {text}", file=LOG.get(sys.stderr), flush=True)


def run(*command: Word, cwd: Path = ROOT, **env: Word) -> None:
    """Run a command, with its output on stderr as progress."""
    execute(command, cwd, env, LOG.get(sys.stderr))


def output(*command: Word, cwd: Path = ROOT, **env: Word) -> str:
    """Run a command and return its stdout. The user sees its output only if it fails."""
    return execute(command, cwd, env, subprocess.PIPE).strip()


def execute(command: Sequence[Word], cwd: Path, env: dict[str, Word], to: IO[str] | int) -> str:
    streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": to, "stderr": to}
    with subprocess.Popen(command, cwd=cwd, env={**os.environ, **env}, text=True, **streams) as it:
        # A command in the background ends with the script.
        atexit.register(it.terminate)
        out, errors = it.communicate()
    if it.returncode:
        print(out or "", errors or "", sep="", end="", file=LOG.get(sys.stderr), flush=True)
        raise Failure(f"exit status {it.returncode} from: {shlex.join(map(str, command))}")
    return out or ""


def jobs() -> str:
    return os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))


def holds(stamp: Path, text: str) -> bool:
    """Whether the step that `stamp` records was finished with the inputs `text`."""
    return stamp.is_file() and stamp.read_text() == text


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Make `directory`, and keep other builds out of it."""
    import fcntl  # Windows has none, and still imports this module to read the wheel's metadata.

    directory.mkdir(parents=True, exist_ok=True)
    with open(directory / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def crate_field(name: str) -> str:
    """A string from Cargo.toml's [package], or "" if it has none."""
    found = re.search(rf'^{name} *= *"(.*)"', (ROOT / "Cargo.toml").read_text(), re.MULTILINE)
    return found[1] if found else ""
