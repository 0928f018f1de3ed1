from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from certboost import BoostClassifier, InputError
from certboost._core import InstructionSet, Scorer, use_instruction_set
from certboost._model.ensemble import core_rows
from certboost._model.explain import contributions
from certboost._model.sketch import hash_rows
from tests.core.forests import random_ensemble, random_rows, slow_leaves, slow_stages

SHAPES = {
    "stumps": [1] + [2] * 60,
    "few thresholds on a feature": [3] * 9 + [5],
    "many thresholds on a feature": [60] * 60,
    "either side of 256 leaves": [2, 3, 127, 129, 255, 256, 257, 600],
    "too large to sweep": [4, 3000],
}


@cache
def example(shape, n_outputs):
    rng = np.random.default_rng(0)
    ensemble, X = (
        random_ensemble(rng, SHAPES[shape], n_outputs),
        random_rows(rng, 650 if n_outputs == 1 else 140),
    )
    leaves = slow_leaves(ensemble, X)
    return ensemble, X, leaves, slow_stages(ensemble, leaves)


@pytest.mark.parametrize("n_outputs", [1, 3])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_way_of_scoring_equals_the_slow_twin(instruction_set, shape, n_outputs):
    ensemble, X, leaves, stages = example(shape, n_outputs)
    for rows in X, np.asfortranarray(X), sparse.csr_array(X):
        assert_array_equal(ensemble.scores(rows), stages[-1])
        assert_array_equal(ensemble.scores(rows[:3]), stages[-1, :3])
        assert_array_equal(ensemble.leaves(rows), leaves)
        assert_array_equal(list(ensemble.staged_scores(rows)), stages)
    assert_array_equal(ensemble.scores(X[::-2]), stages[-1, ::-2])
    assert ensemble.scores(X[:0]).shape == (0, n_outputs)


def test_stages_carry_over_from_one_batch_of_rounds_to_the_next(monkeypatch):
    monkeypatch.setattr("certboost._model.ensemble._SCORES_AT_ONCE", 3000)
    ensemble, X, _, stages = example("many thresholds on a feature", 3)
    assert_array_equal(list(ensemble.staged_scores(X)), stages)


@pytest.mark.parametrize("shape", SHAPES)
def test_threads_change_no_score(shape):
    ensemble, X, _, stages = example(shape, 3)
    scores = np.zeros((20 * len(X), 3))
    Scorer(ensemble.trees).score(core_rows(np.tile(X, (20, 1))), scores, True, 4)
    assert_array_equal(scores, np.tile(stages[-1], (20, 1)))


def test_explanations_and_hashes_are_the_same_on_every_instruction_set(instruction_set):
    ensemble, X, *_ = example("many thresholds on a feature", 3)
    X, y = X[:140], np.arange(140) % 3
    parts, hashes = contributions(ensemble, X), hash_rows(X, y)
    use_instruction_set(InstructionSet.portable)
    assert_array_equal(contributions(ensemble, X), parts)
    assert_array_equal(hash_rows(X, y), hashes)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("n_rows", [3, 300])
def test_arrays_are_read_in_place_and_still_checked(dtype, order, n_rows):
    X = np.random.default_rng(0).normal(size=(n_rows, 4)).astype(dtype, order=order)
    model = BoostClassifier(n_estimators=1).fit(X, X[:, 0] > np.median(X[:, 0]))
    assert_array_equal(model.decision_function(X), model.decision_function(X.tolist()))
    X[-1, 3] = -np.inf
    with pytest.raises(InputError, match=rf"'x3', row {n_rows - 1} .* is infinite"):
        model.predict(X)
