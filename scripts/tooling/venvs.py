"""The virtual environments: ours, the stock one to compare with, and one for build tools."""

import os
import sys
from pathlib import Path

from .shell import BUILD, ROOT, SCRIPTS, Word, holds, run, say

NUMBA = "0.68.1"
LLVMLITE = "0.50.0"


class Venv:
    """A virtual environment that remembers what it has installed, and so runs pip only once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.bin = path / "bin"
        self.python = self.bin / "python"
        # An environment survives neither a move nor a change of Python.
        origin = f"{path} {sys.version}"
        if not (self.python.exists() and holds(path / "origin.stamp", origin)):
            say(f"Creating {path.relative_to(ROOT)}")
            run(sys.executable, "-m", "venv", "--upgrade" if path.exists() else "--clear", path)
            for stamp in path.glob("*.stamp"):
                stamp.unlink()
            (path / "origin.stamp").write_text(origin)

    def install(self, name: str, inputs: str, *arguments: Word) -> None:
        stamp = self.path / f"{name.replace('/', '-')}.stamp"
        if not holds(stamp, inputs):
            say(f"Installing {name} into {self.path.relative_to(ROOT)}")
            run(
                self.python,
                "-m",
                "pip",
                "install",
                "--quiet",
                *arguments,
                PIP_DISABLE_PIP_VERSION_CHECK="1",
            )
            stamp.write_text(inputs)

    def require(self, requirements: Path) -> None:
        self.install(
            str(requirements.relative_to(ROOT)), requirements.read_text(), "-r", requirements
        )

    def use_ours(self, wheel: Path, numba: str) -> None:
        # The user may have put stock back since the last run.
        if not any(self.path.glob("lib/*/site-packages/llvmlite-*+refprune*")):
            (self.path / "llvmlite.stamp").unlink(missing_ok=True)
        built = f"{wheel.name} {wheel.stat().st_mtime_ns}"
        self.install("llvmlite", built, "--force-reinstall", "--no-deps", wheel)
        self.install("numba", numba, f"numba=={numba}")

    def use_stock(self, llvmlite: str, numba: str) -> None:
        self.install("numba", f"{numba} {llvmlite}", f"numba=={numba}", f"llvmlite==={llvmlite}")


def tools() -> Venv:
    venv = Venv(BUILD / "tools")
    venv.require(SCRIPTS / "requirements.txt")
    return venv


def ours(wheel: Path) -> Venv:
    venv = Venv(ROOT / ".venv")
    venv.use_ours(wheel, NUMBA)
    return venv


def stock() -> Venv:
    """Numba on PyPI's llvmlite. Tests and benchmarks find it in REFPRUNE_STOCK_PYTHON."""
    venv = Venv(BUILD / "stock")
    venv.use_stock(LLVMLITE, NUMBA)
    os.environ.setdefault("REFPRUNE_STOCK_PYTHON", str(venv.python))
    return venv
