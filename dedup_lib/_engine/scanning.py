"""`next(other for other in kept if jaccard(document, other) >= threshold)`, for a block of documents.

Where keys rule out too few pairs, it is quicker to try them all. With the block's sketches side by side, a
processor compares several at once, and every core can take a part of the block.
"""

import numpy as np
from numpy import uint64

from dedup_lib._engine.compiling import WORK_PER_CALL, kernel
from dedup_lib._engine.intrinsics import flagged, lowest_bit, popcount
from dedup_lib._engine.threads import in_parallel, slices
from dedup_lib._engine.verifying import SKETCH_WORDS, HashedSets, close_enough, similarity_of, size_of

PART = 256  # documents whose sketches stay in a core's first cache


def first_matches(corpus: HashedSets, block: range, leaders: np.ndarray, threshold: float) -> np.ndarray:
    """For each document, the first that it matches among those kept or undecided. That may be itself."""
    found = np.arange(block.start, block.stop)

    def scan(rows: slice) -> None:
        other, earlier = 0, leaders[: block.start + rows.stop]
        while other < len(earlier):
            other = _scan(corpus, block.start + rows.start, found[rows], earlier, other, threshold)

    in_parallel(scan, slices(len(block), PART))
    return found


@kernel
def _scan(
    corpus: HashedSets, first: int, found: np.ndarray, leaders: np.ndarray, other: int, t: float
) -> int:
    """Try the kept documents from `other` on, for a while. Returns the next one to try."""
    (_, offsets, _, sketches), work = corpus, 0
    words, sizes = np.zeros((SKETCH_WORDS, PART), uint64), np.zeros(PART, np.int64)
    is_open, is_close = np.zeros(PART, np.uint8), np.zeros(PART, np.uint8)
    for at in range(len(found)):
        sizes[at], is_open[at] = size_of(offsets, first + at), found[at] == first + at > other
        for word in range(SKETCH_WORDS):
            words[word, at] = sketches[first + at, word]
    while other < len(leaders) and work < WORK_PER_CALL:
        if other >= first:
            is_open[other - first] = 0
        if leaders[other] == other:
            size, work = size_of(offsets, other), work + PART
            for at in range(PART):
                differences = 0
                for word in range(SKETCH_WORDS):
                    differences += popcount(words[word, at] ^ sketches[uint64(other), word])
                is_close[at] = is_open[at] & close_enough(differences, sizes[at], size, t)
            for block in range(0, PART, 64):
                close = flagged(is_close, block, 1)
                while close:
                    at, close = block + lowest_bit(close), close & close - uint64(1)
                    work += size + sizes[at]
                    if similarity_of(corpus, first + at, corpus, other, t) >= t:
                        found[at], is_open[at] = other, 0
        other += 1
    return other
