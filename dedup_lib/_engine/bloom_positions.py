"""Set or test the k bits of a key, which come from its MurmurHash3, without a Python loop over k."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numpy import uint64

from dedup_lib._engine.bits import get_bit, set_bit
from dedup_lib._engine.compiling import WORK_PER_CALL, exclusive_kernel, kernel, step
from dedup_lib._engine.intrinsics import scale
from dedup_lib._engine.murmur import fmix64, murmur
from dedup_lib._engine.threads import slices

BLOCK = 256  # keys whose hashes stay in a core's first cache


@step
def _scrambled(h1: uint64, h2: uint64, number: int) -> uint64:
    """One of a key's k hashes, from the two halves of its MurmurHash3.

    The odd step and the remix keep the positions independent. Plain `(h1 + number * h2) % bits` repeats
    them, sets one bit only for the empty key, and misses a small filter's error rate by a factor of 1,000.
    """
    return fmix64(uint64(h1) + uint64(number) * (uint64(h2) | uint64(1)))


@step
def _position(h1: uint64, h2: uint64, number: int, bits: int) -> uint64:
    return scale(_scrambled(h1, h2, number), uint64(bits))


@step
def has_key(data: np.ndarray, bits: int, hashes: int, h1: uint64, h2: uint64) -> bool:
    """Whether all of a key's bits are set."""
    found = 1
    for number in range(hashes):  # no early exit: a branch that cannot be predicted costs more than it saves
        found &= get_bit(data, _position(h1, h2, number, bits))
    return found == 1


@kernel
def position(h1: int, h2: int, number: int, bits: int) -> uint64:
    return _position(uint64(h1), uint64(h2), number, bits)


@exclusive_kernel  # letting go of the GIL would take longer than the work
def _set_one(data: np.ndarray, bits: int, hashes: int, ones: np.ndarray, key: Any) -> int:
    """Set the bits of a key of bytes, and return how many are set in all. `ones[0]` keeps that count."""
    h1, h2 = murmur(key, 0, len(key), 0)
    new = 0
    for number in range(hashes):
        new += set_bit(data, _position(h1, h2, number, bits))
    ones[0] += new
    return ones[0]


@exclusive_kernel
def _has_one(data: np.ndarray, bits: int, hashes: int, key: Any) -> bool:
    h1, h2 = murmur(key, 0, len(key), 0)
    return has_key(data, bits, hashes, h1, h2)


@cache
def for_one_key() -> tuple[Callable[..., int], Callable[..., bool]]:
    """`_set_one` and `_has_one`, for exactly these types. numba's look at them would double a call's time."""
    shape, key = (numba.uint8[::1], numba.int64, numba.int64), numba.typeof(b"")
    setter: Any = _set_one
    tester: Any = _has_one
    return setter.compile((*shape, numba.int64[::1], key)), tester.compile((*shape, key))


def set_all(data: np.ndarray, bits: int, hashes: int, halves: np.ndarray, ones: np.ndarray) -> None:
    """Set the bits of each row of `halves`. After Ctrl-C, either all are set or none.

    One core does it, because cores that take turns at one array keep stealing each other's cache.
    """
    turns = slices(len(halves), 2 * WORK_PER_CALL // hashes)
    if len(turns) == 1:
        _set_all(data, bits, hashes, halves, ones)
        return
    new_data, new_ones = data.copy(), ones.copy()
    for rows in turns:
        _set_all(new_data, bits, hashes, halves[rows], new_ones)
    data[:], ones[:] = new_data, new_ones


@kernel
def _set_all(data: np.ndarray, bits: int, hashes: int, halves: np.ndarray, ones: np.ndarray) -> None:
    """Scrambling is a loop of its own, so that a processor does it for several keys at once."""
    h1, h2, scrambled = np.empty(BLOCK, uint64), np.empty(BLOCK, uint64), np.empty(BLOCK, uint64)
    new = 0
    for first in range(0, len(halves), BLOCK):
        count = min(BLOCK, len(halves) - first)
        for row in range(count):
            h1[row], h2[row] = halves[uint64(first + row), 0], halves[uint64(first + row), 1]
        for number in range(hashes):
            for row in range(count):
                scrambled[row] = _scrambled(h1[row], h2[row], number)
            for row in range(count):
                new += set_bit(data, scale(scrambled[row], uint64(bits)))
    ones[0] += new


@kernel
def has_each(data: np.ndarray, bits: int, hashes: int, halves: np.ndarray) -> np.ndarray:
    """`has_key` for each row of `halves`."""
    found = np.empty(len(halves), np.bool_)
    for row in range(len(halves)):
        found[row] = has_key(data, bits, hashes, halves[row, 0], halves[row, 1])
    return found
