"""The table and the summary figures of workloads.py."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from statistics import fmean, geometric_mean

from support import cli
from support.sides import Side


@dataclass
class Result:
    """One workload on one side. What was not measured is absent from `figures`."""

    checksums: list[str] = field(default_factory=list)
    compile_samples: list[float] = field(default_factory=list)
    figures: dict[str, float] = field(default_factory=dict)

    @property
    def avoidable(self) -> float:
        """Refops beyond one for each object freed. Some objects are freed from C, with none."""
        return max(0, self.figures["refops"] - self.figures["freed"])


# A program that frees fewer objects than this has too few for their share to mean anything.
MANY_OBJECTS = 10_000
MIB = 2**20

Sides = dict[str, Result]
Group = dict[str, Sides]

FORMATS: dict[str, tuple[str, Callable[[float], str]]] = {
    "refops": ("refops", "{:,.0f}".format),
    "freed": ("freed", "{:,.0f}".format),
    "time": ("ms", lambda seconds: f"{seconds * 1e3:.1f}"),
    "leaks": ("leaks", "{:,.0f}".format),
    "memory": ("peak MiB", lambda size: f"{size / MIB:.1f}"),
    "compile": ("compile s", "{:.2f}".format),
    "size": ("code KiB", lambda size: f"{size / 1024:.1f}"),
}


def agree(sides: Sides) -> bool:
    return len({checksum for result in sides.values() for checksum in result.checksums}) == 1


def print_details(title: str, group: Group, columns: list[str]) -> None:
    first = next(iter(group.values()))
    cells = [(name, side) for name in columns for side in first if name in first[side].figures]
    rows = [
        [
            workload,
            *(FORMATS[name][1](sides[side].figures[name]) for name, side in cells),
            "same" if agree(sides) else "DIFFERS",
        ]
        for workload, sides in group.items()
    ]
    header = [f"{FORMATS[name][0]}: {side}" for name, side in cells]
    cli.print_table([title, *header, "checksum"], rows)


def summary(group: Group, side: str) -> Iterator[tuple[str, str]]:
    def ratios(name: str, base: str = "stock") -> list[float]:
        return [
            sides[side].figures[name] / sides[base].figures[name]
            for sides in group.values()
            if base in sides and name in sides[side].figures and sides[base].figures[name]
        ]

    pairs = [(sides[side], sides["stock"]) for sides in group.values()]
    if shares := ratios("refops"):
        yield "refops / stock's, mean", f"{fmean(shares):.1%}"
        yield "refops / stock's, most", f"{max(shares):.1%}"
        if shares := [ours.avoidable / stock.avoidable for ours, stock in pairs if stock.avoidable]:
            yield "refops less freed / stock's, mean", f"{fmean(shares):.1%}"
        busy = [pair for pair in pairs if pair[1].figures["freed"] > MANY_OBJECTS]
        if shares := [ours.figures["freed"] / stock.figures["freed"] for ours, stock in busy]:
            label = f"heap objects / stock's, mean of the {len(shares)} with over {MANY_OBJECTS:,}"
            yield label, f"{fmean(shares):.1%}"
    if "memory" in pairs[0][0].figures:
        excess = max(ours.figures["memory"] - stock.figures["memory"] for ours, stock in pairs)
        yield "peak memory less stock's, most", f"{excess / MIB:+.2f} MiB"
    if times := ratios("time"):
        yield "speed / stock's, geometric mean", f"{1 / geometric_mean(times):.2f}"
        yield "speed / stock's, least", f"{1 / max(times):.2f}"
    if times := ratios("time", "floor"):
        yield "time / floor's, geometric mean", f"{geometric_mean(times):.2f}"
    for sample in range(len(pairs[0][0].compile_samples) if ratios("compile") else 0):
        ours, stock = (sum(pair[i].compile_samples[sample] for pair in pairs) for i in (0, 1))
        yield f"compile time / stock's, total, sample {sample + 1}", f"{ours / stock:.3f}"
    if times := ratios("compile"):
        yield "compile time / stock's, most", f"{max(times):.3f}"
    if sizes := ratios("size"):
        ours, stock = (sum(pair[i].figures["size"] for pair in pairs) for i in (0, 1))
        yield "machine code / stock's, total", f"{ours / stock:.3f}"
        yield "machine code / stock's, most", f"{max(sizes):.3f}"


def print_summary(title: str, group: Group) -> None:
    sides = next(iter(group.values()))
    if "stock" in sides and len(sides) > 1:
        figures = {side: dict(summary(group, side)) for side in sides if side != "stock"}
        labels = dict.fromkeys(label for each in figures.values() for label in each)
        rows = [[label, *(each.get(label, "") for each in figures.values())] for label in labels]
        cli.print_table([f"{title} ({len(group)})", *figures], rows)


def faults(group: Group) -> Iterator[str]:
    """What must never happen. Classic may keep 5% more refops than stock, to be safe."""
    for workload, sides in group.items():
        if not agree(sides):
            checksums = {side: result.checksums for side, result in sides.items()}
            yield f"{workload}: the checksums differ: {checksums}"
        for side in sides:
            if Side(side).mode and "stock" in sides and "refops" in sides[side].figures:
                ours, stock = sides[side].figures, sides["stock"].figures
                for name in ("refops", "leaks"):
                    slack = 1.05 if (Side(side).mode, name) == ("classic", "refops") else 1
                    if ours[name] > stock[name] * slack:
                        yield f"{workload}: {ours[name]} {name} in {side}, {stock[name]} on stock"
