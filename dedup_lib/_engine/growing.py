"""`list.extend` for arrays: they keep spare room at the end, and double when that runs out.

The caller counts the rows in use. Rows past its count mean nothing, so it can give up half way.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from dedup_lib._engine.ragged import Ragged
from dedup_lib._engine.threads import in_parallel, slices

PADDING = 16  # spare values after the last row, so that a kernel may load whole words


def with_room(array: np.ndarray, used: int, needed: int, spare: float = 1) -> np.ndarray:
    """An array of at least `needed` rows, which begins with the first `used` of this one.

    If it has to be a new one, it has room for `spare * used` more. Pages never written take no memory.
    """
    if needed <= len(array):
        return array
    larger = np.zeros((needed + int(spare * used), *array.shape[1:]), array.dtype)
    larger[:used] = array[:used]
    return larger


def no_rows(dtype: type) -> Ragged:
    return Ragged(np.zeros(PADDING, dtype), np.zeros(1, np.int64))


def extended(rows: Ragged, kept: int, parts: Sequence[Ragged], spare: float = 1) -> Ragged:
    """The first `kept` rows, then the rows of each part."""
    sizes = list(
        accumulate((part.offsets[-1] - part.offsets[0] for part in parts), initial=rows.offsets[kept])
    )
    counts = list(accumulate((part.rows for part in parts), initial=kept + 1))
    values = with_room(rows.values, sizes[0], sizes[-1] + PADDING, spare)
    offsets = with_room(rows.offsets, counts[0], counts[-1], spare)

    def copy(numbers: slice) -> None:
        for at, part in enumerate(parts[numbers], numbers.start):
            values[sizes[at] : sizes[at + 1]] = part.flat
            np.add(part.offsets[1:], sizes[at] - part.offsets[0], out=offsets[counts[at] : counts[at + 1]])

    in_parallel(copy, slices(len(parts), 16))
    return Ragged(values, offsets)
