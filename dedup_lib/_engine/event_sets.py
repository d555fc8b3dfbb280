"""`events &= index[term]`, in every bucket at once.

A set of events is a table of bits, with one row for each bucket that is being searched.
"""

import numpy as np
from numpy import int64, uint8, uint64

from dedup_lib._engine.bloom_positions import has_key
from dedup_lib._engine.compiling import kernel, step
from dedup_lib._engine.growing import PADDING
from dedup_lib._engine.intrinsics import bits_below, lowest_bit, popcount, prefetch
from dedup_lib._engine.inverting import KEY_BYTES, Buckets, sort_key
from dedup_lib._engine.murmur import murmur
from dedup_lib._engine.ragged import Ragged
from dedup_lib._engine.segments import is_end, is_start, next_place, padded, same_text
from dedup_lib._engine.term_records import mark_events, row_bytes
from dedup_lib._engine.threads import in_parallel, slices


def rule_out(buckets: Buckets, hashes: int, term: bytes, possible: np.ndarray) -> None:
    """Clear `possible` for each bucket whose Bloom filter has never seen this term."""
    _ask_filters(buckets.filters, hashes, padded(term), possible)


class EventSets:
    """Makes and narrows sets of the events in some buckets. `^` and `copy` work on the sets as they are."""

    def __init__(self, lines: Ragged, buckets: Buckets, bucket_size: int, chosen: np.ndarray) -> None:
        self._lines, self._buckets, self._bucket_size, self._chosen = lines, buckets, bucket_size, chosen
        self._firsts = chosen * bucket_size

    def everything(self) -> np.ndarray:
        events = np.empty((len(self._chosen), row_bytes(self._bucket_size)), uint8)
        events[:] = self._first_bits(self._bucket_size)
        if (in_last := self._lines.rows - int(self._firsts[-1])) < self._bucket_size:
            events[-1] = self._first_bits(in_last)
        return events

    def _first_bits(self, count: int) -> np.ndarray:
        return np.frombuffer(((1 << count) - 1).to_bytes(row_bytes(self._bucket_size), "little"), uint8)

    def intersect_postings(self, events: np.ndarray, term: bytes, is_prefix: bool) -> None:
        """Keep the events that the inverted index lists under this term, or under any that begins with it."""
        chosen, firsts = self._chosen, self._firsts
        _keep_listed(self._buckets, self._lines, padded(term), is_prefix, chosen, firsts, events)

    def keep_matching(self, events: np.ndarray, term: bytes, is_prefix: bool, kind_of: np.ndarray) -> None:
        """Read each event's line, and keep it if the term really occurs."""
        lines, firsts, words, text = self._lines, self._firsts, events.view(uint64), padded(term)
        in_parallel(
            lambda rows: _keep_matching(lines, kind_of, text, is_prefix, firsts[rows], words[rows]),
            slices(len(firsts), 32),
        )

    def numbers(self, events: np.ndarray) -> np.ndarray:
        """The events' numbers, ascending."""
        return _event_numbers(self._firsts, events.view(uint64))


@kernel
def _ask_filters(filters: Ragged, hashes: int, term: np.ndarray, possible: np.ndarray) -> None:
    data, offsets = filters
    h1, h2 = murmur(term, 0, len(term) - PADDING, 0)
    for bucket in range(len(possible)):
        if possible[bucket]:
            bloom = data[offsets[bucket] : offsets[bucket + 1]]
            possible[bucket] = has_key(bloom, 8 * len(bloom), hashes, h1, h2)


@kernel
def _keep_listed(
    index: Buckets,
    lines: Ragged,
    term: np.ndarray,
    is_prefix: bool,
    buckets: np.ndarray,
    firsts: np.ndarray,
    events: np.ndarray,
) -> None:
    (keys, first_block), (records, bounds) = index.keys, index.blocks
    length, width = len(term) - PADDING, events.shape[1]
    lowest = highest = sort_key(term, 0, length, uint64(0) if is_prefix else murmur(term, 0, length, 0)[0])
    if is_prefix:
        highest |= bits_below(64 - 8 * min(length, KEY_BYTES))
    listed = np.empty(width, uint8)
    words, listed_words = events.view(uint64), listed.view(uint64)
    for row in range(len(buckets)):
        anything = uint64(0)
        for word in range(width // 8):
            anything, listed_words[word] = anything | words[row, word], 0
        its_lines = Ragged(lines.values, lines.offsets[firsts[row] :])
        at, end = first_block[buckets[row]], first_block[buckets[row] + 1]
        for block in range(_first_not_below(keys, at, end, lowest) if anything else end, end):
            mark_events(records[bounds[block] : bounds[block + 1]], its_lines, term, is_prefix, listed)
            if keys[block] > highest:
                break
        for word in range(width // 8):
            words[row, word] &= listed_words[word]


@step
def _first_not_below(keys: np.ndarray, low: int, high: int, key: uint64) -> int:
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if keys[uint64(middle)] < key else (low, middle)
    return low


@kernel
def _keep_matching(
    lines: Ragged,
    kind_of: np.ndarray,
    term: np.ndarray,
    is_prefix: bool,
    firsts: np.ndarray,
    events: np.ndarray,
) -> None:
    (text, offsets), numbers, row = lines, _event_numbers(firsts, events), 0
    length = len(term) - PADDING
    for turn in range(len(numbers)):
        if turn + 16 < len(numbers):  # waiting for memory would take longer than reading the line
            prefetch(offsets, numbers[turn + 16])
            for ahead in range(0, 192, 64):
                prefetch(text, offsets[numbers[turn + 8]] + ahead)
        event, found = numbers[turn], False
        start, end = offsets[event], offsets[event + 1]
        at = next_place(text, start, end - length + 1, term)
        while at + length <= end:
            if same_text(text, at, term, 0, length) and is_start(text, at, start, kind_of):
                found = is_prefix | is_end(text, at + length, end, kind_of)
            at = end if found else next_place(text, at + 1, end - length + 1, term)
        if not found:
            while row + 1 < len(firsts) and firsts[row + 1] <= event:
                row += 1
            events[row, (event - firsts[row]) >> 6] ^= uint64(1) << uint64((event - firsts[row]) & 63)


@kernel
def _event_numbers(firsts: np.ndarray, events: np.ndarray) -> np.ndarray:
    """The set bits as ascending event numbers, given the number of each row's first event."""
    count = 0
    for row in range(len(firsts)):
        for word in range(events.shape[1]):
            count += popcount(events[row, word])
    numbers, count = np.empty(count, int64), 0
    for row in range(len(firsts)):
        for word in range(events.shape[1]):
            unread = events[row, word]
            while unread:
                numbers[count] = firsts[row] + 64 * word + lowest_bit(unread)
                unread, count = unread & (unread - uint64(1)), count + 1
    return numbers
