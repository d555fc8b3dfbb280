"""`len(part & whole) / len(part) >= threshold` for every part, in one pass over a whole's shingles.

If enough of a part occurs, then one of its few rarest shingles does. So a part is listed under those alone,
and a phrase that thousands of parts share brings none of them up.
"""

import threading
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy import uint64

from dedup_lib._engine.compiling import kernel
from dedup_lib._engine.documents import Documents, is_text
from dedup_lib._engine.places import ABSENT, Places, slot_of
from dedup_lib._engine.ragged import Ragged
from dedup_lib._engine.shingling import Shingler, hash_shingles

SIEVE_BITS = 16  # for each shingle of the parts


class _Parts(NamedTuple):
    sieve: np.ndarray  # a Bloom filter with one hash, which spares most shingles the table
    shingles: Places
    members: Ragged  # for each part, the places of its shingles
    listed: Ragged  # for each place, the parts that are listed under it
    needed: np.ndarray  # for each part, how many of its shingles must occur


class _Marks(NamedTuple):
    """One thread's notes. A mark is the number of the whole that made it, so none needs rubbing out."""

    wholes_read: np.ndarray
    shingle_seen_in: np.ndarray
    part_tried_in: np.ndarray
    hits: np.ndarray


class PartIndex:
    def __init__(self, parts: Documents, shingler: Shingler, threshold: float) -> None:
        sets = parts.sets(shingler)
        self._sizes, self._shingler, self._threads = sets.lengths, shingler, threading.local()
        self._widths = _shingle_widths(parts, shingler)
        places, hashes = pd.factorize(sets.values)
        needed = np.maximum(np.ceil(threshold * self._sizes - 1e-6), 1).astype(np.int64)
        needed += needed / np.maximum(self._sizes, 1) < threshold

        part = np.repeat(np.arange(sets.rows), self._sizes)
        rarest_first = places[np.lexsort((np.bincount(places)[places], part))]
        is_listed = np.arange(len(places)) - sets.offsets[part] <= (self._sizes - needed)[part]
        under, listed = rarest_first[is_listed], part[is_listed]
        lists = Ragged.from_lengths(listed[np.argsort(under)], np.bincount(under, minlength=len(hashes)))

        sieve = np.zeros(8 << (SIEVE_BITS * len(hashes) // 8).bit_length(), np.bool_)
        sieve[hashes >> uint64(32) & uint64(len(sieve) - 1)] = True
        members = Ragged(rarest_first, sets.offsets)
        self._parts = _Parts(np.packbits(sieve, bitorder="little"), Places.of(hashes), members, lists, needed)

    def found_in(self, wholes: Documents) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each part and whole that reach the threshold, and the share of the part that occurs."""
        part, whole, shared = np.concatenate(wholes.each_batch(self._found_in_batch)).T
        return part, whole, shared / self._sizes[part]

    def _found_in_batch(self, batch: Ragged, first: int) -> np.ndarray:
        if not hasattr(self._threads, "marks"):
            shingles = len(self._parts.shingles.keys)
            self._threads.marks = _Marks(
                *(np.zeros(n, np.int64) for n in (1, shingles, len(self._sizes), shingles))
            )
        tokens = self._shingler.tokens_of(batch) if is_text(batch) else None
        readings = (hash_shingles(tokens, width) for width in self._widths) if tokens else [batch]
        found = [_contained(self._parts, hashes, self._threads.marks).reshape(-1, 3) for hashes in readings]
        # A whole that is shorter than a shingle reads the same at several widths.
        distinct = found[0] if len(found) == 1 else np.unique(np.concatenate(found), axis=0)
        distinct[:, 1] += first
        return distinct


def _shingle_widths(parts: Documents, shingler: Shingler) -> list[int]:
    """A part that is shorter than a shingle is one narrower shingle, so wholes are cut to its width too."""
    lengths = parts.each_batch(lambda b, _: np.diff(shingler.tokens_of(b).offsets if is_text(b) else [0]))
    short = {int(length) for some in lengths for length in np.unique(some) if 0 < length < shingler.size}
    return [shingler.size, *short]


@kernel
def _contained(parts: _Parts, wholes: Ragged, marks: _Marks) -> np.ndarray:
    """The part, the whole and how many shingles they share, for each pair in turn."""
    (hashes, offsets), (keys, slots), sieve = wholes, parts.shingles, parts.sieve
    found = []
    (members, bounds), (listed, list_bounds), (wholes_read, seen_in, tried_in, hits) = (
        parts.members,
        parts.listed,
        marks,
    )
    for whole in range(len(offsets) - 1):
        wholes_read[0] += 1
        mark, count = wholes_read[0], 0
        for at in range(offsets[whole], offsets[whole + 1]):
            bit = hashes[uint64(at)] >> uint64(32) & uint64(8 * len(sieve) - 1)
            if sieve[bit >> uint64(3)] >> (bit & uint64(7)) & uint64(1):
                place = slots[slot_of(keys, slots, hashes[uint64(at)])]
                if place != ABSENT and seen_in[place] != mark:
                    seen_in[place], hits[count], count = mark, place, count + 1
        for hit in range(count):
            for entry in range(list_bounds[hits[hit]], list_bounds[hits[hit] + 1]):
                part = listed[entry]
                if tried_in[part] != mark:
                    tried_in[part], size = mark, bounds[part + 1] - bounds[part]
                    at, missing = bounds[part], 0
                    while at < bounds[part + 1] and size - missing >= parts.needed[part]:
                        at, missing = at + 1, missing + (seen_in[members[at]] != mark)
                    if size - missing >= parts.needed[part]:
                        for number in (part, whole, size - missing):
                            found.append(number)
    return np.array(found)
