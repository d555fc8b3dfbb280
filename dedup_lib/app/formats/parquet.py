"""Parquet. From Parquet to Parquet, columns are copied, with their schema, metadata and compression."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dedup_lib._engine.utf8 import TEXT_TYPES
from dedup_lib.app.cells import cells_of
from dedup_lib.app.formats.source import Added, Batches, Hints, Part, Source
from dedup_lib.app.names import distinct_names
from dedup_lib.app.values import Row, as_text, as_typed


def open_parquet(path: Path) -> pq.ParquetFile:
    """Without the last two options, Arrow reads a whole row group to give one batch of it."""
    unit = _int96_unit(path, path.stat().st_mtime_ns)
    return pq.ParquetFile(path, coerce_int96_timestamp_unit=unit, buffer_size=2**20, pre_buffer=False)


@lru_cache
def _int96_unit(path: Path, _version: int) -> str:
    """Spark's timestamps have nanoseconds and any year, and Arrow's only one of those. Which is needed?"""
    with pq.ParquetFile(path) as fine, pq.ParquetFile(path, coerce_int96_timestamp_unit="us") as wide:
        names = [column.path for column in fine.schema if column.physical_type == "INT96"]
        both = zip(fine.iter_batches(columns=names), wide.iter_batches(columns=names), strict=True)
        fits = {"ns": True, "us": True}
        for ns, us in both if names else []:
            fits["ns"] &= ns.cast(us.schema, safe=False).equals(us)
            fits["us"] &= us.cast(ns.schema, safe=False).equals(ns)
    if not any(fits.values()):
        raise ValueError(
            f"{path} has timestamps with nanoseconds and others past 2262, and one kind would change"
        )
    return "ns" if fits["ns"] else "us"


def schema_of(file: pq.ParquetFile) -> pa.Schema:
    """With all of the footer's metadata."""
    footer = {key: value for key, value in (file.metadata.metadata or {}).items() if key != b"ARROW:schema"}
    return file.schema_arrow.with_metadata(footer) if footer else file.schema_arrow


def options_of(file: pq.ParquetFile) -> dict[str, Any]:
    """What writes a file as this one was. Not for every piece: `file.schema` keeps the footer in memory."""
    times = {
        c.physical_type
        for c in file.schema
        if c.physical_type == "INT96" or c.logical_type.type == "TIMESTAMP"
    }
    options: dict[str, Any] = {"use_deprecated_int96_timestamps": times == {"INT96"}}
    if file.num_row_groups and file.metadata.num_columns:
        options["compression"] = (
            file.metadata.row_group(0).column(0).compression.replace("UNCOMPRESSED", "NONE")
        )
    return options


