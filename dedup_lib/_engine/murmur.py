"""`mmh3.hash64(key, seed, signed=False)`, bit for bit, for keys that are slices of one buffer.

A call of `mmh3` from Python costs many times what the hash does, so kernels need a MurmurHash3 of their own.
"""

from itertools import accumulate

import numpy as np
from numpy import uint64

from dedup_lib._engine.compiling import kernel, step
from dedup_lib._engine.intrinsics import bits_below, flagged, load_word, lowest_bit
from dedup_lib._engine.ragged import Ragged
from dedup_lib._engine.threads import in_parallel

C1 = uint64(0x87C37B91114253D5)
C2 = uint64(0x4CF5AD432745937F)


@step
def rotate(word: uint64, bits: int) -> uint64:
    return (word << uint64(bits)) | (word >> uint64(64 - bits))


@step
def fmix64(word: uint64) -> uint64:
    """The finaliser: a one-to-one scramble in which every input bit affects every output bit."""
    word = (word ^ (word >> uint64(33))) * uint64(0xFF51AFD7ED558CCD)
    word = (word ^ (word >> uint64(33))) * uint64(0xC4CEB9FE1A85EC53)
    return word ^ (word >> uint64(33))


@step
def _absorb(h1: uint64, h2: uint64, low: uint64, high: uint64) -> tuple[uint64, uint64]:
    """Take in one block of 16 bytes."""
    h1 = (rotate(h1 ^ (rotate(low * C1, 31) * C2), 27) + h2) * uint64(5) + uint64(0x52DCE729)
    h2 = (rotate(h2 ^ (rotate(high * C2, 33) * C1), 31) + h1) * uint64(5) + uint64(0x38495AB5)
    return h1, h2


@step
def _finish(h1: uint64, h2: uint64, low: uint64, high: uint64, length: int) -> tuple[uint64, uint64]:
    """Take in the last, partial block, and mix."""
    h1 ^= (rotate(low * C1, 31) * C2) ^ uint64(length)
    h2 ^= (rotate(high * C2, 33) * C1) ^ uint64(length)
    h1 += h2
    h1, h2 = fmix64(h1), fmix64(h1 + h2)
    return h1 + h2, h1 + h2 + h2


@step
def _cut(low: uint64, high: uint64, count: int) -> tuple[uint64, uint64]:
    """The first `count` bytes of two words."""
    return low & bits_below(8 * count), high & bits_below(max(8 * count - 64, 0))


@step
def _tail(data: np.ndarray, start: int, count: int) -> tuple[uint64, uint64]:
    """Fewer than 16 bytes as two words, padded with zeros."""
    if start + 16 <= len(data):
        return _cut(load_word(data, start), load_word(data, start + 8), count)
    low = high = uint64(0)
    for at in range(start + count - 1, start - 1, -1):  # a whole word would run past the buffer
        low, high = (low << uint64(8)) | uint64(data[at]), (high << uint64(8)) | (low >> uint64(56))
    return low, high


@step
def murmur(data: np.ndarray, start: int, end: int, seed: int) -> tuple[uint64, uint64]:
    """Both halves of the hash of `data[start:end]`."""
    h1 = h2 = uint64(seed)
    at = start
    while at + 16 <= end:
        h1, h2 = _absorb(h1, h2, load_word(data, at), load_word(data, at + 8))
        at += 16
    low, high = _tail(data, at, end - at)
    return _finish(h1, h2, low, high, end - start)


def hash_rows(batches: list[Ragged], seed: int = 0) -> np.ndarray:
    """The hash of each row of bytes, as two columns of uint64. The batches are shared among the cores."""
    firsts = [0, *accumulate(batch.rows for batch in batches)]
    hashes = np.empty((firsts[-1], 2), uint64)
    in_parallel(lambda at: _hash_rows(batches[at], seed, hashes[firsts[at] :]), range(len(batches)))
    return hashes


@kernel
def _hash_rows(keys: Ragged, seed: int, hashes: np.ndarray) -> None:
    data, offsets = keys
    for row in range(len(offsets) - 1):
        hashes[row, 0], hashes[row, 1] = murmur(data, offsets[row], offsets[row + 1], seed)


@kernel
def hash_spans(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The first half of the hash, with seed 0, of each `data[start:end]`. 16 spare bytes must follow them.

    Nearly all shingles are one block at most, and a tail. We gather those words first, so that the
    arithmetic is a loop with no branch, which a processor does for several shingles at once.
    """
    hashes, words = np.empty(len(starts), uint64), np.empty((4, 256), uint64)
    is_long = np.zeros(256, np.uint8)
    for first in range(0, len(starts), 256):
        some_starts, some_ends, some_hashes = starts[first:], ends[first:], hashes[first : first + 256]
        for at in range(len(some_hashes)):
            start = some_starts[at]
            tail = start + (some_ends[at] - start & 16)
            words[0, at], words[1, at] = load_word(data, start), load_word(data, start + 8)
            words[2, at], words[3, at] = load_word(data, tail), load_word(data, tail + 8)
        for at in range(len(some_hashes)):
            length = some_ends[at] - some_starts[at]
            h1, h2 = _absorb(uint64(0), uint64(0), words[0, at], words[1, at])
            low, high = _cut(words[2, at], words[3, at], length & 15)
            has_block, is_long[at] = uint64(length >= 16), length >= 32
            some_hashes[at] = _finish(h1 * has_block, h2 * has_block, low, high, length)[0]
        for block in range(0, len(some_hashes), 64):
            long = flagged(is_long, block, 1) & bits_below(len(some_hashes) - block)
            while long:
                at, long = block + lowest_bit(long), long & long - uint64(1)
                some_hashes[at] = murmur(data, some_starts[at], some_ends[at], 0)[0]
    return hashes
