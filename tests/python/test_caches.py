"""Processes with different pruners share one Numba cache, and each runs only its own code."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm
import pytest

import refprune

ROOT = Path(__file__).resolve().parents[2]
STOCK = os.environ.get("REFPRUNE_STOCK_PYTHON", ROOT / "build/stock/bin/python")
# The first release left LLVM's triple alone, so its keys hold Debian's or conda-forge's.
FIRST_RELEASE_VENDORS = ("pc", "conda")

# Numba freezes AUTHOR into the code, so the result names the process that compiled it.
PROGRAM = """
import os, sys
import llvmlite.binding
if triple := os.environ.get("TRIPLE"):
    llvmlite.binding.get_process_triple = lambda: triple
import numba
AUTHOR = int(sys.argv[1])

@numba.njit(cache=True)
def author():
    return AUTHOR

print(author())
"""


@pytest.fixture
def author(tmp_path):
    """Runs the program as process `number`, and returns the number of the code's author."""
    program = tmp_path / "program.py"
    program.write_text(PROGRAM)
    clean = {k: v for k, v in os.environ.items() if not k.startswith(("REFPRUNE_", "NUMBA_"))}

    def run(number, python=sys.executable, **env):
        command = [python, program, str(number)]
        return int(subprocess.check_output(command, env={**clean, **env}))

    return run


def with_vendor(vendor):
    arch, _, system = llvm.get_process_triple().split("-", 2)
    return f"{arch}-{vendor}-{system}"


def test_installing_and_going_back(author):
    assert author(1, STOCK) == 1
    assert author(2) == 2
    assert author(3, STOCK) == 1
    assert author(4) == 2


def test_upgrading_from_the_first_release(author):
    for number, vendor in enumerate(FIRST_RELEASE_VENDORS):
        assert author(number, TRIPLE=with_vendor(vendor)) == number
    assert author(9, TRIPLE=with_vendor(FIRST_RELEASE_VENDORS[0])) == 0
    assert author(9) == 9


def test_another_build(author, tmp_path):
    fingerprint = re.search(r"-refprune_([0-9a-f]{16})_", llvm.get_process_triple())[1].encode()
    other = shutil.copytree(Path(llvmlite.__file__).parent, tmp_path / "other/llvmlite")
    for bundled in Path(llvmlite.__file__).parents[1].glob("llvmlite.libs"):
        other.with_name(bundled.name).symlink_to(bundled)
    library = other / "binding/libllvmlite.so"
    library.write_bytes(library.read_bytes().replace(fingerprint, b"0" * 16))
    assert author(1, PYTHONPATH=str(other.parent)) == 1
    assert author(2) == 2
    shutil.rmtree(other)


def test_other_replacements(author, tmp_path):
    other = shutil.copytree(Path(refprune.__file__).parent, tmp_path / "other/refprune")
    with (other / "_replacements/lists.py").open("a") as source:
        source.write("# Another release.\n")
    assert author(1, PYTHONPATH=str(other.parent)) == 1
    assert author(2) == 2


def test_each_setting_has_its_own_entry(author):
    settings = [
        {},
        {"REFPRUNE_MODE": "classic"},
        {"REFPRUNE_MODE": "upstream"},
        {"REFPRUNE_SKIP": "inline,lend"},
        {"REFPRUNE_SKIP": "generators"},
        {"NUMBA_LLVM_REFPRUNE_FLAGS": "per_bb"},
        {"NUMBA_LLVM_REFPRUNE_PASS": "0"},
    ]
    for number, env in enumerate(settings):
        assert author(number, **env) == number
    assert author(9, REFPRUNE_MODE=" Classic ") == 1
    assert author(9, REFPRUNE_SKIP="lend, inline") == 3
    assert author(9, REFPRUNE_MODE="flow") == 0


def test_llvm_takes_our_triple_for_stock(capfd):
    ours, stock = llvm.get_process_triple(), with_vendor("unknown")
    assert llvm.get_triple_parts(ours) == llvm.get_triple_parts(stock)
    module, other = (llvm.parse_assembly(f'target triple = "{each}"') for each in (ours, stock))
    module.link_in(other)
    assert capfd.readouterr().err == ""
