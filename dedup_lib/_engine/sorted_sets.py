"""`set(a) & set(b)` for hashes. Held as sorted arrays, sets take 8 bytes a member and meet in one pass."""

import numpy as np
from numpy import uint64

from dedup_lib._engine.compiling import kernel, step
from dedup_lib._engine.ragged import Ragged

SHORT = 128  # up to so many hashes, ranking them is quicker than a bucket sort
LANES = 64  # hashes that are ranked together


def sorted_sets(documents: Ragged) -> Ragged:
    """Each row's distinct hashes, ascending."""
    offsets = documents.new_offsets()
    return Ragged(_sort_rows(documents, offsets), offsets)


def set_digests(sets: Ragged) -> np.ndarray:
    """One number that stands for each set: the sum of its hashes. An empty one sums to 0."""
    return np.diff(np.cumulative_sum(sets.values, include_initial=True)[sets.offsets])


@kernel
def _sort_rows(documents: Ragged, bounds: np.ndarray) -> np.ndarray:
    """Put each row nearly in order, with no branch to mispredict, and finish by insertion."""
    hashes, offsets = documents
    members = np.empty(offsets[-1] - offsets[0], uint64)
    tops, ranks = np.zeros(SHORT, np.int32), np.empty(LANES, np.int32)
    for row in range(len(offsets) - 1):
        start, size, first = offsets[row], offsets[row + 1] - offsets[row], bounds[row]
        if size <= SHORT:
            _place_by_rank(hashes, start, size, tops, ranks, members, first)
        else:
            _place_by_bucket(hashes, start, size, np.zeros(2 * size + 1, np.int64), members, first)
        bounds[row + 1] = _insert_distinct(members, first, first + size)
    return members[: bounds[-1]]


@step
def _place_by_rank(
    hashes: np.ndarray,
    start: int,
    size: int,
    tops: np.ndarray,
    ranks: np.ndarray,
    members: np.ndarray,
    first: int,
) -> None:
    """Count the hashes below each, by their top bits. That is quadratic, but many are compared at once."""
    for at in range(size):
        tops[at] = np.int64(hashes[uint64(start + at)] >> uint64(41)) * SHORT + at  # no two are equal
    for block in range(0, size, LANES):
        for lane in range(LANES):
            ranks[lane] = 0
        for at in range(size):
            top = tops[at]
            for lane in range(LANES):
                ranks[lane] += top < tops[uint64(block + lane)]
        for lane in range(min(LANES, size - block)):
            members[uint64(first + ranks[lane])] = hashes[uint64(start + block + lane)]


@step
def _place_by_bucket(
    hashes: np.ndarray, start: int, size: int, place: np.ndarray, members: np.ndarray, first: int
) -> None:
    """Hashes are spread evenly, so a bucket sort takes linear time."""
    buckets = uint64(2 * size)
    for at in range(start, start + size):
        place[_bucket(hashes[at], buckets) + uint64(1)] += 1
    for bucket in range(1, len(place)):
        place[bucket] += place[bucket - 1]
    for at in range(start, start + size):
        own = _bucket(hashes[at], buckets)
        members[first + place[own]] = hashes[at]
        place[own] += 1


@step
def _bucket(member: uint64, buckets: uint64) -> uint64:
    return (member >> uint64(32)) * buckets >> uint64(32)


@step
def _insert_distinct(members: np.ndarray, start: int, stop: int) -> int:
    """Insertion-sort a nearly sorted stretch, dropping repeats. Returns its new end."""
    end = start
    for at in range(start, stop):
        member, place = members[uint64(at)], end
        while place > start and members[uint64(place - 1)] > member:
            place -= 1
        if place == start or members[uint64(place - 1)] != member:
            for later in range(end, place, -1):
                members[uint64(later)] = members[uint64(later - 1)]
            members[uint64(place)] = member
            end += 1
    return end


@step
def overlap(a: np.ndarray, i: int, a_stop: int, b: np.ndarray, j: int, b_stop: int, needed: int) -> int:
    """How many members two sorted stretches share. It gives up when too few are left to share `needed`."""
    shared = 0
    while min(a_stop - i, b_stop - j) >= max(needed - shared, 1):
        x, y = a[uint64(i)], b[uint64(j)]
        shared, i, j = shared + (x == y), i + (x <= y), j + (y <= x)
    return shared
