"""`python -m refprune profile`."""

import argparse
import contextlib
import os
import runpy
import sys
import traceback

from .._status import status
from .session import TOP, profile


def describe(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Run a program, and then show on stderr which of its compiled lines took the time,"
        " what they lost it to, and what to try."
    )
    parser.add_argument("--top", type=_positive, default=TOP, metavar="N", help=f"lines ({TOP})")
    parser.add_argument("-m", dest="is_module", action="store_true", help="PROGRAM is a module")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="PROGRAM [ARGS]")
    parser.set_defaults(run=run, complain=parser.error)


def _positive(typed: str) -> int:
    if not typed.strip().isdecimal() or int(typed) < 1:
        raise argparse.ArgumentTypeError(f"takes a whole number from 1, not {typed!r}")
    return int(typed)


def run(arguments: argparse.Namespace) -> int:
    """Ends as the program does."""
    command = arguments.command[arguments.command[:1] == ["--"] :]
    if not command:
        arguments.complain("name the program to run")
    if not arguments.is_module and not os.path.exists(command[0]):
        arguments.complain(f"no such file: {command[0]!r}")
    if not (found := status()):
        print(f"cannot profile: {found}", file=sys.stderr)
        return 1
    counted, process, stderr = profile(), os.getpid(), sys.stderr
    try:
        with counted:
            return _run_as_main(command, arguments.is_module)
    finally:
        # The program may have forked, or closed its streams.
        if os.getpid() == process:
            with contextlib.suppress(OSError, ValueError):
                sys.stdout.flush()
            with contextlib.suppress(OSError, ValueError):
                print(counted.table(arguments.top), file=stderr)


def _run_as_main(command: list[str], is_module: bool) -> int:
    sys.argv = command
    try:
        if is_module:
            runpy.run_module(command[0], run_name="__main__", alter_sys=True)
        else:
            if not getattr(sys.flags, "safe_path", False):
                sys.path[0] = os.path.dirname(os.path.realpath(command[0]))
            runpy.run_path(command[0], run_name="__main__")
    except Exception as error:
        trace = error.__traceback__
        while trace and trace.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
            trace = trace.tb_next
        traceback.print_exception(type(error), error, trace)
        return 1
    return 0
