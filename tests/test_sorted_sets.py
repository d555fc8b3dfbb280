import numpy as np
import pytest

from dedup_lib._engine.ragged import Ragged
from dedup_lib._engine.sorted_sets import sorted_sets


@pytest.mark.parametrize("values", [5, 2**41, 2**64])  # repeats, equal top bits, and the whole range
def test_rows_of_every_length_are_sorted_and_distinct(values):
    lengths = np.random.default_rng(0).permutation(300)
    hashes = Ragged.from_lengths(
        ~np.random.default_rng(1).integers(values, size=lengths.sum(), dtype="u8"), lengths
    )
    sets = sorted_sets(hashes)
    for row in range(len(lengths)):
        assert sets.row(row).tolist() == sorted(set(hashes.row(row).tolist()))
