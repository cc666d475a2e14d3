"""What the wheel says about itself. None of it needs a build, so any system can lock a project."""

from pathlib import Path

from .llvmlite import Release
from .shell import ROOT, crate_field

# llvmlite and refprune; LLVM; Rust's library and our crates; zstd; GCC's C++ library.
LICENCES = (
    "BSD-2-Clause",
    "Apache-2.0 WITH LLVM-exception",
    "MIT",
    "Unicode-3.0",
    "BSD-3-Clause",
    "GPL-3.0-or-later WITH GCC-exception-3.1",
)
LICENCE_FILES = ("LICENSE", "LICENSE.thirdparty", "refprune/LICENSE", "refprune/LICENSE.thirdparty")
ENTRY_POINTS = "[numba_extensions]\ninit = refprune._startup:start\n"


def version(release: Release) -> str:
    return f"{release.version}+refprune.{crate_field('version')}"


def stem(release: Release) -> str:
    """How the names of the wheel, the source archive and the .dist-info folder begin."""
    return f"llvmlite-{version(release)}"


def text(release: Release) -> str:
    fields = [
        "Metadata-Version: 2.4",
        "Name: llvmlite",
        f"Version: {version(release)}",
        "Summary: llvmlite with refprune, which makes Numba's memory management cheaper",
        "Requires-Python: >=3.10",
        f"License-Expression: {' AND '.join(LICENCES)}",
        *(f"License-File: {name}" for name in LICENCE_FILES),
        "Description-Content-Type: text/markdown",
    ]
    return "\n".join([*fields, "", (ROOT / "README.md").read_text(encoding="utf-8")])


def write(release: Release, directory: Path) -> Path:
    """Make the .dist-info folder in `directory`."""
    info = directory / f"{stem(release)}.dist-info"
    info.mkdir(exist_ok=True)
    (info / "METADATA").write_text(text(release), encoding="utf-8")
    (info / "entry_points.txt").write_text(ENTRY_POINTS, encoding="utf-8")
    return info
