"""`min((a * x + b) % 2**32 for x in document)` for each hash function, and one key for each band of those.

The loop over the functions, or the bands, is innermost, so that a processor works on 8 or 16 of them at once.
"""

import numpy as np
from numpy import uint32, uint64

from dedup_lib._engine.compiling import kernel, step
from dedup_lib._engine.murmur import C1, fmix64
from dedup_lib._engine.ragged import Ragged

EMPTY = 2**32 - 1  # the minimum of nothing
NO_KEY = 0  # in no bucket, as an empty document is
Four = tuple[uint32, uint32, uint32, uint32]


@kernel
def least_values(documents: Ragged, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A row for each document, and a column for each hash function."""
    hashes, offsets = documents
    signatures = np.full((len(offsets) - 1, len(a)), EMPTY, uint32)
    for row in range(len(signatures)):
        last = offsets[row + 1] - 1
        # Eight shingles a pass, so the signature is read and written less. The last one may repeat.
        for at in range(offsets[row], last + 1, 8):
            some, more = _four(hashes, at, last), _four(hashes, at + 4, last)
            for i in range(len(a)):
                signatures[row, i] = min(
                    signatures[row, i], _least(a[i], b[i], some), _least(a[i], b[i], more)
                )
    return signatures


@step
def _four(hashes: np.ndarray, at: int, last: int) -> Four:
    w, x = uint32(hashes[uint64(min(at, last))]), uint32(hashes[uint64(min(at + 1, last))])
    return w, x, uint32(hashes[uint64(min(at + 2, last))]), uint32(hashes[uint64(min(at + 3, last))])


@step
def _least(a: uint32, b: uint32, xs: Four) -> uint32:
    return min(uint32(a * xs[0] + b), uint32(a * xs[1] + b), uint32(a * xs[2] + b), uint32(a * xs[3] + b))


@kernel
def hash_bands(signatures: np.ndarray, documents: Ragged, bands: int, rows: int) -> np.ndarray:
    """A row for each document, and a column for each band: the hash of that band's `rows` values."""
    offsets = documents.offsets
    keys = np.empty((len(signatures), bands), uint64)
    for document in range(len(signatures)):
        for band in range(bands):
            keys[document, band] = band + 1
        for row in range(rows):
            for band in range(bands):
                key, value = keys[document, band], signatures[document, uint64(band * rows + row)]
                keys[document, band] = (key ^ key >> uint64(32)) * C1 + value
        has_members = uint64(offsets[document + 1] > offsets[document])
        for band in range(bands):
            keys[document, band] = (fmix64(keys[document, band]) | uint64(1)) * has_members
    return keys
