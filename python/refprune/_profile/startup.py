"""Gives the report its source lines."""

import os

from . import library


def give_report_lines() -> None:
    """For Numba's `numba_extensions` entry point, which runs before its first compilation."""
    if os.environ.get("REFPRUNE_EXPLAIN") and library.explains():
        from numba.core import debuginfo, lowering

        from .lines import starting_with_lines

        # With `debug=True`, Numba's own builder stays: it has lines, and a debugger needs it.
        lowering.BaseLower.__init__ = starting_with_lines(debuginfo.DummyDIBuilder)
