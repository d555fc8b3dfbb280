"""Drawings of bits, for the lessons on bitmaps, Bloom filters and Redis."""

from collections.abc import Container, Iterable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Rectangle

from dedup_lib.course.figures import COLORS
from dedup_lib.course.grids import box, frame


def rows(
    axes: Axes,
    sets: Mapping[str, Container[int]],
    columns: Iterable[int],
    *,
    colour: str = "bitmap",
    ringed: Mapping[str, Iterable[int]] | None = None,
    notes: Sequence[str] = (),
    in_bytes: bool = False,
) -> None:
    """Each set as a row of bits under the numbers in `columns`, with a ring round some, and a note beside."""
    columns = list(columns)
    for row, (name, members) in enumerate(sets.items()):
        for column, number in enumerate(columns):
            _bit(axes, column, row, number in members, colour)
        for number in (ringed or {}).get(name, ()):
            corner = (columns.index(number) - 0.45, row - 0.42)
            axes.add_patch(Rectangle(corner, 0.9, 0.84, fill=False, edgecolor="black", linewidth=2.5))
    for row, note in enumerate(notes):
        axes.text(len(columns) - 0.3, row, note, va="center")
    for edge in range(8, len(columns), 8) if in_bytes else ():
        axes.axvline(edge - 0.5, color="black", linewidth=1.5)
    frame(axes, sets, columns)


def arrows(axes: Axes, bits: int, added: Mapping[str, list[int]], asked: Mapping[str, list[int]]) -> None:
    """A Bloom filter, with the keys that were added above it and the keys that are asked for below."""
    ones = {at for positions in added.values() for at in positions}
    for at in range(bits):
        _bit(axes, at, 0, at in ones, "bloom")
    for keys, side in ((added, 1), (asked, -1)):
        in_order = sorted(keys.items(), key=lambda item: sum(item[1]))
        for number, (key, positions) in enumerate(in_order, 1):
            x = (bits - 1) * number / (len(keys) + 1)
            label = key if side == 1 else f"{key}? {'yes' if ones.issuperset(positions) else 'no'}"
            axes.text(x, 2.3 * side, label, ha="center", va="center")
            for at in positions:
                ink, dashes = (COLORS["exact"], "-") if at in ones else (COLORS["wrong"], "--")
                axes.plot([x, at], [2 * side, 0.45 * side], dashes, color=ink, linewidth=1.3)
    axes.set(xlim=(-0.5, bits - 0.5), ylim=(-2.6, 2.6))
    axes.axis("off")


def square(axes: Axes, ones: Iterable[int], side: int, colour: str = "bloom") -> None:
    """`side`² bits, as pixels."""
    pixels = np.isin(np.arange(side * side), list(ones)).reshape(side, side).astype(int)
    axes.imshow(pixels, cmap=ListedColormap([COLORS["faint"], COLORS[colour]]), vmin=0, vmax=1)
    axes.axis("off")


def board(axes: Axes, queens: Sequence[int], attacked: int = 0, size: int = 8) -> None:
    """A chessboard with a queen in each top row, given as a mask, and the next row's `attacked` mask."""
    for row, column in np.ndindex(size, size):
        fill = COLORS["faint"] if (row + column) % 2 else "white"
        bit = 1 << (size - 1 - column)
        text = "♛" if row < len(queens) and queens[row] == bit else ""
        if row == len(queens):
            text, fill = ("1", COLORS["bitmap"]) if attacked & bit else ("0", fill)
        axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, facecolor=fill, edgecolor=COLORS["muted"]))
        axes.text(column, row, text, ha="center", va="center", size=20 if text == "♛" else 12)
    axes.set(xlim=(-0.55, size - 0.45), ylim=(size - 0.45, -0.55), aspect="equal")
    axes.axis("off")


def _bit(axes: Axes, column: int, row: int, is_set: bool, colour: str) -> None:
    fill = COLORS[colour] if is_set else COLORS["faint"]
    ink = "white" if is_set and colour == "bloom" else "black" if is_set else COLORS["exact"]
    box(axes, column, row, int(is_set), fill, ink)
