"""`jaccard(a, b) >= threshold` for each pair of documents that share a key.

Most candidates fall far short, so a 512-bit sketch of each set turns them away before the sets are read.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy import uint64

from dedup_lib._engine.compiling import WORK_PER_CALL, kernel, step
from dedup_lib._engine.intrinsics import popcount
from dedup_lib._engine.postings import FIRST, STOP, Postings, list_number
from dedup_lib._engine.ragged import Ragged, batch_bounds
from dedup_lib._engine.signing import NO_KEY
from dedup_lib._engine.sorted_sets import overlap
from dedup_lib._engine.threads import in_parallel, slices

SKETCH_WORDS = 8


class HashedSets(NamedTuple):
    """What it takes to verify a pair of documents."""

    members: np.ndarray  # each document's sorted, distinct hashes
    offsets: np.ndarray
    bands: np.ndarray  # its band keys; there are no columns if every pair is a candidate
    sketches: np.ndarray

    @classmethod
    def of(cls, sets: Ragged, bands: np.ndarray) -> "HashedSets":
        sketches = np.empty((sets.rows, SKETCH_WORDS), uint64)
        in_parallel(
            lambda rows: _sketch_all(sets.part(rows), sketches[rows]), batch_bounds(sets.offsets, 2**20)
        )
        return cls(sets.values, sets.offsets, np.ascontiguousarray(bands), sketches)

    @property
    def sets(self) -> Ragged:
        return Ragged(self.members, self.offsets)

    def part(self, rows: slice) -> "HashedSets":
        """A run of documents, without a copy."""
        return HashedSets(*self.sets.part(rows), self.bands[rows], self.sketches[rows])


class Matches(NamedTuple):
    pairs: np.ndarray  # query << 32 | document
    jaccard: np.ndarray

    @classmethod
    def stack(cls, parts: Sequence["Matches"]) -> "Matches":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def ranked(self) -> "Matches":
        """Each pair once: by query, then the most similar first, then by document."""
        if len(self.pairs) < 2:
            return self
        order = np.lexsort((self.pairs, -self.jaccard, self.pairs >> 32))
        pairs, is_first = self.pairs[order], np.ones(len(order), bool)
        is_first[1:] = pairs[1:] != pairs[:-1]
        return Matches(pairs[is_first], self.jaccard[order[is_first]])


@kernel
def _sketch_all(sets: Ragged, sketches: np.ndarray) -> None:
    members, offsets = sets
    for row in range(len(sketches)):
        sketch(members, offsets[row], offsets[row + 1], sketches, row)


@step
def sketch(members: np.ndarray, start: int, stop: int, sketches: np.ndarray, row: int) -> None:
    """Each member flips one of 512 bits. Two sketches differ in no more bits than their sets do members."""
    for word in range(SKETCH_WORDS):
        sketches[uint64(row), word] = 0
    for at in range(start, stop):
        member = members[uint64(at)]
        sketches[uint64(row), (member >> uint64(6)) % uint64(SKETCH_WORDS)] ^= uint64(1) << (
            member & uint64(63)
        )


@step
def may_reach(
    a: np.ndarray, i: int, b: np.ndarray, j: int, a_size: int, b_size: int, threshold: float
) -> bool:
    """A quick test on two sketches, which never rejects a similar pair."""
    differences = 0
    for word in range(SKETCH_WORDS):
        differences += popcount(a[uint64(i), word] ^ b[uint64(j), word])
    return close_enough(differences, a_size, b_size, threshold)


@step
def close_enough(differences: int, a_size: int, b_size: int, threshold: float) -> bool:
    """Whether two sets can reach the threshold, if they differ in at least so many members."""
    sizes, differences = a_size + b_size, max(differences, abs(a_size - b_size))
    return sizes - differences >= threshold * (sizes + differences) - 1e-6


@step
def similarity_of(a: HashedSets, i: int, b: HashedSets, j: int, threshold: float) -> float:
    """The exact Jaccard of two documents if they share a band and reach the threshold. Or else less."""
    is_candidate = a.bands.shape[1] == 0
    for band in range(a.bands.shape[1]):
        is_candidate |= (a.bands[i, band] == b.bands[j, band]) & (a.bands[i, band] != NO_KEY)
    a_start, a_stop, b_start, b_stop = a.offsets[i], a.offsets[i + 1], b.offsets[j], b.offsets[j + 1]
    sizes = a_stop - a_start + b_stop - b_start
    needed = int(sizes * threshold / (1 + threshold)) - 1
    shared = overlap(a.members, a_start, a_stop if is_candidate else 0, b.members, b_start, b_stop, needed)
    return shared / (sizes - shared)


@step
def size_of(offsets: np.ndarray, document: int) -> int:
    return offsets[uint64(document + 1)] - offsets[uint64(document)]


def verified(queries: HashedSets, stored: HashedSets, pairs: np.ndarray, threshold: float) -> Matches:
    """Those of the pairs that reach the threshold."""
    jaccard, done = np.zeros(len(pairs)), 0
    while done < len(pairs):
        done = _similarities(queries, stored, pairs, threshold, jaccard, done)
    is_match = jaccard >= threshold
    return Matches(pairs[is_match], jaccard[is_match])


@kernel
def _similarities(
    queries: HashedSets, stored: HashedSets, pairs: np.ndarray, threshold: float, jaccard: np.ndarray, at: int
) -> int:
    """Measure the pairs from `at` on, for a while. Returns the next one to measure."""
    work = 0
    while at < len(pairs) and work < WORK_PER_CALL:
        query, other = pairs[at] >> 32, pairs[at] & 0xFFFFFFFF
        a, b = size_of(queries.offsets, query), size_of(stored.offsets, other)
        if may_reach(queries.sketches, query, stored.sketches, other, a, b, threshold):
            jaccard[at], work = similarity_of(queries, query, stored, other, threshold), work + a + b
        at, work = at + 1, work + 1
    return at


def find_matches(
    queries: HashedSets, sought: Ragged, stored: HashedSets, postings: Postings, threshold: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every query (ascending) and stored document that reach the threshold, and their Jaccard.

    If `queries` is `stored`, a document is compared only with those before it.
    """

    def match(rows: slice) -> np.ndarray:
        return _matches(
            queries, sought, (rows.start, rows.stop), stored, postings, threshold, queries is stored
        )

    found: dict[int, np.ndarray] = {}
    jobs = slices(sought.rows, max(sought.rows // 64, 1024))
    while jobs:
        results = list(zip(jobs, in_parallel(match, jobs), strict=True))
        found |= {rows.start: result[:-1] for rows, result in results}
        jobs = [slice(int(result[-1]), rows.stop) for rows, result in results if result[-1] < rows.stop]
    flat = np.concatenate([found[start] for start in sorted(found)])
    return flat[::2] >> 32, flat[::2] & 0xFFFFFFFF, flat[1::2].view(np.float64)


@kernel
def _matches(
    queries: HashedSets,
    sought: Ragged,
    rows: tuple[int, int],
    stored: HashedSets,
    postings: Postings,
    threshold: float,
    is_self_join: bool,
) -> np.ndarray:
    """`query << 32 | other` and the bits of their similarity for each match, then the next query to try."""
    found, (lists, pool, _, _) = [], postings
    last_tried_by = np.zeros(len(stored.sketches), np.int32)
    query, work = rows[0], 0
    while query < rows[1] and work < WORK_PER_CALL:
        for at in range(sought.offsets[query], sought.offsets[query + 1]):
            number = list_number(postings, sought.values[at], 0)
            work += lists[number, STOP] - lists[number, FIRST]
            for entry in range(lists[number, FIRST], lists[number, STOP]):
                other = pool[uint64(entry)]
                if is_self_join and other >= query:
                    break
                if last_tried_by[other] == query + 1:
                    continue
                last_tried_by[other] = query + 1
                a, b = size_of(queries.offsets, query), size_of(stored.offsets, other)
                if may_reach(queries.sketches, query, stored.sketches, other, a, b, threshold):
                    similarity, work = similarity_of(queries, query, stored, other, threshold), work + a + b
                    if similarity >= threshold:
                        found.append(query << 32 | other)
                        found.append(np.float64(similarity).view(np.int64))
        query += 1
    found.append(query)
    return np.array(found)
