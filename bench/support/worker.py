"""A process on one side that runs the functions of a module, or of a `module:Class`, when asked."""

import faulthandler
import pkgutil
import subprocess
import sys
import tempfile
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

from support.sides import Side, warnings_in


class Worker:
    def __init__(self, side: Side, module: str, *paths: Path, **variables: str) -> None:
        self.side = side
        self.folder = tempfile.TemporaryDirectory()
        self.log = Path(self.folder.name, "output")
        self.pipe, theirs = Pipe()
        with theirs, self.log.open("w") as log:
            self.process = subprocess.Popen(
                [side.python, "-m", "support.worker", module, str(theirs.fileno())],
                env=side.environment(self.folder.name, *paths) | variables,
                pass_fds=[theirs.fileno()],
                stdout=log,
                stderr=log,
            )

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self.pipe.close()
        self.folder.cleanup()

    def start(self, function: str, *arguments: Any) -> None:
        self.pipe.send((function, arguments))

    def finish(self) -> Any:
        """The result of the call last started. A crash, or a warning of ours, is an error."""
        try:
            result = self.pipe.recv()
        except (EOFError, ConnectionError):
            status = self.process.wait()
            raise WorkerError(self, status) from None
        if warnings_in(self.log.read_text(errors="replace")):
            raise WorkerError(self, None)
        return result

    def call(self, function: str, *arguments: Any) -> Any:
        self.start(function, *arguments)
        return self.finish()


class WorkerError(Exception):
    def __init__(self, worker: Worker, status: int | None) -> None:
        self.status = status
        what = "printed a warning" if status is None else f"ended with status {status}"
        super().__init__(f"{worker.side.name} {what}:\n{worker.log.read_text(errors='replace')}")


def serve(module: str, descriptor: str) -> None:
    faulthandler.enable()
    functions = pkgutil.resolve_name(module)
    if isinstance(functions, type):
        functions = functions()
    pipe = Connection(int(descriptor))
    while True:
        name, arguments = pipe.recv()
        pipe.send(getattr(functions, name)(*arguments))


if __name__ == "__main__":
    serve(*sys.argv[1:])
