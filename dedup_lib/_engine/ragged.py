"""A list of lists as two flat arrays, as in Arrow, since a kernel cannot read Python objects quickly."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa


class Ragged(NamedTuple):
    """Rows of different lengths in one array: row i is `values[offsets[i]:offsets[i + 1]]`."""

    values: np.ndarray
    offsets: np.ndarray

    @classmethod
    def from_lengths(cls, values: np.ndarray, lengths: np.ndarray) -> "Ragged":
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return cls(values, offsets)

    @classmethod
    def of_bytes(cls, rows: Sequence[bytes]) -> "Ragged":
        offsets = np.array([0, *accumulate(map(len, rows))], np.int64)
        return read_only(cls(np.frombuffer(b"".join(rows), np.uint8), offsets))

    @classmethod
    def of_words(cls, words: np.ndarray) -> "Ragged":
        """A row of eight bytes for each 64-bit number."""
        return read_only(cls(words.view(np.uint8), np.arange(len(words) + 1) * 8))

    @classmethod
    def stack(cls, parts: Sequence["Ragged"]) -> "Ragged":
        """The rows of every part, in order."""
        if len(parts) == 1 and parts[0].offsets[0] == 0:
            return cls(parts[0].values[: parts[0].offsets[-1]], parts[0].offsets)
        values = np.concatenate([part.flat for part in parts])
        return cls.from_lengths(values, np.concatenate([part.lengths for part in parts]))

    @classmethod
    def where(cls, table: np.ndarray, chosen: np.ndarray) -> "Ragged":
        """The chosen cells of each row of a table."""
        return cls.from_lengths(table[chosen], chosen.sum(axis=1))

    @property
    def rows(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def flat(self) -> np.ndarray:
        """The values of all the rows, and no others."""
        return self.values[self.offsets[0] : self.offsets[-1]]

    def new_offsets(self) -> np.ndarray:
        """Zeros for a kernel to fill, if it makes one row of each of ours."""
        return np.zeros(len(self.offsets), np.int64)

    def row(self, number: int) -> np.ndarray:
        return self.values[self.offsets[number] : self.offsets[number + 1]]

    def part(self, rows: slice) -> "Ragged":
        """A run of rows, without a copy."""
        return Ragged(self.values, self.offsets[rows.start : rows.stop + 1])

    def bounds(self, size: int) -> list[slice]:
        """Runs of rows of about `size` bytes, each a job for one core. There is at least one."""
        return batch_bounds(self.offsets, size // self.values.itemsize)

    def batches(self, size: int) -> list["Ragged"]:
        return list(map(self.part, self.bounds(size)))

    def take(self, rows: np.ndarray) -> "Ragged":
        """A copy of some rows."""
        if self.values.dtype == np.uint8:
            return buffers(to_arrow(self).take(rows))
        taken = pa.LargeListArray.from_arrays(self.offsets, self.values).take(rows)
        return Ragged(taken.values.to_numpy().copy(), taken.offsets.to_numpy().copy())  # to be writable


def buffers(array: pa.Array) -> Ragged:
    """The bytes and offsets of a `large_binary` array, without a copy."""
    _validity, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
    return read_only(Ragged(np.frombuffer(data or b"", np.uint8), bounds))


def read_only(rows: Ragged) -> Ragged:
    """Arrow's memory may be read-only. Marking all text so spares compiling each kernel twice."""
    rows.values.setflags(write=False)
    rows.offsets.setflags(write=False)
    return rows


def to_arrow(rows: Ragged) -> pa.Array:
    """The reverse of `buffers`."""
    parts = [None, pa.py_buffer(rows.offsets), pa.py_buffer(rows.values)]
    return pa.Array.from_buffers(pa.large_binary(), rows.rows, parts)


def batch_bounds(offsets: np.ndarray, size: int) -> list[slice]:
    """Runs of rows that hold about `size` values each. A row counts 32 more, so empty rows split too."""
    rows = len(offsets) - 1
    if offsets[-1] - offsets[0] + 32 * rows <= 1.5 * size:
        return [slice(0, rows)]
    weight = offsets + 32 * np.arange(rows + 1)
    cuts = np.unique([*np.searchsorted(weight, np.arange(weight[0], weight[-1], size)), rows]).tolist()
    return list(map(slice, cuts, cuts[1:]))
