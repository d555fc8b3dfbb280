"""`re.split` at the breakers, and `term in line` with a breaker on each side, over the bytes of many lines.

A term is never copied out: it is a `span` of the text. Letters are compared eight at a time.
"""

import numpy as np
from numpy import int64, uint64

from dedup_lib._engine.compiling import kernel, step
from dedup_lib._engine.growing import PADDING
from dedup_lib._engine.intrinsics import bits_below, load_word, lowest_bit
from dedup_lib._engine.ragged import Ragged
from dedup_lib._engine.utf8 import character_at, character_before

URL_ESCAPES = "%21 %26 %2526 %3b %7c %20 %2b %3d %2520 %5d %5b %3a %0a %2c %28 %29"  # Splunk's
ESC_SPELLINGS = (
    "\x1b \\u001b \\x1b \\033 #033"  # how a colour code begins: as it is, in JSON, in C, in syslog
)
BREAKER, WORD, UNSPACED = range(3)
LONGEST_PIECE = 255  # in bytes: a longer term is indexed by its beginning
_URL_WORDS, _ESC_WORDS = (
    np.array([(len(text), int.from_bytes(text.encode(), "little")) for text in texts.split()])
    for texts in (URL_ESCAPES, ESC_SPELLINGS)
)
_LEADS_ESCAPE = np.isin(np.arange(256), list(b"%\\[;"))  # the last breaker in any of those
EACH_BYTE = uint64(0x0101010101010101)


def padded(text: bytes) -> np.ndarray:
    return np.frombuffer(bytearray(text) + bytes(PADDING), np.uint8)


def find_terms(lines: Ragged, kind_of: np.ndarray) -> Ragged:
    """The `span` of each line's terms: every segment, and every pair with at most one breaker between."""
    offsets = lines.new_offsets()
    return Ragged(_find_terms(lines, kind_of, offsets), offsets)


def piece_bounds(text: bytes, kind_of: np.ndarray) -> list[tuple[int, int]]:
    """Where each segment and pair of one line starts and ends."""
    spans = find_terms(Ragged(padded(text), np.array([0, len(text)])), kind_of).values.tolist()
    return [(span >> 8, (span >> 8) + (span & 0xFF)) for span in spans]


@step
def lower_word(text: np.ndarray, at: int, count: int) -> uint64:
    """The first `count` (at most 8) bytes from `at` as one number, with A to Z lowered all at once."""
    word = load_word(text, at) & bits_below(8 * count)
    ascii_part = word & EACH_BYTE * uint64(0x7F)
    from_a = ascii_part + EACH_BYTE * uint64(0x80 - ord("A"))  # the sum's top bit answers the comparison
    past_z = ascii_part + EACH_BYTE * uint64(0x7F - ord("Z"))
    return word | (from_a & ~past_z & ~word & EACH_BYTE * uint64(0x80)) >> uint64(2)


@step
def same_text(text: np.ndarray, at: int, other: np.ndarray, other_at: int, length: int) -> bool:
    """Whether two runs of bytes are equal but for ASCII letter case."""
    done = 0
    while done < length:
        if lower_word(text, at + done, length - done) != lower_word(other, other_at + done, length - done):
            return False
        done += 8
    return True


@step
def _follows_escape(text: np.ndarray, at: int, line_start: int) -> bool:
    r"""Whether a breaker of several characters ends just before `at`: %20, \n or a terminal's colour code."""
    last = text[at - 1] | 0x20 if at - 2 >= line_start else 0
    if last in (ord("n"), ord("r"), ord("t")):
        return text[at - 2] == ord("\\")
    if last in (ord("m"), ord("k")):
        bracket = at - 2
        while (
            bracket > max(line_start, at - 32)
            and ord("0") <= text[bracket] <= ord(";")
            and text[bracket] != ord(":")
        ):
            bracket -= 1
        return text[bracket] == ord("[") and _ends_with_one_of(text, bracket, line_start, _ESC_WORDS)
    has_percent = at - 3 >= line_start and ord("%") in (text[at - 3], text[max(at - 5, line_start)])
    return has_percent and _ends_with_one_of(text, at, line_start, _URL_WORDS)


