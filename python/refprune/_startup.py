"""What Numba calls before it first compiles, through the entry point `numba_extensions`."""

import os

from . import _replacements


def start() -> None:
    _replacements.install()
    if os.environ.get("REFPRUNE_EXPLAIN"):
        _give_report_lines()


def _give_report_lines() -> None:
    from numba.core import debuginfo, lowering

    from ._profile import library
    from ._profile.lines import starting_with_lines

    # With `debug=True`, Numba's own builder stays: it has lines, and a debugger needs it.
    if library.explains():
        lowering.BaseLower.__init__ = starting_with_lines(debuginfo.DummyDIBuilder)
