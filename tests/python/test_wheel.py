"""The wheel in dist/, installed away from the checkout."""

import email
import os
import re
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def wheel():
    tag = f"cp{sys.version_info.major}{sys.version_info.minor}"
    (path,) = ROOT.glob(f"dist/llvmlite-{version('llvmlite')}-{tag}-*-manylinux*.whl")
    return path


@pytest.fixture(scope="module")
def python(wheel, tmp_path_factory):
    """Runs a fresh environment's Python, with no PATH and none of our variables."""
    venv = tmp_path_factory.mktemp("elsewhere")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-compile"]
    subprocess.run([*pip, "--quiet", wheel, f"numba=={version('numba')}"], check=True)

    def run(*arguments, **env):
        command = [venv / "bin/python", *arguments]
        return subprocess.run(command, cwd=venv, env=env, capture_output=True, text=True)

    return run


def test_numba_runs_on_the_wheel_alone(python):
    done = python(
        "-c",
        "import llvmlite.binding, numba, numpy\n"
        "print(numba.njit(lambda a: a[1:].sum())(numpy.arange(4)))\n"
        "print(llvmlite.binding.dump_refprune_stats().basicblock)\n"
        "print(open('/proc/self/maps').read())",
    )
    assert done.stderr == ""
    result, pruned, maps = done.stdout.split("\n", 2)
    assert result == "6"
    assert int(pruned) > 0
    assert "libllvmlite.so" in maps
    assert not re.search("libLLVM|librefprune|libz3", maps)
    assert all("llvmlite.libs" in line for line in maps.splitlines() if "libzstd" in line)


def test_status_gives_the_version_and_mode(python):
    ours = version("llvmlite").partition("+refprune.")[2]
    done = python("-m", "refprune", REFPRUNE_MODE=" Upstream ")
    assert done.stdout.startswith(f"refprune {ours} is in use, in upstream mode")
    assert done.returncode == 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("NUMBA_LLVM_REFPRUNE_PASS", "0"),
        ("NUMBA_LLVM_REFPRUNE_FLAGS", "0"),
        ("NUMBA_LLVM_REFPRUNE_FLAGS", ""),
        ("NUMBA_DISABLE_JIT", "1"),
    ],
)
def test_status_sees_that_numba_has_the_pass_off(python, name, value):
    done = python("-m", "refprune", **{name: value})
    assert f"is not in use: {name} is" in done.stdout
    assert done.returncode == 1


def test_status_from_python(python):
    ours = version("llvmlite").partition("+refprune.")[2]
    done = python(
        "-c",
        "import numba, refprune\n"
        "on = refprune.status()\n"
        "numba.config.LLVM_REFPRUNE_PASS = 0\n"
        "for s in on, refprune.status(): print(bool(s), s.active, s.version, s.mode, s.reason)",
        NUMBA_LLVM_REFPRUNE_FLAGS=" Per_BB, diamond",
    )
    assert done.stdout.splitlines() == [
        f"True True {ours} flow None",
        f"False False {ours} flow NUMBA_LLVM_REFPRUNE_PASS is 0",
    ]


def test_status_sees_that_stock_shadows_the_wheel(python):
    stock = Path(os.environ.get("REFPRUNE_STOCK_PYTHON", ROOT / "build/stock/bin/python"))
    (packages,) = stock.absolute().parents[1].glob("lib/*/site-packages")
    done = python("-m", "refprune", PYTHONPATH=str(packages))
    assert done.stdout.startswith("refprune is not in use: Python loads the stock llvmlite")
    assert str(packages) in done.stdout
    assert done.returncode == 1


def test_every_licence_is_there_and_declared(wheel):
    root = zipfile.Path(wheel)
    info = root / f"llvmlite-{version('llvmlite')}.dist-info"
    declared = email.message_from_bytes((info / "METADATA").read_bytes()).get_all("License-File")
    texts = {name: (info / "licenses" / name).read_bytes() for name in declared}
    assert all(texts.values())
    assert texts["refprune/LICENSE"] == (ROOT / "LICENSE").read_bytes()
    assert b"LLVM Exceptions" in texts["LICENSE.thirdparty"]
    bundled = {library.name.rpartition("-")[0] for library in (root / "llvmlite.libs").iterdir()}
    assert {"rust-std", "llvm-sys", *bundled} <= {name.partition("/")[0] for name in texts}
