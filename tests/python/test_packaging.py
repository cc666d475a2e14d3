"""Every route by which a C or CMake project takes refprune, each ending in a program that runs."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts"))

from tooling import llvmlite, shell, venvs, wheel
from tooling.shell import output

EXAMPLE = ROOT / "examples/c"
INPUT = ROOT / "ffi-tests/one_of_each.ll"
VERSION = shell.crate_field("version")
# With the wheel's cargo directory, no route compiles the crate again.
SHARED_CARGO = f"-DREFPRUNE_CARGO_TARGET_DIR={llvmlite.cargo_directory(wheel.DEFAULT)}"


def llvm(flag):
    return output(os.environ.get("LLVM_CONFIG", "llvm-config-22"), flag)


def configure(source, build, *options):
    output("cmake", "-S", source, "-B", build, *options)


def make(build):
    output("cmake", "--build", build, "--parallel", shell.jobs())


def assert_prunes(program, linked_shared, **env):
    done = subprocess.run([program, INPUT], env=env, capture_output=True, text=True)
    assert done.stderr == f"refprune {VERSION} removed 11 refops\n"
    assert done.stdout.count("call void @NRT_") == 1
    assert ("[librefprune.so.0]" in output("readelf", "-d", program)) == linked_shared


def assert_both_prune(build):
    make(build)
    assert_prunes(build / "prune", linked_shared=True)
    assert_prunes(build / "prune-static", linked_shared=False)


def example_with(directory, instead_of_find_package):
    source = shutil.copytree(EXAMPLE, directory / "consumer")
    lists = source / "CMakeLists.txt"
    before, after = lists.read_text().split("find_package(refprune REQUIRED)")
    lists.write_text(before + instead_of_find_package + after)
    return source


@pytest.fixture(scope="module")
def delivered(tmp_path_factory):
    """An installation that has been moved, and cpack's archive. Their build tree is gone."""
    work = tmp_path_factory.mktemp("delivered")
    build = work / "build"
    configure(ROOT, build, SHARED_CARGO, "-DBUILD_TESTING=OFF", "-DCMAKE_INSTALL_LIBDIR=lib")
    make(build)
    output("cmake", "--install", build, "--prefix", work / "first")
    output("cpack", "-B", work / "packages", cwd=build)
    shutil.rmtree(build)
    (work / "first").rename(work / "moved prefix")
    return work


@pytest.fixture
def prefix(delivered):
    return delivered / "moved prefix"


