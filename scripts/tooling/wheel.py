"""Packs llvmlite, with refprune in it, as a self-contained wheel in dist/."""

import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from . import licences, llvmlite, venvs
from .shell import BUILD, ROOT, Failure, crate_field, output, say
from .toolchain import Toolchain

DIST = ROOT / "dist"
PACKAGE = ROOT / "python/refprune"
SMOKE_TEST = "llvmlite.tests.test_binding.TestMCJit.test_run_code"
DEFAULT = llvmlite.release_named(venvs.LLVMLITE)


def build(
    toolchain: Toolchain, release: llvmlite.Release = DEFAULT, archive: Path | None = None
) -> Path:
    """Return the wheel, having rebuilt only what was stale."""
    if os.environ.get("LLVMLITE_SHARED", "").lower() in ("true", "on", "yes", "1", "y"):
        raise Failure("this wheel links LLVM statically; for LLVMLITE_SHARED see docs/install.md")
    source = llvmlite.compile_library(release, archive, toolchain.prepare(release.llvm))
    library = source / "ffi/build/libllvmlite.so"
    python = f"cp{sys.version_info.major}{sys.version_info.minor}"
    earlier = sorted(DIST.glob(f"{release.name}+refprune*-{python}-*.whl"))
    inputs = (
        library,
        *PACKAGE.rglob("*.py"),
        ROOT / "LICENSE",
        *Path(__file__).parent.glob("*.py"),
    )
    for wheel in earlier:
        if all(wheel.stat().st_mtime > file.stat().st_mtime for file in inputs):
            return wheel

    llvmlite.check_exports(library)
    with TemporaryDirectory(dir=BUILD) as scratch:
        packed = pack(source, library, Path(scratch))
        for wheel in earlier:
            wheel.unlink()
        DIST.mkdir(exist_ok=True)
        return Path(shutil.move(packed, DIST))


def pack(source: Path, library: Path, scratch: Path) -> Path:
    tools = venvs.tools()

    def tool(*arguments: str | Path, **env: str | Path) -> None:
        path = f"{tools.bin}{os.pathsep}{os.environ['PATH']}"
        output(tools.python, "-m", *arguments, cwd=scratch, PATH=path, **env)

    def made(pattern: str) -> Path:
        (only,) = scratch.glob(pattern)
        return only

    # Only the last archive is compressed.
    say("Packing the wheel")
    settings = scratch / "setup.cfg"
    settings.write_text(
        f"[egg_info]\ntag_build = +refprune.{crate_field('version')}\n"
        "[bdist_wheel]\ncompression = stored\n"
    )
    options = ("--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir")
    tool("pip", "wheel", *options, "-w", "plain", source, DIST_EXTRA_CONFIG=settings)
    tool("auditwheel", "repair", "-z", "0", "-w", "repaired", made("plain/*.whl"))
    tool("wheel", "unpack", "-d", "unpacked", made("repaired/*.whl"))

    tree = made("unpacked/*")
    # A linker that is older than LLVM's assembler can damage the library without a word.
    output(tools.python, "-B", "-m", "unittest", SMOKE_TEST, cwd=tree)
    shutil.copytree(PACKAGE, tree / PACKAGE.name, ignore=shutil.ignore_patterns("__pycache__"))
    notices = made("unpacked/*/*.dist-info") / "licenses"
    copies = licences.collect(library, sorted(tree.glob("*.libs/*")), notices)
    metadata = notices.with_name("METADATA")
    listed = "".join(f"License-File: {copy.relative_to(notices)}\n" for copy in copies)
    metadata.write_bytes(
        metadata.read_bytes().replace(b"License-File: ", listed.encode() + b"License-File: ", 1)
    )
    tool("wheel", "pack", tree)
    return made("*.whl")
