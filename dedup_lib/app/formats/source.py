"""What every reader offers, whatever the format."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
import pyarrow as pa

from dedup_lib._engine.threads import slices
from dedup_lib.app.cells import cells_of
from dedup_lib.app.values import Row

Part: TypeAlias = tuple[Any, np.ndarray]  # a source, and the positions of some of its rows
Added: TypeAlias = dict[str, list[Any]]  # more columns, with a value for each row that is written

MOST_BYTES = 100_000_000  # in one document; War and Peace has about 3 million
TOO_LARGE = f"the document is larger than the limit of {MOST_BYTES // 10**6} MB"


@dataclass(frozen=True)
class Piece:
    """Bytes `start` to `stop` of a JSON Lines file, or those row groups of a Parquet file."""

    path: Path  # the input, as the user named it
    stored: Path  # where to read: the same file, or a copy that can be read from the middle
    start: int
    stop: int
    first_number: int  # of its first line or row in the file


@dataclass(frozen=True)
class Hints:
    """What a reader is told about its file."""

    text: Sequence[str] = ()
    encoding: str | None = None
    sheet: str | None = None
    piece: Piece | None = None
    other_columns: Sequence[str] = ()  # named by the user, so they must be found however rare


class Batches:
    """Rows that are held in Arrow. Each batch is a block."""

    def __init__(self, batches: Iterable[pa.RecordBatch]) -> None:
        self.batches = [batch for batch in batches if len(batch)]
        self._firsts = [0, *accumulate(map(len, self.batches))]
        self.blocks = list(map(slice, self._firsts, self._firsts[1:]))

    def find(self, positions: np.ndarray) -> tuple[pa.RecordBatch, Callable[[pa.Array], pa.Array]]:
        """The batch that holds these rows, and a function that picks them from one of its columns."""
        number = bisect_right(self._firsts, positions[0]) - 1
        batch, here = self.batches[number], positions - self._firsts[number]
        return batch, lambda cells: cells if len(here) == len(batch) else cells.take(here)


class Source(ABC):
    """The rows of one input. A position counts them from 0, and `numbers` says where a person finds each."""

    path: Path
    format: str
    columns: list[str]
    numbers: np.ndarray
    unit = "line"
    has_header = False  # whether a row names the columns, so that it might be a document instead
    remarks: Sequence[str] = ()  # anything that the user should know about how it was read

    def __len__(self) -> int:
        return len(self.numbers)

    @abstractmethod
    def rows(self, positions: np.ndarray) -> Iterator[Row]:
        """These rows, with every value as the file has it."""

    def exact_rows(self, positions: np.ndarray) -> Iterator[Row]:
        """The same, for writing: a value that Python cannot hold is an error, and not None."""
        return self.rows(positions)

    def keys(self, positions: np.ndarray) -> Iterable[str]:
        """Every name that these rows use."""
        return self.columns

    def blocks(self) -> list[slice]:
        """Runs of rows, each a job for one core."""
        return slices(len(self), 4096) if len(self) else []

    def cells(self, positions: np.ndarray, names: Sequence[str]) -> list[pa.Array]:
        """The words in each of these columns, for some rows of one block."""
        rows = list(self.rows(positions))
        return [cells_of(rows, name) for name in names]

    def sample(self, size: int = 200) -> list[Row]:
        """Rows from all through the file."""
        return list(self.rows(np.arange(0, len(self), len(self) // size + 1)))

    def place(self, position: int) -> str:
        return f"{self.path}, {self.unit} {self.numbers[position]}"

    def origin(self, position: int) -> tuple[str, int | None]:
        """A row's file and line."""
        return str(self.path), int(self.numbers[position])

    def files(self) -> list[Path]:
        """Every file that was read."""
        return [self.path]

    def can_copy(self, format_name: str, is_adding: bool) -> bool:
        """Whether `copy` can write this format, with added columns or without."""
        return format_name == self.format

    def layout(self) -> object:
        """Sources of equal layout can be copied into one file."""
        return self.format, self.columns

    def copy(self, file: BinaryIO, heads: Sequence[Any], parts: Iterable[Part], added: Added) -> None:
        """Write these rows untouched. `heads` has a source of each input, and this is the first."""
        raise NotImplementedError
