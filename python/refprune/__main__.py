"""Tell whether Numba compiles with refprune in this environment, and exit 0 if it does."""

import argparse
import sys

from ._profile import command
from ._status import status


def show_status(_: argparse.Namespace) -> int:
    found = status()
    print(found)
    return 0 if found.active else 1


def main() -> int:
    parser = argparse.ArgumentParser("python -m refprune", description=__doc__)
    parser.set_defaults(run=show_status)
    # Each command sets `run`, which takes the parsed arguments and returns the exit status.
    commands = parser.add_subparsers(metavar="COMMAND")
    commands.add_parser("status", help="the default").set_defaults(run=show_status)
    command.describe(commands.add_parser("profile", help="show which lines take the time"))
    arguments = parser.parse_args()
    return arguments.run(arguments)


if __name__ == "__main__":
    sys.exit(main())
