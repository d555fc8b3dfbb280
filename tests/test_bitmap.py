import copy
import operator
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from dedup_lib import Bitmap

ALGEBRA = [operator.and_, operator.or_, operator.xor, operator.sub]
IN_PLACE = [operator.iand, operator.ior, operator.ixor, operator.isub]
COMPARISONS = [operator.eq, operator.ne, operator.le, operator.lt, operator.ge, operator.gt]
some_ids = st.lists(st.integers(0, 200), max_size=30)


class AgainstSet(RuleBasedStateMachine):
    @initialize(size=st.sampled_from([1, 7, 8, 9, 13, 63, 64, 65, 128, 200]))
    def start(self, size):
        self.size, self.bitmap, self.model = size, Bitmap(size), set()

    def inside(self, ids):
        return {id_ % self.size for id_ in ids}

    @rule(member=st.integers(-3, 203), method=st.sampled_from(["add", "discard"]))
    def change_one(self, member, method):
        if member in range(self.size):
            getattr(self.bitmap, method)(member)
            getattr(self.model, method)(member)
        else:
            with pytest.raises(ValueError, match="out of range"):
                getattr(self.bitmap, method)(member)

    @rule(ids=some_ids)
    def update(self, ids):
        self.bitmap.update([id_ % self.size for id_ in ids])
        self.model |= self.inside(ids)

    @rule(ids=some_ids, operation=st.sampled_from(ALGEBRA + IN_PLACE), plain=st.booleans())
    def combine(self, ids, operation, plain):
        other, before = self.inside(ids), self.bitmap
        self.bitmap = operation(self.bitmap, other if plain else Bitmap(self.size, other))
        self.model = operation(self.model, other)
        assert (self.bitmap is before) == (operation in IN_PLACE)

    @rule(ids=some_ids, operation=st.sampled_from(ALGEBRA))
    def combine_with_a_set_on_the_left(self, ids, operation):
        assert list(operation(self.inside(ids), self.bitmap)) == sorted(
            operation(self.inside(ids), self.model)
        )

    @rule(ids=some_ids, keep=st.booleans(), extra_bits=st.sampled_from([0, 70]))
    def compare(self, ids, keep, extra_bits):
        other = self.inside(ids) | (self.model if keep else set())
        for test in COMPARISONS:
            assert test(self.bitmap, Bitmap(self.size + extra_bits, other)) == test(self.model, other)
            assert test(self.bitmap, other) == test(self.model, other)
        assert self.bitmap.count_shared(Bitmap(self.size, other)) == len(self.model & other)
        assert self.bitmap.isdisjoint(other) == self.model.isdisjoint(other)

    @rule()
    def complement(self):
        self.bitmap, self.model = self.bitmap.complement(range(self.size)), set(range(self.size)) - self.model

    @rule()
    def through_bytes(self):
        self.bitmap = Bitmap.from_bytes(self.bitmap.to_bytes(), self.size)

    @rule()
    def clear(self):
        self.bitmap.clear()
        self.model.clear()

    @invariant()
    def agrees(self):
        probes = range(-9, self.size + 70)
        expected = [probe in self.model for probe in probes]
        assert list(self.bitmap) == self.bitmap.to_array().tolist() == sorted(self.model)
        assert len(self.bitmap) == len(self.model)
        assert [probe in self.bitmap for probe in probes] == self.bitmap.contains(probes).tolist() == expected


TestAgainstSet = AgainstSet.TestCase
TestAgainstSet.settings = settings(max_examples=60, stateful_step_count=25)


@given(st.lists(st.booleans(), max_size=150))
def test_bytes_are_in_the_order_of_packbits(flags):
    assert (
        Bitmap(len(flags), np.flatnonzero(flags)).to_bytes() == np.packbits(np.array(flags, bool)).tobytes()
    )


@pytest.mark.parametrize(
    ("size", "members", "data"),
    [(1, [0], b"\x80"), (8, [7], b"\x01"), (8, [1, 2, 7], b"a"), (112, [111], bytes(13) + b"\x01")],
)
def test_bytes_are_what_redis_stores(size, members, data):
    assert Bitmap(size, members).to_bytes() == data
    assert list(Bitmap.from_bytes(data)) == members


def test_from_bytes_pads_with_zeros_and_drops_no_member():
    assert Bitmap.from_bytes(b"\x80", 20).to_bytes() == b"\x80\0\0"
    assert Bitmap.from_bytes(b"\x80" + bytes(30), 3) == {0}
    for data in (b"\x00\x04", b"\x00\x00\x80"):
        with pytest.raises(ValueError, match=r"outside range\(13\)"):
            Bitmap.from_bytes(data, 13)
    for not_bytes in ("0101", 5, None):
        with pytest.raises(TypeError):
            Bitmap.from_bytes(not_bytes)


