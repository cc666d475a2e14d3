"""Runs one program on stock llvmlite and on ours, and sets the figures side by side."""

import json
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from .shell import SCRIPTS, Failure

RUNNER = SCRIPTS / "standalone/run_program.py"

Figures = dict[str, float]

ROWS: dict[str, tuple[str, Callable[[float], str]]] = {
    "seconds": ("time to run", lambda seconds: f"{1000 * seconds:,.2f} ms"),
    "compiling": ("time to compile", "{:,.2f} s".format),
    "objects": ("objects on the heap", "{:,}".format),
    "refops": ("reference count updates", "{:,}".format),
}


@dataclass(frozen=True)
class Trial:
    program: Path
    environment: Mapping[str, str]

    def compare(self, stock: Path, ours: Path) -> str:
        """The table, given each side's Python. Only the first run shows the program's output."""
        after = self.run(ours, "time", is_shown=True) | self.run(ours, "count")
        try:
            before = self.run(stock, "time") | self.run(stock, "count")
        except Failure as failure:
            print(f"It fails on stock llvmlite ({failure}), in {stock}", flush=True)
            before = {}
        return table(before, after)

    def run(self, python: Path, kind: str, is_shown: bool = False) -> Figures:
        environment = dict(self.environment)
        if not is_shown:
            # Or this run would overwrite the report that the user asked for.
            environment.pop("REFPRUNE_EXPLAIN", None)
        with TemporaryDirectory() as scratch:
            report = Path(scratch, "report.json")
            done = subprocess.run(
                [python, RUNNER, kind, self.program, report],
                env=environment | {"NUMBA_CACHE_DIR": scratch},
                stdin=None if is_shown else subprocess.DEVNULL,
                capture_output=not is_shown,
            )
            if status := done.returncode:
                sys.stderr.buffer.write(done.stderr or b"")
                sys.stderr.flush()
                raise Failure(signal.strsignal(-status) if status < 0 else f"exit status {status}")
            return json.loads(report.read_text()) if report.exists() else {}


def table(stock: Figures, ours: Figures) -> str:
    lines = [f"{'':24}{'stock':>16}{'refprune':>16}"]
    for key, (label, show) in ROWS.items():
        cells = (show(side[key]) if key in side else "-" for side in (stock, ours))
        lines.append(f"{label:24}" + "".join(f"{cell:>16}" for cell in cells))
    if stock.get("refops") == 0:
        lines.append("Numba ran no code that counts references, so there is nothing to gain.")
    elif stock.get("seconds") and ours.get("seconds"):
        lines[1] += f"    {stock['seconds'] / ours['seconds']:.1f} times as fast"
    return "\n".join(lines)
