"""Adds counts up by line, and lays the lines out as a table."""

import linecache
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .library import Count

# Allocating and freeing a small array takes about as long as this many refops.
ALLOCATION_COST = 4
SOURCE_WIDTH = 100


@dataclass(frozen=True)
class Row:
    """What one line cost, with all that Numba's routines did for it."""

    file: str | None
    """None for work that no line of the user's asked for, such as a call from Python."""
    line: int | None
    source: str
    """The line's text, or without a line the name of the function that did the work."""
    allocations: int
    bytes: int
    refops: int
    reason: str
    """Why the line's costliest allocation stayed, or its costliest refop if those cost more."""
    advice: str

    @property
    def cost(self) -> int:
        """In refops."""
        return ALLOCATION_COST * self.allocations + self.refops


def by_line(counts: Iterable[Count]) -> list[Row]:
    """Costliest first."""
    groups: dict[tuple[str | None, int | None, str], list[Count]] = defaultdict(list)
    for count in counts:
        if count["file"] is None or count["line"] is None:
            groups[None, None, count["function"]].append(count)
        else:
            path = os.path.join(count["directory"] or "", count["file"])
            groups[path, count["line"], linecache.getline(path, count["line"]).strip()].append(
                count
            )
    rows = [_row(*key, group) for key, group in groups.items()]
    return sorted(rows, key=lambda row: (-row.cost, row.file or "", row.line or 0, row.source))


def _row(file: str | None, line: int | None, source: str, counts: list[Count]) -> Row:
    made = [count for count in counts if count["kind"] == "allocation"]
    refops = [count for count in counts if count["kind"] != "allocation"]
    allocated, counted = (sum(count["count"] for count in part) for part in (made, refops))
    whys: Counter[tuple[str, str]] = Counter()
    for count in made if ALLOCATION_COST * allocated >= counted else refops:
        whys[count["reason"], count["advice"]] += count["count"]
    reason, advice = max(sorted(whys), key=whys.__getitem__)
    size = sum(count["bytes"] for count in made)
    return Row(file, line, source, allocated, size, counted, reason, advice)


def printable(text: str) -> str:
    """Escapes whatever could end a line, steer a terminal or reorder the text."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def table(rows: Sequence[Row], limit: int) -> list[str]:
    """The first `limit` rows, and the totals of all."""
    total = sum(row.cost for row in rows)

    def figures(part: Sequence[Row]) -> str:
        cost, allocations, size, refops = (
            sum(getattr(row, name) for row in part)
            for name in ("cost", "allocations", "bytes", "refops")
        )
        return f"{cost / total:>5.0%} {allocations:>13,} {size:>15,} {refops:>13,}"

    lines = [f"{'share':>5} {'allocations':>13} {'bytes':>15} {'refops':>13}  where"]
    for row in rows[:limit]:
        where = f"{os.path.basename(row.file)}:{row.line}" if row.file else "(no line)"
        source = row.source[:SOURCE_WIDTH] + "..." * (len(row.source) > SOURCE_WIDTH)
        lines += [f"{figures([row])}  {where}  {source}"]
        lines += [f"      why: {row.reason}", f"      try: {row.advice}"]
    if rest := rows[limit:]:
        lines.append(f"{figures(rest)}  {len(rest)} more")
    return [printable(line.rstrip()) for line in (*lines, f"{figures(rows)}  in all")]
