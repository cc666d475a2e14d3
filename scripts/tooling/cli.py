"""The command line that every script starts from."""

import argparse


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    result.add_argument(
        "--no-install",
        dest="may_install",
        action="store_false",
        help="stop if LLVM, CMake, Rust or another tool is missing, instead of installing it",
    )
    return result
