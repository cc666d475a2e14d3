"""Arguments and output that the commands have in common."""

import argparse
import sys
from collections.abc import Callable, Collection, Sequence


def parser(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )


def positive(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def word(text: str) -> str:
    return text.strip().lower()


def some_of(valid: Collection[str]) -> Callable[[str], list[str]]:
    """The type of an argument that lists some of `valid`, with commas between."""

    def convert(text: str) -> list[str]:
        names = [word(name) for name in text.split(",")]
        for name in names:
            if name not in valid:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(valid)}")
        return [name for name in valid if name in names]

    return convert


def add_list(
    parser: argparse.ArgumentParser,
    flag: str,
    valid: Collection[str],
    default: Collection[str] = (),
) -> None:
    usual = f" (default: {','.join(default)})" if default else " (default: all)"
    parser.add_argument(
        flag,
        type=some_of(valid),
        default=list(default or valid),
        metavar="A,B",
        help=f"some of {', '.join(valid)}{usual}",
    )


def add_seeds(parser: argparse.ArgumentParser, count: int, counted: str) -> None:
    parser.add_argument("--seed", type=int, default=0, help="the first seed (0)")
    parser.add_argument("--count", type=positive, default=count, help=f"{counted} ({count})")


def seeds(options: argparse.Namespace) -> range:
    return range(options.seed, options.seed + options.count)


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a Markdown table that is also aligned as text."""
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    for first, *rest in (header, rule, *rows):
        print("|", " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]), "|")
    print(flush=True)
