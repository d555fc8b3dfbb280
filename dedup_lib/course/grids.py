"""What the lessons' drawings of tables share."""

from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle


def box(axes: Axes, column: int, row: int, text: object, fill: str, ink: str = "black") -> None:
    axes.add_patch(Rectangle((column - 0.46, row - 0.43), 0.92, 0.86, facecolor=fill))
    axes.text(column, row, str(text), ha="center", va="center", color=ink)


def frame(axes: Axes, rows: Iterable[object], columns: Iterable[object], **column_style: Any) -> None:
    """Label the rows from the top down, and the columns above them."""
    down, across = list(map(str, rows)), list(map(str, columns))
    axes.set_xticks(range(len(across)), across, **column_style)
    axes.set_yticks(range(len(down)), down)
    axes.set(xlim=(-0.5, len(across) - 0.5), ylim=(len(down) - 0.5, -0.5))
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
