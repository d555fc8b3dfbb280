"""A table in pieces, whose documents are numbered from first to last, and the shuffle that regroups rows."""

import zlib
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any
from uuid import uuid4

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.delayed import Delayed, delayed

from dedup_lib._engine.documents import Documents, is_text
from dedup_lib._engine.ragged import Ragged
from dedup_lib._engine.sorted_sets import sorted_sets
from dedup_lib.distributed.cluster import check_library

ROW_BYTES = 256  # what a document costs besides its text: band keys, a sketch and offsets


class Partitions:
    """Delayed tables with a column of documents. They are read again for each pass, and never all held."""

    def __init__(self, tables: Sequence[Delayed], column: Hashable) -> None:
        check_library()
        self.tables, self.column = tables, column
        surveys = [delayed(_survey)(table, column, number) for number, table in enumerate(tables)]
        lengths, self.checksums = zip(*dask.compute(*surveys), strict=True)
        self.starts = np.cumsum([0, *map(len, lengths)])
        self.sizes = np.concatenate(lengths) + ROW_BYTES

    def __len__(self) -> int:
        return len(self.sizes)

    def map(self, work: Callable[..., Any], *arguments: Any, first: int = 0) -> list[Delayed]:
        """`work(table, position of its first row, *arguments)` for each table from number `first` on.

        An array among the arguments has a value for every document, and each table gets its own stretch.
        """
        tasks = []
        for number in range(first, len(self.tables)):
            start, stop = self.starts[number : number + 2]
            own = [value[start:stop] if isinstance(value, np.ndarray) else value for value in arguments]
            task = partial(_if_unchanged, work, self.column, number, self.checksums[number])
            tasks.append(delayed(task)(self.tables[number], int(start), *own, dask_key_name=_name(work)))
        return tasks


def _name(work: Callable[..., Any]) -> str:
    return f"{work.__name__.strip('_')}-{uuid4().hex}"


def _survey(table: pd.DataFrame, column: Hashable, number: int) -> tuple[np.ndarray, int]:
    """The bytes in each document, and a checksum of them all, in order."""
    lengths, checksum = [], 0
    documents = Documents.of(table[column], f"{column!r} in partition {number}")
    for chunk in documents.each_batch(lambda batch, _: batch):
        # A set may list its members in another order in another process.
        rows = Ragged.stack([chunk]) if is_text(chunk) else sorted_sets(chunk)
        lengths.append(rows.lengths * rows.values.itemsize)
        checksum = zlib.crc32(rows.values.data, checksum)
    return np.concatenate(lengths), zlib.crc32(np.concatenate(lengths).data, checksum)


def _if_unchanged(
    work: Callable[..., Any], column: Hashable, number: int, checksum: int, table: pd.DataFrame, *rest: Any
) -> Any:
    if _survey(table, column, number)[1] != checksum:
        raise ValueError(
            f"partition {number} gave other rows, or another order, when it was read again. If a file is "
            "still being written, wait. If the frame comes from a shuffle or a merge, save it first"
        )
    return work(table, *rest)


def shuffle(tables: list[Delayed], columns: dict[str, str], count: int) -> list[Delayed]:
    """Regroup the rows of `tables` into `count` tables, by the number in their column `to`. Order is lost."""
    meta = pd.DataFrame(columns=[*columns, "to"]).astype(columns | {"to": "int32"})
    with dask.config.set({"dataframe.convert-string": False}):  # which would turn a set into its repr
        rows = dd.from_delayed(tables, meta, verify_meta=False)
    return rows.set_index("to", divisions=list(range(count + 1))).to_delayed()
