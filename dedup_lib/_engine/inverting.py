"""`index[term].append(line)` for each term of each line in a bucket, as sorted `term_records`.

A dict would hold a Python object for each term, and could not find the terms that begin alike.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy import int32, int64, uint8, uint16, uint64

from dedup_lib._engine.bloom_positions import set_all
from dedup_lib._engine.compiling import kernel, step
from dedup_lib._engine.growing import PADDING, extended, no_rows
from dedup_lib._engine.intrinsics import bits_below, load_word
from dedup_lib._engine.murmur import C1, fmix64, murmur
from dedup_lib._engine.ragged import Ragged
from dedup_lib._engine.segments import find_terms, same_text
from dedup_lib._engine.term_records import in_blocks, write_records

MAX_BUCKET_SIZE = 2**16  # so that an event's number within its bucket takes two bytes
KEY_BYTES = 5  # a term's sort key is this many of its bytes, and then three bytes of its hash
SPARE = 1 / 16  # how much room an index keeps for growing
# While a bucket is built: a term's two ends, its place, how many lines hold it, and the latest of them.
_TERM = np.dtype([("head", uint64), ("tail", uint64), ("span", int64), ("count", int32), ("row", int32)])


class Buckets(NamedTuple):
    """Any number of buckets, end to end, so that one call of a kernel can visit them all."""

    terms: Ragged  # for each bucket, one number: how many distinct terms it has
    filters: Ragged  # for each bucket, the bytes of its Bloom filter
    keys: Ragged  # for each bucket, the sort key of the last term in each of its blocks, ascending
    blocks: Ragged  # for each of those keys, the bytes of a block of `term_records`

    @classmethod
    def none(cls) -> "Buckets":
        return cls(*map(no_rows, (int64, uint8, uint64, uint8)))

    def extended(self, kept: int, new: list["Buckets"]) -> "Buckets":
        """The first `kept` buckets, then the new ones."""
        rows = (kept, kept, kept, int(self.keys.offsets[kept]))
        return Buckets(*map(partial(extended, spare=SPARE), self, rows, zip(*new, strict=True)))

    def sizes(self, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each of the first buckets: its distinct terms, its filter's bits, and its bytes in all."""
        terms, filters, keys = (rows.part(slice(0, count)) for rows in self[:3])
        records = np.diff(self.blocks.offsets[keys.offsets])
        numbers = 4 + 2 * keys.lengths  # its count and three offsets, then a key and an offset for each block
        return terms.flat, 8 * filters.lengths, filters.lengths + records + 8 * numbers


