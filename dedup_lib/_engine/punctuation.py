"""Is this punctuation prose, which is ignored, or mathematics or code, which counts?

In Python it would be a regular expression that looks behind and ahead. These steps do that on folded UTF-8.
"""

import numpy as np
from numpy import uint8, uint64

from dedup_lib._engine.compiling import step
from dedup_lib._engine.unicode import DIGIT, LETTER, SEPARATOR, SYMBOL, UNSPACED_LETTER
from dedup_lib._engine.utf8 import character_at, character_before

QUOTE, DEPENDS, MINUS = range(SYMBOL + 1, SYMBOL + 4)  # more kinds of character
QUOTES = "\"'‚„「」『』《》〈〉〝〞〟׳״"  # besides the categories Pi and Pf
ALWAYS_PROSE = "。、・¡¿،؛؟۔।॥։׃።፣။၊។"  # the sentence marks of other scripts
SOMETIMES_PROSE = b".,;:!?/&-*#"

SENTENCE_MARK, JOINS_LETTERS, OPENS_LINE, OPENS_OPERAND, INDENT, LINE_END = (1 << bit for bit in range(6))
ROLES = np.zeros(256, np.uint8)
for role, signs in enumerate([b".,;:!?", b".,:/&", b"*#", b"([{&|=", b" \t", b"\r\n"]):
    ROLES[list(signs)] |= 1 << role
DASH = ord("-")
ANY_PROSE = np.frombuffer(SOMETIMES_PROSE, np.uint8)
ENDING, JOINING, CLOSING = (np.frombuffer(signs, np.uint8) for signs in (b".,;:!?", b".,:/&-", b")]"))


@step
def usual_punctuation(before: int, sign: int, after: int) -> tuple[bool, bool]:
    """Whether the bytes on each side are enough to show that a sign is prose, and to show that it counts.

    This settles most signs as `read_punctuation` would, but has no branch, so it runs on many bytes at once.
    """
    follows_operand = is_letter(before) | is_digit(before) | is_one_of(before, CLOSING)
    ends_clause = follows_operand & is_one_of(sign, ENDING) & is_within(after, 0, 33)
    joins_words = is_letter(before) & is_one_of(sign, JOINING) & is_letter(after)
    return ends_clause | joins_words, is_digit(before) & is_one_of(sign, JOINING) & is_digit(after)


@step
def is_within(byte: int, first: int, count: int) -> bool:
    return bool(uint8(byte - first) < uint8(count))


@step
def is_letter(byte: int) -> bool:
    return is_within(byte | 32, ord("a"), 26)


@step
def is_digit(byte: int) -> bool:
    return is_within(byte, ord("0"), 10)


@step
def is_one_of(byte: int, signs: np.ndarray) -> bool:
    found = False
    for at in range(len(signs)):
        found |= byte == signs[at]
    return found


@step
def read_punctuation(
    data: np.ndarray, at: int, start: int, end: int, kind_of: np.ndarray, token_end: int
) -> tuple[int, bool]:
    """Where the run of like signs at `at` ends, and whether it is prose. `token_end` ends the last token."""
    sign, stop = data[uint64(at)], at + 1
    if ROLES[sign] & OPENS_LINE:
        margin_end = _end_of_margin(data, at, start, end, kind_of)
        return max(margin_end, stop), margin_end > at
    is_mark = ROLES[sign] & SENTENCE_MARK != 0
    while stop < end and (
        ROLES[data[uint64(stop)]] & SENTENCE_MARK if is_mark else sign == data[uint64(stop)] == DASH
    ):
        stop += 1
    before = kind_of[uint64(character_before(data, at))] if at > start else SEPARATOR
    after = _kind_at(data, stop, end, kind_of)
    if sign == DASH:  # between words, unless it is an option or a minus, as in "ls -l"
        follows_word = token_end > start and _spells(kind_of[uint64(character_before(data, token_end))])
        if not follows_word or (before == SEPARATOR and after != SEPARATOR):
            return stop, False
        return stop, _spells(_kind_at(data, _next_sign(data, stop, start, end, kind_of), end, kind_of))
    if ROLES[sign] & JOINS_LETTERS and stop == at + 1 and _spells(before) and _spells(after):
        return stop, True
    if not is_mark:
        return stop, False
    if UNSPACED_LETTER in (before, after):
        return stop, True
    if after not in (SEPARATOR, QUOTE):
        return stop, False
    if before in (LETTER, DIGIT) or _ends_operand(data, at, start, kind_of):
        return stop, True
    return stop, _next_sign(data, stop, start, end, kind_of) == end


@step
def _spells(kind: int) -> bool:
    return (kind == LETTER) | (kind == UNSPACED_LETTER)


@step
def _kind_at(data: np.ndarray, at: int, end: int, kind_of: np.ndarray) -> int:
    return kind_of[uint64(character_at(data, at)[0])] if at < end else SEPARATOR


@step
def _ends_operand(data: np.ndarray, at: int, start: int, kind_of: np.ndarray) -> bool:
    """Whether something that a sentence could end with comes just before `at`, quotes aside."""
    for before in range(at - 1, start - 1, -1):
        if data[before] & 0xC0 != 0x80:  # the first byte of a character
            kind = kind_of[uint64(character_at(data, before)[0])]
            if kind != QUOTE:
                return kind != SEPARATOR and ROLES[data[before]] & OPENS_OPERAND == 0
    return False


@step
def _end_of_margin(data: np.ndarray, at: int, start: int, end: int, kind_of: np.ndarray) -> int:
    """Where a comment's margin, such as " * " or "## ", ends if `at` is its first sign. Or else `at`."""
    line_start = margin_end = at
    while line_start > start and ROLES[data[uint64(line_start - 1)]] & INDENT:
        line_start -= 1
    if line_start == start or ROLES[data[uint64(line_start - 1)]] & LINE_END:
        while at < end and ROLES[data[uint64(at)]] & (OPENS_LINE | INDENT):
            at += 1
            if ROLES[data[uint64(at - 1)]] & OPENS_LINE and _kind_at(data, at, end, kind_of) == SEPARATOR:
                margin_end = at
    return margin_end


@step
def _next_sign(data: np.ndarray, at: int, start: int, end: int, kind_of: np.ndarray) -> int:
    """The next place that is not a space, a quote or a margin."""
    while at < end:
        code, width = character_at(data, at)
        if kind_of[uint64(code)] not in (SEPARATOR, QUOTE):
            is_margin = ROLES[data[uint64(at)]] & OPENS_LINE
            width = _end_of_margin(data, at, start, end, kind_of) - at if is_margin else 0
        if not width:
            break
        at += width
    return at


@step
def is_minus_sign(data: np.ndarray, at: int, start: int, end: int, kind_of: np.ndarray) -> bool:
    """Whether the hyphen at `at` has a digit after it, and no letter or digit before it."""
    is_free = at == start or kind_of[uint64(character_before(data, at))] in (SEPARATOR, SYMBOL, MINUS)
    return is_free and _kind_at(data, at + 1, end, kind_of) == DIGIT
