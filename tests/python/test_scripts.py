"""The commands in scripts/, run as a user would."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts"))

from tooling import background, shell

WORKLOAD = ROOT / "bench/workloads/table_lookup.py"


def script(name, *arguments, root=ROOT, cwd=None, **env):
    return subprocess.run(
        [sys.executable, root / "scripts" / name, *arguments],
        cwd=cwd,
        env={**os.environ, **env},
        capture_output=True,
        text=True,
    )


def assert_refused(done, *words):
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert line.startswith("error: ")
    for word in words:
        assert word in line


def row(done, label):
    """Stock's figure and ours, for the first program."""
    line = next(line for line in done.stdout.splitlines() if line.startswith(label))
    return [float(cell.replace(",", "")) for cell in re.findall(r"\d[\d,.]*", line)[:2]]


def test_try_compares_the_examples():
    done = script("try")
    assert done.returncode == 0, done.stderr
    assert "is in use" in done.stdout
    assert min(row(done, "time to run")) > 0
    stock, ours = row(done, "reference count updates")
    assert stock > 10 * ours
    assert done.stdout.count("times as fast") == 2


def test_try_counts_a_whole_script(tmp_path):
    (tmp_path / "program.py").write_text(
        "import sys, numba, numpy\n"
        "ones = numba.njit(cache=True)(lambda: numpy.ones(3))\n"
        "print('arrays:', len([ones() for _ in range(1234)]))\n"
        "sys.exit(0)\n"
    )
    done = script("try", tmp_path / "program.py")
    assert done.stdout.count("arrays: 1234") == 1
    assert row(done, "objects on the heap") == [1234, 1234]


def test_try_prints_the_checksum_that_stock_computes():
    stock = os.environ.get("REFPRUNE_STOCK_PYTHON", ROOT / "build/stock/bin/python")
    call = f"from {WORKLOAD.stem} import make; f, args = make(); print('checksum:', f(*args))"
    expected = subprocess.check_output([stock, "-Bc", call], cwd=WORKLOAD.parent, text=True)
    assert expected in script("try", WORKLOAD).stdout


def test_try_runs_files_as_scripts_and_goes_on_after_a_failure(tmp_path):
    (tmp_path / "neighbour.py").write_text("WORD = 'hello'")
    (tmp_path / "fails.py").write_text("raise SystemExit(3)")
    text = "import neighbour\ndef make(size): pass\nprint(__name__, neighbour.WORD)\n"
    (tmp_path / "my prögram.py").write_text(text, encoding="utf-8-sig", newline="\r\n")
    done = script("try", "fails.py", "my prögram.py", cwd=tmp_path)
    assert "__main__ hello\n" in done.stdout
    assert "nothing to gain" in done.stdout
    assert done.returncode == 1
    assert done.stderr.endswith("error: failed: fails.py (exit status 3)\n")


def test_a_second_build_changes_nothing():
    wheel = Path(script("build-wheel").stdout.strip())
    built = wheel.stat().st_mtime_ns
    again = script("build-wheel", "--no-install", "--llvmlite", " v0.50 ")
    assert again.stdout == f"{wheel}\n"
    assert wheel.stat().st_mtime_ns == built


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["try", "absent.py"], ["absent.py is not a file"]),
        (["build-wheel", "--llvmlite", "0.45.1"], ["0.45.1 is not supported", "0.46.0", "0.50.0"]),
        (["build-wheel", "--llvmlite", "0.51"], ["0.51 is not supported"]),
        (["build-wheel", "--source", "absent.tar.gz"], ["absent.tar.gz"]),
        (["build-wheel", "--source", ROOT / "LICENSE"], ["SHA-256"]),
        (["bench", "nothing"], ["no benchmark nothing", "measure"]),
        (["test-releases", "0.45"], ["0.45 is not supported"]),
        (["test", "nothing"], ["no suite nothing", "pytest"]),
    ],
)
def test_bad_arguments_get_one_line(arguments, words):
    assert_refused(script(*arguments), *words)


def test_a_wrong_llvm_gets_one_line(tmp_path):
    old = tmp_path / "llvm-config"
    old.write_text("#!/bin/sh\necho 14.0.6\n")
    old.chmod(0o755)
    assert_refused(script("build-wheel", LLVM_CONFIG=str(old)), "is LLVM 14", "needs LLVM 22")
    assert_refused(script("build-wheel", LLVM_CONFIG=str(tmp_path)), "must name an llvm-config")


def test_work_in_the_background_is_shown_in_its_turn(tmp_path, capfd):
    def work():
        shell.say("later")
        shell.run("sh", "-c", "echo out; echo error >&2; echo > pipe", cwd=tmp_path)
        shell.output("sh", "-c", "echo hidden")
        shell.output("sh", "-c", "echo why; exit 3")

    os.mkfifo(tmp_path / "pipe")
    follow = background.start(work)
    (tmp_path / "pipe").read_text()
    shell.say("first")
    with pytest.raises(shell.Failure, match="exit status 3"):
        follow()
    assert capfd.readouterr() == ("", "==> first\n==> later\nout\nerror\nwhy\n")


def test_no_install_installs_nothing(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    shutil.copy(ROOT / "Cargo.toml", tmp_path)
    nothing = {"LLVM_CONFIG": "", "PATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    done = script("build-wheel", "--no-install", root=tmp_path, **nothing)
    assert_refused(done, "no LLVM 22", "--no-install")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["Cargo.toml", "scripts"]
