"""Cut JSON Lines and Parquet files into pieces that a worker can read by itself."""

import gzip
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dedup_lib.app.formats import format_of
from dedup_lib.app.formats.lines import is_packed
from dedup_lib.app.formats.parquet import open_parquet, options_of, schema_of
from dedup_lib.app.formats.source import MOST_BYTES, Piece
from dedup_lib.distributed.partitions import ROW_BYTES

PIECE_BYTES = 2**24  # counting ROW_BYTES more for each row, or short rows would bring too many keys


def cut(path: Path, scratch: Path) -> list[Piece]:
    """At least one piece. A file that cannot be read from the middle is first copied to `scratch`."""
    try:
        return list((_cut_parquet if format_of(path) == "parquet" else _cut_lines)(path, scratch))
    except (EOFError, zlib.error, gzip.BadGzipFile, pa.ArrowException) as error:
        raise ValueError(f"{path} is damaged or cut short: {error}") from None


def _cut_lines(path: Path, scratch: Path) -> Iterator[Piece]:
    with path.open("rb") as file:
        stored = scratch if is_packed(file) else path.resolve()
    if stored == scratch:
        with gzip.open(path) as packed, stored.open("wb") as plain:
            shutil.copyfileobj(packed, plain)
    with stored.open("rb") as file:
        start, first_line, lines = 0, 1, 0
        while True:
            lines += (file.read(PIECE_BYTES // 16) + file.readline(MOST_BYTES + 1)).count(b"\n")
            is_last = not file.peek(1)
            if is_last or file.tell() - start + lines * ROW_BYTES >= PIECE_BYTES:
                yield Piece(path, stored, start, file.tell(), first_line)
                start, first_line, lines = file.tell(), first_line + lines, 0
            if is_last:
                return


def _cut_parquet(path: Path, scratch: Path) -> Iterator[Piece]:
    stored = path.resolve()
    rows, sizes = _row_groups(stored)
    if sizes.max(initial=0) > 2 * PIECE_BYTES:  # a row group is read whole, and may be the whole file
        batch_rows = max(int((rows * PIECE_BYTES / sizes.clip(1))[rows > 0].min()) // 2, 1)
        with (
            open_parquet(stored) as file,
            pq.ParquetWriter(scratch, schema_of(file), **options_of(file)) as writer,
        ):
            for batch in file.iter_batches(batch_rows):
                writer.write_batch(batch)
        stored, (rows, sizes) = scratch, _row_groups(scratch)
    cuts = (np.flatnonzero(np.diff(np.cumsum(sizes) // PIECE_BYTES)) + 1).tolist()
    firsts = np.cumsum([1, *rows]).tolist()
    for start, stop in zip([0, *cuts], [*cuts, len(rows)], strict=True):
        yield Piece(path, stored, start, stop, firsts[start])


def _row_groups(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The rows in each row group, and about how many bytes they take once read."""
    with open_parquet(path) as file:
        groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
        # Parquet stores a repeated text once, so a heap of copies is far larger than its metadata says.
        row_bytes = next(
            (batch.get_total_buffer_size() // len(batch) for batch in file.iter_batches(64) if len(batch)), 0
        )
    rows = np.array([group.num_rows for group in groups], np.int64)
    stated = np.array([group.total_byte_size for group in groups], np.int64)
    return rows, rows * ROW_BYTES + np.maximum(stated, rows * row_bytes)
