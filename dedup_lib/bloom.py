"""A Bloom filter: each key sets k of m bits. "No" is certain, and "yes" is wrong at a known rate."""

import math
import threading
from bisect import bisect_left
from functools import lru_cache
from typing import Any, Self, TypeAlias

import numpy as np
from mmh3 import mmh3_x64_128_stupledigest as murmur_halves

from dedup_lib._engine import saving
from dedup_lib._engine.arguments import fraction, whole_number
from dedup_lib._engine.bloom_positions import for_one_key, has_each, position, set_all
from dedup_lib._engine.columns import Column
from dedup_lib._engine.keys import key_batches, key_bytes
from dedup_lib._engine.murmur import hash_rows
from dedup_lib._engine.ragged import Ragged
from dedup_lib._engine.threads import in_parallel
from dedup_lib.bitmap import MAX_BITS, Bitmap

Key: TypeAlias = str | bytes | int
MAX_HASHES = 1100  # enough for the smallest error rate that a float can hold
FORMAT_VERSION = 1


@lru_cache(maxsize=256)
def filter_size(capacity: int, error_rate: float) -> tuple[int, int]:
    """The `(bits, hashes)` with which a filter of `capacity` keys keeps `error_rate`.

    The textbook size, −n·ln p/(ln 2)², is right on average, so half of all filters miss it, small ones by
    far. This size keeps the rate even if the keys set six standard deviations more bits than expected.

    >>> filter_size(1_000_000, 0.01)
    (9607903, 7)
    """
    hashes = max(1, round(-math.log2(error_rate)))
    darts = capacity * hashes

    def is_enough(bits: int) -> bool:
        empty = math.exp(darts * math.log1p(-1 / bits))  # the chance that a given bit stays 0
        # The variance of the number of bits that stay 0. It is a standard result, which we take on trust.
        variance = bits * empty * (1 - empty) - darts * empty**2 * (1 - 1 / bits)
        most_ones = min(darts, bits * (1 - empty) + 6 * math.sqrt(max(variance, 0)))
        return (most_ones / bits) ** hashes <= error_rate

    bits = bisect_left(range(MAX_BITS + 1), True, lo=2, key=is_enough)  # binary search for the least that is
    if bits > MAX_BITS:
        raise ValueError(f"{capacity:,} keys at error rate {error_rate} need more than {MAX_BITS:,} bits")
    return bits, hashes


