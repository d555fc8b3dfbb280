"""What each method should do, in closed form. `Numbers` are numbers or NumPy arrays."""

import math
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

Numbers: TypeAlias = Any  # a number, or an array of them


def bloom_error_rate(bits: Numbers, keys: Numbers, hashes: Numbers) -> Numbers:
    """The classic false-positive rate of a Bloom filter, (1 − e^(−kn/m))^k. Too low for tiny filters."""
    return (-np.expm1(-hashes * keys / bits)) ** hashes


def bloom_exact_error_rate(bits: int, keys: int, hashes: int) -> float:
    """The false-positive rate averaged over all filters: Σ P(i bits set)·(i/m)^k. Takes knm steps."""
    fill = np.arange(bits + 1) / bits
    chance = np.zeros(bits + 1)
    chance[0] = 1
    for _ in range(keys * hashes):
        sets_a_new_bit = chance * (1 - fill)
        chance *= fill
        chance[1:] += sets_a_new_bit[:-1]
    return float(chance @ fill**hashes)


def bloom_best_hashes(bits: Numbers, keys: Numbers) -> Numbers:
    """The number of hashes with the lowest false-positive rate, (m/n)·ln 2, before rounding."""
    return bits / keys * math.log(2)


def bloom_bits_per_key(error_rate: Numbers) -> Numbers:
    """Bits per key for a false-positive rate, with the best number of hashes: −ln p / (ln 2)²."""
    return -np.log(error_rate) / math.log(2) ** 2


def minhash_standard_error(similarity: Numbers, num_hashes: Numbers) -> Numbers:
    """The standard deviation of a MinHash estimate, sqrt(J(1 − J)/k)."""
    return np.sqrt(similarity * (1 - similarity) / num_hashes)


def candidate_probability(similarity: Numbers, bands: Numbers, rows: Numbers) -> Numbers:
    """The S-curve: the chance that a pair agrees on at least one whole band, 1 − (1 − J^rows)^bands."""
    return 1 - (1 - similarity**rows) ** bands


@lru_cache
def choose_banding(
    threshold: float, num_hashes: int | None = None, recall: float = 0.99
) -> tuple[int, int] | None:
    """The `(bands, rows)` that find a pair at the threshold with chance `recall`, or None if none can.

    Longer bands make fewer false candidates, so take the longest that `num_hashes` allow, and use them all.
    Without `num_hashes` that is 128, unless the bands would be under 4 rows. Each such short band adds many
    false candidates, so then take the longest that 256 hashes allow, and no more of them than needed.

    >>> choose_banding(0.8), choose_banding(0.2, 128), choose_banding(0.2)
    ((21, 6), (128, 1), (113, 2))
    """
    budget = num_hashes or 128
    safe = (
        rows
        for rows in range(budget, 0, -1)
        if candidate_probability(threshold, budget // rows, rows) >= recall
    )
    if (rows := next(safe, None)) is None:
        return None
    if num_hashes or rows >= 4:
        return budget // rows, rows
    most, rows = choose_banding(threshold, 256, recall) or (0, 0)
    return next(b for b in range(1, most + 1) if candidate_probability(threshold, b, rows) >= recall), rows


def imatch_stability(changed_terms: Numbers, extra_lexicons: Numbers, drop_rate: Numbers) -> Numbers:
    """The chance that some extra lexicon lacks all n changed terms, 1 − (1 − pⁿ)^K."""
    return 1 - (1 - drop_rate**changed_terms) ** extra_lexicons
