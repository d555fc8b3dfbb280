"""`fold(text)` for a batch of texts. Most characters fold alone, so a kernel looks them up in a table."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from itertools import groupby

import numpy as np
from numpy import uint64

from dedup_lib._engine.compiling import kernel
from dedup_lib._engine.intrinsics import bits_below, copy_bytes, flagged, lowest_bit, store_word
from dedup_lib._engine.ragged import Ragged, read_only, to_arrow
from dedup_lib._engine.unicode import CODE_POINTS, categories, code_points
from dedup_lib._engine.utf8 import character_at, decode, encode, is_ascii

VARIATION_SELECTORS = (*range(0x180B, 0x1810), *range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0))
FILLERS = (0x34F, 0x115F, 0x1160, 0x17B4, 0x17B5, 0x3164, 0xFFA0)  # Unicode's other "default ignorables"
HEBREW_AND_ARABIC, HAMZAS, TATWEEL = range(0x590, 0x700), range(0x653, 0x656), 0x640
JOINING = {*range(0x1160, 0x1200), 0x16D67}  # letters that join the one before, in Hangul and Kirat Rai
NEVER_FOLDED = range(0x3400, 0xA000), range(0xAC00, 0xD7A4), range(0x20000, 0x2F800)  # Han and Hangul
MANY_MARKS = re.compile(r"(?:[^\w\0-\u02ff]|[\uff9e\uff9f]){32,}")  # it may take in other signs too
UNCHANGED, NEEDS_CONTEXT = 0, 255  # other entries of the folding table are 1 + a length, then the bytes


def fold(text: str) -> str:
    """NFKC and case folding, without invisible characters or optional marks, and with one kind of dash.

    Raised and lowered characters stay as they are, or 2³ would be 23.

    >>> fold("Ｓtra\\u00adße – 2³")
    'strasse - 2³'
    """
    pieces = _raised_or_lowered().split(text.translate(_spellings()))
    pieces[::2] = map(fold_as_version_1, pieces[::2])
    return "".join(pieces).translate(_spellings())


def fold_as_version_1(text: str) -> str:
    """NFKC and case folding, without invisible characters."""
    visible = MANY_MARKS.sub(_in_canonical_order, text.translate(_invisible()))
    return unicodedata.normalize("NFKC", visible).casefold()


@cache
def _invisible() -> dict[int, None]:
    return dict.fromkeys([*code_points(b"Cf"), *VARIATION_SELECTORS])


@cache
def _spellings() -> dict[int, str]:
    optional = [code for code in code_points(b"Mn") if code in HEBREW_AND_ARABIC and code not in HAMZAS]
    return dict.fromkeys([*optional, TATWEEL, *FILLERS], "") | dict.fromkeys(code_points(b"Pd"), "-")


@cache
def _raised_or_lowered() -> re.Pattern[str]:
    signs = map(chr, code_points(b"Lm", b"No", b"Sm", b"Ps", b"Pe"))
    return re.compile(f"([{''.join(s for s in signs if unicodedata.decomposition(s).startswith('<su'))}])")


def _in_canonical_order(run: re.Match[str]) -> str:
    """`normalize` would sort these marks by insertion, in quadratic time."""
    decomposed = "".join([unicodedata.normalize("NFKD", character) for character in run[0]])
    stretches = groupby(decomposed, lambda character: unicodedata.combining(character) > 0)
    return "".join(mark for _, marks in stretches for mark in sorted(marks, key=unicodedata.combining))


@cache
def _folding_table(fold: Callable[[str], str]) -> np.ndarray:
    """`fold` of each character, where that is short and cannot depend on the character before."""
    table = np.zeros(CODE_POINTS, uint64)
    # A character with no case and no decomposition stays as it is, unless it is a mark, a dash or invisible.
    caseless = np.isin(categories(), [b"Lo", b"So", b"Sm", b"Po", b"Nd", b"No"])
    caseless[list(JOINING)] = False
    is_considered = categories() != b"Cn"
    for block in NEVER_FOLDED:
        is_considered[block.start : block.stop] = False
    plain = np.flatnonzero(is_considered & caseless).tolist()
    is_considered[plain] = list(map(bool, map(unicodedata.decomposition, map(chr, plain))))
    is_considered[list(_spellings())] = True
    for code in np.flatnonzero(is_considered).tolist():
        character = chr(code)
        folded, first = encode(fold(character)), unicodedata.normalize("NFKD", character)[0]
        can_combine = unicodedata.category(first)[0] == "M" or ord(first) in JOINING
        if folded and (can_combine or len(folded) > min(7, 2 * len(encode(character)))):
            table[code] = NEEDS_CONTEXT
        elif folded != encode(character):
            table[code] = int.from_bytes(bytes([1 + len(folded)]) + folded, "little")
    return table


@kernel
def _fold_by_table(texts: Ragged, table: np.ndarray, bounds: np.ndarray, hard: np.ndarray) -> np.ndarray:
    """A character that needs context stays as it is, and its row is `hard`. The tokeniser lowers ASCII."""
    source, offsets = texts.values[texts.offsets[0] : texts.offsets[-1]], texts.offsets - texts.offsets[0]
    data, folded, size = np.empty(len(source) + 64, np.uint8), np.empty(2 * len(source) + 32, np.uint8), 0
    for at in range(len(source)):  # only to have spare bytes after it
        data[at] = source[at]
    for row in range(len(hard)):
        copied, end = offsets[row], offsets[row + 1]
        for block in range(copied, end, 64):  # the first byte of a wide character is 11xxxxxx
            wide = flagged(data, block, 0x80) & flagged(data, block, 0x40) & bits_below(end - block)
            while wide:
                at, wide = block + lowest_bit(wide), wide & wide - uint64(1)
                code, width = character_at(data, at)
                entry = table[uint64(code)]
                if entry == NEEDS_CONTEXT:
                    hard[row] = True
                elif entry != UNCHANGED:
                    size, copied = copy_bytes(data, copied, at, folded, size), at + width
                    store_word(folded, size, entry >> uint64(8))
                    size += (entry & 0xFF) - 1
        size = copy_bytes(data, copied, end, folded, size)
        bounds[row + 1] = size
    return folded


def fold_rows(texts: Ragged, fold: Callable[[str], str] = fold) -> Ragged:
    """`fold` of each text, except that ASCII capitals may remain."""
    if is_ascii(texts):
        return texts
    offsets, is_hard = texts.new_offsets(), np.zeros(texts.rows, np.bool_)
    folded = read_only(Ragged(_fold_by_table(texts, _folding_table(fold), offsets, is_hard), offsets))
    if not is_hard.any():
        return folded
    rows = to_arrow(folded).to_pylist()
    for row in np.flatnonzero(is_hard).tolist():
        lines = texts.row(row).tobytes().split(b"\n")  # nothing combines across a line's end
        rows[row] = b"\n".join([line if line.isascii() else encode(fold(decode(line))) for line in lines])
    return Ragged.of_bytes(rows)
