"""Following a fit round by round: `eval_set` and `staged_margins`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import brier_score_loss

from certboost import BoostClassifier, InputError, Refused, certify, load
from tests.samples import loans

TRAIN, WATCHED, FRESH = loans(400, 0), loans(300, 1), loans(300, 2)


def overfitting(**options):
    return BoostClassifier(
        algorithm="gentle", max_depth=3, learning_rate=0.1, n_estimators=80, **options
    )


@pytest.mark.parametrize("patience", [None, 30])
@pytest.mark.parametrize("weights", [None, np.arange(300) % 4])
def test_the_rounds_up_to_the_best_brier_score_are_kept(patience, weights):
    X, y = WATCHED
    stages = list(overfitting().fit(*TRAIN).staged_predict_proba(X))
    best = np.argmin([brier_score_loss(y == "yes", p[:, 1], sample_weight=weights) for p in stages])
    model = overfitting(n_iter_no_change=patience).fit(*TRAIN, eval_set=(X, y, weights))
    assert 1 < model.n_estimators_ == best + 1 < 80
    assert_allclose(model.predict_proba(X), stages[best], atol=1e-12)


@pytest.mark.parametrize("eval_set", [WATCHED, list(WATCHED), [WATCHED], [TRAIN, WATCHED]])
def test_watched_rows_cannot_certify(eval_set, tmp_path):
    overfitting().fit(*TRAIN, eval_set=eval_set).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert model.n_estimators_ < 80
    for rows in TRAIN, WATCHED:
        with pytest.raises(Refused):
            certify(model, *rows)
    assert certify(model, *FRESH).n == 300


@pytest.mark.parametrize(
    ("eval_set", "message"),
    [
        (WATCHED[0], r"must be \(X, y\)"),
        ((WATCHED[0], WATCHED[1][:9]), "In eval_set: X has 300 rows and y 9"),
        ((WATCHED[0], ["maybe"] * 300), "In eval_set: The model does not know"),
        ((WATCHED[0][:0], WATCHED[1][:0]), "eval_set"),
    ],
)
def test_a_bad_eval_set_is_named(eval_set, message):
    with pytest.raises(InputError, match=message):
        overfitting().fit(*TRAIN, eval_set=eval_set)


@pytest.mark.parametrize("algorithm", ["discrete", "gentle"])
@pytest.mark.parametrize("labels", [TRAIN[1], TRAIN[0]["age"] // 30], ids=["two", "three"])
def test_staged_margins_are_those_of_shorter_fits(algorithm, labels):
    X = TRAIN[0].drop("age")
    fits = [BoostClassifier(algorithm=algorithm, n_estimators=n).fit(X, labels) for n in (1, 2, 3)]
    expected = [model.margins(X, labels) for model in fits]
    assert_allclose(list(fits[-1].staged_margins(X, labels)), expected, atol=1e-12)
