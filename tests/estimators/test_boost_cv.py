import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.datasets import make_classification
from sklearn.model_selection import GroupKFold, KFold
from sklearn.utils.estimator_checks import parametrize_with_checks

import certboost
from certboost import BoostClassifier, BoostClassifierCV, InputError, Refused


def table(n_rows=120, n_classes=2):
    return make_classification(n_rows, 6, n_informative=4, n_classes=n_classes, random_state=0)


def tuned(**settings):
    return BoostClassifierCV(**{"random_state": 0, "n_jobs": 1} | settings)


@parametrize_with_checks(
    [BoostClassifierCV(algorithms="gentle", max_depths=[1, 2], n_estimators=8, cv=2)],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": "Repeated rows land in other folds."
        for kind in ("dense", "sparse")
    },
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_every_face_of_the_model_agrees(n_classes, tmp_path):
    X, y = table(n_classes=n_classes)
    X, y = pd.DataFrame(X).add_prefix("x").assign(kind=np.resize(list("abc"), 120)), y.astype(str)
    model = tuned().fit(X, y)
    scores, chances = model.decision_function(X), model.predict_proba(X)
    expected = expit(np.outer(scores, [-2, 2])) if n_classes == 2 else softmax(2 * scores, axis=1)
    np.testing.assert_allclose(chances, expected)
    assert model.predict(X).tolist() == model.classes_[chances.argmax(axis=1)].tolist()
    assert len(model.history_) == model.n_estimators_ == model.best_params_["n_estimators"]
    assert model.best_params_.items() <= model.best_estimator_.get_params().items()
    assert len(model.blend_) > 1
    assert sum(run["share"] for run in model.blend_) == 1
    np.testing.assert_allclose(model.contributions(X).sum(axis=1), scores, atol=1e-9)
    model.save(tmp_path / "model.json")
    for same in model.best_estimator_, certboost.load(tmp_path / "model.json"):
        assert type(same) is BoostClassifier
        np.testing.assert_array_equal(same.predict_proba(X), chances)


@pytest.mark.parametrize("rate", ["auto", [0.5]])
def test_naming_everything_gives_the_plain_model(rate):
    X, y = table()
    named = tuned(algorithms=["real"], max_depths=2, n_estimators=7, learning_rates=rate).fit(X, y)
    plain = BoostClassifier(
        algorithm="real", max_depth=2, n_estimators=7, learning_rate=1.0 if rate == "auto" else 0.5
    )
    assert named.model_.digest == plain.fit(X, y).model_.digest


@pytest.mark.parametrize(
    ("given", "chosen", "allowed"),
    [
        ({"algorithms": "arc-gv"}, "algorithm", ["arc-gv"]),
        ({"algorithms": ["real", "discrete"]}, "algorithm", ["real", "discrete"]),
        ({"max_depths": np.array([3, 5])}, "max_depth", [3, 5]),
        ({"learning_rates": 0.25}, "learning_rate", [0.25]),
        ({"n_estimators": 13}, "n_estimators", [13]),
    ],
)
def test_a_named_setting_is_kept(given, chosen, allowed):
    model = tuned(**given).fit(*table())
    assert model.best_params_[chosen] in allowed
    assert model.n_estimators_ == model.best_params_["n_estimators"]
    (run,) = model.blend_
    assert run.items() >= model.best_params_.items()


def test_the_seed_alone_decides_the_blend():
    X, y = table()
    one, same, other = (
        tuned(n_jobs=n_jobs, random_state=seed).fit(X, y).model_.digest
        for n_jobs, seed in [(1, 0), (2, 0), (1, 1)]
    )
    assert one == same != other


def test_votes_stay_votes():
    model = tuned(algorithms="discrete", max_depths=1).fit(*table())
    assert all(abs(stump["left"]) == abs(stump["right"]) for stump in model.history_)


def test_threads_change_nothing():
    X, y = table(20_000)
    one, two = (tuned(n_jobs=n, max_depths=3, n_estimators=20).fit(X, y) for n in (1, 2))
    assert one.model_.digest == two.model_.digest


def test_sparse_rows_with_rare_columns_give_the_dense_model():
    rng = np.random.default_rng(0)
    X = (rng.random((300, 40)) < 0.5 / np.arange(1, 41)).astype(float)
    y = X[:, :20].sum(axis=1) + rng.normal(size=300) / 2 > 2
    stored = sparse.csr_array(X)
    dense, listed = (tuned(max_depths=2).fit(rows, y) for rows in (X, stored))
    np.testing.assert_allclose(listed.decision_function(stored), dense.decision_function(X))
    np.testing.assert_array_equal(stored.toarray(), X)


def test_rows_without_weight_change_nothing():
    X, y = table()
    weights = np.arange(120) % 3 > 0
    weighted, dropped = (
        tuned().fit(X, y, sample_weight=weights),
        tuned().fit(X[weights], y[weights]),
    )
    np.testing.assert_allclose(weighted.decision_function(X), dropped.decision_function(X))


def test_certify_knows_the_rows_that_were_only_validated_on():
    X, y = table(600)
    model = tuned(cv=[(np.arange(300), np.arange(300, 600))], max_depths=1).fit(X, y)
    with pytest.raises(Refused):
        certboost.certify(model, X[300:], y[300:])


@pytest.mark.parametrize("y", ["ab", "abc", "aab", "aabb", "aaabbb", "aaaaaaaabbbbbbbb"])
def test_a_handful_of_rows_is_learned(y):
    X = np.arange(len(y))[:, None]
    assert "".join(tuned().fit(X, list(y)).predict(X)) == y


def test_a_class_of_one_row_keeps_its_column():
    X, y = table()
    y[0] = 2
    model = tuned().fit(X, y)
    assert model.predict_proba(X).shape == (120, 3)
    assert model.score(X, y) > 0.85


def test_constant_features_give_the_classes_shares():
    model = tuned().fit(np.ones((200, 2)), np.arange(200) % 5 == 0)
    assert model.predict_proba([[1, 1]])[0, 1] == pytest.approx(0.2, abs=0.02)


def test_progress_speaks_of_tuning(capsys):
    tuned(verbose=True, max_depths=1).fit(*table())
    assert "Tuning: 100 of 100" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"algorithms": ["gentle", "adaboost"]}, "algorithm is 'adaboost'"),
        ({"algorithms": []}, "algorithms is empty"),
        ({"algorithms": "arc-gv"}, "two classes"),
        ({"monotonic_cst": [1, 0, 0, 0, 0, 0]}, "two classes"),
        ({"max_depths": [2, 0]}, "max_depth is 0"),
        ({"learning_rates": 2}, "learning_rate is 2"),
        ({"n_estimators": None}, "n_estimators is None"),
        ({"n_estimators": [10, 20]}, "n_estimators is"),
        ({"cv": 1}, "cv is 1"),
        ({"cv": GroupKFold()}, "groups"),
        ({"cv": [([0, 1], [999])]}, "cv cannot split"),
        ({"cv": KFold(3)}, "sorted by class"),
    ],
)
def test_bad_settings_name_their_fault(settings, words):
    with pytest.raises(InputError, match=words):
        tuned(**settings).fit(table()[0], np.repeat([0, 1, 2], 40))
