"""`data[i // 8] & 0x80 >> i % 8`, for whole columns of i, which a Python loop is too slow for."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy import uint8, uint64

from dedup_lib._engine.compiling import exclusive_kernel, kernel, step
from dedup_lib._engine.intrinsics import popcount
from dedup_lib._engine.threads import slices


@step
def get_bit(data: np.ndarray, position: uint64) -> Any:
    """Bit `position` of an array of bytes: 0 or 1."""
    return uint8((data[position >> uint64(3)] >> (~position & uint64(7))) & uint64(1))


@step
def set_bit(data: np.ndarray, position: uint64) -> bool:
    """Returns whether it was 0."""
    before = data[position >> uint64(3)]
    data[position >> uint64(3)] = after = before | uint64(0x80) >> (position & uint64(7))
    return after != before


@exclusive_kernel  # two threads that write to one byte would lose a bit
def set_bits(data: np.ndarray, size: int, positions: np.ndarray) -> int:
    """Set every position and return -1, or set none and return the first row that is out of range."""
    for row in range(len(positions)):
        if positions[row] >= uint64(size):
            return row
    for row in range(len(positions)):
        set_bit(data, positions[row])
    return -1


@kernel
def get_bits(data: np.ndarray, size: int, positions: np.ndarray) -> np.ndarray:
    found = np.empty(len(positions), np.bool_)
    for at in range(len(positions)):
        found[at] = positions[at] < uint64(size) and get_bit(data, positions[at])
    return found


@kernel
def count_shared_bits(left: np.ndarray, right: np.ndarray) -> int:
    count = 0
    for at in range(len(left)):
        count += popcount(left[at] & right[at])
    return count


def set_positions(words: np.ndarray) -> Iterator[np.ndarray]:
    """The bits that are set, ascending, some thousands of words at a time."""
    for run in slices(len(words), 4096):
        used = np.flatnonzero(words[run]) + run.start
        bits = np.flatnonzero(np.unpackbits(words[used].view(uint8)).view(bool))
        yield used[bits >> 6] * 64 + (bits & 63)