@step
def _ends_with_one_of(text: np.ndarray, at: int, line_start: int, words: np.ndarray) -> bool:
    for number in range(len(words)):
        length = words[number, 0]
        if at - length >= line_start and uint64(words[number, 1]) == lower_word(text, at - length, length):
            return True
    return False


@step
def span(start: int, end: int) -> int:
    """A term's place as one number: its start, then a byte for its length."""
    return start << 8 | min(end - start, LONGEST_PIECE)


@kernel
def _find_terms(lines: Ragged, kind_of: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    text, offsets = lines
    spans = np.empty(2 * (offsets[-1] - offsets[0]) + 2, int64)
    count = 0
    for row in range(len(offsets) - 1):
        at, end = offsets[row], offsets[row + 1]
        # The segment before this one. In "%20b" it has two starts, as both "%" and "%20" are breakers.
        left = second_left = left_end = -1
        while at < end:
            code, width = character_at(text, at)
            start, at, kind = at, at + width, kind_of[uint64(code)]
            if kind == BREAKER:
                if start != left_end:
                    left = second_left = -1
                continue
            while kind == WORD and at < end:
                code, width = character_at(text, at)
                if kind_of[uint64(code)] != WORD:
                    break
                at += width
            count = _put(spans, count, start, at)
            count = _put(spans, count, left, at)
            count = _put(spans, count, second_left, at)
            left, second_left, left_end = start, -1, at
            if start > offsets[row] and _LEADS_ESCAPE[text[uint64(start - 1)]]:
                for inside in range(start + 1, min(start + 5, at)):
                    if _follows_escape(text, inside, offsets[row]):
                        second_left = inside
                count = _put(spans, count, second_left, at)
        bounds[row + 1] = count
    return spans[:count]


@step
def _put(spans: np.ndarray, count: int, start: int, end: int) -> int:
    spans[uint64(count)] = span(start, end)
    return count + (start >= 0)


@step
def next_place(text: np.ndarray, at: int, stop: int, term: np.ndarray) -> int:
    """The first place from `at` that may hold a padded term, by its two end bytes, or else `stop` or more."""
    last, places = len(term) - PADDING - 1, uint64(0)
    while not places and at < stop:  # eight places at once
        places = _bytes_like(text, at, term[0]) & _bytes_like(text, at + last, term[uint64(last)])
        at += lowest_bit(places) >> 3 if places else 8
    return at


@step
def _bytes_like(text: np.ndarray, at: int, byte: int) -> uint64:
    """The top bit of each of eight bytes that may equal this one, in either case. A few others slip in."""
    differences = (load_word(text, at) ^ EACH_BYTE * uint64(byte)) & EACH_BYTE * uint64(0xDF)
    return (differences - EACH_BYTE) & ~differences & EACH_BYTE * uint64(0x80)


@step
def is_start(text: np.ndarray, at: int, line_start: int, kind_of: np.ndarray) -> bool:
    """Whether a term may start here: beside a breaker, or beside a character of an unspaced script."""
    before, after = _kinds_around(text, at, kind_of)
    return (at == line_start) | (before != WORD) | (after != WORD) or _follows_escape(text, at, line_start)


@step
def is_end(text: np.ndarray, at: int, line_end: int, kind_of: np.ndarray) -> bool:
    """Whether a term may end here."""
    before, after = _kinds_around(text, at, kind_of)
    return (at == line_end) | (after != WORD) | (before != WORD)


@step
def _kinds_around(text: np.ndarray, at: int, kind_of: np.ndarray) -> tuple[int, int]:
    return kind_of[uint64(character_before(text, at))], kind_of[uint64(character_at(text, at)[0])]
