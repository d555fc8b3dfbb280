"""For each document in turn, the earliest kept one that it matches.

Only kept documents are filed under their keys, which is why a heap of copies costs no more than one. But
`same` can keep a whole heap of equal texts, so there is a second way to look. A document with a value in some
column can match only the groups that hold that value, and those with none. And where keys lead to a large
share of the kept documents, a third way scans them all.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from dedup_lib._engine.compiling import WORK_PER_CALL, kernel, step
from dedup_lib._engine.intrinsics import prefetch
from dedup_lib._engine.labels import earlier_with_value
from dedup_lib._engine.postings import FIRST, STOP, Postings, file, list_number, unfile
from dedup_lib._engine.ragged import Ragged
from dedup_lib._engine.scanning import PART, first_matches
from dedup_lib._engine.threads import THREADS
from dedup_lib._engine.verifying import HashedSets, may_reach, similarity_of, size_of

UNLIMITED = 2**60
BLOCK = PART * min(THREADS, 8)  # documents for which one way to look is chosen
SCANNED_PER_TRY = 64  # about how many sketches a scan compares in the time of one try by key


class _Groups(NamedTuple):
    """For each document."""

    leader: np.ndarray  # the kept document that it joined, or itself
    similarity: np.ndarray
    room: np.ndarray  # how many more may join it
    last_tried_by: np.ndarray
    first_possible: np.ndarray  # it matches no kept document before this one; -1 until it is scanned


class _Same(NamedTuple):
    """For each document and column."""

    values: np.ndarray  # a kept document takes on those of its group
    previous: np.ndarray  # the latest earlier document with this value
    earlier: np.ndarray  # how many earlier documents have it


def keep_rule(
    corpus: HashedSets,
    filed: Ragged,
    sought: Ragged,
    threshold: float,
    room: np.ndarray,
    values: np.ndarray,
    given: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each document's leader, and their Jaccard. The first `given` are all kept. It alters its arguments."""
    count, same = filed.rows, _Same(values, *earlier_with_value(values))
    # One layer of lists holds every kept document, and one more for each column holds those with no value.
    filings = len(filed.values) + int((filed.lengths @ (values == 0)).sum())
    postings = Postings.with_room(filings, layers=1 + values.shape[1])
    groups = _Groups(np.arange(count), np.ones(count), room, np.zeros(count, np.int32), np.full(count, -1))
    kept = 0
    for done in range(0, count, BLOCK):
        block = range(done, stop := min(done + BLOCK, count))
        scanned = kept + 2 * BLOCK  # the block itself, and the cost of starting
        if done >= given and SCANNED_PER_TRY * _tries_by_key(postings, sought, same, done, stop) > scanned:
            groups.first_possible[done:stop] = first_matches(corpus, block, groups.leader, threshold)
        while done < stop:
            done = _decide(corpus, filed, sought, postings, threshold, groups, same, given, done, stop)
        kept += int((groups.leader[block.start : stop] == np.arange(block.start, stop)).sum())
    return groups.leader, groups.similarity


@kernel
def _tries_by_key(postings: Postings, sought: Ragged, same: _Same, first: int, stop: int) -> int:
    """About how many keys one of these documents has, and how many kept documents they lead to."""
    sample, tries = range(first, stop, 32), 0
    for document in sample:
        tries += size_of(sought.offsets, document) + min(
            _listed(postings, sought, document, 0), _narrowest_column(postings, sought, same, document)[1]
        )
    return tries // len(sample)


