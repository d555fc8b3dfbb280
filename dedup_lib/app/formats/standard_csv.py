"""Arrow's reading of a table that keeps strictly to the standard, on every core.

Arrow does not say where each row is in the file, and passes over a misplaced quote. So we find the rows
ourselves: a line ends one if the quotes so far are paired. Any other table is left to Python's `csv`.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dedup_lib._engine.ragged import batch_bounds
from dedup_lib._engine.threads import in_parallel
from dedup_lib.app.decoding import BLOCK
from dedup_lib.app.formats.lines import MARK, LineSource

QUOTE, CR, LF = b'"\r\n'


class Rows(NamedTuple):
    numbers: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    batches: list[pa.RecordBatch]


def read_standard(lines: LineSource, header: slice, separator: str) -> Rows | None:
    """The rows after the header that are not blank, or None unless all are standard and as wide as it is."""
    codes, first = np.frombuffer(lines.data, np.uint8), lines.starts.searchsorted(header.stop)
    if first == len(lines) or not separator.isascii() or _has_lone_return(codes[: lines.starts[first]]):
        return None
    numbers, starts, ends = lines.numbers[first:], lines.starts[first:], lines.ends[first:]

    def count_quotes(some: slice) -> np.ndarray:
        start = starts[some.start]
        quotes = np.flatnonzero(codes[start : ends[some.stop - 1]] == QUOTE)
        return np.diff(quotes.searchsorted(ends[some] - start), prepend=0)

    counts = np.concatenate(in_parallel(count_quotes, batch_bounds(np.append(starts, ends[-1]), BLOCK)))
    is_last = counts.cumsum() % 2 == 0
    if not is_last[-1]:
        return None
    is_first = np.append(True, is_last[:-1])
    numbers, starts, ends = numbers[is_first], starts[is_first], ends[is_last]
    bounds = np.append(starts, len(codes))

    def parse(some: slice) -> tuple[pa.RecordBatch, np.ndarray]:
        stretch = slice(bounds[some.start], bounds[some.stop])
        batch = _parse(codes[stretch], lines.columns, separator, some.stop - some.start)
        lines.text.let_go(stretch)
        is_filled = _is_filled(batch)
        return batch if is_filled.all() else batch.filter(is_filled), is_filled

    try:
        batches, filled = zip(*in_parallel(parse, batch_bounds(bounds, BLOCK)), strict=True)
    except pa.ArrowInvalid:
        return None
    chosen = np.concatenate(filled)
    return Rows(numbers[chosen], starts[chosen], ends[chosen], list(batches))


def _parse(block: np.ndarray, columns: list[str], separator: str, rows: int) -> pa.RecordBatch:
    # Quotes take turns to open and close a value. A doubled one closes it and opens it again.
    quotes = np.flatnonzero(block == QUOTE)
    outside = np.append(quotes[::2] - 1, quotes[1::2] + 1).clip(0, len(block) - 1)
    is_in_place = np.isin(block[outside], [QUOTE, CR, LF, ord(separator)]).all()
    if not is_in_place or _has_lone_return(block) or block[:3].tobytes() == MARK:  # Arrow would drop a mark
        raise pa.ArrowInvalid
    table = pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(block)),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=columns),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(columns, pa.large_string())),
    )
    if len(table) != rows:
        raise pa.ArrowInvalid
    return table.combine_chunks().to_batches()[0]


def _has_lone_return(block: np.ndarray) -> bool:
    """Python's reader counts one as a line's end."""
    return bool((block.take(np.flatnonzero(block == CR) + 1, mode="clip") != LF).any())


def _is_filled(batch: pa.RecordBatch) -> np.ndarray:
    """Whether each row holds more than white space."""
    is_filled = np.zeros(len(batch), bool)
    for cells in batch.columns:
        is_blank = pc.or_(pc.equal(pc.binary_length(cells), 0), pc.utf8_is_space(cells))
        is_filled |= ~is_blank.to_numpy(zero_copy_only=False)
        if is_filled.all():
            break
    return is_filled
