"""Save modules from real Numba compilations, each just before it is pruned.

Stock Numba compiles tests/programs, bench/workloads and then some of its own tests, until the
folder has enough modules. Each is bitcode (llvm-dis reads it), named SOURCE.STAGE.HASH.bc. The
stage is `function`, `cheap` or `full`: the first, second or third of LLVM's pipelines that Numba
follows with the pruner. A module is kept if it has a refop and its code differs from every other
one's by more than symbol names and addresses.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from support import cli
from support.sides import BENCH, BUILD, ROOT, STOCK

FOLDER = BUILD / "captured"
FULL_SIZE = 1000
PROGRAMS = sorted((ROOT / "tests/programs").glob("*.py"))
NUMBA_TESTS = ("try_except", "generators", "struct_ref", "nrt", "listobject", "dictobject")
SOURCES: list[Path | str] = [
    *PROGRAMS,
    *sorted((BENCH / "workloads").glob("*.py")),
    *(f"numba.tests.test_{name}" for name in NUMBA_TESTS),
]


def record(source: Path | str, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as cache:
        done = subprocess.run(
            [STOCK.python, "-m", "support.recorder", folder, source],
            env=STOCK.environment(cache),
            capture_output=True,
            text=True,
            check=False,
        )
    # Stock miscompiles the programs, and a test of Numba's may fail, but only after compiling.
    if done.returncode and isinstance(source, Path) and source not in PROGRAMS:
        sys.exit(f"{source} failed:\n{done.stderr}")


def captured(folder: Path, count: int = FULL_SIZE) -> list[Path]:
    """The modules in `folder`, after capturing more if it has fewer than `count`."""
    folder = folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    sources = iter(SOURCES)
    while len(modules := sorted(folder.glob("*.bc"))) < count:
        source = next(sources, None)
        if source is None:
            sys.exit(f"the sources gave only {len(modules)} of the {count} modules asked for")
        cli.progress(f"{len(modules)} of {count} modules; compiling {Path(source).name}")
        record(source, folder)
    return modules


def stage_of(module: Path) -> str:
    return "function" if ".function." in module.name else "module"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--captured", type=Path, default=FOLDER, metavar="FOLDER", help="(build/captured)"
    )
    parser.add_argument(
        "--modules", type=cli.positive, default=FULL_SIZE, help="capture at least this many (1000)"
    )


def main() -> None:
    parser = cli.parser(__doc__)
    add_arguments(parser)
    options = parser.parse_args()
    print(len(captured(options.captured, options.modules)), "modules in", options.captured)


if __name__ == "__main__":
    main()
