"""conda-forge's packages, installed with no conda into a cache folder that checkouts share."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from .shell import SCRIPTS, Failure, holds, locked, run, say

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "refprune"


@dataclass(frozen=True)
class Prefix:
    name: str
    packages: tuple[str, ...]

    @property
    def path(self) -> Path:
        return CACHE / self.name

    @property
    def bin(self) -> Path:
        return self.path / "bin"

    @property
    def origin(self) -> str:
        # conda writes the prefix into files, so one that has moved cannot be mended.
        return f"{self.path} {self.packages}"

    def is_installed(self) -> bool:
        return holds(self.path / "origin.stamp", self.origin)

    def install(self, python: Path) -> None:
        if any(character.isspace() for character in str(CACHE)):
            raise Failure(
                f"GCC cannot live in {str(CACHE)!r}: set XDG_CACHE_HOME to a path with no space"
            )
        with locked(CACHE):
            if self.is_installed():
                return
            say(f"Installing conda-forge's {', '.join(self.packages)} in {self.path}")
            shutil.rmtree(self.path, ignore_errors=True)
            run(python, SCRIPTS / "standalone/conda_install.py", self.path, *self.packages)
            (self.path / "origin.stamp").write_text(self.origin)
