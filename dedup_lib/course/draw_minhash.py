"""Drawings of the mechanisms in the opening lesson and the MinHash lessons."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from dedup_lib.course.figures import COLORS
from dedup_lib.course.grids import box, frame

SHARED, OWN = COLORS["minhash"], COLORS["highlight"]


def overlap(axes: Axes, sets: Mapping[str, set[str]]) -> None:
    """Two sets as rows of a table whose columns are their union, shared members in the middle."""
    a, b = sets.values()
    union = [*sorted(a - b), *sorted(a & b), *sorted(b - a)]
    for row, members in enumerate((a, b)):
        for column, member in enumerate(union):
            if member in members:
                shared = member in a & b
                box(axes, column, row, member, SHARED if shared else OWN, "white" if shared else "black")
    frame(axes, list(sets), [""] * len(union))
    _key(axes, {"in both": SHARED, "in only one": OWN})


def orders(axes: Axes, every_order: Sequence[Sequence[str]], shared: set[str]) -> None:
    """Each order as a column, with its first member on top and in full colour."""
    cells = np.array([[member in shared for member in order] for order in every_order], int).T
    cells[0] += 2
    colours = ListedColormap(["#FAECCC", "#CCE3F0", OWN, SHARED])
    axes.pcolormesh(cells, cmap=colours, edgecolors="white", linewidth=0.3)
    axes.set_yticks(np.arange(len(cells)) + 0.5, ["first", *map(str, range(2, len(cells) + 1))])
    axes.invert_yaxis()
    _key(axes, {"member of both sets": SHARED, "member of only one": OWN}, below=0.3)


def matrix(axes: Axes, cells: Any, rows: Sequence[str], columns: Sequence[str], marked: Any = False) -> None:
    """A small table. The `marked` cells are filled."""
    cells = np.asarray(cells)
    for (row, column), is_marked in np.ndenumerate(np.broadcast_to(marked, cells.shape)):
        colours = (SHARED, "white") if is_marked else (COLORS["faint"], "black")
        box(axes, column, row, str(cells[row, column]), *colours)
    frame(axes, rows, columns)


def bands(axes: Axes, signatures: Mapping[str, Sequence[int]], rows: int) -> None:
    """Signatures as columns, cut into bands. A band that two documents share in full is filled."""
    cut = np.array(list(signatures.values())).T.reshape(-1, rows, len(signatures))
    has_twin = (cut[:, :, :, None] == cut[:, :, None, :]).all(axis=1).sum(axis=2) > 1
    labels = [f"band {at // rows + 1}" if at % rows == rows // 2 else "" for at in range(len(cut) * rows)]
    matrix(axes, cut.reshape(-1, len(signatures)), labels, list(signatures), has_twin.repeat(rows, axis=0))
    for band in range(1, len(cut)):
        axes.axhline(band * rows - 0.5, color="black", linewidth=1.5)


def chain(axes: Axes, names: Sequence[str], kept: Sequence[bool], link: str) -> None:
    """Documents in a line, each joined to the next."""
    places = np.arange(len(names))
    axes.plot(places, 0 * places, color=COLORS["muted"], zorder=0)
    axes.scatter(places, 0 * places, s=900, c=[SHARED if keep else COLORS["faint"] for keep in kept])
    for place, (name, keep) in enumerate(zip(names, kept, strict=True)):
        axes.text(place, 0, name, ha="center", va="center", color="white" if keep else "black")
        axes.text(place, -0.75, "kept" if keep else "dropped", ha="center", va="center", size=10)
        axes.text(place - 0.5, 0.15, link if place else "", ha="center", size=10)
    axes.set(xlim=(-0.5, len(names) - 0.5), ylim=(-1, 0.7))
    axes.axis("off")


def course_map(axes: Axes) -> None:
    """The four forms of the course's question, the lessons that answer each, and those that follow."""
    branches = [
        ("Exactly?", "bitmap", ["1  Bitmaps"]),
        ("Probably?", "bloom", ["2  Bloom filters"]),
        ("Where?", "muted", ["3  Log search"]),
        ("Nearly?", "minhash", ["4  MinHash", "5  LSH", "6  Similar music", "7  I-Match"]),
        ("In practice", "highlight", ["8  Robustness", "9  Your own data", "10  Scaling out", "11  Redis"]),
        ("Going further", "muted", ["12  Guarantees", "13  Counting", "14  Better filters"]),
    ]
    for column, (question, colour, lessons) in enumerate(branches):
        box(axes, column, 0, question, COLORS[colour], "white" if colour in ("bloom", "minhash") else "black")
        for row, lesson in enumerate(lessons, 1):
            box(axes, column, row, lesson, COLORS["faint"], "black")
    frame(axes, [""] * 5, [""] * len(branches))


def _key(axes: Axes, colours: Mapping[str, str], below: float = 0.0) -> None:
    patches = [Patch(color=colour, label=label) for label, colour in colours.items()]
    axes.legend(handles=patches, ncols=len(patches), loc="upper center", bbox_to_anchor=(0.5, -below))
