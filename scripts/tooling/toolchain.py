"""Finds LLVM, CMake and Rust, and installs those that are missing."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import venvs
from .shell import BUILD, SCRIPTS, Failure, crate_field, holds, output, run, say

CONDA = BUILD / "conda"
RATTLER = "py-rattler>=0.30,<0.31"
# LLVM's CMake files look for these, but Debian's llvm-N-dev does not depend on them.
DEBIAN_LLVM_LIBRARIES = (
    "libzstd-dev zlib1g-dev libxml2-dev libedit-dev libcurl4-openssl-dev".split()
)


@dataclass(frozen=True)
class Program:
    command: str
    debian: str | None
    conda: str | None
    oldest: str = ""


COMPILER = Program("c++", "g++", None)
MAKE = Program("make", "make", "make")
CMAKE = Program("cmake", "cmake", "cmake", "3.21")
# Debian's Rust is too old.
CARGO = Program("cargo", None, "rust", crate_field("rust-version"))
GIT = Program("git", "git", "git")
PKG_CONFIG = Program("pkg-config", "pkg-config", "pkg-config")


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


class Toolchain:
    """Puts what it finds or installs in this process's PATH and LLVM_CONFIG."""

    def __init__(self, may_install: bool) -> None:
        self.may_install = may_install
        self.can_use_apt = os.geteuid() == 0 and shutil.which("apt-get") is not None
        self.apt_is_updated = False

    def prepare(self, llvm_major: int) -> Path:
        """Make ready all that a build needs, and return llvm-config."""
        llvm_config = self.llvm(llvm_major)
        os.environ["LLVM_CONFIG"] = str(llvm_config)
        self.need(COMPILER, MAKE, CMAKE, CARGO)
        return llvm_config

    def need(self, *programs: Program) -> None:
        for program in programs:
            self.find_or_install(program)

    def find_or_install(self, program: Program) -> None:
        def usable(command: str | Path) -> bool:
            version = version_of(command)
            return bool(version) and version >= parse_version(program.oldest)

        if usable(program.command):
            return
        local = CONDA / program.command / "bin"
        for directory in (Path.home() / ".cargo/bin", local):
            if usable(directory / program.command):
                break
        else:
            what = program.command + (f" {program.oldest} or later" if program.oldest else "")
            self.check_permission(what)
            if program.debian and self.apt(program.debian) and usable(program.command):
                return
            if not program.conda:
                raise Failure(f"there is no {what}: install your system's {program.debian}")
            floor = f">={program.oldest}" if program.oldest else ""
            self.conda(local.parent, program.conda + floor)
        os.environ["PATH"] = f"{directory}{os.pathsep}{os.environ['PATH']}"

    def llvm(self, major: int) -> Path:
        if given := os.environ.get("LLVM_CONFIG", "").strip():
            return self.check_llvm(given, major)
        prefix = CONDA / f"llvm{major}"
        specs = (f"llvmdev={major}", "zlib")
        debian = f"llvm-{major}-dev"
        for name in (f"llvm-config-{major}", "llvm-config"):
            if version_of(name)[:1] == (major,) and has_headers(name):
                found = self.check_llvm(name, major)
                if self.may_install and found.is_relative_to(f"/usr/lib/llvm-{major}"):
                    self.apt(*DEBIAN_LLVM_LIBRARIES)
                return found
        if not holds(prefix / "specs.stamp", f"{prefix} {specs}"):
            self.check_permission(f"LLVM {major} (LLVM_CONFIG names its llvm-config)")
            if self.apt(debian, *DEBIAN_LLVM_LIBRARIES):
                return self.check_llvm(f"/usr/bin/llvm-config-{major}", major)
            self.conda(prefix, *specs)
            (prefix / "specs.stamp").write_text(f"{prefix} {specs}")
        return self.check_llvm(str(prefix / "bin/llvm-config"), major)

    @staticmethod
    def check_llvm(given: str, major: int) -> Path:
        found = shutil.which(os.path.expanduser(given))
        if not found or not (version := version_of(found)):
            raise Failure(f"LLVM_CONFIG must name an llvm-config program, and {given} is not one")
        if version[0] != major:
            raise Failure(f"{given} is LLVM {version[0]}, but this llvmlite needs LLVM {major}")
        found = os.path.realpath(found)
        if not has_headers(found):
            raise Failure(f"{given} has no development files: install llvm-{major}-dev")
        return Path(found)

    def check_permission(self, what: str) -> None:
        if not self.may_install:
            raise Failure(f"there is no {what}, and --no-install forbids installing it")

    def apt(self, *packages: str) -> bool:
        """Install the missing ones of these Debian packages; False if that is not possible."""
        if not self.can_use_apt:
            return False
        states = output("dpkg-query", "-W", "-f", "${Package} ${db:Status-Status}\n").splitlines()
        missing = [name for name in packages if f"{name} installed" not in states]
        if not missing:
            return True
        if not self.apt_is_updated:
            say(f"Looking for Debian's {', '.join(missing)}")
            run("apt-get", "update", "-qq")
            self.apt_is_updated = True
        if not all(output("apt-cache", "search", "-n", f"^{re.escape(p)}$") for p in missing):
            return False
        say(f"Installing Debian's {', '.join(missing)} (--no-install forbids this)")
        run("apt-get", "install", "-y", "-q", *missing, DEBIAN_FRONTEND="noninteractive")
        return True

    @staticmethod
    def conda(prefix: Path, *specs: str) -> None:
        tools = venvs.tools()
        tools.install("py-rattler", RATTLER, RATTLER)
        say(f"Installing conda-forge's {', '.join(specs)} in {prefix} (--no-install forbids this)")
        # conda writes the prefix into files, so one that has moved cannot be mended.
        shutil.rmtree(prefix, ignore_errors=True)
        run(tools.python, SCRIPTS / "standalone/conda_install.py", prefix, *specs)
