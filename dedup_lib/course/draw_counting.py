"""Drawings for the lesson on counting."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from dedup_lib.course import draw_bits
from dedup_lib.course.figures import COLORS
from dedup_lib.course.grids import box

HYPERLOGLOG, COUNT_MIN, MISRA_GRIES = COLORS["highlight"], COLORS["bloom"], COLORS["simhash"]


def bitmap(axes: Axes, bits: np.ndarray, caption: str) -> None:
    """As many of the bits as make a square."""
    draw_bits.square(axes, np.flatnonzero(bits), int(len(bits) ** 0.5), "bitmap")
    axes.set_title(caption)


def number_lines(axes: Axes, crowds: Sequence[np.ndarray]) -> None:
    """Each crowd's hashes as marks between 0 and 1, with the least picked out."""
    for row, values in enumerate(crowds):
        axes.axhline(row, color=COLORS["faint"], zorder=0)
        axes.plot(values, np.full(len(values), row), "|", color=COLORS["exact"], markersize=14)
        axes.plot(values.min(), row, "o", color=COLORS["minhash"], markersize=10, clip_on=False)
        axes.text(1.02, row, f"least: {values.min():.3f}", va="center", color=COLORS["minhash"])
    axes.set_yticks(range(len(crowds)), [f"{len(values)} keys" for values in crowds])
    axes.set(xlim=(0, 1), ylim=(len(crowds) - 0.5, -0.5))


def registers(axes: Axes, steps: Sequence[tuple[str, int, int, int, Sequence[int]]]) -> None:
    """For each key, hash, register, rank and state: the hash's first bits, and the registers afterwards."""
    for row, (key, number, register, rank, state) in enumerate(steps):
        axes.text(-0.8, row, key, ha="right", va="center")
        for column, bit in enumerate(f"{number:064b}"[:8]):
            box(axes, column, row, bit, COLORS["bitmap"] if column < rank else COLORS["faint"])
        axes.text(8, row, f"…   rank {rank}, register {register}", va="center")
        for at, value in enumerate(state):
            box(axes, 15 + at, row, value, HYPERLOGLOG if at == register else COLORS["faint"])
    count = len(steps[0][-1])
    axes.text(3.5, -1, "the hash begins", ha="center", va="center")
    axes.text(14.5 + count / 2, -1, "registers", ha="center", va="center")
    axes.set(xlim=(-2.5, 15 + count), ylim=(len(steps) - 0.5, -1.5))
    axes.axis("off")


def counters(axes: Axes, cells: np.ndarray, columns: Sequence[int]) -> None:
    """A Count-Min sketch, with one word's counter in each row filled."""
    for (row, column), value in np.ndenumerate(cells):
        box(axes, column, row, value, COUNT_MIN if column == columns[row] else COLORS["faint"])
    for row in range(len(cells)):
        axes.text(-0.7, row, f"hash {row + 1}", ha="right", va="center")
    axes.set(xlim=(-1.5, cells.shape[1] - 0.5), ylim=(len(cells) - 0.5, -0.5))
    axes.axis("off")


def error_bars(axes: Axes, groups: Mapping[str, Mapping[str, Any]]) -> None:
    """Root-mean-square errors in per cent, with 95% intervals: a group of three bars for each name."""
    colours = [HYPERLOGLOG, COLORS["muted"], COLORS["exact"]]
    for place, group in enumerate(groups.values()):
        for at, (name, errors) in enumerate(group.items()):
            squares = np.square(100 * np.asarray(errors))
            height = squares.mean() ** 0.5
            margin = 1.96 * squares.std() / len(squares) ** 0.5 / (2 * height)
            x, label = place + 0.27 * (at - 1), None if place else name
            axes.bar(x, height, 0.25, yerr=margin, capsize=3, color=colours[at], label=label)
            axes.text(x, height + margin, f"{height:.1f}", ha="center", va="bottom")
    axes.set_xticks(range(len(groups)), list(groups))
    axes.margins(y=0.25)
    axes.legend(ncols=3, loc="upper center")
