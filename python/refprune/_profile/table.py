"""Lays a profile out as text, for a reader who has seen no manual."""

import math
import os
from collections.abc import Sequence

from .rows import LEAST_SHARE, Row

SOURCE_WIDTH = 100
NAMES_SHOWN = 8
# With a wider margin, in points, the reader is told to run the program for longer.
WIDEST_MARGIN = 5
CAUSES = {
    "allocation": "allocating and freeing memory",
    "refop": "counting references",
    "slow loop": "the slow, item-by-item version of an array loop",
    "BLAS": "BLAS or LAPACK",
    "container": "a list, dict or set's own bookkeeping",
    "threads": "starting threads and waiting for them",
    "Python call": "passing values between Python and compiled code",
}


def text(rows: Sequence[Row], limit: int, unseen: Sequence[str]) -> str:
    """The first `limit` rows, the totals of all, and what the profile could not see."""
    nothing = ["No time, allocation or refop was seen in this process's compiled code."]
    lines = [*_table(rows, limit), *_summary(rows)] if rows else nothing
    if unseen:
        more = len(unseen) - NAMES_SHOWN
        names = ", ".join(unseen[:NAMES_SHOWN]) + f" and {more} more" * (more > 0)
        lines += [
            f"Compiled before the profile began: {names}.",
            "Python's calls of these are not measured. Define them again, and call them first"
            " inside the profile.",
        ]
    return "\n".join(_printable(line.rstrip()) for line in lines)


def _printable(text: str) -> str:
    """Escapes whatever could end a line, steer a terminal or reorder the text."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _figures(rows: Sequence[Row]) -> str:
    share, allocations, size, refops = (
        sum(getattr(row, name) for row in rows)
        for name in ("share", "allocations", "bytes", "refops")
    )
    return f"{share:>5.0%} {allocations:>13,} {size:>15,} {refops:>13,}"


def _table(rows: Sequence[Row], limit: int) -> list[str]:
    lines = [f"{'time':>5} {'allocations':>13} {'bytes':>15} {'refops':>13}  where"]
    for row in rows[:limit]:
        where = f"{os.path.basename(row.file)}:{row.line}" if row.file else "(no line)"
        source = row.source[:SOURCE_WIDTH] + "..." * (len(row.source) > SOURCE_WIDTH)
        lines.append(f"{_figures([row])}  {where}  {source}")
        if row.cause:
            part = row.losses[row.cause] / row.seconds
            lines.append(f"      cost: {part:.0%} of this line's time goes to {CAUSES[row.cause]}")
            lines.append(f"       why: {row.reason}")
            lines += [f"       try: {row.advice}"] * bool(row.advice)
        elif row.is_judged:
            lines.append("      cost: mostly the line's own work; refprune has no advice")
    if rest := rows[limit:]:
        lines.append(f"{_figures(rest)}  {len(rest)} more")
    return [*lines, f"{_figures(rows)}  in all"]


def _summary(rows: Sequence[Row]) -> list[str]:
    seconds, samples = sum(row.seconds for row in rows), sum(row.samples for row in rows)
    if not any(row.is_judged for row in rows):
        return [
            f"Too few samples ({samples}) to tell where the time goes. Let the compiled code run"
            " for a second or two, in this process: workers in other processes are not measured."
        ]
    # Two standard errors, of a share of one half.
    margin = math.ceil(100 / math.sqrt(samples))
    lines = [
        f"Compiled code took {seconds:.2f} s of CPU time, in {samples:,} samples. A share may be"
        f" off by {margin} point{'s' * (margin > 1)}"
        + (": a longer run narrows that." if margin > WIDEST_MARGIN else ".")
    ]
    parts = {name: sum(row.losses.get(name, 0) for row in rows) / seconds for name in CAUSES}
    large = sorted((it for it in parts if parts[it] >= LEAST_SHARE), key=lambda it: -parts[it])
    if not large:
        return [*lines, "Next to none of it goes to managing memory."]
    return [
        *lines,
        f"Of that, {'; '.join(f'{parts[it]:.0%} goes to {CAUSES[it]}' for it in large)}.",
    ]