def test_find_package(prefix, tmp_path):
    configure(EXAMPLE, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert_both_prune(tmp_path)


def test_find_package_refuses_another_llvm(prefix, tmp_path, capsys):
    other = tmp_path / "llvm-config"
    other.write_text("#!/bin/sh\necho 20.1.8\n")
    other.chmod(0o755)
    with pytest.raises(shell.Failure):
        configure(EXAMPLE, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DLLVM_CONFIG={other}")
    assert "refprune needs LLVM 22" in " ".join(capsys.readouterr().err.split())


def test_cpack(delivered, tmp_path):
    (archive,) = delivered.glob("packages/*.tar.gz")
    output("tar", "-xf", archive, "--strip-components=1", "-C", tmp_path)
    configure(EXAMPLE, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={tmp_path}")
    assert_both_prune(tmp_path / "build")


@pytest.mark.parametrize("shared", [True, False])
def test_pkg_config(prefix, tmp_path, shared):
    query = ["--cflags", "--libs", *([] if shared else ["--static"])]
    flags = output("pkg-config", *query, "refprune", PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    if not shared:
        flags = flags.replace("-lrefprune", "-l:librefprune.a")
    output("cc", "-Wall", "-Werror", EXAMPLE / "prune.c", *shlex.split(flags), cwd=tmp_path)
    path = f"{prefix / 'lib'}:{llvm('--libdir')}"
    assert_prunes(tmp_path / "a.out", shared, LD_LIBRARY_PATH=path)


def test_plugin(prefix):
    plugin = f"-load-pass-plugin={prefix / 'lib/librefprune.so'}"
    ir = output(Path(llvm("--bindir"), "opt"), plugin, "-passes=refprune", "-S", INPUT)
    assert ir.count("call void @NRT_") == 1


def test_add_subdirectory(tmp_path):
    source = example_with(tmp_path, f'add_subdirectory("{ROOT}" refprune)')
    configure(source, tmp_path / "build", SHARED_CARGO)
    assert_both_prune(tmp_path / "build")


def test_cargo_s_own_variable_chooses_its_directory(tmp_path):
    command = ["cmake", "-LA", "-S", ROOT, "-B", tmp_path, "-DBUILD_TESTING=OFF"]
    listing = output(*command, CARGO_TARGET_DIR=tmp_path / "mine").splitlines()
    assert f"REFPRUNE_CARGO_TARGET_DIR:PATH={tmp_path / 'mine'}" in listing


def test_fetch_content(tmp_path):
    # The files as they are now, committed or not: they share a cargo directory with the checkout.
    origin = tmp_path / "origin.git"
    output("git", "init", "--bare", "--initial-branch=main", origin)
    git = ["git", f"--git-dir={origin}", f"--work-tree={ROOT}"]
    output(*git, "add", "--all")
    output(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "--message=snapshot")
    source = example_with(
        tmp_path,
        "include(FetchContent)\n"
        f"FetchContent_Declare(refprune GIT_REPOSITORY {origin.as_uri()} GIT_TAG main)\n"
        "FetchContent_MakeAvailable(refprune)",
    )
    build = tmp_path / "build"
    configure(source, build, SHARED_CARGO)
    # cargo judges freshness by the time stamps of files and folders.
    for name in output(*git, "ls-tree", "-rtz", "--name-only", "main").strip("\0").split("\0"):
        shutil.copystat(ROOT / name, build / "_deps/refprune-src" / name)
    assert_both_prune(build)


def borrow_the_wheel_s_objects(source):
    """All but the two that LLVMLITE_SHARED and our llvmlite.cmake have a say in."""
    objects = "ffi/build/CMakeFiles/llvmlite.dir"
    for file in (shell.BUILD / wheel.DEFAULT.name / objects).glob("*.cpp.o"):
        if file.name not in ("config.cpp.o", "targets.cpp.o"):
            shutil.copy(file, source / objects)


def test_llvmlite_with_shared_llvm(prefix, tmp_path):
    output("tar", "-xf", llvmlite.fetch(wheel.DEFAULT), "-C", tmp_path)
    source = tmp_path / wheel.DEFAULT.name
    configure(
        source / "ffi",
        source / "ffi/build",
        f"-DCMAKE_PROJECT_llvmlite_ffi_INCLUDE={prefix / 'lib/cmake/refprune/llvmlite.cmake'}",
        f"-DCMAKE_PREFIX_PATH={llvm('--prefix')}",
        "-DLLVMLITE_SHARED=ON",
        "-DLLVMLITE_LTO=OFF",
    )
    borrow_the_wheel_s_objects(source)
    make(source / "ffi/build")
    site = tmp_path / "site"
    pip = [venvs.tools().python, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    output(*pip, "--target", site, source)

    def python(*arguments):
        # A shared LLVM needs its own libstdc++, and NumPy would load the system's first.
        paths = {"PYTHONPATH": site, "LD_LIBRARY_PATH": llvm("--libdir")}
        return output(sys.executable, *arguments, cwd=tmp_path, **paths)

    needed = output("readelf", "-d", site / "llvmlite/binding/libllvmlite.so")
    assert "[librefprune.so.0]" in needed
    assert "[libLLVM" in needed
    assert python("-m", "refprune").splitlines()[0].endswith(str(site / "llvmlite"))
    assert "-refprune_" in python(
        "-c", "import llvmlite.binding as b; print(b.get_process_triple())"
    )
    python("-m", "unittest", "llvmlite.tests.test_refprune", "numba.tests.test_refop_pruning")