class BloomFilter:
    """A set that keeps no keys: it never forgets one, and takes a stranger for one at most at `error_rate`.

    A key is bytes, a str (its UTF-8) or a 64-bit int (its eight little-endian bytes). Past `capacity` keys
    the rate climbs. Once it is over twice `error_rate`, adding raises `OverflowError`, but adds the keys.

    >>> seen = BloomFilter(capacity=1000, error_rate=0.01)
    >>> seen.update(["kiwi", "lime"])
    >>> "kiwi" in seen, seen.contains(["lime", "plum"]).tolist()
    (True, [True, False])
    """

    def __init__(self, capacity: int, error_rate: float = 0.01) -> None:
        capacity, error_rate = whole_number("capacity", capacity), fraction("error_rate", error_rate)
        bits, hashes = filter_size(capacity, error_rate)
        self.__setstate__((Bitmap(bits), hashes, capacity, error_rate))

    @classmethod
    def with_size(cls, bits: int, hashes: int) -> Self:
        """An empty filter of m `bits` and k `hashes`. It promises no error rate, so it never overflows."""
        return cls._from_state(Bitmap(whole_number("bits", bits, 1, MAX_BITS)), hashes, None, None)

    @classmethod
    def from_bitmap(cls, bitmap: Bitmap, hashes: int) -> Self:
        """Like `with_size`, but starting from a copy of these bits: the reverse of `to_bitmap`."""
        if not isinstance(bitmap, Bitmap):
            raise TypeError(f"bitmap must be a Bitmap, not {type(bitmap).__name__}")
        return cls._from_state(bitmap.copy(), hashes, None, None)

    @classmethod
    def _from_state(cls, *state: Any) -> Self:
        bloom = object.__new__(cls)
        bloom.__setstate__(state)
        return bloom

    def __getstate__(self) -> tuple[Any, ...]:
        return self.to_bitmap(), self._hashes, self.capacity, self.error_rate

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        bitmap, hashes, capacity, error_rate = state
        self.capacity: int | None = capacity
        self.error_rate: float | None = error_rate
        self._bits = whole_number("bits", bitmap.size)
        self._hashes = whole_number("hashes", hashes, 1, MAX_HASHES)
        self._bitmap, self._data = bitmap, bitmap.data
        self._ones = np.array([len(bitmap)])  # an array, so that a kernel counts bits as it sets them
        # The number of ones at which fill^k reaches twice the error rate.
        self._most_ones = self._bits * (2 * error_rate) ** (1 / hashes) if error_rate else math.inf
        self._writing = threading.Lock()  # two threads that write to one byte would lose a bit
        self._set_one, self._has_one = for_one_key()

    @property
    def bits(self) -> int:
        """The number of bits, m."""
        return self._bits

    @property
    def hashes(self) -> int:
        """The number of bits that a key sets, k."""
        return self._hashes

    @property
    def fill(self) -> float:
        """The share of the bits that are set."""
        return int(self._ones[0]) / self._bits

    @property
    def current_error_rate(self) -> float:
        """The chance, as the filter stands, that it accepts a key that was never added: fill^k."""
        return self.fill**self._hashes

    @property
    def estimated_count(self) -> float:
        """About how many distinct keys were added: −(m/k)·ln(1 − fill). Infinite if every bit is set."""
        return self._bits / self._hashes * abs(math.log1p(-self.fill)) if self.fill < 1 else math.inf

    def positions(self, key: Key) -> list[int]:
        """The k bits that stand for a key: bit i is `h1 + i·h2`, scrambled and scaled to the filter's size.

        The start h1 and the step h2 are the halves of the key's MurmurHash3, with h2 made odd.
        """
        h1, h2 = murmur_halves(key_bytes(key))
        return [int(position(h1, h2, i, self._bits)) for i in range(self._hashes)]

    def add(self, key: Key) -> None:
        """Set the bit at each of the key's `positions`."""
        with self._writing:
            ones = self._set_one(self._data, self._bits, self._hashes, self._ones, key_bytes(key))
        if ones > self._most_ones:
            raise self._overflow()

    def __contains__(self, key: Key) -> bool:
        """Whether the bit at each of the key's `positions` is set."""
        return self._has_one(self._data, self._bits, self._hashes, key_bytes(key))

    def update(self, keys: Column) -> None:
        """Add a column of keys. If one is not a valid key, none is added."""
        halves = hash_rows(key_batches(keys, "keys"))
        with self._writing:
            set_all(self._data, self._bits, self._hashes, halves, self._ones)
        if self._ones[0] > self._most_ones:
            raise self._overflow()

    def contains(self, keys: Column) -> np.ndarray:
        """`key in self` for a column of keys, as an array of bool."""

        def look_up(batch: Ragged) -> np.ndarray:
            return has_each(self._data, self._bits, self._hashes, hash_rows([batch]))

        return np.concatenate(in_parallel(look_up, key_batches(keys, "keys")))

    def _overflow(self) -> OverflowError:
        return OverflowError(
            f"this Bloom filter is overfull: built for {self.capacity:,} keys at error rate "
            f"{self.error_rate:g}, its rate is now {self.current_error_rate:.3g}. "
            "No key is lost, but you need a filter with a larger capacity"
        )

    def __ior__(self, other: "BloomFilter") -> Self:
        if not isinstance(other, BloomFilter):
            return NotImplemented
        if (self._bits, self._hashes) != (other._bits, other._hashes):
            shapes = [f"{each._bits:,} bits and {each._hashes} hashes" for each in (self, other)]
            raise ValueError(f"cannot merge a Bloom filter of {shapes[0]} with one of {shapes[1]}")
        with self._writing:
            merged = self._bitmap | other._bitmap
            self._data[:], self._ones[0] = merged.data, len(merged)
        if self._ones[0] > self._most_ones:
            raise self._overflow()
        return self

    def __or__(self, other: "BloomFilter") -> Self:
        """The filter of both filters' keys. It keeps the left one's capacity and error rate."""
        return self.copy().__ior__(other)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, BloomFilter):
            return NotImplemented
        return (self._bits, self._hashes, self._bitmap) == (other._bits, other._hashes, other._bitmap)

    def copy(self) -> Self:
        """A filter with the same bits and the same promise."""
        return self._from_state(*self.__getstate__())

    def to_bitmap(self) -> Bitmap:
        """A copy of the bits."""
        return self._bitmap.copy()

    def save(self, path: saving.FilePath) -> None:
        """Write the filter to a file, all or nothing."""
        parameters = {name: getattr(self, name) for name in ("bits", "hashes", "capacity", "error_rate")}
        with self._writing:
            saving.save(path, "BloomFilter", FORMAT_VERSION, parameters, {"data": self._data})

    @classmethod
    def load(cls, path: saving.FilePath) -> Self:
        """Read a filter that `save` wrote, in any process and on any computer."""
        with saving.loading(path, "BloomFilter", FORMAT_VERSION) as (_, parameters, arrays):
            bits, data = whole_number("bits", parameters["bits"]), arrays["data"]
            if data.dtype != np.uint8 or data.shape != (-(-bits // 8),):
                raise ValueError(f"its data is not {bits:,} bits long")
            promise = parameters["capacity"], parameters["error_rate"]
            if promise != (None, None):
                promise = whole_number("capacity", promise[0]), fraction("error_rate", promise[1])
            return cls._from_state(Bitmap.from_bytes(data, bits), parameters["hashes"], *promise)  # type: ignore[arg-type]

    def __repr__(self) -> str:
        keys = f"about {self.estimated_count:,.0f} keys" if self.fill < 1 else "saturated"
        promise = f" (built for {self.capacity:,} at {self.error_rate:g})" if self.capacity else ""
        shape = f"{self._bits:,} bits, {self._hashes} {'hash' if self._hashes == 1 else 'hashes'}"
        state = f"{self.fill:.0%} full, {keys}, error rate {self.current_error_rate:.2g}"
        return f"<BloomFilter of {shape}: {state}{promise}>"

    def _repr_html_(self) -> str | None:
        drawing = self._bitmap._repr_html_()
        return drawing and f"{drawing}<div>{repr(self)[1:-1]}</div>"
