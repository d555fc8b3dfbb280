"""The bytes that stand for each key of a Bloom filter or member of a set, and the ids of a bitmap."""

from array import array
from collections.abc import Callable
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy import uint64

from dedup_lib._engine.arguments import whole_number
from dedup_lib._engine.columns import NOT_UNIFORM, Column, as_list, values_of
from dedup_lib._engine.ragged import Ragged, read_only
from dedup_lib._engine.utf8 import TEXT_TYPES, chunks_of, encode

BYTES_TYPES = (pa.binary(), pa.large_binary(), pa.binary_view())
FLAGS = (bool, np.bool_)
BATCH_BYTES = 2**21  # a smaller job is not worth handing to another core


def key_bytes(key: Any) -> bytes:
    """The bytes that stand for a key: its own, a str's UTF-8, or an int's eight little-endian bytes."""
    if isinstance(key, str):
        try:
            return key.encode()  # in a third of the time that `encode` takes
        except UnicodeEncodeError:
            return encode(key)
    if type(key) is int and 0 <= key < 2**64:
        return key.to_bytes(8, "little")
    if isinstance(key, bytes | bytearray | memoryview):
        return bytes(key)
    if isinstance(key, bool) or not isinstance(key, Integral):
        raise TypeError(f"{key!r:.40} ({type(key).__name__}) is not a str, bytes or an int")
    if not -(2**63) <= int(key) < 2**64:
        raise ValueError(f"{key} does not fit in 64 bits")
    return key_bytes(int(key) % 2**64)


def _bytes_with_sign(key: Any) -> bytes:
    return key_bytes(key) + b"\xff" * (isinstance(key, Integral) and int(key) < 0)


def key_batches(
    column: Column, name: str, row_of: Callable[[int], int] = int, *, keep_sign: bool = False
) -> list[Ragged]:
    """`key_bytes` of every key, in one or more batches. An error names `row_of(the key's position)`.

    If `keep_sign`, a negative int has a ninth byte, 0xFF, so that −1 is not 2⁶⁴ − 1.
    """
    chunks = _key_chunks(column, name, row_of, keep_sign)
    return [batch for chunk in chunks for batch in chunk.batches(BATCH_BYTES)]


def _integer_keys(numbers: np.ndarray, keep_sign: bool) -> Ragged:
    keys = Ragged.of_words(numbers.astype("<u8"))
    if not keep_sign or numbers.min(initial=0) >= 0:
        return keys
    ninth_bytes = np.insert(keys.values, keys.offsets[1:][numbers < 0], 0xFF)
    return read_only(Ragged.from_lengths(ninth_bytes, 8 + (numbers < 0)))


def _key_chunks(column: Column, name: str, row_of: Callable[[int], int], keep_sign: bool) -> list[Ragged]:
    values = listed = values_of(column, name)
    if isinstance(values, list) and values:
        with suppress(*NOT_UNIFORM):
            kind = pa.large_binary() if isinstance(values[0], str | bytes) else None
            values = pa.chunked_array([pa.array(values, kind)])
    if not isinstance(values, list) and not values.null_count:
        if values.type in TEXT_TYPES + BYTES_TYPES:
            return chunks_of(values.cast(pa.large_binary()))
        if pa.types.is_integer(values.type):
            return [_integer_keys(values.to_numpy(), keep_sign)]
    encoded = []
    for row, key in enumerate(as_list(listed, name)):
        try:
            encoded.append(_bytes_with_sign(key) if keep_sign else key_bytes(key))
        except (TypeError, ValueError) as error:
            raise type(error)(f"row {row_of(row)} of {name}: {error}") from None
    return [Ragged.of_bytes(encoded)]


def ids_of(column: Column, name: str, *, any_size: bool = False) -> np.ndarray:
    """A column of ints as int64 or uint64. Seen as uint64, a negative one is too large for any bitmap.

    With `any_size`, an int that does not fit in 64 bits becomes −1, and is not an error.
    """
    if isinstance(column, range) and max(map(abs, (column.start, column.stop, column.step))) < 2**53:
        return np.arange(column.start, column.stop, column.step, dtype=np.int64)
    if isinstance(column, pd.Series) and isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu":
        column = np.asarray(column.array)
    if type(column) is np.ndarray and column.ndim == 1 and column.dtype.kind in "iu":
        return np.ascontiguousarray(column, np.int64 if column.dtype.kind == "i" else uint64)
    values = values_of(column, name)
    if isinstance(values, list):
        with suppress(OverflowError, TypeError):
            ids = np.frombuffer(array("Q", values), uint64)
            # A list of flags is a mask, not ids. Flags convert to 0 and 1, so look at those values again.
            if not any(type(values[row]) in FLAGS for row in (ids < 2).nonzero()[0].tolist()):
                return ids
    elif pa.types.is_integer(values.type) and not values.null_count:
        return ids_of(values.to_numpy(), name)
    listed = as_list(values, name)
    if any_size:
        listed = [-1 if isinstance(id_, Integral) and abs(int(id_)) >= 2**63 else id_ for id_ in listed]
    rows = enumerate(listed)
    return np.array([whole_number(f"row {row} of {name}", id_, -(2**63)) for row, id_ in rows], np.int64)
