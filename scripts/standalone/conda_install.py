"""Usage: conda_install.py PREFIX SPEC...  Installs conda-forge packages, with no conda."""

import asyncio
import os
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve


async def create(prefix: Path, specs: list[str]) -> None:
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, cache_dir=prefix.parent / "packages")


if __name__ == "__main__":
    try:
        asyncio.run(create(Path(sys.argv[1]), sys.argv[2:]))
    except Exception as error:  # rattler's errors share no base class
        sys.exit(f"conda-forge: {error}")
    # One of rattler's threads may still take the GIL, which aborts a Python that is shutting down.
    os._exit(0)
