"""The charts: each program's time on stock, on refprune and, if it has one, at the floor."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from support.report import Group, Sides

BARS = {
    "stock": ("stock llvmlite", "#b8bec6"),
    "flow": ("refprune", "#d9531e"),
    "floor": ("floor: no reference counting, nothing freed", "#3d6f9e"),
}
TITLES = {
    "unseen": "Small arrays, strings and helpers",
    "unseen_arrays": "Array expressions",
    "unseen_calls": "Small linear algebra and containers",
}


def share(sides: Sides, side: str) -> float:
    return sides[side].figures["time"] / sides["stock"].figures["time"]


def draw(groups: dict[str, Group], path: Path) -> None:
    heights = [len(group) for group in groups.values()]
    figure = Figure(
        figsize=(8, 1.1 + 0.4 * len(groups) + 0.33 * sum(heights)), layout="constrained"
    )
    panels = figure.subplots(len(groups), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (title, group) in zip(panels, groups.items(), strict=True):
        names = sorted(group, key=lambda name: share(group[name], "flow"))
        sides = [side for side in BARS if side in group[names[0]]]
        thickness = 0.81 / len(sides)
        for index, side in enumerate(sides):
            offset = (index - (len(sides) - 1) / 2) * thickness
            places = [row + offset for row in range(len(names))]
            shares = [share(group[name], side) for name in names]
            axes.barh(places, shares, thickness, label=BARS[side][0], color=BARS[side][1])
        axes.set_yticks(range(len(names)), names)
        axes.set_ylim(len(names) - 0.5, -0.5)
        gains = axes.secondary_yaxis("right")
        gains.set_ticks(range(len(names)), [f"{1 / share(group[n], 'flow'):.1f}×" for n in names])
        gains.tick_params(length=0, labelcolor=BARS["flow"][1])
        gains.spines[:].set_visible(False)
        axes.set_title(
            TITLES.get(title, title.capitalize()), loc="left", fontsize=11, fontweight="bold"
        )
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(axis="y", length=0)
    panels[0].set_title("refprune's speed-up", loc="right", fontsize=10, color=BARS["flow"][1])
    panels[-1].xaxis.set_major_formatter(PercentFormatter(1))
    panels[-1].set_xlabel("CPU time, as a share of stock's (shorter is faster)")
    handles, labels = panels[-1].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=3, frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    # The same figures give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})
