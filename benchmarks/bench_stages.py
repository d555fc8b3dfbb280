"""Where the time goes: each stage of `deduplicate`, on the English corpus."""

from collections.abc import Iterator

import corpora
import numpy as np
from harness import OURS, Result, best_time

from dedup_lib import deduplicate
from dedup_lib._engine.documents import Documents
from dedup_lib._engine.places import others_in_bucket
from dedup_lib._engine.tokens import words_and_signs
from dedup_lib.dedup import Settings, bucket_keys


def run() -> Iterator[Result]:
    name, texts = corpora.english()
    job, settings = f"{name}, {len(texts):,} documents", Settings()
    whole = best_time(lambda: deduplicate(texts))[0]

    # Stages run back to back on one batch, so each is timed as what it adds to those before it.
    def up_to(stage):
        seconds, sizes = best_time(lambda: Documents.of(texts).each_batch(lambda batch, _: stage(batch)))
        return seconds, sum(sizes)

    reading, text_bytes = up_to(lambda batch: len(batch.flat))
    tokenised, token_bytes = up_to(lambda batch: words_and_signs(batch).starts[-1])
    hashed, hash_bytes = up_to(lambda batch: settings.hash_shingles(batch).values.nbytes)
    signed, keys = best_time(lambda: bucket_keys(Documents.of(texts), settings))
    bucketing, others = best_time(lambda: others_in_bucket(keys))

    def stage(label, seconds, size):
        return Result(job, label, seconds, f"{size / len(texts):,.0f} bytes a document")

    yield Result(job, OURS, whole, "the whole call")
    yield stage("reading the input", reading, text_bytes)
    yield stage("tokens", tokenised - reading, token_bytes)
    yield stage("shingle hashes", hashed - tokenised, hash_bytes)
    yield stage("signatures and band keys", signed - hashed, keys.nbytes)
    yield stage("buckets", bucketing, others.nbytes)
    share = np.mean(others.any(axis=1))
    yield Result(job, "verify and keep", whole - signed - bucketing, f"{share:.0%} of the documents")
