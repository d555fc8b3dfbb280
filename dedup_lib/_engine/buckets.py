"""`buckets[band][key].append(document)`, as one hash table for each band.

A bucket takes no more than `FULL` documents, so neither filing nor looking costs more in a crowd. A document
that finds one of its buckets full is marked as crowded, and so is a query: they meet in `crowds`.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64

from dedup_lib._engine.compiling import WORK_PER_CALL, kernel, step
from dedup_lib._engine.intrinsics import prefetch
from dedup_lib._engine.signing import NO_KEY
from dedup_lib._engine.threads import THREADS, in_parallel, slices

FULL = 64
AHEAD = 4  # documents between asking for their slots and using them, since a large table is not in the cache
WORTH_SHARING = 2**14  # fewer keys are filed before another core has woken


class BandTables(NamedTuple):
    """Open addressing, with a slot for each document of a bucket.

    Of a key's top 32 bits, the low ones say where to start looking. So a slot needs only the high ones, and
    has room for the document + 1 below them. Verification rejects the odd false candidate that this adds.
    """

    slots: np.ndarray  # a row for each band; 0 is free
    is_crowded: np.ndarray  # for each document that there is room for. With no bands, all are

    @classmethod
    def with_room(cls, documents: int, bands: int) -> "BandTables":
        room = 1 << documents.bit_length()
        return cls(np.zeros((bands, 2 * room), uint32), np.full(room, bands == 0))


def file_all(buckets: BandTables, keys: np.ndarray, documents: range) -> None:
    """File these documents, each under its row of `keys`. Each core takes some of the bands."""
    bands = keys.shape[1]
    if len(documents) * bands < WORTH_SHARING:
        _file(*buckets, keys, documents.start, documents.stop, 0, bands)
        return

    def file_share(some: range, share: slice) -> None:
        _file(*buckets, keys, some.start, some.stop, share.start, share.stop)

    for rows in slices(len(documents), WORK_PER_CALL // 8 // bands):
        in_parallel(partial(file_share, documents[rows]), slices(bands, -(-bands // THREADS)))


@step
def _home(slots: np.ndarray, key: uint64) -> tuple[uint64, uint64]:
    """The first slot to try, and the high bits that mark the slots of this key."""
    top, low_bits = key >> uint64(32), uint64(slots.shape[1] - 1)
    return top & low_bits, top & ~low_bits


@step
def _ask_ahead(slots: np.ndarray, keys: np.ndarray, row: int, band: int) -> None:
    home, _ = _home(slots, keys[uint64(min(row + AHEAD, len(keys) - 1)), band])
    at = uint64(band) * uint64(slots.shape[1]) + home
    prefetch(slots, at)
    prefetch(slots, at + uint64(12))  # the search may run on into the next line of the cache


@step
def _read_bucket(slots: np.ndarray, band: int, key: uint64, found: np.ndarray, at: int) -> tuple[int, uint64]:
    """Put a bucket's documents in `found[at:]`. Returns how many and, if it has room, its next slot."""
    (slot, mark), size, count = _home(slots, key), uint64(slots.shape[1]), 0
    while slots[band, slot] and count < FULL:
        rest = slots[band, slot] ^ mark
        found[uint64(at + count)] = rest - uint64(1)
        count, slot = count + (rest < size), slot + uint64(1) & size - uint64(1)
    return count, slot


@kernel
def _file(
    slots: np.ndarray, is_crowded: np.ndarray, keys: np.ndarray, first: int, stop: int, left: int, right: int
) -> None:
    found = np.empty(FULL, np.int64)
    for document in range(first, stop):
        for band in range(uint64(left), uint64(right)):
            _ask_ahead(slots, keys, document, band)
            key = keys[uint64(document), band]
            if key != NO_KEY:
                count, slot = _read_bucket(slots, band, key, found, 0)
                if count == FULL:
                    is_crowded[document] = True
                else:
                    slots[band, slot] = _home(slots, key)[1] | uint64(document + 1)


@kernel
def bucket_mates(slots: np.ndarray, keys: np.ndarray, is_crowded: np.ndarray) -> np.ndarray:
    """`query << 32 | document` for the documents in each query's buckets. A few pairs may come twice."""
    pairs, found, recent = [], np.empty(len(slots) * FULL, np.int64), np.full(512, -1)
    for query in range(len(keys)):
        size, is_full, distinct = 0, len(slots) == 0, 0
        for band in range(uint64(len(slots))):
            _ask_ahead(slots, keys, query, band)
            key = keys[uint64(query), band]
            count = _read_bucket(slots, band, key, found, size)[0] if key != NO_KEY else 0
            size, is_full = size + count, is_full | (count == FULL)
        for at in range(size):
            pair, place = query << 32 | found[at], uint64(found[at] & 511)
            found[uint64(distinct)] = pair
            distinct += recent[place] != pair
            recent[place] = pair
        for at in range(distinct):
            pairs.append(found[at])
        is_crowded[query] = is_full
    return np.array(pairs)
