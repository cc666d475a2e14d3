"""Collects the licences of all that we add to llvmlite's wheel. LLVM's is there already."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from .shell import Failure, output, say

Notices = tuple[str, list[Path]]


def collect(library: Path, bundled: list[Path], destination: Path) -> list[Path]:
    """Copy the licences into one folder for each component, and return the copies."""
    copies = []
    for name, files in (rust_library(), *crates(), *system_libraries(library, bundled)):
        if not files:
            say(f"warning: found no licence text for {name}; add it before you share this wheel")
        for file in files:
            (destination / name).mkdir(parents=True, exist_ok=True)
            copies.append(shutil.copyfile(file, destination / name / file.name))
    return copies


def rust_library() -> Notices:
    docs = Path(output("rustc", "--print", "sysroot"), "share/doc")
    patterns = (
        "COPYRIGHT-library.html",
        "LICENSE-*",
        "licenses/MIT.txt",
        "licenses/Apache-2.0.txt",
    )
    return "rust-std", [file for pattern in patterns for file in docs.glob(f"rust/{pattern}")]


def crates() -> Iterator[Notices]:
    """Ours, and each crate that is linked into it."""
    host = output("rustc", "--print", "host-tuple")
    metadata = json.loads(
        output(
            "cargo", "metadata", "-q", "--locked", "--format-version=1", "--filter-platform", host
        )
    )
    tree = output(
        "cargo", "tree", "-q", "--locked", "--edges=normal,no-proc-macro", "--prefix=none"
    )
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    for package in metadata["packages"]:
        if (package["name"], f"v{package['version']}") in linked:
            files = Path(package["manifest_path"]).parent.iterdir()
            notices = [
                f for f in files if re.match("(un)?licen[cs]e|copying|notice", f.name.lower())
            ]
            yield package["name"], [file for file in notices if file.is_file()]


def system_libraries(library: Path, bundled: list[Path]) -> Iterator[Notices]:
    """The shared libraries that auditwheel copied in, under names like libzstd-1a2b3c4d.so.1."""
    origins = dict(re.findall(r"(\S+?)\.so\S* => (.+) \(0x", output("ldd", library)))
    for copy in bundled:
        name = copy.name.rpartition("-")[0]
        yield name, notices_of(Path(origins[name]).resolve()) if name in origins else []


def notices_of(file: Path) -> list[Path]:
    """Ask whichever package manager installed `file` for its licence."""
    prefix = file.parents[1]
    for record in prefix.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        if str(file.relative_to(prefix)) in package["files"]:
            return list(Path(package["extracted_package_dir"]).glob("info/licenses/*"))
    try:
        if shutil.which("dpkg-query"):
            owner = output("dpkg-query", "--search", f"*/{file.name}").partition(":")[0]
            return list(Path("/usr/share/doc", owner).glob("copyright"))
        if shutil.which("rpm"):
            return [Path(line) for line in output("rpm", "-qLf", file).splitlines()]
    except Failure:
        pass  # No package owns it; the caller warns.
    return []
