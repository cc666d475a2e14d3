"""The wheel, and the ways to install it away from the checkout."""

import email
import os
import re
import subprocess
import sys
import tarfile
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts"))

from tooling import backend, conda, licences, metadata, venvs
from tooling.shell import output

LLVM_CONFIG = os.environ.get("LLVM_CONFIG")
portable = pytest.mark.skipif(
    bool(LLVM_CONFIG) and not Path(LLVM_CONFIG).is_relative_to(conda.CACHE.resolve()),
    reason="a wheel from the machine's own tools needs the machine's libraries",
)


@pytest.fixture(scope="module")
def wheel():
    (path,) = ROOT.glob(f"dist/llvmlite-{version('llvmlite')}-py3-none-manylinux*.whl")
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


@portable
def test_the_wheel_serves_old_systems(wheel, python):
    shown = output(venvs.tools().python, "-m", "auditwheel", "show", wheel)
    tag, glibc = re.search(r'tag:\s+"(manylinux_2_(\d+)_\w+)"', shown).groups()
    assert tag in wheel.name
    assert int(glibc) <= 28
    maps = python("-c", "import llvmlite.binding; print(open('/proc/self/maps').read())").stdout
    assert "libllvmlite.so" in maps
    assert "libstdc++" not in maps
    assert str(conda.CACHE.resolve()) not in maps


@portable
def test_profilers_can_see_compiled_code(python):
    done = python(
        "-c",
        "from numba.core.registry import cpu_target\n"
        "print(cpu_target.target_context.codegen()._engine._ee.enable_jit_events())",
    )
    assert done.stdout == "1\n"


def test_every_licence_is_there_and_declared(wheel):
    root = zipfile.Path(wheel)
    info = root / f"llvmlite-{version('llvmlite')}.dist-info"
    fields = email.message_from_bytes((info / "METADATA").read_bytes())
    texts = {n: (info / "licenses" / n).read_bytes() for n in fields.get_all("License-File")}
    assert all(texts.values())
    assert texts["refprune/LICENSE"] == (ROOT / "LICENSE").read_bytes()
    assert b"LLVM Exceptions" in texts["LICENSE.thirdparty"]

    crates = licences.linked_crates()
    bundled = {library.name.rpartition("-")[0] for library in (root / "llvmlite.libs").iterdir()}
    for name in {"rust-std", "llvm-sys", *bundled, *(crate["name"] for crate in crates)}:
        assert f"\n==== {name}: ".encode() in texts["refprune/LICENSE.thirdparty"]
    declared = set(fields["License-Expression"].split(" AND "))
    for crate in crates:
        for choice in crate["license"].split(" AND "):
            assert declared & set(re.split(" OR |/", choice.strip("()"))), crate["name"]


def test_pip_builds_the_checkout(wheel, tmp_path):
    output(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, ROOT)
    assert (tmp_path / wheel.name).read_bytes() == wheel.read_bytes()


def test_uv_keeps_refprune_in_a_project(tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        '[project]\nname = "user"\nversion = "1"\nrequires-python = ">=3.10"\n'
        f'dependencies = ["numba=={version("numba")}", "llvmlite @ {ROOT.as_uri()}"]\n'
    )
    uv = [sys.executable, "-m", "uv", "--cache-dir", tmp_path / "cache"]
    output(*uv, "sync", "--python", sys.executable, cwd=tmp_path)
    assert "is in use" in output(*uv, "run", "python", "-m", "refprune", cwd=tmp_path)


@pytest.mark.parametrize(
    ("settings", "release"),
    [
        (None, "0.50.0"),
        ({"llvmlite": "0.46"}, "0.46.0"),
        ({"--LLVMlite": ["0.46", " v0.48.0 "], "editable_mode": "compat"}, "0.48.0"),
    ],
)
def test_a_setting_chooses_the_release(settings, release, tmp_path):
    info = tmp_path / backend.prepare_metadata_for_build_wheel(str(tmp_path), settings)
    assert f"\nVersion: {release}+refprune." in (info / "METADATA").read_text()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"llvmlite": "0.45"}, "0.45 is not supported"), ({"version": "0.46"}, "no setting version")],
)
def test_a_bad_setting_is_named(settings, cause, tmp_path):
    with pytest.raises(SystemExit, match=cause):
        backend.prepare_metadata_for_build_wheel(str(tmp_path), settings)


def test_the_source_archive_holds_what_the_build_reads(tmp_path):
    with tarfile.open(tmp_path / backend.build_sdist(str(tmp_path))) as archive:
        stem, names = archive.getnames()[0].partition("/")[0], archive.getnames()
    assert stem == metadata.stem(backend.release_chosen(None))
    output("tar", "-xf", f"{stem}.tar.gz", cwd=tmp_path)
    assert not [name for name in names if "__pycache__" in name]
    output("cargo", "metadata", "--locked", "--no-deps", "--format-version=1", cwd=tmp_path / stem)
    output("cmake", "-B", "build", "-DBUILD_TESTING=OFF", cwd=tmp_path / stem)
