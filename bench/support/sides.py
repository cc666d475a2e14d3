"""The builds of the pass that are compared, and how to start Python on each."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parents[1]
ROOT = BENCH.parent
BUILD = ROOT / "build"
CXX_LLVMLITE = BUILD / "llvmlite-cxx"
MODES = ("upstream", "classic", "flow")
# glibc overwrites each block that is freed, so that a late read cannot be right by luck.
POISONED_HEAP = {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}


@dataclass(frozen=True)
class Side:
    """One of our modes; `stock` or `floor`, on PyPI's wheel; or `cxx`, the C++ built at -O2.

    A mode may be followed by passes to leave out, as in `flow-inline-lend`.
    """

    name: str

    @property
    def mode(self) -> str:
        """Empty for a side that is not ours."""
        first = self.name.partition("-")[0]
        return first if first in MODES else ""

    @property
    def python(self) -> str:
        if self.mode:
            return sys.executable
        stock = Path(os.environ.get("REFPRUNE_STOCK_PYTHON", BUILD / "stock/bin/python"))
        if not stock.is_file():
            sys.exit(f"no stock interpreter at {stock}: use scripts/bench or scripts/test")
        return str(stock.absolute())

    def environment(self, cache: str | Path, *paths: Path) -> dict[str, str]:
        """Numba's cache does not know who pruned it, so each process is given its own."""
        search = [BENCH, *paths, *([CXX_LLVMLITE] if self.name == "cxx" else [])]
        # This process may have found our llvmlite on its path, and stock must not.
        inherited = os.environ.get("PYTHONPATH", "").split(os.pathsep) if self.mode else []
        skipped = ",".join(self.name.split("-")[1:])
        return os.environ | {
            **({"REFPRUNE_SKIP": skipped} if skipped else {}),
            "REFPRUNE_MODE": self.mode,
            "NUMBA_CACHE_DIR": str(cache),
            "PYTHONPATH": os.pathsep.join([*map(str, search), *filter(None, inherited)]),
            "PYTHONHASHSEED": "0",
            "OPENBLAS_NUM_THREADS": "1",
            # A thread that spins while it waits would count as work.
            "OMP_WAIT_POLICY": "passive",
        }


STOCK = Side("stock")


def warnings_in(output: str) -> list[str]:
    """The lines that refprune printed. Any of them fails a test or a benchmark."""
    return [line for line in output.splitlines() if line.startswith("refprune: ")]


def stay_on_one_core() -> None:
    """Pin this process and those that it starts: the cores of a shared machine differ in speed."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
