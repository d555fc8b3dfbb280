"""`jaccard(query, document) >= threshold` for each crowded query and crowded document, without trying all.

The prefix filter chooses the pairs. But it needs to know which shingles are rare, and that changes as
documents arrive: tomorrow's boilerplate is unheard of today. So the documents are held in runs, each with its
own counts. Short runs merge into longer ones, which keeps them few, and files a document only a few times.
"""

from typing import NamedTuple

import numpy as np

from dedup_lib._engine.postings import Postings, file_all
from dedup_lib._engine.prefix_filter import MOST_COUNTERS, count_members, prefix_keys
from dedup_lib._engine.verifying import HashedSets, Matches, find_matches, verified

FEW_PAIRS = 2**12  # it is quicker to try so many than to make a run
GROWTH = 4  # a run is over so many times as long as the next


class _Run(NamedTuple):
    documents: slice
    counts: np.ndarray  # of the members of the crowded ones
    postings: Postings


class Crowds:
    """Nothing is built until a query needs it. A run never changes, so threads may query at once."""

    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._runs: list[_Run] = []

    def matches(self, queries: HashedSets, stored: HashedSets, is_crowded: np.ndarray) -> list[Matches]:
        """`is_crowded` has an entry for each stored document. Those of earlier calls must be the same."""
        runs, rows, found = self._runs, np.arange(len(queries.bands)), []
        done = runs[-1].documents.stop if runs else 0
        if (len(is_crowded) - done) * len(rows) > FEW_PAIRS:
            runs = self._runs = self._extended(runs, done, stored, is_crowded)
        else:
            pairs = rows[:, None] << 32 | done + np.flatnonzero(is_crowded[done:])
            found.append(verified(queries, stored, pairs.ravel(), self._threshold))
        for documents, counts, postings in runs:
            _, sought = prefix_keys(queries.sets, np.ones(len(rows), bool), self._threshold, counts)
            query, other, jaccard = find_matches(
                queries, sought, stored.part(documents), postings, self._threshold
            )
            found.append(Matches(query << 32 | documents.start + other, jaccard))
        return found

    def _extended(
        self, runs: list[_Run], start: int, stored: HashedSets, is_crowded: np.ndarray
    ) -> list[_Run]:
        """With a run for the documents from `start` on, which takes in those that are not much longer."""
        stop = len(is_crowded)
        while runs and start - runs[-1].documents.start <= GROWTH * (stop - start):
            runs, start = runs[:-1], runs[-1].documents.start
        sets, chosen = stored.sets.part(slice(start, stop)), is_crowded[start:]
        # They start at 1, because the filter leaves out a member that it has counted only once.
        counts = np.ones(min(1 << int(sets.lengths[chosen].sum()).bit_length(), MOST_COUNTERS), np.uint16)
        count_members(sets, chosen, counts)
        filed, _ = prefix_keys(sets, chosen, self._threshold, counts)
        postings = Postings.with_room(len(filed.values))
        file_all(postings, filed, 0)
        return [*runs, _Run(slice(start, stop), counts, postings)]
