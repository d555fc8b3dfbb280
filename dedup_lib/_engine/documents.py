"""`[{hash(member) for member in document} for document in docs]`, for a column of texts or of sets.

All those hashes would take more memory than the texts, so they are made a batch at a time, and used at once.
For the same reason, texts that are not in Arrow already are copied or parsed only when their turn comes.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence, Set, Sized
from functools import partial
from itertools import accumulate, chain
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from dedup_lib._engine.columns import Column, Values, as_list, check_column, is_missing, values_of
from dedup_lib._engine.growing import extended, no_rows
from dedup_lib._engine.keys import key_batches
from dedup_lib._engine.murmur import hash_rows
from dedup_lib._engine.ragged import Ragged, batch_bounds
from dedup_lib._engine.sorted_sets import sorted_sets
from dedup_lib._engine.threads import in_parallel, slices
from dedup_lib._engine.utf8 import FEW, encode_column, encode_list

Result = TypeVar("Result")
Members: TypeAlias = Callable[[Ragged], Ragged]  # from a batch of texts to the hashes of each one's members
BATCH_BYTES = 3 * 2**17  # a larger batch outgrows a core's cache, and a smaller one needs more Python
PIECE_SIZE = 2**24
# Until a block this large has been freed, glibc hands each batch's memory back, and fetches it afresh.
np.empty(2**24, np.uint8)


class Unread(NamedTuple):
    """The documents that `read(positions)` would give. The positions ascend."""

    read: Callable[[np.ndarray], Ragged]
    positions: np.ndarray
    rows_per_job: int

    @property
    def rows(self) -> int:
        return len(self.positions)


class Documents:
    """Documents in flat chunks, which hold the bytes of texts or the hashes of the members of sets."""

    def __init__(self, chunks: list[Ragged | Unread]) -> None:
        self.chunks = chunks

    @classmethod
    def of(
        cls,
        docs: "Column | Documents",
        name: str = "docs",
        *,
        is_excerpt: bool = False,
        keep_sign: bool = True,
    ) -> "Documents":
        """Read a column. `name` is the argument to blame in an error. An excerpt's shape proves nothing."""
        return (
            docs
            if isinstance(docs, Documents)
            else cls._read(values_of(docs, name), name, 0, is_excerpt, keep_sign)
        )

    @classmethod
    def in_pieces(cls, docs: Column, name: str) -> Iterator["Documents"]:
        """The same, for one pass. A generator or a list is taken some megabytes at a time."""
        check_column(docs, name)
        if hasattr(docs, "dtype") or isinstance(docs, pa.Array | pa.ChunkedArray):
            yield cls.of(docs, name)
            return
        piece, size, first_row = [], 0, 0
        for document in docs:
            piece.append(document)
            size += 64 + (len(document) if isinstance(document, Sized) else 0)
            if size > PIECE_SIZE:
                yield cls._read(piece, name, first_row, first_row > 0, True)
                piece, size, first_row = [], 0, first_row + len(piece)
        yield cls._read(piece, name, first_row, first_row > 0, True)

    @classmethod
    def _read(
        cls, values: Values, name: str, first_row: int, is_excerpt: bool, keep_sign: bool
    ) -> "Documents":
        if not _holds_sets(values):
            return cls(_texts(values, name, first_row))
        sets = as_list(values, name)
        if not is_excerpt:
            _refuse_tables(sets, name)
        return cls([_hash_sets(sets, name, first_row, keep_sign)])

    def __len__(self) -> int:
        return sum(chunk.rows for chunk in self.chunks)

    def __add__(self, other: "Documents") -> "Documents":
        return Documents(self.chunks + other.chunks)

    def take(self, positions: np.ndarray) -> "Documents":
        """The documents at these ascending, distinct positions."""
        if len(positions) == len(self):
            return self
        firsts = np.cumsum([0] + [chunk.rows for chunk in self.chunks])
        groups = np.split(positions, np.searchsorted(positions, firsts[1:-1]))
        parts = zip(self.chunks, groups, firsts, strict=False)
        return Documents([_some_of(chunk, rows - first) for chunk, rows, first in parts if len(rows)])

    def map(self, work: Callable[[Ragged], Result], members: Members) -> list[Result]:
        """Call `work` on each batch's hashes, on every core. A row may hold a hash more than once."""
        return self.each_batch(lambda batch, _: work(_hashes(batch, members)))

    def sets(self, members: Members) -> Ragged:
        """Each document's distinct hashes, ascending."""
        sets = extended(no_rows(np.uint64), 0, self.map(sorted_sets, members), spare=0)  # on every core
        return Ragged(sets.flat, sets.offsets)

    def write_rows(
        self, table: np.ndarray, members: Members, then: Callable[[Ragged], np.ndarray]
    ) -> np.ndarray:
        """`table[i] = then(members(document i))` for each document, a batch at a time, on every core."""

        def fill_rows(batch: Ragged, first: int) -> None:
            table[first : first + batch.rows] = then(_hashes(batch, members))

        self.each_batch(fill_rows)
        return table

    def each_batch(self, work: Callable[[Ragged, int], Result]) -> list[Result]:
        """Call `work` on each batch, with its first position, on every core. There is at least one."""
        jobs = [job for chunk in self.chunks for job in _jobs(chunk)] or [Ragged.of_bytes([])]
        firsts = [0, *accumulate(job.rows for job in jobs)]

        def run(number: int) -> list[Result]:
            job, first = jobs[number], firsts[number]
            if isinstance(job, Ragged):
                return [work(job, first)]
            read = job.read(job.positions)
            return [work(read.part(rows), first + rows.start) for rows in read.bounds(BATCH_BYTES)]

        return [*chain.from_iterable(in_parallel(run, range(len(jobs))))]


