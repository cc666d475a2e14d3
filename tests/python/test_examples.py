"""Runs the examples in README.md and docs/*.md. Each fenced block is one.

python   Runs with `np`, `njit` and `refprune` imported. A fragment needs a program around it, in a
         comment just before the block. The block takes the place of the line `...`:
             <!-- test
             @njit
             def f(x):
                 ...
             f(1)
             -->
pycon    Runs as a doctest.
console  The command after `$` runs at the top of the checkout. It must print each line shown, in
         that order, but for the figures. `…` stands for any lines.
sh       Runs there too.

A block that builds or installs names the test that does the same, in a comment just before it:
`<!-- tested by tests/python/test_wheel.py::test_pip_builds_the_checkout -->`, or just a file.
One that no test can afford says why: `<!-- untested: it takes an hour -->`.
"""

import doctest
import os
import re
import runpy
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"(?ms)(?:^<!-- ((?:un)?test(?:(?!-->).)*)-->\n)?^```(\w*)\n(.*?)^```$")
IMPORTS = "import numpy as np\nimport refprune\nfrom numba import njit\n"


def examples():
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        for number, found in enumerate(BLOCK.finditer(page.read_text()), 1):
            yield pytest.param(found[1] or "", found[2], found[3], id=f"{page.stem}-{number}")


def shell(commands):
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-euc", commands],
        env={**os.environ, "PATH": path},
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def without_figures(text):
    """Line numbers stay."""
    lines = re.sub(r"(?<![:\d])\d[\d,]*", "0", text).splitlines()
    return [" ".join(line.split()) for line in lines]


@pytest.mark.parametrize(("comment", "language", "code"), list(examples()))
def test_example(comment, language, code, tmp_path):
    if comment.startswith("untested: "):
        pytest.skip(comment)
    elif comment.startswith("tested by "):
        for name in comment.split()[2:]:
            file, _, test = name.partition("::")
            assert not test or f"def {test}(" in (ROOT / file).read_text()
            assert (ROOT / file).is_file()
    elif language == "python":
        around = comment.removeprefix("test\n") or "..."
        program, places = re.subn(
            r"(?m)^( *)\.\.\.$", lambda it: textwrap.indent(code, it[1]), around
        )
        assert places == 1
        (tmp_path / "example.py").write_text(IMPORTS + program)
        runpy.run_path(str(tmp_path / "example.py"))
    elif language == "pycon":
        session = doctest.DocTestParser().get_doctest(code, {}, "example", None, None)
        assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(session).failed == 0
    elif language == "console":
        command, shown = code.removeprefix("$ ").split("\n", 1)
        printed = shell(command)
        rest = iter(without_figures(printed))
        assert all(line in rest for line in without_figures(shown) if line != "…"), printed
    else:
        assert language == "sh", "nothing runs this kind of block, so name the test that does"
        shell(code)
