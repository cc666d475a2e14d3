"""Packs llvmlite, with refprune in it, as a self-contained wheel in dist/."""

import os
import platform
import shutil
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from . import licences, llvmlite, metadata, venvs
from .shell import BUILD, ROOT, Failure, locked, output, say
from .toolchain import Llvm, Toolchain

DIST = ROOT / "dist"
PACKAGE = ROOT / "python/refprune"
SMOKE_TEST = "llvmlite.tests.test_binding.TestMCJit.test_run_code"
DEFAULT = llvmlite.release_named(venvs.LLVMLITE)
# llvmlite loads its library with ctypes, so one wheel serves every Python.
TAG = f"py3-none-linux_{platform.machine()}"


def build(
    toolchain: Toolchain, release: llvmlite.Release = DEFAULT, archive: Path | None = None
) -> Path:
    """Return the wheel, having rebuilt only what was stale."""
    if os.environ.get("LLVMLITE_SHARED", "").lower() in ("true", "on", "yes", "1", "y"):
        raise Failure("this wheel links LLVM statically; for LLVMLITE_SHARED see docs/install.md")
    llvm = toolchain.prepare(release.llvm)
    with locked(BUILD):
        source = llvmlite.compile_library(release, archive, llvm, toolchain)
        library = source / llvmlite.LIBRARY
        earlier = sorted(DIST.glob(f"{release.name}+refprune*.whl"))
        code = (*PACKAGE.rglob("*.py"), *Path(__file__).parent.glob("*.py"))
        inputs = (library, *code, ROOT / "LICENSE", ROOT / "README.md")
        for wheel in earlier:
            if all(wheel.stat().st_mtime > file.stat().st_mtime for file in inputs):
                return wheel

        llvmlite.check_exports(library)
        say("Packing the wheel")
        with TemporaryDirectory(dir=BUILD) as scratch:
            tree = lay_out(release, source, llvm, Path(scratch, "tree"))
            packed = pack(tree, metadata.stem(release), toolchain.python)
            for wheel in earlier:
                wheel.unlink()
            DIST.mkdir(exist_ok=True)
            return Path(shutil.move(packed, DIST))


def lay_out(release: llvmlite.Release, source: Path, llvm: Llvm, tree: Path) -> Path:
    """Put the wheel's files in `tree`."""
    for package in (source / "llvmlite", PACKAGE):
        ignore = shutil.ignore_patterns("__pycache__", "*.c")
        shutil.copytree(package, tree / package.name, ignore=ignore)
    library = Path(shutil.copy(source / llvmlite.LIBRARY, tree / "llvmlite/binding"))

    info = metadata.write(release, tree)
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: refprune\nRoot-Is-Purelib: false\nTag: {TAG}\n"
    )
    licences.write(source, library, llvm, info / "licenses")
    # auditwheel reads only the names, and fills in the hashes.
    names = [file.relative_to(tree) for file in tree.rglob("*") if file.is_file()]
    (info / "RECORD").write_text("".join(f"{name},,\n" for name in names))
    return tree


def pack(tree: Path, stem: str, python: Path) -> Path:
    """auditwheel bundles the libraries that not every system has, and chooses the manylinux tag."""
    # A linker that is older than LLVM's assembler can damage the library without a word.
    output(python, "-B", "-m", "unittest", SMOKE_TEST, cwd=tree)
    plain, repaired = tree.with_name(f"{stem}-{TAG}.whl"), tree.with_name("repaired")
    with zipfile.ZipFile(plain, "w", strict_timestamps=False) as archive:
        for file in sorted(tree.rglob("*")):
            archive.write(file, file.relative_to(tree))
    path = f"{python.parent}{os.pathsep}{os.environ['PATH']}"
    output(python, "-m", "auditwheel", "repair", "-w", repaired, plain, PATH=path)
    (wheel,) = repaired.glob("*.whl")
    return wheel