class ParquetRows(Source):
    format, unit = "parquet", "row"

    def __init__(self, path: Path, hints: Hints) -> None:
        self.path, piece = path, hints.piece
        self._stored = piece.stored if piece else path
        try:
            with open_parquet(self._stored) as file:
                groups = range(piece.start, piece.stop) if piece else range(file.num_row_groups)
                schema, total = schema_of(file), file.metadata.num_rows
                table = pa.Table.from_batches(
                    file.iter_batches(4096, groups, use_threads=not piece) if groups else [], schema
                )
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"{path} is not Parquet, or is damaged: {error}") from None
        self.numbers = np.arange(len(table)) + (piece.first_number if piece else 1)
        table = _with_range_index(table, self.numbers - 1, total)
        self.schema, self.columns = table.schema, distinct_names(table.schema.names)
        self._held = Batches(table.to_batches())

    def stretches(self, positions: np.ndarray) -> Iterator[pa.RecordBatch]:
        """Runs of neighbouring rows. A slice copies nothing and, unlike `take`, works for every type."""
        for batch, block in zip(self._held.batches, self._held.blocks, strict=True):
            low, high = np.searchsorted(positions, [block.start, block.stop])
            if high > low:
                here = positions[low:high] - block.start
                for run in np.split(here, np.flatnonzero(np.diff(here) > 1) + 1):
                    yield batch.slice(run[0], len(run))

    def rows(self, positions: np.ndarray, is_exact: bool = False) -> Iterator[Row]:
        for stretch in self.stretches(positions):
            for values in zip(*(self._values(cells, is_exact) for cells in stretch.columns), strict=True):
                yield dict(zip(self.columns, values, strict=True))

    def exact_rows(self, positions: np.ndarray) -> Iterator[Row]:
        return self.rows(positions, is_exact=True)

    def _values(self, cells: pa.Array, is_exact: bool = True) -> list[Any]:
        """Python's values or, for a time that Python cannot hold, Arrow's text."""
        try:
            with suppress(OverflowError, ValueError):
                if "time64[ns]" not in str(cells.type):
                    return cells.to_pylist()
            cells.validate(full=True)
            return cells.cast(pa.large_string()).to_pylist()
        except pa.ArrowException as error:
            if is_exact:
                raise ValueError(
                    f"{self.path}: a column of {cells.type} cannot be read exactly: {error}"
                ) from None
            return [None] * len(cells)

    def blocks(self) -> list[slice]:
        return self._held.blocks

    def cells(self, positions: np.ndarray, names: Sequence[str]) -> list[pa.Array]:
        batch, pick = self._held.find(positions)

        def words(name: str) -> pa.Array:
            inside = (c for c in self.columns if name.casefold().startswith(f"{c.casefold()}."))
            column = name if name in self.columns else next(inside)
            cells = batch.column(self.columns.index(column))
            if cells.type in TEXT_TYPES and column == name:
                with suppress(pa.ArrowInvalid):  # or else `_values` says what is wrong
                    picked = pick(cells.cast(pa.large_string()))
                    picked.validate(full=True)
                    return picked
            return pick(cells_of([{column: value} for value in self._values(cells)], name))

        return list(map(words, names))

    def layout(self) -> object:
        return self.schema

    def copy(self, file: BinaryIO, heads: Sequence[Any], parts: Iterable[Part], added: Added) -> None:
        more, done = pa.table({name: _column(values) for name, values in added.items()}), 0
        schema = pa.schema([*self.schema, *more.schema], self.schema.metadata)
        with (
            open_parquet(self._stored) as original,
            pq.ParquetWriter(file, schema, **options_of(original)) as writer,
        ):
            for source, positions in parts:
                rows = pa.Table.from_batches(source.stretches(positions), self.schema)
                writer.write_table(
                    pa.table(rows.columns + more.slice(done, len(rows)).columns, schema=schema), 100_000
                )
                done += len(rows)


read = ParquetRows


def _with_range_index(table: pa.Table, rows: np.ndarray, total: int) -> pa.Table:
    """pandas saves consecutive ids as a range in the metadata, which would not survive a missing row."""
    about = table.schema.pandas_metadata or {}
    index = next(iter(about.get("index_columns", [])), None)
    if not isinstance(index, dict) or len(range(index["start"], index["stop"], index["step"])) != total:
        return table
    if index["name"] is None and (index["start"], index["step"]) == (0, 1):
        return table
    name = index["name"] if index["name"] not in [None, *table.schema.names] else "__index_level_0__"
    about["index_columns"] = [name]
    described = {"name": index["name"], "field_name": name, "pandas_type": "int64", "numpy_type": "int64"}
    about["columns"].append(described | {"metadata": None})
    table = table.append_column(str(name), pa.array(index["start"] + index["step"] * rows))
    return table.replace_schema_metadata(table.schema.metadata | {b"pandas": json.dumps(about)})


def write(file: BinaryIO, columns: Sequence[str], rows: Sequence[Row], format_name: str) -> None:
    pq.write_table(
        pa.table({name: _column([row.get(name) for row in rows]) for name in columns}), file, 100_000
    )


def _column(values: list[Any]) -> pa.Array:
    """A typed column if Arrow gives every value back as it was, and otherwise a column of text."""
    typed = list(map(as_typed, values))
    with suppress(pa.ArrowException, OverflowError, ValueError, TypeError):
        column = pa.array(typed)
        if "struct<>" not in str(column.type) and _is_unchanged(
            typed, column.to_pylist()
        ):  # Parquet has no {}
            return column
    texts = [None if value is None else as_text(value).encode(errors="backslashreplace") for value in values]
    return pa.array(texts, pa.string())


def _is_unchanged(before: Any, after: Any) -> bool:
    """Stricter than `==`, to which 1, 1.0 and True are one."""
    if type(before) is not type(after):
        return False
    if isinstance(before, dict):
        return before.keys() == after.keys() and all(_is_unchanged(before[key], after[key]) for key in before)
    if isinstance(before, list):
        return len(before) == len(after) and all(map(_is_unchanged, before, after))
    return str(before) == str(after)
