import numpy as np
import pytest
from scipy.sparse import csr_array

from certboost._model.overlap import Hashed
from certboost._model.sketch import (
    SKETCH_SIZE,
    hash_rows,
    merge_sketches,
    sketch_rows,
)


def draw(rng, n, n_kinds):
    """Independent rows, of which a few kinds are common and many are rare, as in real tables."""
    kinds = (n_kinds * rng.random(n) ** 3).astype(int)
    return np.column_stack([kinds % 1000, kinds // 1000]).astype(float), kinds % 2


def is_flagged(sketch, X, y):
    return Hashed.of(sketch, X, y).overlap().significant


@pytest.mark.parametrize("n_kinds", [4, 300, 5000, 10**8])
@pytest.mark.parametrize(("n_old", "n_new"), [(500, 200), (3000, 3000), (200, 5000)])
def test_honest_duplicates_pass(n_kinds, n_old, n_new):
    rng = np.random.default_rng(0)
    for _ in range(20):
        assert not is_flagged(sketch_rows(*draw(rng, n_old, n_kinds)), *draw(rng, n_new, n_kinds))


@pytest.mark.parametrize("n_kinds", [20_000, 10**8], ids=["mostly duplicates", "few duplicates"])
def test_training_rows_are_recognised_in_every_guise(n_kinds):
    rng = np.random.default_rng(0)
    X, y = draw(rng, 50_000, n_kinds)
    sketch = sketch_rows(X[:20_000], y[:20_000])
    assert len(sketch.counts) == SKETCH_SIZE
    assert not is_flagged(sketch, X[20_000:], y[20_000:])
    for rows in (np.arange(20_000), rng.permutation(20_000), np.arange(4000), np.arange(35_000)):
        assert is_flagged(sketch, X[rows], y[rows])


def test_a_leak_of_a_tenth_is_recognised():
    X, y = draw(np.random.default_rng(0), 50_000, 10**8)
    assert is_flagged(sketch_rows(X[:35_000], y[:35_000]), X[33_400:], y[33_400:])


@pytest.mark.parametrize("n", [3, 5000])
def test_the_very_same_rows_are_recognised_however_few_their_kinds(n):
    X, y = draw(np.random.default_rng(0), n, 4)
    assert is_flagged(sketch_rows(X, y), X[::-1], y[::-1])


def test_the_sketches_of_parts_merge_into_that_of_the_whole():
    X, y = draw(np.random.default_rng(0), 30_000, 30_000)
    parts = [sketch_rows(X[rows], y[rows]) for rows in np.array_split(np.arange(30_000), 3)]
    assert merge_sketches(parts) == sketch_rows(X, y)


def test_a_hash_ignores_storage_but_not_values():
    X, y = np.array([[0.1, 0, np.nan], [0, 0.1, np.nan], [0, 0, 0], [0, 0, 0]]), [0, 0, 0, 1]
    hashes = hash_rows(X, y)
    assert len(set(hashes)) == 4
    for same in (csr_array(X), X.astype(np.float32), np.where(X == 0, -0.0, X), X.copy("F")):
        np.testing.assert_array_equal(hash_rows(same, y), hashes)


def test_a_hash_never_changes_since_saved_models_hold_it():
    def scramble(value):
        for _ in range(2):
            value = (value ^ value >> 32) * 0x9E3779B97F4A7C15 % 2**64
        return value ^ value >> 32

    total = scramble(2**64 - 2)
    for column, bits in enumerate([0x3F800000, 0x7FC00000, 0xC0200000], start=1):
        mixed = bits * (scramble(column) | 1) % 2**64
        total += (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93
    assert hash_rows(np.array([[1, np.nan, -2.5]]), [1])[0] == scramble(total % 2**64) >> 32
