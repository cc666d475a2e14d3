"""Collects the licences of all that we add to llvmlite's wheel. LLVM's is there already."""

import json
import re
import shutil
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any

from .shell import ROOT, Failure, output, say
from .toolchain import Llvm

Notices = tuple[str, list[Path]]

ON_EVERY_SYSTEM = "libc libdl libgcc_s libm libpthread librt libstdc++ libutil libz".split()


def write(source: Path, library: Path, llvm: Llvm, destination: Path) -> None:
    """Write the files that `metadata.LICENCE_FILES` names. `source` is llvmlite's."""
    (destination / "refprune").mkdir(parents=True)
    shutil.copy(source / "LICENSE", destination)
    shutil.copy(source / "LICENSE.thirdparty", destination)
    shutil.copy(ROOT / "LICENSE", destination / "refprune")

    components = [rust_library(), *crates(), *bundled_libraries(library)]
    if llvm.is_portable:
        components.append(cxx_library(llvm))
    with open(destination / "refprune/LICENSE.thirdparty", "wb") as notices:
        for name, files in components:
            if not files:
                say(f"warning: found no licence text for {name}; add it before you share the wheel")
            for file in files:
                notices.write(f"\n==== {name}: {file.name} ====\n\n".encode() + file.read_bytes())


def cxx_library(llvm: Llvm) -> Notices:
    return "libstdc++", sorted(llvm.config.parents[1].glob("share/licenses/libstdc++/*"))


def rust_library() -> Notices:
    docs = Path(output("rustc", "--print", "sysroot"), "share/doc")
    patterns = (
        "COPYRIGHT-library.html",
        "LICENSE-*",
        "licenses/MIT.txt",
        "licenses/Apache-2.0.txt",
    )
    return "rust-std", [file for pattern in patterns for file in docs.glob(f"rust/{pattern}")]


def linked_crates() -> list[dict[str, Any]]:
    """cargo's record of each crate that is linked into ours."""
    host = output("rustc", "--print", "host-tuple")
    metadata = json.loads(
        output(
            "cargo", "metadata", "-q", "--locked", "--format-version=1", "--filter-platform", host
        )
    )
    tree = output(
        "cargo", "tree", "-q", "--locked", "--edges=normal,no-proc-macro", "--prefix=none"
    )
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()[1:]}
    return [
        each for each in metadata["packages"] if (each["name"], f"v{each['version']}") in linked
    ]


def crates() -> Iterator[Notices]:
    def notices(crate: dict[str, Any]) -> list[Path]:
        files = sorted(Path(crate["manifest_path"]).parent.iterdir())
        named = [f for f in files if re.match("(un)?licen[cs]e|copying|notice", f.name.lower())]
        return [file for file in named if file.is_file()]

    linked = linked_crates()
    for crate in linked:
        # Some projects pack their licence with only one of their crates.
        origin = itemgetter("repository", "license")
        siblings = [each for each in linked if origin(each) == origin(crate)]
        yield crate["name"], next(filter(None, map(notices, [crate, *siblings])), [])


def bundled_libraries(library: Path) -> Iterator[Notices]:
    """The shared libraries that auditwheel will copy into the wheel."""
    for name, path in re.findall(r"(\S+?)\.so\S* => (.+) \(0x", output("ldd", library)):
        if name not in ON_EVERY_SYSTEM:
            yield name, notices_of(Path(path).resolve())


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
