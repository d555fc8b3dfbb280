"""`[text.encode() for text in column]`, without a Python object for each text if it is in Arrow already.

Kernels trust every text to be whole UTF-8, so nothing else may pass through here.
"""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy import uint64

from dedup_lib._engine.columns import NOT_UNIFORM, Column, as_list, is_missing, values_of
from dedup_lib._engine.compiling import step
from dedup_lib._engine.ragged import Ragged, buffers, to_arrow
from dedup_lib._engine.threads import in_parallel, slices

TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view())
FEW = 16  # for fewer texts, Python is done before Arrow has started


def encode(text: str) -> bytes:
    """UTF-8 that lets a lone surrogate through: JSON and broken emoji produce them."""
    return text.encode("utf-8", "surrogatepass")


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")


def encode_column(column: Column, name: str, first_row: int = 0) -> list[Ragged]:
    """A column of texts, in one or more chunks. A missing text is empty. Errors count from `first_row`."""
    values = values_of(column, name)
    if isinstance(values, list):  # in pieces, because Arrow copies its buffer each time that it outgrows it
        return [encode_list(values[rows], name, first_row + rows.start) for rows in slices(len(values), 4096)]
    if values.type in TEXT_TYPES:
        chunks = chunks_of(values if values.type == pa.large_string() else values.cast(pa.large_string()))
        # Arrow's readers do not check their text. If it is bad, `as_list` below names the row.
        if all(in_parallel(is_utf8, [batch for chunk in chunks for batch in chunk.batches(2**22)])):
            return chunks
    return [encode_list(as_list(values, name), name, first_row)]


def encode_list(values: list[Any], name: str, first_row: int) -> Ragged:
    if len(values) >= FEW:
        with suppress(*NOT_UNIFORM):
            return bytes_of(pa.array(values, pa.large_string(), from_pandas=True))
    return Ragged.of_bytes([_text_bytes(value, name, row) for row, value in enumerate(values, first_row)])


def bytes_of(texts: pa.Array) -> Ragged:
    """A `large_string` array that is known to hold UTF-8. A missing text is empty."""
    return buffers(texts.view(pa.large_binary()).fill_null(b"") if texts.null_count else texts)


def chunks_of(texts: pa.ChunkedArray) -> list[Ragged]:
    """The `bytes_of` each chunk, unchecked. There is at least one."""
    return [bytes_of(chunk) for chunk in texts.chunks if len(chunk)] or [Ragged.of_bytes([])]


def _text_bytes(value: Any, name: str, row: int) -> bytes:
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            value = value.decode()
    if isinstance(value, str):
        return encode(value)
    if is_missing(value):
        return b""
    raise TypeError(f"row {row} of {name} is {value!r:.40} ({type(value).__name__}), not a text")


def is_ascii(texts: Ragged) -> bool:
    return bool(texts.flat.max(initial=0) < 0x80)


def is_utf8(texts: Ragged) -> bool:
    try:
        return is_ascii(texts) or to_arrow(texts).cast(pa.large_string()) is not None
    except pa.ArrowInvalid:
        return False


@step
def character_at(data: np.ndarray, at: int) -> tuple[int, int]:
    """The code point whose UTF-8 starts at `data[at]`, and how many bytes it takes."""
    lead = int(data[uint64(at)]) & 0xFF
    if lead < 0x80:
        return lead, 1
    code = lead << 6 | data[uint64(at + 1)] & 0x3F
    if lead < 0xE0:
        return code & 0x7FF, 2
    code = code << 6 | data[uint64(at + 2)] & 0x3F
    if lead < 0xF0:
        return code & 0xFFFF, 3
    return (code << 6 | data[uint64(at + 3)] & 0x3F) & 0x1FFFFF, 4


@step
def character_before(data: np.ndarray, at: int) -> int:
    """The code point whose UTF-8 ends just before `data[at]`, or the first one if `at` is 0."""
    previous = max(at - 1, 0)
    while previous > 0 and data[uint64(previous)] & 0xC0 == 0x80:  # back to the character's first byte
        previous -= 1
    return character_at(data, previous)[0]