def hash_members(
    members: Column, name: str, row_of: Callable[[int], int] = int, keep_sign: bool = True
) -> np.ndarray:
    """The hash of each str or int, as a shingle would have it. An error names `row_of(its position)`."""
    return hash_rows(key_batches(members, name, row_of, keep_sign=keep_sign))[:, 0].copy()


def is_text(batch: Ragged) -> bool:
    return batch.values.dtype == np.uint8


def _texts(values: Values, name: str, first_row: int) -> list[Ragged | Unread]:
    if not isinstance(values, list) or len(values) < FEW:
        return [*encode_column(values, name, first_row)]

    def read(rows: np.ndarray) -> Ragged:
        first, stop = int(rows[0]), int(rows[-1]) + 1
        some = values[first:stop] if stop - first == len(rows) else [values[row] for row in rows.tolist()]
        return encode_list(some, name, first_row + first)

    sample = [len(text) if isinstance(text, str) else 0 for text in values[:: len(values) // 64 + 1]]
    return [Unread(read, np.arange(len(values)), _rows_per_job(sum(sample) / len(sample)))]


def _rows_per_job(bytes_per_row: float) -> int:
    return int(BATCH_BYTES / (bytes_per_row + 32)) + 1


def _some_of(chunk: Ragged | Unread, rows: np.ndarray) -> Unread:
    if isinstance(chunk, Unread):
        return chunk._replace(positions=chunk.positions[rows])
    return Unread(chunk.take, rows, _rows_per_job(chunk.flat.nbytes / chunk.rows))


def _jobs(chunk: Ragged | Unread) -> Sequence[Ragged | Unread]:
    if isinstance(chunk, Ragged):
        return chunk.batches(BATCH_BYTES)
    return [
        chunk._replace(positions=chunk.positions[rows]) for rows in slices(chunk.rows, chunk.rows_per_job)
    ]


def _hashes(batch: Ragged, members: Members) -> Ragged:
    return members(batch) if is_text(batch) else batch


def _is_set(document: Any) -> bool:
    return isinstance(document, Set | list | tuple | range | np.ndarray)


def _holds_sets(values: Values) -> bool:
    if isinstance(values, list):
        return _is_set(next((value for value in values if not is_missing(value)), None))
    return bool(pa.types.is_nested(values.type))


def _hash_sets(sets: list[Any], name: str, first_row: int, keep_sign: bool) -> Ragged:
    for row, members in enumerate(sets, first_row):
        if not (type(members) is set or _is_set(members) or is_missing(members)):
            raise TypeError(f"row {row} of {name} is {members!r:.40} ({type(members).__name__}), not a set")
    sets = [members if hasattr(members, "__len__") else () for members in sets]
    offsets = np.cumsum([0, *map(len, sets)], dtype=np.int64)
    hashes = np.empty(offsets[-1], np.uint64)
    for rows in batch_bounds(offsets, 2**13):  # few enough Python objects to stay in the cache
        first, stop = offsets[rows.start], offsets[rows.stop]
        members = list(chain.from_iterable(sets[rows]))
        hashes[first:stop] = hash_members(
            members, name, partial(_row_of_member, offsets, first_row, first), keep_sign
        )
    return Ragged(hashes, offsets)


def _refuse_tables(documents: list[Any], name: str) -> None:
    """Rows of a table would pass for sets, and give a wrong answer. A real `set` is never in doubt."""
    if any(isinstance(document, Set | range) for document in documents):
        return
    rows = [document for document in documents if _is_set(document)]
    if len(set(map(len, rows))) != 1:
        return
    width, is_many, is_tuple = len(rows[0]), len(rows) > 1, isinstance(rows[0], tuple)
    if is_many and width > 1 and all(cell in (0, 1) for row in rows for cell in row):
        advice = "pass [set(np.flatnonzero(row)) for row in rows]"
    elif is_many + is_tuple + (width == 1) >= 2 and any(isinstance(cell, str) for cell in rows[0]):
        advice = "pass one text for each, as in [row[0] for row in rows]"
    else:
        return
    raise TypeError(f"{name} looks like the rows of a table: {advice}. If each is a set, pass set(row)")


def _row_of_member(offsets: np.ndarray, first_row: int, first: int, member: int) -> int:
    return first_row + bisect_right(offsets, first + member) - 1
