"""The tokens of a batch of texts, as `text.tokenize` defines them, without a Python object for each one."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy import uint8, uint64

from dedup_lib._engine.compiling import kernel, step
from dedup_lib._engine.folding import fold, fold_as_version_1, fold_rows
from dedup_lib._engine.intrinsics import bits_below, copy_bytes, flagged, lowest_bit
from dedup_lib._engine.punctuation import (
    ALWAYS_PROSE,
    ANY_PROSE,
    DASH,
    DEPENDS,
    MINUS,
    QUOTE,
    QUOTES,
    SOMETIMES_PROSE,
    is_digit,
    is_letter,
    is_minus_sign,
    is_one_of,
    is_within,
    read_punctuation,
    usual_punctuation,
)
from dedup_lib._engine.ragged import Ragged
from dedup_lib._engine.unicode import DIGIT, LETTER, SEPARATOR, SYMBOL, code_points, kinds
from dedup_lib._engine.utf8 import character_at

# The marks of a byte. No token runs on past a FIRST or a LAST, whatever is beside it.
IN_TOKEN, FIRST, LAST, UNSURE, BY_NEIGHBOURS = (1 << bit for bit in range(5))
ALONE = IN_TOKEN | FIRST | LAST
SPACE = ord(" ")
SHARP = ord("#")  # it continues a word, as in C#


class Tokens(NamedTuple):
    """The tokens of many texts, one after another, so that a shingle is just a slice of `text`."""

    text: np.ndarray
    starts: np.ndarray  # where each token starts in `text`
    offsets: np.ndarray  # the number of each document's first token
    gap: int  # the spaces after each token: 1 for words, and 0 for characters

    def to_str(self) -> str:
        return self.text[: self.starts[-1]].tobytes().decode("utf-8", "surrogatepass")


def words_and_signs(texts: Ragged) -> Tokens:
    """Words, symbols, and the punctuation that is not prose."""
    return _tokens(texts, fold, with_punctuation=True)


def words(texts: Ragged) -> Tokens:
    """Words and symbols. Of punctuation, only a minus sign counts."""
    return _tokens(texts, fold, with_punctuation=False)


def words_of_version_1(texts: Ragged) -> Tokens:
    """What a saved `LSHIndex` of version 1 was built with."""
    return _tokens(texts, fold_as_version_1, with_punctuation=False)


def characters(texts: Ragged) -> Tokens:
    """Each character of the folded text, with one space for each run of white space, and none at the ends."""
    folded, offsets = fold_rows(texts), texts.new_offsets()
    text = np.empty(len(folded.flat) + 32, np.uint8)
    return Tokens(text, _split_characters(folded, text, offsets), offsets, 0)


def _tokens(texts: Ragged, fold: Callable[[str], str], with_punctuation: bool) -> Tokens:
    folded, offsets = fold_rows(texts, fold), texts.new_offsets()
    text = np.empty(2 * len(folded.flat) + 32, np.uint8)
    return Tokens(
        text, split(folded, token_kinds(with_punctuation), with_punctuation, text, offsets), offsets, 1
    )


@cache
def token_kinds(with_punctuation: bool) -> np.ndarray:
    """Each code point's kind."""
    kind_of = kinds().copy()
    if with_punctuation:
        kind_of[code_points(b"Pc", b"Ps", b"Pe", b"Po")] = SYMBOL
        kind_of[[*code_points(b"Pi", b"Pf"), *map(ord, QUOTES)]] = QUOTE
        kind_of[list(map(ord, ALWAYS_PROSE))] = SEPARATOR
        kind_of[list(SOMETIMES_PROSE)] = DEPENDS
    else:
        kind_of[ord("-")] = MINUS
    return kind_of


@kernel
def split(
    texts: Ragged, kind_of: np.ndarray, with_punctuation: bool, text: np.ndarray, first_token: np.ndarray
) -> np.ndarray:
    """A processor cannot guess where words end, so we never ask. We mark bytes, and read 64 marks at once."""
    data, bounds = texts.values[texts.offsets[0] : texts.offsets[-1]], texts.offsets - texts.offsets[0]
    marks, lowered = np.empty(len(data) + 65, np.uint8), np.empty(len(data) + 32, np.uint8)
    _mark_ascii(data, with_punctuation, marks, lowered)
    _mark_usual_signs(data, with_punctuation, marks)
    starts = np.empty(len(data) + 2, np.int64)
    starts[0] = size = count = 0
    for row in range(len(bounds) - 1):
        start, end = bounds[row], bounds[row + 1]
        _mark_the_rest(data, start, end, kind_of, marks)
        for block in range(start, end, 64):
            firsts, lasts, runs_on = _pieces(marks, block, end)
            while firsts:
                first, last = block + lowest_bit(firsts), block + lowest_bit(lasts)
                size, count = copy_bytes(lowered, first, last + 1, text, size) + 1, count + 1
                text[uint64(size - 1)], starts[uint64(count)] = SPACE, size
                firsts, lasts = firsts & firsts - uint64(1), lasts & lasts - uint64(1)
            size, count = size - runs_on, count - runs_on  # the next block will finish that token
        first_token[row + 1] = count
    return starts[: count + 1]


