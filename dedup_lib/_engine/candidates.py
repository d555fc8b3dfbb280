"""The pairs of documents that share a bucket, without ever listing them.

A document that is alone in all its buckets needs no more work, and most are. The pairs in a crowded bucket
are too many, so there the prefix filter chooses which to try. It loses none that reaches the threshold.
"""

import numpy as np

from dedup_lib._engine.compiling import kernel
from dedup_lib._engine.documents import Documents, Members
from dedup_lib._engine.keep_rule import keep_rule
from dedup_lib._engine.places import ABSENT, Places, look_up, others_in_bucket
from dedup_lib._engine.postings import Postings, file_all
from dedup_lib._engine.prefix_filter import prefix_keys
from dedup_lib._engine.ragged import Ragged
from dedup_lib._engine.threads import in_parallel, slices
from dedup_lib._engine.verifying import HashedSets, find_matches

CROWD = 64  # a bucket with more documents is crowded


class Candidates:
    """Two documents are candidates if their `keys` agree in some column. With no columns, any two are."""

    def __init__(self, documents: Documents, keys: np.ndarray, members: Members, threshold: float) -> None:
        by_column = np.ascontiguousarray(keys.T)
        others = others_in_bucket(by_column.T)
        most_others = others.max(axis=1) if keys.shape[1] else np.full(len(documents), CROWD)
        rows = np.flatnonzero(most_others)
        sets, is_crowded = documents.take(rows).sets(members), most_others[rows] >= CROWD
        bands = np.empty((len(rows), keys.shape[1]), np.uint64)

        def read_rows(some: slice) -> Ragged:
            offsets = np.zeros(some.stop - some.start + 1, np.int64)
            return Ragged(_small_buckets(by_column, others.T, rows[some], bands[some], offsets), offsets)

        # A document can be found under the keys that it is `filed` under, and looks under those `sought`.
        filed = sought = Ragged.stack(in_parallel(read_rows, slices(len(rows), 4096)))
        if is_crowded.any():
            outside = _leading_out_of(is_crowded, filed)
            filed, sought = (
                Ragged(_side_by_side(outside, rare), outside.offsets + rare.offsets)
                for rare in prefix_keys(sets, is_crowded, threshold)
            )
        self._count, self._rows, self._threshold = len(documents), rows, threshold
        self._corpus, self._filed, self._sought = HashedSets.of(sets, bands), filed, sought

    def verified_pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The candidates whose exact Jaccard reaches the threshold: left < right, sorted, and that value."""
        postings = Postings.with_room(len(self._filed.values))
        file_all(postings, self._filed, 0)
        right, left, jaccard = find_matches(
            self._corpus, self._sought, self._corpus, postings, self._threshold
        )
        order = np.argsort(left, kind="stable")
        return self._rows[left[order]], self._rows[right[order]], jaccard[order]

    def earliest_kept_match(
        self, room: np.ndarray, same: np.ndarray, given: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each document, the earliest kept one that it is a verified pair with, and their Jaccard.

        That one must have `room` for it, and agree with it in `same`. A document with no such match is kept,
        and gets itself. So do the first `given`.
        """
        rows, group, similarity = self._rows, np.arange(self._count), np.ones(self._count)
        limits = room[rows], same[rows], int(rows.searchsorted(given))
        leaders, similarity[rows] = keep_rule(
            self._corpus, self._filed, self._sought, self._threshold, *limits
        )
        group[rows] = rows[leaders]
        return group, similarity


@kernel
def _small_buckets(
    by_column: np.ndarray, others: np.ndarray, rows: np.ndarray, bands: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Copy the keys of these rows to `bands`. Returns those whose bucket is shared, but not crowded."""
    chosen, count = np.empty(bands.size + 1, np.uint64), 0
    for at in range(len(rows)):
        row = np.uint64(rows[at])
        for column in range(len(by_column)):
            bands[at, column] = chosen[np.uint64(count)] = by_column[column, row]
            count += (others[column, row] > 0) & (others[column, row] < CROWD)
        offsets[at + 1] = count
    return chosen[:count].copy()


def _leading_out_of(is_crowded: np.ndarray, keys: Ragged) -> Ragged:
    """Without the keys that only crowded documents have. The prefix filter brings those together anyway."""
    outsiders = Places.of(keys.values[~is_crowded.repeat(keys.lengths)])
    places = np.flatnonzero(look_up(outsiders, keys.values) != ABSENT)
    return Ragged(keys.values[places], places.searchsorted(keys.offsets))


@kernel
def _side_by_side(left: Ragged, right: Ragged) -> np.ndarray:
    """The values of each row of `left`, followed by those of the same row of `right`."""
    values, count = np.empty(len(left.values) + len(right.values), np.uint64), 0
    for row in range(len(left.offsets) - 1):
        for at in range(left.offsets[row], left.offsets[row + 1]):
            values[np.uint64(count)], count = left.values[np.uint64(at)], count + 1
        for at in range(right.offsets[row], right.offsets[row + 1]):
            values[np.uint64(count)], count = right.values[np.uint64(at)], count + 1
    return values
