"""`[other for other in stored if shares_a_bucket(query, other) and jaccard(query, other) >= threshold]`.

The documents are in a few flat arrays that grow. The owner counts them, and passes that count to every call:
whatever an interrupted `add` left past it is ignored.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import uint64

from dedup_lib._engine.buckets import BandTables, bucket_mates, file_all
from dedup_lib._engine.compiling import kernel
from dedup_lib._engine.crowds import Crowds
from dedup_lib._engine.documents import Documents, Members
from dedup_lib._engine.growing import with_room
from dedup_lib._engine.ragged import Ragged
from dedup_lib._engine.sorted_sets import sorted_sets
from dedup_lib._engine.threads import in_parallel
from dedup_lib._engine.verifying import HashedSets, Matches, sketch, verified


class StoredSets:
    """`members` turns texts into hashes, and `keys_of` turns those into a key for each of the `bands`."""

    def __init__(
        self, members: Members, keys_of: Callable[[Ragged], np.ndarray], bands: int, threshold: float
    ) -> None:
        self._members, self._keys_of, self._threshold = members, keys_of, threshold
        no_sets = Ragged(np.empty(0, uint64), np.zeros(1, np.int64))
        self._corpus = HashedSets.of(no_sets, np.empty((0, bands), uint64))
        self._buckets, self._crowds = BandTables.with_room(0, bands), Crowds(threshold)
        self._filed: int | None = 0  # how many documents are in the buckets, or None while that is unsure

    def add(self, count: int, documents: Documents) -> None:
        """Put the new documents after the first `count`."""
        members, offsets, bands, sketches = self._corpus
        used = int(offsets[count])
        jobs: list[Any] = []  # each batch, and where it goes
        stop, size = count, used
        for sets, keys in documents.map(self._sets_and_keys, self._members):
            jobs.append((*sets, keys, stop, size))
            stop, size = stop + len(keys), size + len(sets.values)
        if self._filed != count or stop > len(self._buckets.is_crowded):
            self._file_again(count, stop)
        if size > len(members) or stop > len(bands) or stop >= len(offsets):
            self._corpus = HashedSets(
                with_room(members, used, size),
                with_room(offsets, count + 1, stop + 1),
                with_room(bands, count, stop),
                with_room(sketches, count, stop),
            )
        self._filed = None
        in_parallel(lambda job: _write(*self._corpus, *job), jobs)
        file_all(self._buckets, self._corpus.bands, range(count, stop))
        self._filed = stop

    def matches(self, count: int, queries: Documents) -> Matches:
        """Each query and stored document that share a key and reach the threshold, best first."""
        if self._filed != count:
            self._file_again(count, count)
        batches = queries.map(self._matches_in_buckets, self._members)
        found, is_crowded = batches[0]
        if len(batches) > 1:
            firsts = np.cumsum([0] + [len(flags) for _, flags in batches[:-1]]) << 32
            moved = [
                Matches(m.pairs + first, m.jaccard) for (m, _), first in zip(batches, firsts, strict=True)
            ]
            found, is_crowded = Matches.stack(moved), np.concatenate([flags for _, flags in batches])
        rows = is_crowded.nonzero()[0]
        if not len(rows):
            return found
        pairs, jaccard = Matches.stack(self._matches_in_crowds(count, queries.take(rows)))
        return Matches.stack([found, Matches(rows[pairs >> 32] << 32 | pairs & 0xFFFFFFFF, jaccard)]).ranked()

    def arrays(self, count: int) -> dict[str, np.ndarray]:
        """What a saved file holds."""
        members, offsets, bands, _ = self._corpus.part(slice(0, count))
        return {"members": members[: offsets[-1]], "offsets": offsets, "bands": bands}

    def restore(self, arrays: dict[str, np.ndarray], count: int) -> None:
        """The reverse of `arrays`. A kernel would read past the end of ones that do not fit together."""
        members, offsets, bands = arrays["members"], arrays["offsets"], arrays["bands"]
        layout = [(array.dtype, array.shape) for array in (members, offsets, bands)]
        expected = [
            ("u8", (members.size,)),
            ("i8", (count + 1,)),
            ("u8", (count, self._corpus.bands.shape[1])),
        ]
        if layout != expected or offsets[0] or offsets[-1] != len(members) or (np.diff(offsets) < 0).any():
            raise ValueError("its arrays do not fit together")
        self._corpus = HashedSets.of(Ragged(members, offsets), bands)
        self._file_again(count, count)

    def _sets_and_keys(self, hashes: Ragged) -> tuple[Ragged, np.ndarray]:
        return sorted_sets(hashes), self._keys_of(hashes)

    def _matches_in_buckets(self, hashes: Ragged) -> tuple[Matches, np.ndarray]:
        """For one batch of queries. Also, which of them found a bucket full."""
        queries, is_crowded = HashedSets.of(*self._sets_and_keys(hashes)), np.empty(hashes.rows, bool)
        pairs = bucket_mates(self._buckets.slots, queries.bands, is_crowded)
        return verified(queries, self._corpus, pairs, self._threshold).ranked(), is_crowded

    def _matches_in_crowds(self, count: int, documents: Documents) -> list[Matches]:
        """Crowded queries are usually few, so reading them again costs less than keeping everyone's set."""
        sets, keys = zip(*documents.map(self._sets_and_keys, self._members), strict=True)
        queries = HashedSets.of(Ragged.stack(sets), np.concatenate(keys))
        return self._crowds.matches(queries, self._corpus, self._buckets.is_crowded[:count])

    def _file_again(self, count: int, room: int) -> None:
        """Like a dict, the table doubles when it is full, so the cost of an addition stays constant."""
        buckets = BandTables.with_room(room, self._corpus.bands.shape[1])
        file_all(buckets, self._corpus.bands, range(count))
        self._buckets, self._crowds, self._filed = buckets, Crowds(self._threshold), count


@kernel
def _write(
    members: np.ndarray,
    offsets: np.ndarray,
    bands: np.ndarray,
    sketches: np.ndarray,
    new_members: np.ndarray,
    bounds: np.ndarray,
    keys: np.ndarray,
    first: int,
    first_member: int,
) -> None:
    """Copy one batch to its place, from document `first` on."""
    for at in range(len(new_members)):
        members[uint64(first_member + at)] = new_members[at]
    for row in range(len(keys)):
        offsets[first + row + 1] = first_member + bounds[row + 1]
        for band in range(keys.shape[1]):
            bands[uint64(first + row), band] = keys[row, band]
        sketch(new_members, bounds[row], bounds[row + 1], sketches, first + row)
