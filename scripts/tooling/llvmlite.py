"""llvmlite's releases: fetching one, and compiling its library with refprune swapped in."""

import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import venvs
from .shell import BUILD, ROOT, Failure, holds, jobs, output, run, say
from .toolchain import Llvm, Toolchain

LIBRARY = "ffi/build/libllvmlite.so"
EXPORTS = (
    "LLVMPY_AddRefPrunePass_module",
    "LLVMPY_AddRefPrunePass_function",
    "LLVMPY_DumpRefPruneStats",
    "LLVMPY_GetProcessTriple",
    "refprune_version",
    "refprune_mode",
)


@dataclass(frozen=True)
class Release:
    version: str
    llvm: int
    sha256: str
    numba: str
    """The newest Numba that accepts it."""

    @property
    def name(self) -> str:
        return f"llvmlite-{self.version}"


RELEASES = (
    Release(
        "0.46.0", 20, "227c9fd6d09dce2783c18b754b7cd9d9b3b3515210c46acc2d3c5badd9870ceb", "0.64.0"
    ),
    Release(
        "0.47.0", 20, "62031ce968ec74e95092184d4b0e857e444f8fdff0b8f9213707699570c33ccc", "0.65.1"
    ),
    Release(
        "0.48.0", 22, "543b19f9ef8f3c7c60d1468191e4ee1b1537bf9f8a3d56f64c0ddd98de92edd2", "0.66.0"
    ),
    Release(
        "0.49.0", 22, "00f16db782f4a13c78c5804aedc434e46794a77e89999a168f9401106270e50a", "0.67.0"
    ),
    Release(
        "0.50.0",
        22,
        "f2a2cd6ec9ffcc1b7147dea0d7a49efebf17a2b434e0c2844fe175999d571eb4",
        venvs.NUMBA,
    ),
)


def release_named(version: str) -> Release:
    wanted = version.strip().lower().removeprefix("v")
    for release in RELEASES:
        if release.version in (wanted, f"{wanted}.0"):
            return release
    known = ", ".join(release.version for release in RELEASES)
    raise Failure(f"llvmlite {version} is not supported; these are: {known}")


def release_in(archive: Path) -> Release:
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    for release in RELEASES:
        if release.sha256 == digest:
            return release
    raise Failure(
        f"{archive} is not PyPI's source of a supported llvmlite: its SHA-256 is {digest}"
    )


def fetch(release: Release, python: Path | None = None) -> Path:
    """The release's source archive. pip checks the hash before it runs anything in it."""
    archive = BUILD / f"{release.name}.tar.gz"
    if not archive.exists():
        python = python or venvs.tools().python
        say(f"Fetching the source of {release.name}")
        pinned = BUILD / f"{release.name}.txt"
        pinned.write_text(f"llvmlite=={release.version} --hash=sha256:{release.sha256}\n")
        options = ("--quiet", "--no-deps", "--no-binary", ":all:", "--no-build-isolation")
        # The user's constraints are about what they install, and may well name our own version.
        run(
            python,
            "-m",
            "pip",
            "download",
            *options,
            "-r",
            pinned,
            "-d",
            BUILD,
            PIP_CONSTRAINT=os.devnull,
        )
        pinned.unlink()
    if release_in(archive) != release:
        raise Failure(f"{archive} is not {release.name}: delete it")
    return archive


def compile_library(
    release: Release, archive: Path | None, llvm: Llvm, toolchain: Toolchain
) -> Path:
    """Bring LIBRARY up to date in llvmlite's source tree, and return the tree."""
    source = BUILD / release.name
    build = source / "ffi/build"
    options = [
        f"-DCMAKE_PROJECT_llvmlite_ffi_INCLUDE={ROOT / 'cmake/llvmlite.cmake'}",
        f"-DREFPRUNE_CARGO_TARGET_DIR={cargo_directory(release)}",
        f"-DLLVM_DIR={output(llvm.config, '--cmakedir')}",
        f"-DCMAKE_PREFIX_PATH={output(llvm.config, '--prefix')}",
        f"-DLLVMLITE_LTO={os.environ.get('LLVMLITE_LTO') or 'OFF'}",
        # Hidden inside the library, so that whichever libstdc++ the process has does not matter.
        f"-DLLVMLITE_CXX_STATIC_LINK={'ON' if llvm.is_portable else 'OFF'}",
        "-DCMAKE_BUILD_TYPE=Release",
        "-DCMAKE_CXX_FLAGS_RELEASE=-O2 -Wno-deprecated-declarations",
        "-DCMAKE_TARGET_MESSAGES=OFF",
    ]
    inputs = repr([options, os.environ.get("CXX"), *map(shutil.which, ("cmake", "cargo", "make"))])
    stamp = source / "configured.stamp"
    if not holds(stamp, inputs):
        archive = archive or fetch(release, toolchain.python)
        say(f"Configuring {release.name} with {llvm.config}")
        shutil.rmtree(source, ignore_errors=True)
        run("tar", "-xf", archive.resolve(), "--no-same-owner", "-C", BUILD)
        output("cmake", "-G", "Unix Makefiles", "-S", source / "ffi", "-B", build, *options)
        stamp.write_text(inputs)
        say("Compiling refprune and llvmlite: a few minutes, this first time")
    run("cmake", "--build", build, "--parallel", jobs())
    return source


def cargo_directory(release: Release) -> Path:
    """Shared by every CMake build for one LLVM. `cargo test` has other flags, so it has its own."""
    return BUILD / f"cargo-llvm{release.llvm}"


def check_exports(library: Path) -> None:
    """A link that drops our symbols still succeeds, so look."""
    listing = output("nm", "--dynamic", "--defined-only", "--portability", library)
    found = {line.split()[0] for line in listing.splitlines()}
    if missing := set(EXPORTS) - found:
        raise Failure(f"{library} does not export {', '.join(sorted(missing))}")
    if leaked := {name for name in found if not name.startswith(("LLVMPY_", "refprune_"))}:
        raise Failure(f"{library} exports {len(leaked)} foreign symbols, such as {min(leaked)}")
