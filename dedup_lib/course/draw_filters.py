"""Drawings for the lesson on blocked, cuckoo and xor filters."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from dedup_lib.course.claims import interval
from dedup_lib.course.figures import COLORS
from dedup_lib.course.grids import frame

INK = {
    "Bloom": COLORS["bloom"],
    "blocked": COLORS["bitmap"],
    "cuckoo": COLORS["simhash"],
    "xor": COLORS["minhash"],
}
MARKERS = {"Bloom": "o", "blocked": "s", "cuckoo": "^", "xor": "D"}


def nests(axes: Axes, states: Mapping[str, Sequence[Sequence[int]]], notes: Sequence[str]) -> None:
    """A cuckoo filter's buckets after each step, with an arrow for every fingerprint that moved."""
    tables = list(states.values())
    for row, buckets in enumerate(tables):
        before = tables[row - 1] if row else [[] for _ in buckets]
        for at, bucket in enumerate(buckets):
            fill = INK["cuckoo"] if bucket != before[at] else COLORS["muted" if bucket else "faint"]
            axes.add_patch(Rectangle((at - 0.45, row - 0.26), 0.9, 0.52, facecolor=fill))
            axes.text(at, row, " ".join(map(str, bucket)), ha="center", va="center")
            for was, old in enumerate(before):
                if (set(bucket) - set(before[at])) & (set(old) - set(buckets[was])):
                    arrow = {"arrowstyle": "->", "linewidth": 1.5, "shrinkA": 0, "shrinkB": 0}
                    axes.annotate("", (at, row - 0.26), (was, row - 0.74), arrowprops=arrow)
        axes.text(len(buckets) - 0.3, row, notes[row], va="center")
    frame(axes, states, range(len(tables[0])), size=11)


def peeling(panels: Sequence[Axes], keys: Sequence[str], slots: np.ndarray, size: int, rounds: Any) -> None:
    """A row for each key and a column for each slot. In each round, a dot marks the slots that are taken."""
    left = set(range(len(keys)))
    for number, (axes, (peeled, own)) in enumerate(zip(panels, rounds, strict=False), 1):
        for row, column in np.ndindex(len(keys), size):
            used = INK["xor"] if row in left else COLORS["muted"]
            fill = used if column in slots[row] else COLORS["faint"]
            axes.add_patch(Rectangle((column - 0.42, row - 0.42), 0.84, 0.84, facecolor=fill))
        axes.plot(own, peeled, "o", color=COLORS["highlight"], markeredgecolor="white", markersize=12)
        frame(axes, keys, range(size), size=11)
        axes.set_xlabel(f"round {number}: {', '.join(keys[row] for row in peeled)}")
        left -= set(peeled)


def costs(panels: Sequence[Axes], predicted: Mapping[str, Any], measured: Any, trials: int) -> None:
    """Bits per key against the error rate, and the same as a multiple of the lower bound.

    `predicted` has each filter's bits and rates. `measured` has rows of a filter's name, bits and hits.
    """
    for axes, is_relative in zip(panels, (False, True), strict=True):
        for name, (bits, rates) in predicted.items():
            heights = bits / (-np.log2(rates) if is_relative else 1)
            axes.plot(rates, heights, "--" if name == "blocked" else "-", color=INK[name], label=name)
        ends = np.array([0.2, 1e-6])
        bound = np.ones(2) if is_relative else -np.log2(ends)
        axes.plot(ends, bound, color=COLORS["theory"], label="lower bound")
        axes.fill_between(ends, bound, color=COLORS["faint"])
        axes.set(xscale="log", xlim=ends, ylim=(0.9, 2) if is_relative else (0, 32))
    for name, bits, hits in measured:
        rate, (low, high) = hits / trials, interval(hits, trials)
        margins = [[rate - low], [high - rate]]
        panels[0].errorbar(rate, bits, xerr=margins, fmt=MARKERS[name], color=INK[name], markersize=6)
    panels[1].set_ylabel("bits per key ÷ lower bound")
