"""Locality-sensitive hashing: cut each signature into bands, and compare only documents that share a band."""

import math
from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd

from dedup_lib._engine import saving
from dedup_lib._engine.arguments import fraction, whole_number
from dedup_lib._engine.columns import Column, data_frame, list_of
from dedup_lib._engine.documents import Documents
from dedup_lib._engine.ragged import Ragged
from dedup_lib._engine.shingling import Shingler
from dedup_lib._engine.signing import hash_bands
from dedup_lib._engine.stored_sets import StoredSets
from dedup_lib._engine.tokens import words_of_version_1
from dedup_lib.minhash import MinHasher
from dedup_lib.theory import choose_banding

FORMAT_VERSION = 2


class Banding:
    """Gives each document one key for each of its `bands`. Documents with an equal key share a bucket.

    Two documents of similarity J agree on a band with probability J^rows. A threshold that is too low for
    LSH gets no bands, and documents are then compared if they share a shingle.
    """

    def __init__(self, bands: int, rows: int, seed: int) -> None:
        self.bands, self.rows = bands, rows
        # For speed, round the number of hashes up to a multiple of 16: 21 × 6 = 126 becomes 128.
        self._hasher = MinHasher(16 * math.ceil(max(bands * rows, 1) / 16), seed=seed)

    @classmethod
    def for_threshold(cls, threshold: float, seed: int) -> Self:
        bands, rows = choose_banding(threshold) or (0, 0)
        return cls(bands, rows, seed)

    def keys(self, shingle_hashes: Ragged) -> np.ndarray:
        """Sign, then band: a row for each document, and a column for each band.

        A key is `hash((band, *signature[band * rows : (band + 1) * rows]))`. An empty document gets none.
        """
        signatures = self._hasher.sign(shingle_hashes)
        return hash_bands(signatures, shingle_hashes, self.bands, self.rows)


class LSHIndex:
    """Finds the stored documents whose exact Jaccard with a query is at least `threshold`.

    These are the buckets of `Banding`, kept so that later documents can be checked against them. It holds
    each document's band keys and shingle hashes, and not its text.

    >>> index = LSHIndex(threshold=0.5)
    >>> index.add(["the library opens at ten on weekdays", "no parking"], ids=["hours", "sign"])
    >>> index.query(["The library opens at ten on Sundays"])
       position     id   jaccard
    0         0  hours  0.666667
    """

    def __init__(
        self, threshold: float = 0.8, shingle_size: int | None = None, seed: int = 0, *, unit: str = "word"
    ) -> None:
        self.threshold = fraction("threshold", threshold, allow_one=True)
        self.seed = whole_number("seed", seed, minimum=0)
        self._hash_shingles = Shingler.of(shingle_size, unit)
        self.shingle_size, self.unit, self._version = self._hash_shingles.size, unit, FORMAT_VERSION
        self._ids: list[str | int] = []
        self._known_ids: set[str | int] = set()
        self._start(Banding.for_threshold(self.threshold, self.seed))

    def _start(self, banding: Banding) -> None:
        self.bands, self.rows = banding.bands, banding.rows
        self._buckets = StoredSets(self._hash_shingles, banding.keys, banding.bands, self.threshold)

    def add(self, docs: Column, ids: Column | None = None) -> None:
        """Store texts or sets under distinct `ids`, each a str or an int. By default they count up from 0."""
        documents = self._read(docs)
        new_ids = self._new_ids(ids, len(documents))
        self._buckets.add(len(self), documents)
        self._take_on(new_ids)

    def query(self, docs: Column) -> pd.DataFrame:
        """One row for each match: the query's `position`, the stored `id` and their `jaccard`, best first."""
        pairs, jaccard = self._buckets.matches(len(self), self._read(docs))
        ids = np.fromiter(map(self._ids.__getitem__, (pairs & 0xFFFFFFFF).tolist()), object, len(pairs))
        return data_frame(position=pairs >> 32, id=ids, jaccard=jaccard)

    def save(self, path: saving.FilePath) -> None:
        """Write the index to one file, all or nothing."""
        names = ["threshold", "shingle_size", "seed"] + ["unit", "bands", "rows"] * (self._version > 1)
        parameters = {name: getattr(self, name) for name in names} | {"ids": self._ids}
        saving.save(path, "LSHIndex", self._version, parameters, self._buckets.arrays(len(self)))

    @classmethod
    def load(cls, path: saving.FilePath) -> Self:
        """Read an index that `save` wrote. It goes on with the tokens and bands that it was built with."""
        with saving.loading(path, "LSHIndex", FORMAT_VERSION) as (version, saved, arrays):
            if version == 1:
                index = cls(saved["threshold"], saved["shingle_size"], saved["seed"])
                index._version, index._hash_shingles = 1, Shingler(words_of_version_1, index.shingle_size)
                bands, rows = choose_banding(index.threshold, 128) or (0, 0)
            else:
                index = cls(saved["threshold"], saved["shingle_size"], saved["seed"], unit=saved["unit"])
                bands, rows = (whole_number(name, saved[name], 0, 1024) for name in ("bands", "rows"))
            index._start(Banding(bands, rows, index.seed))
            index._buckets.restore(arrays, len(saved["ids"]))
            index._take_on(index._new_ids(saved["ids"], len(saved["ids"])))
        return index

    def __len__(self) -> int:
        return len(self._ids)

    def __contains__(self, identifier: object) -> bool:
        return identifier in self._known_ids

    def __repr__(self) -> str:
        search = f"{self.bands} bands of {self.rows} rows" if self.bands else "exact search"
        settings = f"threshold={self.threshold}, shingle_size={self.shingle_size}, seed={self.seed}"
        settings += f", unit={self.unit!r}" * (self.unit != "word") + ", format version 1" * (
            self._version == 1
        )
        return f"<LSHIndex of {len(self):,} documents, {settings}, {search}>"

    def _read(self, docs: Column) -> Documents:
        return Documents.of(docs, keep_sign=self._version > 1)  # version 1 took −1 for 2⁶⁴ − 1

    def _take_on(self, new_ids: list[str | int]) -> None:
        """Only now do the documents count. Python hears Ctrl-C only at a call or a loop, so not half way."""
        self._ids += new_ids
        self._known_ids |= {*new_ids}

    def _new_ids(self, ids: Column | None, count: int) -> list[str | int]:
        given = list(range(len(self), len(self) + count)) if ids is None else list_of(ids, "ids")
        if len(given) != count:
            raise ValueError(f"ids has {len(given):,} entries for {count:,} documents")
        is_plain = ids is None or ({*map(type, given)} <= {str, int} and len({*given}) == count)
        if is_plain and self._known_ids.isdisjoint(given):
            return given
        checked: dict[str | int, None] = {}  # row by row, to convert an id or to name a bad one
        for row, value in enumerate(given):
            if isinstance(value, bool) or not isinstance(value, str | Integral):
                raise TypeError(f"row {row} of ids is {value!r:.40}, not a str or an int")
            value = str(value) if isinstance(value, str) else int(value)
            if value in checked or value in self._known_ids:
                raise ValueError(f"row {row} of ids repeats the id {value!r}; nothing was added")
            checked[value] = None
        return list(checked)