class InvertedIndex:
    """The index of a few thousand lines. That is few enough for the work to stay in the processor's cache."""

    def __init__(self, lines: Ragged, kind_of: np.ndarray, bucket_size: int) -> None:
        start, end = lines.offsets[0], lines.offsets[-1]
        text = _lowered(lines.values[start : end + PADDING])
        line_starts = lines.offsets - start
        found = find_terms(Ragged(text, line_starts), kind_of)
        numbers = np.empty(len(found.values), int32)
        terms = _number_terms(text, found, numbers)
        spans, counts = terms["span"].copy(), terms["count"].copy()
        self._halves = np.empty((len(spans), 2), uint64)
        keys = _hash_terms(text, spans, self._halves)
        order = np.lexsort(keys.view(uint16).reshape(-1, 4).T)  # on 16-bit digits, NumPy uses a radix sort
        bounds = np.zeros(len(order) + 1, int64)
        postings = Ragged(_invert(Ragged(numbers, found.offsets), counts, order, bounds), bounds)
        self._blocks, lasts = in_blocks(write_records(spans[order], postings, line_starts, bucket_size))
        self._keys = keys[order[lasts]]

    def __len__(self) -> int:
        """The number of distinct terms."""
        return len(self._halves)

    def behind_filter(self, bits: int, hashes: int) -> Buckets:
        """One bucket: this index, and a Bloom filter of its terms."""
        bloom = np.zeros(-(-bits // 8), uint8)
        set_all(bloom, 8 * len(bloom), hashes, self._halves, np.zeros(1, int64))
        rows = (Ragged(row, np.array([0, len(row)])) for row in (np.array([len(self)]), bloom, self._keys))
        return Buckets._make([*rows, self._blocks])


@kernel
def _lowered(text: np.ndarray) -> np.ndarray:
    lowered = np.empty(len(text), uint8)
    for at in range(len(text)):
        lowered[at] = text[at] + 32 * ((text[at] >= ord("A")) & (text[at] <= ord("Z")))
    return lowered


@step
def sort_key(text: np.ndarray, start: int, length: int, hashed: uint64) -> uint64:
    """Terms that begin alike sort together, for `err*`. The hash then tells nearly all of them apart."""
    beginning, key = load_word(text, start) & bits_below(8 * length), uint64(0)
    for byte in range(KEY_BYTES):
        key |= (beginning >> uint64(8 * byte) & uint64(0xFF)) << uint64(56 - 8 * byte)
    return key | hashed >> uint64(8 * KEY_BYTES)


@kernel
def _number_terms(text: np.ndarray, found: Ragged, numbers: np.ndarray) -> np.ndarray:
    """Number the distinct terms with a hash table, which compares bytes and never trusts a hash alone.

    Fills in each occurrence's number (−1 for a repeat within a line), and returns a `_TERM` for each number.
    `Places` will not do, since its keys are hashes.
    """
    occurrences, offsets = found
    size = 16
    while size < 1.1 * len(occurrences):
        size *= 2
    table = np.zeros(size, int32)  # a slot holds 1 + a term's number
    terms, distinct = np.empty(len(occurrences), _TERM), 0
    for row in range(len(offsets) - 1):
        for at in range(uint64(offsets[row]), uint64(offsets[row + 1])):
            start, length = occurrences[at] >> 8, occurrences[at] & 0xFF
            # Nearly every term is short enough for its first and last eight bytes to be all of it.
            mask, is_short = bits_below(8 * length), length <= 16
            head, tail = load_word(text, start) & mask, load_word(text, start + max(length - 8, 0)) & mask
            slot = fmix64(head * C1 + tail) if is_short else murmur(text, start, start + length, 0)[0]
            while True:
                slot = (slot + uint64(1)) & uint64(size - 1)
                if not table[slot]:
                    term = terms[distinct]
                    term.head, term.tail, term.span, term.count, term.row = head, tail, occurrences[at], 0, -1
                    table[slot] = distinct = distinct + 1
                term = terms[uint64(table[slot] - 1)]
                is_alike = (term.head == head) & (term.tail == tail) & (term.span & 0xFF == length)
                if is_alike and (is_short or same_text(text, start, text, term.span >> 8, length)):
                    break
            numbers[at] = table[slot] - 1 if term.row != row else -1
            term.count, term.row = term.count + (term.row != row), row
    return terms[:distinct]


@kernel
def _hash_terms(text: np.ndarray, spans: np.ndarray, halves: np.ndarray) -> np.ndarray:
    """Each term's sort key. `halves` gets its MurmurHash3."""
    keys = np.empty(len(spans), uint64)
    for term in range(len(spans)):
        start, length = spans[term] >> 8, spans[term] & 0xFF
        halves[term, 0], halves[term, 1] = murmur(text, start, start + length, 0)
        keys[term] = sort_key(text, start, length, halves[term, 0])
    return keys


@kernel
def _invert(terms_of_lines: Ragged, counts: np.ndarray, order: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """From the terms of each line to the lines of each term, with the terms in the given order."""
    numbers, offsets = terms_of_lines
    cursor = np.empty(len(order), int64)
    for rank in range(len(order)):
        cursor[order[rank]] = bounds[rank]
        bounds[rank + 1] = bounds[rank] + counts[order[rank]]
    postings = np.empty(bounds[-1], uint16)
    for row in range(len(offsets) - 1):
        for at in range(uint64(offsets[row]), uint64(offsets[row + 1])):
            if numbers[at] >= 0:
                term = uint64(numbers[at])
                postings[uint64(cursor[term])] = row
                cursor[term] += 1
    return postings