def test_the_ends_of_a_bitmap_that_does_not_fill_its_last_byte():
    bitmap = Bitmap(13, [0, 7, 8, 12])
    assert list(bitmap.complement(range(13))) == [1, 2, 3, 4, 5, 6, 9, 10, 11]
    assert bitmap.complement(range(13)).to_bytes() == b"\x7e\x70"
    assert not bitmap ^ bitmap
    for outside in (-1, 13, 2**32, 2**63, 2**70):
        with pytest.raises(ValueError, match=str(outside)):
            bitmap.add(outside)
        with pytest.raises(ValueError, match=f"row 1 .*{outside}"):
            bitmap.update([1, outside])
    assert list(bitmap) == [0, 7, 8, 12]


def test_there_is_no_bare_not():
    with pytest.raises(TypeError, match="complement"):
        operator.invert(Bitmap(8))
    assert Bitmap(8, [1, 5]).complement(Bitmap(8, [1, 2, 3])) == {2, 3}


@pytest.mark.parametrize("operation", [*ALGEBRA, *IN_PLACE, Bitmap.count_shared, Bitmap.complement])
def test_unlike_sizes_do_not_combine(operation):
    with pytest.raises(ValueError, match="different sizes, 60 and 61"):
        operation(Bitmap(60), Bitmap(61))


COLUMNS = {
    "tuple": tuple,
    "generator": iter,
    "NumPy scalars": lambda ids: list(np.array(ids)),
    "int8": lambda ids: np.array(ids, np.int8),
    "uint64": lambda ids: np.array(ids, np.uint64),
    "big-endian": lambda ids: np.array(ids, ">i8"),
    "strided": lambda ids: np.repeat(ids, 2)[::2],
    "Series": lambda ids: pd.Series(ids, index=[9, 8, 7, 6]),
    "nullable": lambda ids: pd.Series(ids, dtype="Int32"),
    "categorical": lambda ids: pd.Series(ids, dtype="category"),
    "sliced Arrow": lambda ids: pa.array([5, *ids])[1:],
    "chunked Arrow": lambda ids: pa.chunked_array([ids[:1], ids[1:]]),
}


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_every_kind_of_column(column):
    assert list(Bitmap(100, column([99, 0, 64, 0]))) == [0, 64, 99]
    assert Bitmap(100, [0, 99]).contains(column([99, 1, 120, 0])).tolist() == [True, False, False, True]


@pytest.mark.parametrize(
    "column",
    [[1, 2.0], [1, "2"], [1, None], [3, True], pd.Series([1, None], dtype="Int64"), pa.array([1, None])],
)
def test_a_bad_id_is_named_and_nothing_is_added(column):
    bitmap = Bitmap(8)
    with pytest.raises(TypeError, match="row 1 of members"):
        bitmap.update(column)
    assert not bitmap


@pytest.mark.parametrize(
    "members", ["101", b"\x01", 5, np.array([True, False]), list(np.array([True])), np.ones((2, 2), int)]
)
def test_masks_strings_and_tables_are_not_ids(members):
    with pytest.raises(TypeError):
        Bitmap(8, members)


@pytest.mark.parametrize("ids", [range(10**15), range(10**15, 0, -1), range(-(10**15), 3)])
def test_a_huge_range_is_refused_before_it_is_listed(ids):
    with pytest.raises(ValueError, match="out of range"):
        Bitmap(8, ids)


def test_membership_of_other_types_is_as_for_set():
    for value in (np.int8(1), 1.0, 1.5, True, "1", None, float("nan"), float("inf"), pd.NA):
        assert (value in Bitmap(8, [1])) == (value in {1})


@pytest.mark.parametrize("size", [-1, 2.0, "8", True, 2**41])
def test_bad_sizes(size):
    with pytest.raises((TypeError, ValueError), match="size"):
        Bitmap(size)


@pytest.mark.parametrize(
    "clone", [Bitmap.copy, copy.copy, copy.deepcopy, lambda b: pickle.loads(pickle.dumps(b))]
)
def test_copies_are_independent(clone):
    original = Bitmap(13, [12])
    twin = clone(original)
    twin.add(0)
    assert (twin.size, list(twin), list(original)) == (13, [0, 12], [12])


def test_ten_million_ids_against_numpy():
    ids = np.random.default_rng(0).integers(10**7, size=300_000)
    bitmap = Bitmap(10**7, ids)
    assert len(bitmap.to_bytes()) == 1_250_000
    assert np.array_equal(bitmap.to_array(), np.unique(ids))


def test_ids_past_32_bits():
    members = [3, 2**32 - 1, 2**32 + 3]
    bitmap = Bitmap(2**32 + 5, members[1:])
    assert 3 not in bitmap
    bitmap.add(3)
    assert (list(bitmap), len(bitmap)) == (members, 3)


def test_threads_lose_no_member():
    bitmap = Bitmap(2**22)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(bitmap.update, [np.arange(first, 2**22, 8) for first in range(8)]))
    assert len(bitmap) == 2**22


def test_it_shows_its_state():
    assert repr(Bitmap(0)) == "Bitmap(0, [])"
    assert repr(Bitmap(2000, range(1000))) == "<Bitmap of 2,000 bits with 1,000 members: 0, 1, 2, 3, 4, …>"
    drawing = Bitmap(13, [0, 12])._repr_html_()
    assert (drawing.count("<b>1</b>"), drawing.count("<b>0</b>")) == (2, 11)
    assert Bitmap(10**6)._repr_html_() is None
