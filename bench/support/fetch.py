"""What the benchmarks get from PyPI into build/, by way of the scripts' own tooling."""

import os
import shutil
import sys
from collections.abc import Collection
from pathlib import Path

from support.sides import BENCH, BUILD, CXX_LLVMLITE, ROOT

sys.path.append(str(ROOT / "scripts"))

from tooling import llvmlite, shell, venvs


def pip(*arguments: str | Path) -> None:
    shell.run(sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet", *arguments)


def unpack(archive: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    shell.run("tar", "-xf", archive, "--no-same-owner", "--strip-components=1", "-C", folder)


def cxx_if_among(sides: Collection[str]) -> None:
    """Build the `cxx` side: unchanged llvmlite, with the compiler, flags and LLVM that ours has."""
    if "cxx" not in sides:
        return
    llvm_config = os.environ.get("LLVM_CONFIG", "llvm-config-22")
    options = [
        f"-DLLVM_DIR={shell.output(llvm_config, '--cmakedir')}",
        f"-DCMAKE_PREFIX_PATH={shell.output(llvm_config, '--prefix')}",
        "-DLLVMLITE_LTO=OFF",
        "-DLLVMLITE_CXX_STATIC_LINK=ON",
        "-DCMAKE_BUILD_TYPE=Release",
        "-DCMAKE_CXX_FLAGS_RELEASE=-O2",
    ]
    stamp, inputs = CXX_LLVMLITE / "built.stamp", repr([venvs.LLVMLITE, options])
    if shell.holds(stamp, inputs):
        return
    shell.say("Building llvmlite with its C++ pass at -O2: a minute or two, this first time")
    unpack(llvmlite.fetch(llvmlite.release_named(venvs.LLVMLITE)), CXX_LLVMLITE)
    build = CXX_LLVMLITE / "ffi/build"
    shell.output("cmake", "-S", build.parent, "-B", build, *options)
    shell.output("cmake", "--build", build, "--parallel", shell.jobs())
    shutil.move(build / "libllvmlite.so", CXX_LLVMLITE / "llvmlite/binding")
    stamp.write_text(inputs)


def pinned_packages(requirements: Path, folder: Path) -> Path:
    """`folder`, once it holds just the packages that `requirements` lists."""
    stamp, inputs = folder / "installed.stamp", sys.version + requirements.read_text()
    if not shell.holds(stamp, inputs):
        shell.say(f"Installing {requirements.relative_to(ROOT)} into {folder.relative_to(ROOT)}")
        shutil.rmtree(folder, ignore_errors=True)
        pip("install", "--no-deps", "--target", folder, "-r", requirements)
        stamp.write_text(inputs)
    return folder


def libraries() -> Path:
    """The folder of pinned libraries, which every side has on its path."""
    return pinned_packages(BENCH / "libraries/requirements.txt", BUILD / "libraries")


def pythran() -> Path:
    return pinned_packages(BENCH / "pythran-requirements.txt", BUILD / "pythran")


def library_source(name: str) -> Path:
    """The unpacked source distribution of one of the pinned libraries."""
    (installed,) = libraries().glob(f"{name}-*.dist-info")
    folder = BUILD / "library-sources" / installed.stem
    if not shell.holds(folder / "unpacked.stamp", ""):
        shell.say(f"Fetching the source of {installed.stem}")
        pinned = installed.stem.replace("-", "==")
        pip("download", "--no-deps", "--no-binary", name, "-d", folder.parent, pinned)
        (archive,) = folder.parent.glob(f"{installed.stem.replace('_', '?')}.tar.gz")
        unpack(archive, folder)
        (folder / "unpacked.stamp").write_text("")
    return folder
