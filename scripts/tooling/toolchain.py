"""Provides LLVM, the compilers, CMake and Rust, without touching the system.

LLVM, GCC and an old glibc's headers come from conda-forge as one set, since only together do they
give a wheel for old systems. LLVM_CONFIG replaces the set by the machine's own tools.
"""

import os
import platform
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import conda, venvs
from .shell import Failure, crate_field, output

# LLVM's archives need the C++ library of the GCC that compiled them, so the two move together.
LLVM_VERSIONS = {20: "20.1.8", 22: "22.1.2"}
GCC = 14
GLIBC = "2.17"
# These would point our compilers at another system's headers and libraries.
FOREIGN_FLAGS = ("CFLAGS", "CPPFLAGS", "CXXFLAGS", "LDFLAGS", "CMAKE_PREFIX_PATH")


@dataclass(frozen=True)
class Program:
    command: str
    package: str
    oldest: str = ""


MAKE = Program("make", "make")
CMAKE = Program("cmake", "cmake", "3.21")
CARGO = Program("cargo", "rust", crate_field("rust-version"))
GIT = Program("git", "git")
PKG_CONFIG = Program("pkg-config", "pkg-config")


@dataclass(frozen=True)
class Llvm:
    config: Path
    is_portable: bool
    """Whether it is conda-forge's, with its compilers."""


def version_of(command: str | Path) -> tuple[int, ...]:
    """The version that a program reports, or () if it does not run."""
    try:
        done = subprocess.run([command, "--version"], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ()
    return parse_version(done.stdout)


def parse_version(text: str) -> tuple[int, ...]:
    found = re.search(r"\d+(\.\d+)+", text)
    return tuple(map(int, found[0].split("."))) if found else ()


def has_headers(llvm_config: str) -> bool:
    return Path(output(llvm_config, "--cmakedir"), "LLVMConfig.cmake").is_file()


def checked(given: str, major: int) -> Path:
    found = shutil.which(os.path.expanduser(given))
    if not found or not (version := version_of(found)):
        raise Failure(f"LLVM_CONFIG must name an llvm-config program, and {given} is not one")
    if version[0] != major:
        raise Failure(f"{given} is LLVM {version[0]}, but this llvmlite needs LLVM {major}")
    if not has_headers(found):
        raise Failure(f"{given} has no development files: install llvm-{major}-dev")
    return Path(found).resolve()


def portable_set(major: int) -> conda.Prefix:
    system = {"x86_64": "64"}.get(platform.machine(), platform.machine())
    compilers = (f"gxx={GCC}", "binutils", f"sysroot_linux-{system}={GLIBC}")
    return conda.Prefix(f"llvm{major}", (f"llvmdev={LLVM_VERSIONS[major]}", "zlib", *compilers))


def put_first_on_path(directory: Path) -> None:
    rest = [each for each in os.get_exec_path() if each != str(directory)]
    os.environ["PATH"] = os.pathsep.join([str(directory), *rest])


class Toolchain:
    """Puts what it finds or installs in this process's PATH, LLVM_CONFIG, CC and CXX."""

    def __init__(self, may_install: bool, python: Path | None = None) -> None:
        """`python` has scripts/requirements.txt already; by default build/tools is made for it."""
        self.may_install = may_install
        self.given_python = python
        self.given_llvm = os.environ.get("LLVM_CONFIG", "").strip()

    @property
    def python(self) -> Path:
        return self.given_python or venvs.tools().python

    def prepare(self, llvm_major: int) -> Llvm:
        """Make ready all that a build needs."""
        llvm = self.llvm(llvm_major)
        os.environ["LLVM_CONFIG"] = str(llvm.config)
        if llvm.is_portable:
            tools = llvm.config.parent
            put_first_on_path(tools)
            os.environ.update(CC=str(tools / "cc"), CXX=str(tools / "c++"))
            for name in FOREIGN_FLAGS:
                os.environ.pop(name, None)
        elif not os.environ.get("CXX") and not shutil.which("c++"):
            raise Failure(f"there is no C++ compiler to go with {llvm.config}: install g++")
        self.need(MAKE, CMAKE, CARGO)
        return llvm

    def llvm(self, major: int) -> Llvm:
        prefix = portable_set(major)
        portable = (prefix.bin / "llvm-config").resolve()
        if self.given_llvm:
            given = checked(self.given_llvm, major)
            return Llvm(given, is_portable=given == portable)
        if not self.may_install and not prefix.is_installed():
            for name in (f"llvm-config-{major}", "llvm-config"):
                if version_of(name)[:1] == (major,) and has_headers(name):
                    return Llvm(checked(name, major), is_portable=False)
        self.install(prefix, f"LLVM {major} (LLVM_CONFIG names its llvm-config)")
        return Llvm(portable, is_portable=True)

    def need(self, *programs: Program) -> None:
        for program in programs:
            self.find_or_install(program)

    def find_or_install(self, program: Program) -> None:
        def usable(command: str | Path) -> bool:
            version = version_of(command)
            return bool(version) and version >= parse_version(program.oldest)

        if usable(program.command):
            return
        cargo_home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
        if usable(cargo_home / "bin" / program.command):
            put_first_on_path(cargo_home / "bin")
            return
        floor = f">={program.oldest}" if program.oldest else ""
        prefix = conda.Prefix(program.command, (program.package + floor,))
        self.install(prefix, program.command + floor)
        put_first_on_path(prefix.bin)
        if program == CARGO and not cargo_home.exists():
            os.environ["CARGO_HOME"] = str(conda.CACHE / "crates")

    def install(self, prefix: conda.Prefix, what: str) -> None:
        if prefix.is_installed():
            return
        if not self.may_install:
            raise Failure(f"there is no {what}, and --no-install forbids installing it")
        prefix.install(self.python)
