import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import rows, words

from dedup_lib import LSHIndex, jaccard, lsh, similar_pairs
from dedup_lib._engine import crowds, saving, stored_sets
from dedup_lib._engine.documents import Documents
from dedup_lib._engine.postings import FIRST, STOP
from dedup_lib._engine.verifying import find_matches

SAVED = Path(__file__).parent / "saved"
collections = st.lists(st.sets(st.integers(0, 12), max_size=10), max_size=8)


@given(st.lists(collections, max_size=4), collections, st.sampled_from([0.01, 0.3, 0.8, 1]))
def test_queries_match_a_join_however_documents_arrived(batches, queries, threshold):
    built, stored = LSHIndex(threshold), [members for batch in batches for members in batch]
    for batch in batches:
        built.add(batch)
    pairs = rows(similar_pairs(stored + queries, threshold))
    expected = [(j - len(stored), i, value) for i, j, value in pairs if i < len(stored) <= j]
    assert rows(built.query(queries)) == sorted(expected, key=lambda hit: (hit[0], -hit[2], hit[1]))


def test_ids_come_back_as_given_after_saving(tmp_path):
    ids = ["doc-a", 0, 2**40, "0", "007", 10**20, -1, "编号"]
    built = LSHIndex(0.5, shingle_size=2, seed=9)
    built.add([words(0, 20)] * len(ids), ids)
    built.save(tmp_path / "index")
    loaded = LSHIndex.load(tmp_path / "index")
    assert repr(loaded) == repr(built)
    loaded.add([words(0, 19)], [np.int64(5)])
    assert loaded.query([words(0, 20)]).id.tolist() == [*ids, 5]


@pytest.mark.parametrize(
    ("ids", "message"),
    [([1, 0], "row 1 of ids repeats"), ([7, 7], "repeats"), ([1], "1 entries for 2"), ([1, None], "row 1")],
)
def test_bad_ids_add_nothing(ids, message):
    built = LSHIndex()
    built.add(["first"])
    with pytest.raises((TypeError, ValueError), match=message):
        built.add(["second", "third"], ids)
    assert len(built) == 1 and rows(built.query(["first", "second"])) == [(0, 0, 1)]


def test_queries_are_signed_with_the_indexs_own_seed():
    for seed in (1, 2):
        built = LSHIndex(seed=seed)
        built.add([words(0, 20)])
        assert rows(built.query([words(0, 20)])) == [(0, 0, 1)]


def test_adding_one_at_a_time_files_each_document_only_a_few_times():
    built = LSHIndex()
    with patch.object(stored_sets, "file_all", wraps=stored_sets.file_all) as filing:
        for number in range(1000):
            built.add([f"document {number}"])
    assert sum(len(call.args[2]) for call in filing.call_args_list) < 3000
    assert built.query([f"document {number}" for number in range(1000)]).id.tolist() == list(range(1000))


def pages(dice, count, template):
    """Sets that hold nearly all of a template, and a few members that they may share with others."""
    boilerplate = range(1000 * template, 1000 * template + 40)
    return [
        {*dice.sample(boilerplate, dice.randint(38, 40)), *dice.sample(range(-300, 0), dice.randint(0, 14))}
        for _ in range(count)
    ]