@kernel
def _decide(
    corpus: HashedSets,
    filed: Ragged,
    sought: Ragged,
    postings: Postings,
    threshold: float,
    groups: _Groups,
    same: _Same,
    given: int,
    document: int,
    block_end: int,
) -> int:
    """Decide from `document` on, for a while. Returns the next one to decide."""
    (lists, pool, _, _), values = postings, same.values
    (leaders, similarities, room, last_tried_by, first_possible), work = groups, 0
    while document < block_end and work < WORK_PER_CALL:
        best, is_settled, possible = document, document < given, first_possible[document]
        if possible >= 0:
            for other in range(possible, min(possible + BLOCK, document)):
                if leaders[other] == other and room[other]:
                    similarity, steps = _try(corpus, values, document, other, threshold)
                    work += steps
                    if similarity >= threshold:
                        best, similarities[document] = other, similarity
                        break
            is_settled = best < document or possible + BLOCK >= document
        else:  # ask for the next document's lists now, since they are not in the cache
            for at in range(sought.offsets[document + 1], sought.offsets[min(document + 2, block_end)]):
                prefetch(pool, lists[list_number(postings, sought.values[at], 0), FIRST])

        column, patience = (0, 0) if is_settled else _narrowest_column(postings, sought, same, document)
        # Look by keys, but for no longer than trying those with this value would take. Then do that, and
        # look by keys only among those with none.
        layer, at, tries = 0, sought.offsets[document], 0
        while at < sought.offsets[document + 1] and not is_settled:
            number = list_number(postings, sought.values[at], layer)
            entry, stop = lists[number, FIRST], lists[number, STOP]
            first, last = entry, min(stop, entry + patience - tries)
            while entry < last and pool[uint64(entry)] < best:
                other, entry = pool[uint64(entry)], entry + 1
                if room[other] == 0 or (layer and values[other, column]):
                    unfile(lists, pool, number, entry - 1)
                elif last_tried_by[other] != document:
                    similarity, steps = _try(corpus, values, document, other, threshold)
                    last_tried_by[other], work = document, work + steps
                    if similarity >= threshold:
                        best, similarities[document] = other, similarity
            at, tries = at + 1, tries + entry - first
            if entry == last < stop:
                layer, at, patience = 1 + column, sought.offsets[document], UNLIMITED
        work += tries + 8 * size_of(sought.offsets, document)

        member = same.previous[document, column] if layer else -1
        while member >= 0:
            other, member, work = leaders[member], same.previous[member, column], work + 1
            if other < best and room[other] and last_tried_by[other] != document:
                similarity, steps = _try(corpus, values, document, other, threshold)
                last_tried_by[other], work = document, work + steps
                if similarity >= threshold:
                    best, similarities[document] = other, similarity

        leaders[document] = best
        if best == document:
            for layer in range(1 + values.shape[1]):
                if layer == 0 or not values[document, layer - 1]:
                    file(postings, filed, document, document, layer)
                    work += 8 * size_of(filed.offsets, document)
        else:
            room[best] -= 1
            for column in range(values.shape[1]):
                values[best, column] |= values[document, column]  # they are equal, or one is 0
        document += 1
    return document


@step
def _try(corpus: HashedSets, values: np.ndarray, a: int, b: int, threshold: float) -> tuple[float, int]:
    """The `similarity_of` two documents, or 0 if they differ in some value. Also, the work that it took."""
    a_size, b_size, differ = size_of(corpus.offsets, a), size_of(corpus.offsets, b), False
    if not may_reach(corpus.sketches, a, corpus.sketches, b, a_size, b_size, threshold):
        return 0.0, 1
    for column in range(values.shape[1]):
        x, y = values[uint64(a), column], values[uint64(b), column]
        differ |= (x != y) & (x != 0) & (y != 0)
    return 0.0 if differ else similarity_of(corpus, a, corpus, b, threshold), a_size + b_size


@step
def _narrowest_column(postings: Postings, sought: Ragged, same: _Same, document: int) -> tuple[int, int]:
    """The column that leaves the fewest documents to try, and how many earlier ones have this value in it."""
    narrowest, fewest = 0, UNLIMITED
    for column in range(same.values.shape[1]):
        if same.values[document, column]:
            tries = same.earlier[document, column] + _listed(postings, sought, document, 1 + column)
            if tries < fewest:
                narrowest, fewest = column, tries
    return narrowest, UNLIMITED if fewest == UNLIMITED else same.earlier[document, narrowest]


@step
def _listed(postings: Postings, sought: Ragged, document: int, layer: int) -> int:
    """How many entries a layer has under a document's keys."""
    entries = 0
    for at in range(sought.offsets[document], sought.offsets[document + 1]):
        number = list_number(postings, sought.values[at], layer)
        entries += postings.lists[number, STOP] - postings.lists[number, FIRST]
    return entries