@step
def _mark_ascii(data: np.ndarray, with_punctuation: bool, marks: np.ndarray, lowered: np.ndarray) -> None:
    """Settle what comparisons alone can. A wider character passes for a letter until it is looked up."""
    for at in range(len(data)):
        byte = data[at]
        in_word = is_letter(byte) | is_digit(byte) | (byte >= uint8(0x80))
        is_sign = is_within(byte, ord("!"), 94) & (not in_word) & (byte != ord('"')) & (byte != ord("'"))
        is_alone = is_sign & with_punctuation & (not is_one_of(byte, ANY_PROSE))
        is_unsure = (byte >= uint8(0xC0)) | (is_sign & (not is_alone))
        marks[at] = IN_TOKEN * in_word | ALONE * is_alone | UNSURE * is_unsure
        lowered[at] = byte | 32 * is_letter(byte)


@step
def _mark_usual_signs(data: np.ndarray, with_punctuation: bool, marks: np.ndarray) -> None:
    for at in range(len(data) - 2):
        is_prose, counts = usual_punctuation(data[at], data[at + 1], data[at + 2])
        mark = marks[at + 1]
        marks[at + 1] = BY_NEIGHBOURS | ALONE * (counts & with_punctuation) if is_prose | counts else mark


@step
def _mark_the_rest(data: np.ndarray, start: int, end: int, kind_of: np.ndarray, marks: np.ndarray) -> None:
    signs_until, is_prose = start, False
    for edge in (start, max(end - 1, start)):  # here, one neighbour was from another text
        if start < end and marks[uint64(edge)] & BY_NEIGHBOURS:
            marks[uint64(edge)] = UNSURE
    for block in range(start, end, 64):
        unsure = flagged(marks, block, UNSURE) & bits_below(end - block)
        while unsure:
            at, unsure = block + lowest_bit(unsure), unsure & unsure - uint64(1)
            code, width = character_at(data, at)
            kind = kind_of[uint64(code)]
            if kind == DEPENDS:
                if code == SHARP and at > start and marks[uint64(at - 1)] & (IN_TOKEN | LAST) == IN_TOKEN:
                    marks[uint64(at)] = IN_TOKEN
                    continue
                if at >= signs_until:
                    token_end = at  # of the last token, which only a dash asks for
                    while code == DASH and token_end > start and not marks[uint64(token_end - 1)] & IN_TOKEN:
                        token_end -= 1
                    signs_until, is_prose = read_punctuation(data, at, start, end, kind_of, token_end)
                marks[uint64(at)] = ALONE * (not is_prose)
            elif kind == MINUS:
                marks[uint64(at)] = ALONE * is_minus_sign(data, at, start, end, kind_of)
            elif (kind != LETTER) & (kind != DIGIT):
                mark, last = IN_TOKEN * ((kind != SEPARATOR) & (kind != QUOTE)), at + width - 1
                marks[uint64(min(at + 1, last))] = marks[uint64(max(last - 1, at))] = mark
                marks[uint64(last)] = mark | LAST
                marks[uint64(at)] = mark | FIRST | LAST * (width == 1)


@step
def _pieces(marks: np.ndarray, block: int, end: int) -> tuple[uint64, uint64, bool]:
    """Bits for where pieces of tokens start and end in 64 bytes, and whether the last token runs on."""
    inside, is_last = flagged(marks, block, IN_TOKEN) & bits_below(end - block), flagged(marks, block, LAST)
    next_inside = flagged(marks, block + 1, IN_TOKEN) & bits_below(end - block - 1)
    token_ends = inside & (is_last | flagged(marks, block + 1, FIRST) | ~next_inside)
    firsts = inside & ~((inside & ~token_ends) << uint64(1))
    lasts = token_ends | inside & uint64(2**63)
    return firsts, lasts, lasts != token_ends


# What `str.isspace` accepts outside ASCII, and NFKC leaves alone.
WIDE_SPACES = (0x85, 0x1680, 0x2028, 0x2029)
LOWERED = np.array([SPACE if c.isspace() else ord(c.lower()) for c in map(chr, range(128))], np.uint8)


@kernel
def _split_characters(texts: Ragged, text: np.ndarray, first_token: np.ndarray) -> np.ndarray:
    data, offsets = texts
    starts = np.empty(offsets[-1] - offsets[0] + 2, np.int64)
    size = count = 0
    for row in range(len(offsets) - 1):
        at, end, after_space = offsets[row], offsets[row + 1], True
        while at < end:
            code, width = character_at(data, at)
            starts[uint64(count)] = size
            if code < 0x80 or code in WIDE_SPACES:
                text[uint64(size)] = byte = LOWERED[uint64(code if code < 0x80 else SPACE)]
                is_due = (byte != SPACE) | (not after_space)
                size, count, after_space = size + is_due, count + is_due, byte == SPACE
            else:
                for more in range(width):
                    text[uint64(size + more)] = data[uint64(at + more)]
                size, count, after_space = size + width, count + 1, False
            at += width
        if after_space and count > first_token[row]:
            size, count = size - 1, count - 1
        first_token[row + 1] = count
    starts[count] = size
    return starts[: count + 1]