@pytest.mark.parametrize("threshold", [0.01, 0.5, 0.8, 1])
def test_crowds_give_the_matches_that_trying_every_pair_does(threshold, tmp_path):
    dice, built, stored = random.Random(0), LSHIndex(threshold), []
    banding = lsh.Banding(built.bands, built.rows, built.seed)

    def keys(sets):
        return np.concatenate(Documents.of(sets).map(banding.keys, None))

    def expected(queries):
        stored_keys, hits = keys(stored), []
        for position, (query, own) in enumerate(zip(queries, keys(queries), strict=True)):
            for other in np.flatnonzero((stored_keys == own).any(axis=1) | (built.bands == 0)).tolist():
                if (value := jaccard(query, stored[other])) >= threshold:
                    hits.append((position, other, value))
        return sorted(hits, key=lambda hit: (hit[0], -hit[2], hit[1]))

    # Runs are made, left behind, merged and dropped, while templates come and go.
    for count, template, asked in [
        (600, 0, 30),
        (100, 1, 60),
        (3, 0, 1),
        (20, 1, 900),
        (400, 2, 9),
        (1, 2, 2),
    ]:
        new = [*pages(dice, count, template), *[set(range(40))] * (count // 8), set()]
        built.add(new)
        stored += new
        queries = [pages(dice, 1, dice.randrange(3 if asked < 100 else 30))[0] for _ in range(asked)]
        queries += [set(), {7}, stored[-2], set(range(40))]
        assert rows(built.query(queries)) == expected(queries)
    built.save(tmp_path / "index")
    for twin in (LSHIndex.load(tmp_path / "index"), pickle.loads(pickle.dumps(built))):
        with ThreadPoolExecutor(3) as pool:
            assert list(map(rows, pool.map(twin.query, [queries] * 3))) == [expected(queries)] * 3


def test_boilerplate_that_arrives_late_leads_a_query_to_few_documents():
    built, tries = LSHIndex(), []

    def count_tries(queries, sought, stored, postings, threshold):
        lists = postings.lists[sought.values >> np.uint64(8) & np.uint64(postings.layer_size - 1)]
        tries.append(int((lists[:, STOP] - lists[:, FIRST]).sum()))
        return find_matches(queries, sought, stored, postings, threshold)

    with (
        patch.object(crowds, "find_matches", count_tries),
        patch.object(crowds, "file_all", wraps=crowds.file_all) as filing,
    ):
        for first in range(0, 8000, 100):  # the same 4,000 bodies, under one template and then another
            template = range(-40, 0) if first < 4000 else range(-80, -40)
            bodies = [range(10 * (n % 4000), 10 * (n % 4000) + 10) for n in range(first, first + 100)]
            batch = [{*template, *body} for body in bodies]
            built.add(batch)
            assert built.query(batch).id.tolist() == list(range(first, first + 100))
    assert 8000 < sum(tries) < 100 * 8000  # trying every pair of a template would be 2,000 for each
    assert sum(call.args[1].rows for call in filing.call_args_list) < 12 * 8000


def test_a_version_1_file_opens():
    loaded = LSHIndex.load(SAVED / "lsh-index-v1.npz")
    assert (len(loaded), loaded.threshold, loaded.shingle_size, loaded.seed) == (3, 0.6, 2, 5)
    assert rows(loaded.query([words(0, 11), "图书馆六点关门", ""])) == [(0, "first", 0.9), (1, 7, 1)]


def test_damaged_and_foreign_files_are_refused(tmp_path):
    good, path = (SAVED / "lsh-index-v1.npz").read_bytes(), tmp_path / "bad"
    flipped = good[:500] + bytes([good[500] ^ 1]) + good[501:]
    for content in [b"", b"id,text\n", good[:100], good[:-30], flipped]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a saved LSHIndex"):
            LSHIndex.load(path)
    saving.save(path, "BloomFilter", 1, {}, {})
    with pytest.raises(ValueError, match="holds a BloomFilter"):
        LSHIndex.load(path)
    saving.save(path, "LSHIndex", 99, {}, {})
    with pytest.raises(ValueError, match="newer"):
        LSHIndex.load(path)


def test_a_failed_save_keeps_the_old_file(tmp_path):
    LSHIndex(0.5).save(tmp_path / "index")
    with patch("numpy.savez", side_effect=OSError("disk full")), pytest.raises(OSError, match="disk full"):
        LSHIndex(0.9).save(tmp_path / "index")
    assert [path.name for path in tmp_path.iterdir()] == ["index"]
    assert LSHIndex.load(tmp_path / "index").threshold == 0.5


def test_a_version_1_index_keeps_its_tokens_and_bands_through_additions_and_saves(tmp_path):
    loaded = LSHIndex.load(SAVED / "lsh-index-v1.npz")
    loaded.add(["12 * 4", "2³"], ["product", "cube"])
    loaded.add([{-1}], ["negative"])
    loaded.save(tmp_path / "again")
    for each in (loaded, LSHIndex.load(tmp_path / "again")):
        assert (each.bands, each.rows) == (42, 3) != (LSHIndex(0.6).bands, LSHIndex(0.6).rows)
        assert each.query(["12 / 4", "23", words(0, 11)]).id.tolist() == ["product", "cube", "first"]
        assert each.query([{2**64 - 1}]).id.tolist() == ["negative"]
    assert json.loads(np.load(tmp_path / "again")["header"].tobytes())["version"] == 1


def test_a_version_2_file_opens_with_its_own_unit_and_bands():
    with patch.object(lsh, "choose_banding", return_value=(5, 5)):
        loaded = LSHIndex.load(SAVED / "lsh-index-v2.npz")
    assert (loaded.unit, loaded.shingle_size, loaded.bands, loaded.rows, loaded.seed) == (
        "character",
        4,
        35,
        3,
        5,
    )
    assert rows(loaded.query(["Mill Lane 12b", "图书馆六点关门", ""])) == [(0, "first", 0.9), (1, 7, 1)]


@pytest.mark.parametrize("count", [0, 1, 8, 9])
def test_results_are_the_callers_own(count):
    built = LSHIndex()
    built.add(["a b"] * count + ["c"] * count, [f"id {number}" for number in range(2 * count)])
    first, second = built.query(["a b"]), built.query(["x", "c"])
    second.loc[:, "jaccard"] = 0.5
    assert rows(first) == rows(built.query(["a b"])) == [(0, f"id {number}", 1) for number in range(count)]
    assert first.dtypes.to_dict() == {"position": int, "id": object, "jaccard": float}
