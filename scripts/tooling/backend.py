"""The hooks by which pip and uv build the wheel (PEP 517). pyproject.toml names this module."""

import io
import shutil
import sys
import tarfile
from pathlib import Path

from . import llvmlite, metadata, shell, wheel
from .toolchain import Toolchain

Settings = dict[str, str | list[str]] | None

SETTING = "llvmlite"
# What a build from the source archive needs.
SOURCES = (
    "CMakeLists.txt Cargo.lock Cargo.toml LICENSE README.md pyproject.toml "
    "cmake include python scripts src"
).split()


def release_chosen(settings: Settings) -> llvmlite.Release:
    versions = []
    for key, value in (settings or {}).items():
        name = key.strip(" -").lower()
        if name == SETTING:
            versions += [value] if isinstance(value, str) else value
        # Installers pass a setting to every package that they build, so most are not for us.
        elif "llvm" in name or "version" in name:
            raise shell.Failure(f"there is no setting {key}; choose a release with {SETTING}=0.49")
    return llvmlite.release_named(versions[-1]) if versions else wheel.DEFAULT


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    lines = (shell.SCRIPTS / "requirements.txt").read_text().splitlines()
    return [line for line in lines if not line.startswith("#")]


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Settings = None
) -> str:
    with shell.short_errors():
        return metadata.write(release_chosen(config_settings), Path(metadata_directory)).name


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with shell.short_errors():
        shell.require_linux()
        toolchain = Toolchain(may_install=True, python=Path(sys.executable))
        built = wheel.build(toolchain, release_chosen(config_settings))
        if not built.parent.samefile(wheel_directory):
            shutil.copy(built, wheel_directory)
        return built.name


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    stem, text = metadata.stem(wheel.DEFAULT), metadata.text(wheel.DEFAULT).encode()
    with tarfile.open(Path(sdist_directory, f"{stem}.tar.gz"), "w:gz") as archive:
        for name in SOURCES:
            archive.add(shell.ROOT / name, f"{stem}/{name}", filter=unless_compiled)
        entry = tarfile.TarInfo(f"{stem}/PKG-INFO")
        entry.size = len(text)
        archive.addfile(entry, io.BytesIO(text))
    return f"{stem}.tar.gz"


def unless_compiled(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    return None if entry.name.endswith("__pycache__") else entry
