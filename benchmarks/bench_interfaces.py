"""The same work through each door: one item, a list, a pandas column and a new process."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial

import corpora
import rensa
from harness import OURS, Result, best_time
from peers import Gaoya, word_shingles

from dedup_lib import LSHIndex, MinHasher, deduplicate, jaccard, shingles, similar_pairs, tokenize


def add_and_query(docs):
    index = LSHIndex()
    index.add(docs)
    return index.query(docs)


def boilerplate() -> Iterator[Result]:
    """Pages with J ≈ 0.65 crowd the same buckets and match only themselves."""
    for count in (10_000, 100_000):
        texts = corpora.variations(count, 32).tolist()
        job = f"LSHIndex, {count:,} pages of 1 KB that share boilerplate"
        seconds, matches = best_time(partial(add_and_query, texts), 0.5)
        yield Result(job, OURS, seconds, f"{len(matches):,} matches; {count:,} is right")
        if count == 10_000:  # gaoya tries every pair
            seconds, found = best_time(partial(Gaoya().neighbours, texts), 0.5)
            yield Result(job, Gaoya.name, seconds, f"{sum(map(len, found)):,} matches")


def columns(count: int) -> Iterator[Result]:
    column = corpora.generated(count, 50)
    texts, gaoya = column.tolist(), Gaoya()

    rival = best_time(lambda: gaoya.neighbours(texts), 0.5)[0]
    for name, work in [
        ("deduplicate", deduplicate),
        ("similar_pairs", similar_pairs),
        ("LSHIndex", add_and_query),
    ]:
        job = f"{name}, {count:,} texts of 50 words"
        yield Result(job, OURS, best_time(lambda work=work: work(texts), 0.5)[0], "a list")
        yield Result(job, f"{OURS}, pandas", best_time(lambda work=work: work(column), 0.5)[0])
        yield Result(job, gaoya.name, rival, "add all, then query all")

    def rensa_signatures():
        for first in range(0, count, 10_000):
            rensa.RMinHash.digest_matrix_from_token_sets(word_shingles(texts[first : first + 10_000]), 128, 0)

    job = f"MinHasher, {count:,} texts of 50 words"
    yield Result(job, OURS, best_time(lambda: MinHasher().signatures(texts), 0.5)[0], "a list")
    yield Result(job, f"{OURS}, pandas", best_time(lambda: MinHasher().signatures(column), 0.5)[0])
    yield Result(job, "rensa", best_time(rensa_signatures, 0.5)[0], "with Python shingles")


def one_at_a_time() -> Iterator[Result]:
    texts = corpora.generated(2000).tolist()

    def each(job, contender, make_step):
        def run_all():
            step = make_step()
            for number, text in enumerate(texts):
                step(number, text)

        return Result(f"{job}, one text of 1 KB", contender, best_time(run_all, 0.5)[0] / len(texts))

    yield each("LSHIndex.add", OURS, lambda: lambda _, text, index=LSHIndex(): index.add([text]))  # noqa: B008
    yield each("LSHIndex.add", "gaoya", lambda: Gaoya().index().insert_document)
    ours, theirs, hasher = LSHIndex(), Gaoya().index(), MinHasher()
    ours.add(texts)
    theirs.par_bulk_insert_docs(list(range(len(texts))), texts)
    first = shingles(texts[0])
    for job, contender, step in [
        ("LSHIndex.query", OURS, lambda _, text: ours.query([text])),
        ("LSHIndex.query", "gaoya", lambda _, text: theirs.query(text)),
        ("MinHasher", OURS, lambda _, text: hasher.signatures([text])),
        ("MinHasher", "rensa", lambda _, text: rensa.RMinHash(128, 0).update(word_shingles([text])[0])),
        ("tokenize", OURS, lambda _, text: tokenize(text)),
        ("tokenize", "str.lower().split()", lambda _, text: text.lower().split()),
        ("shingles and jaccard", OURS, lambda _, text: jaccard(shingles(text), first)),
        ("shingles and jaccard", "plain Python", lambda _, text: set(word_shingles([text])[0]) & first),
    ]:
        yield each(job, contender, lambda step=step: step)


def new_process() -> Iterator[Result]:
    ours = "from dedup_lib import deduplicate; deduplicate(['a b c', '今天'] * 100)"
    theirs = "import gaoya; gaoya.minhash.MinHashStringIndex().insert_document(0, 'a b c')"

    def seconds(script, cache):
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-c", script], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True
        )
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as cache:
        job, first_ever = "First result in a new process", seconds(ours, cache)
        yield Result(job, OURS, min(seconds(ours, cache) for _ in range(3)))
        yield Result(job, f"{OURS}, first ever", first_ever, "compiles the kernels")
        yield Result(job, "gaoya", min(seconds(theirs, cache) for _ in range(3)))


def run() -> Iterator[Result]:
    yield from one_at_a_time()
    yield from new_process()
    for count in (100, 10_000, 1_000_000):
        yield from columns(count)
    yield from boilerplate()
