"""A set of small whole numbers, one bit for each. Bits are numbered as Redis does: 0 is byte 0's high bit."""

from collections.abc import Iterator, MutableSet, Set
from contextlib import suppress
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy import uint8, uint64

from dedup_lib._engine.arguments import whole_number
from dedup_lib._engine.bits import count_shared_bits, get_bits, set_bits, set_positions
from dedup_lib._engine.columns import Column
from dedup_lib._engine.keys import ids_of

MAX_BITS = 2**40  # 137 GB
DRAWN_BITS = 128  # up to this size, a notebook shows every bit


class Bitmap(MutableSet[int]):
    """A set of ints in `range(size)`, in size/8 bytes however many members it has.

    It works like `set`, and iterates in order. Adding or discarding an id out of range is an error.

    >>> geek, cool = Bitmap(8, [1, 2, 4, 7]), Bitmap(8, [2, 4, 6])
    >>> geek & cool
    Bitmap(8, [2, 4])
    >>> 7 in geek, len(geek | cool)
    (True, 5)
    """

    __slots__ = ("_bytes", "_size", "_words")

    def __init__(self, size: int, members: Column = ()) -> None:
        size = whole_number("size", size, 0, MAX_BITS)
        self._hold(size, np.zeros(-(-size // 64), uint64))
        if not isinstance(members, tuple) or members:
            self.update(members)

    def _hold(self, size: int, words: np.ndarray) -> Self:
        # One buffer, seen as words for set algebra and as bytes for single bits. Bits past `size` stay 0.
        self._size, self._words, self._bytes = size, words, words.view(uint8).data
        return self

    def _like(self, words: np.ndarray) -> Self:
        return object.__new__(type(self))._hold(self._size, words)

    @property
    def size(self) -> int:
        """The number of bits: ids run from 0 to `size - 1`."""
        return self._size

    @property
    def data(self) -> np.ndarray:
        """The bytes themselves, not a copy, for kernels."""
        return self._words.view(uint8)[: -(-self._size // 8)]

    def _checked(self, member: Any) -> int:
        if type(member) is not int:
            member = whole_number("an id", member, -(2**63))
        if not 0 <= member < self._size:
            raise ValueError(self._out_of_range(member))
        return member

    def _out_of_range(self, member: int) -> str:
        return f"id {member} is out of range: this bitmap holds range({self._size})"

    def add(self, member: int) -> None:
        """Set one bit."""
        if type(member) is not int or not 0 <= member < self._size:
            member = self._checked(member)
        self._bytes[member >> 3] |= 0x80 >> (member & 7)

    def discard(self, member: int) -> None:
        """Clear one bit."""
        member = self._checked(member)
        self._bytes[member >> 3] &= ~(0x80 >> (member & 7))

    def __contains__(self, member: Any) -> bool:
        if type(member) is not int:
            return _equal_int(member) in self
        return 0 <= member < self._size and self._bytes[member >> 3] & (0x80 >> (member & 7)) != 0

    def update(self, members: Column) -> None:
        """Add a column of ids. If one is out of range, none is added."""
        if isinstance(members, Bitmap) and members._size == self._size:
            self._words |= members._words
            return
        if isinstance(members, range) and members:
            for end in (members[0], members[-1]):  # before a range of 10**15 is written out
                self._checked(end)
        ids = ids_of(members, "members")
        row = set_bits(self._words.view(uint8), self._size, ids.view(uint64))
        if row >= 0:
            raise ValueError(f"row {row} of members: {self._out_of_range(ids[row])}")

    def contains(self, ids: Column) -> np.ndarray:
        """`id in self` for a column of ids, as an array of bool."""
        return get_bits(self.data, self._size, ids_of(ids, "ids", any_size=True).view(uint64))

    def clear(self) -> None:
        """Remove every member."""
        self._words.fill(0)

    def copy(self) -> Self:
        """A bitmap of the same size and members."""
        return self._like(self._words.copy())

    def __len__(self) -> int:
        return count_shared_bits(self._words, self._words)

    def count_shared(self, other: Set[int]) -> int:
        """`len(self & other)`, without building the intersection."""
        return count_shared_bits(self._words, self._words_of(other))

    def __iter__(self) -> Iterator[int]:
        return (member for run in set_positions(self._words) for member in run.tolist())

    def to_array(self) -> np.ndarray:
        """The members in order, as an array of int64."""
        return np.concatenate(list(set_positions(self._words)))

    def _words_of(self, other: Column) -> np.ndarray:
        other = other if isinstance(other, Bitmap) else Bitmap(self._size, other)
        if other._size != self._size:
            raise ValueError(f"cannot combine bitmaps of different sizes, {self._size:,} and {other._size:,}")
        return other._words

    def __and__(self, other: Set[Any]) -> Self:
        return self._like(self._words & self._words_of(other))

    def __or__(self, other: Set[Any]) -> Self:
        return self._like(self._words | self._words_of(other))

    def __xor__(self, other: Set[Any]) -> Self:
        return self._like(self._words ^ self._words_of(other))

    def __sub__(self, other: Set[Any]) -> Self:
        words = ~self._words_of(other)
        words &= self._words
        return self._like(words)

    def complement(self, universe: Column) -> Self:
        """The members of `universe` that are not in this bitmap.

        >>> Bitmap(8, [1, 2]).complement(range(5))
        Bitmap(8, [0, 3, 4])
        """
        return self._like(self._words_of(universe)) - self

    __rand__, __ror__, __rxor__, __rsub__ = __and__, __or__, __xor__, complement  # type: ignore[assignment]

    def __iand__(self, other: Set[Any]) -> Self:
        self._words &= self._words_of(other)
        return self

    def __ior__(self, other: Set[Any]) -> Self:  # type: ignore[override]
        self._words |= self._words_of(other)
        return self

    def __ixor__(self, other: Set[Any]) -> Self:  # type: ignore[override]
        self._words ^= self._words_of(other)
        return self

    def __isub__(self, other: Set[Any]) -> Self:
        self._words &= ~self._words_of(other)
        return self

    def __invert__(self) -> Self:
        raise TypeError("~ would include ids that were never in use: write bitmap.complement(universe)")

    def __le__(self, other: Set[Any]) -> bool:
        # `Set` builds ==, < and > on this and on `__ge__`.
        if isinstance(other, Bitmap) and other._size == self._size:
            return self.count_shared(other) == len(self)
        return super().__le__(other)

    def __ge__(self, other: Set[Any]) -> bool:
        return other <= self if isinstance(other, Bitmap) else super().__ge__(other)

    def to_bytes(self) -> bytes:
        """The bits, as Redis's GET returns them and its SET takes them.

        >>> Bitmap(8, [1, 2, 7]).to_bytes()
        b'a'
        """
        return self.data.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes, size: int | None = None) -> Self:
        """The reverse of `to_bytes`. As in Redis, missing bytes count as zeros."""
        given = np.frombuffer(data, uint8)
        bitmap = cls(8 * len(given) if size is None else size)
        whole_bytes, spare_bits = divmod(bitmap.size, 8)
        beyond = given[whole_bytes:]
        if len(beyond) and (beyond[0] & (0xFF >> spare_bits) or beyond[1:].any()):
            raise ValueError(f"the bytes have a bit set outside range({bitmap.size})")
        bitmap.data[: len(given)] = given[: len(bitmap.data)]
        return bitmap

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_bytes, (self.to_bytes(), self._size)

    def __repr__(self) -> str:
        first = list(islice(self, 17))
        if len(first) <= 16:
            return f"Bitmap({self._size}, {first})"
        return f"<Bitmap of {self._size:,} bits with {len(self):,} members: {str(first[:5])[1:-1]}, …>"

    def _repr_html_(self) -> str | None:
        if not 0 < self._size <= DRAWN_BITS:
            return None
        box = "display:inline-block;width:2.2em;margin:1px;text-align:center;color:#000;background:"
        cells = (
            f'<span style="{box}{"#56B4E9" if bit else "#EEEEEE"}"><b>{bit}</b><br><small>{at}</small></span>'
            for at, bit in enumerate(np.unpackbits(self.data, count=self._size))
        )
        return f'<div style="font-family:monospace">{" ".join(cells)}</div>'


def _equal_int(value: Any) -> int:
    """The int that `set` would take `value` for, such as 3 for 3.0, or else -1."""
    with suppress(TypeError, ValueError, OverflowError):
        if int(value) == value:
            return int(value)
    return -1
