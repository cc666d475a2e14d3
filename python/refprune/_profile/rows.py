"""Adds counts and samples up by line, and finds what each line loses its time to."""

import linecache
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .library import Count, Record, Sample

# Allocating and freeing a small array takes about as long as this many refops.
ALLOCATION_COST = 4
# Fewer samples of a line cannot tell what it spends its time on.
FEWEST_SAMPLES = 10
# No cause is named for a line with less of the time than this,
LEAST_SHARE = 0.02
# nor if all causes together take less than this of the line's.
LEAST_LOSS = 0.25

Place = tuple[str | None, int | None, str]


@dataclass(frozen=True)
class Row:
    """What one line cost, with all that Numba's routines and libraries did for it."""

    file: str | None
    """None for work that no line of the user's asked for, such as a call from Python."""
    line: int | None
    source: str
    """The line's text, or without a line the name of the function that did the work."""
    allocations: int
    bytes: int
    refops: int
    reason: str
    """What lies behind `cause`. Without one, why the costliest allocation or refop stayed."""
    advice: str
    """What to try about `reason`. Empty if the samples show that there is little to gain."""
    share: float
    """Its part of the time in compiled code, from 0 to 1."""
    seconds: float
    """CPU time, summed over the threads."""
    samples: int
    cause: str | None
    """What it loses most time to, if it loses much: a key of `losses`."""
    losses: dict[str, float]
    """Seconds, by cause: the keys are among those of `table.CAUSES`."""

    @property
    def is_judged(self) -> bool:
        return _is_judged(self.samples, self.share)


def _is_judged(samples: int, share: float) -> bool:
    return samples >= FEWEST_SAMPLES and share >= LEAST_SHARE


def by_line(counts: Iterable[Count], samples: Sequence[Sample]) -> list[Row]:
    """The slowest first, and then by their counts."""
    groups: dict[Place, tuple[list[Count], list[Sample]]] = defaultdict(lambda: ([], []))
    for count in counts:
        groups[_place(count)][0].append(count)
    for sample in samples:
        groups[_place(sample)][1].append(sample)
    total = _seconds(samples)
    rows = [_row(place, *group, total) for place, group in groups.items()]

    # A few stray samples say less than the counts do.
    is_timed = any(row.is_judged for row in rows)

    def rank(row: Row) -> tuple[float, int, str, int, str]:
        counted = ALLOCATION_COST * row.allocations + row.refops
        return -row.seconds * is_timed, -counted, row.file or "", row.line or 0, row.source

    return sorted(rows, key=rank)


def _place(record: Record) -> Place:
    if record["file"] is None or record["line"] is None:
        return None, None, record["function"]
    path = os.path.join(record["directory"] or "", record["file"])
    return path, record["line"], linecache.getline(path, record["line"]).strip()


def _seconds(samples: Iterable[Sample]) -> float:
    return sum(sample["microseconds"] for sample in samples) / 1e6


def _times(records: Iterable[Record]) -> int:
    return sum(record["count"] for record in records)


def _commonest_why(records: Iterable[Record]) -> tuple[str, str]:
    whys: Counter[tuple[str, str]] = Counter()
    for record in records:
        whys[record["reason"], record["advice"]] += record["count"]
    return max(sorted(whys), key=whys.__getitem__, default=("", ""))


def _row(place: Place, counts: list[Count], samples: list[Sample], total: float) -> Row:
    made = [count for count in counts if count["kind"] == "allocation"]
    refops = [count for count in counts if count["kind"] != "allocation"]
    seconds, taken = _seconds(samples), _times(samples)
    share = seconds / total if total else 0.0
    causes = sorted({sample["cause"] for sample in samples if sample["cause"]})
    lost = {cause: [each for each in samples if each["cause"] == cause] for cause in causes}
    losses = {cause: _seconds(lost[cause]) for cause in causes}

    cause, is_allocating = None, ALLOCATION_COST * _times(made) >= _times(refops)
    if _is_judged(taken, share) and sum(losses.values()) >= LEAST_LOSS * seconds:
        cause = max(losses, key=losses.__getitem__)
        # A line may free far more objects than it makes.
        counted = {"allocation": made if is_allocating else [], "refop": refops}.get(cause)
        reason, advice = _commonest_why(counted or lost[cause])
    else:
        reason, advice = _commonest_why(made if is_allocating else refops)
        advice = advice if taken < FEWEST_SAMPLES else ""
    figures = _times(made), sum(count["bytes"] for count in made), _times(refops)
    return Row(*place, *figures, reason, advice, share, seconds, taken, cause, losses)
