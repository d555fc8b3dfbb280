"""`[hash(shingle) for shingle in shingles(text)]` for a batch of texts, without building any shingle."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import uint64

from dedup_lib._engine.arguments import whole_number
from dedup_lib._engine.compiling import kernel
from dedup_lib._engine.folding import fold_rows
from dedup_lib._engine.murmur import hash_spans
from dedup_lib._engine.ragged import Ragged
from dedup_lib._engine.tokens import Tokens, characters, split, token_kinds, words_and_signs

UNITS = {"word": (words_and_signs, 3), "character": (characters, 5)}  # the tokens, and the default size


@dataclass(frozen=True)
class Shingler:
    """Turns texts into the first half of the MurmurHash3 of each shingle, in order and with repeats."""

    tokens_of: Callable[[Ragged], Tokens]
    size: int

    @classmethod
    def of(cls, size: int | None, unit: str, name: str = "shingle_size") -> "Shingler":
        """Check a caller's arguments, and apply the default size."""
        if not isinstance(unit, str) or unit not in UNITS:
            raise ValueError(f"unit must be 'word' or 'character', not {unit!r}")
        tokens_of, usual = UNITS[unit]
        return cls(tokens_of, usual if size is None else whole_number(name, size))

    def __call__(self, texts: Ragged) -> Ragged:
        if self.tokens_of is not words_and_signs:
            return hash_shingles(self.tokens_of(texts), self.size)
        offsets = texts.new_offsets()
        return Ragged(_hash_words(fold_rows(texts), token_kinds(True), self.size, offsets), offsets)


def hash_shingles(tokens: Tokens, size: int) -> Ragged:
    offsets = np.zeros(len(tokens.offsets), np.int64)
    return Ragged(_hash_windows(*tokens, size, offsets), offsets)


@kernel
def _hash_words(folded: Ragged, kind_of: np.ndarray, size: int, offsets: np.ndarray) -> np.ndarray:
    """The usual job in one call. Between two, threads would wait for the GIL for a tenth of the time."""
    text, first_token = np.empty(2 * (folded.offsets[-1] - folded.offsets[0]) + 32, np.uint8), offsets.copy()
    return _hash_windows(text, split(folded, kind_of, True, text, first_token), first_token, 1, size, offsets)


@kernel
def _hash_windows(
    text: np.ndarray, starts: np.ndarray, first_token: np.ndarray, gap: int, size: int, offsets: np.ndarray
) -> np.ndarray:
    spans = np.empty((2, len(starts)), np.int64)
    count = 0
    for row in range(len(first_token) - 1):
        first, stop = first_token[row], first_token[row + 1]
        width = max(min(size, stop - first), 1)
        shingles = max(stop - width + 1 - first, 0)
        for at in range(shingles):
            spans[0, uint64(count + at)] = starts[uint64(first + at)]
            spans[1, uint64(count + at)] = starts[uint64(first + at + width)] - gap
        offsets[row + 1] = count = count + shingles
    return hash_spans(text, spans[0, :count], spans[1])
