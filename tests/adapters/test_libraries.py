"""Each library's traps, against the library itself. The truth is always its own `predict`."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.sparse import csr_matrix
from scipy.special import logit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    HalvingGridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from certboost import InputError, Refused, certify
from certboost._adapters import index_labels, read_out


def split(n_classes):
    X, y = make_classification(
        1100, 6, n_informative=4, n_classes=n_classes, flip_y=0.25, random_state=0
    )
    return 5 * X[:300] + 3, y[:300], 5 * X[300:] + 3, y[300:]


X_TRAIN, Y_TRAIN, X, Y = split(2)


def xgb(**options):
    return xgboost.XGBClassifier(**{"n_estimators": 10, "n_jobs": 1, **options})


def lgbm(**options):
    return lightgbm.LGBMClassifier(**{"n_estimators": 10, "n_jobs": 1, "verbose": -1, **options})


def cat(**options):
    quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
    return catboost.CatBoostClassifier(iterations=10, depth=3, **quiet, **options)


def forest(kind=RandomForestClassifier, **options):
    return kind(n_estimators=10, random_state=0, **options)


def gap(model, rows=X):
    chances = model.predict_proba(rows)
    return chances[:, 1] - chances[:, 0]


def raw(model):
    if isinstance(model, xgboost.XGBClassifier):
        return model.predict(X, output_margin=True)
    if isinstance(model, catboost.CatBoostClassifier):
        return model.predict(X, prediction_type="RawFormulaVal")
    return model.decision_function(X)


def assert_read_right(model, score, rows=X, labels=Y):
    """Errors are those of `predict`, none has a positive margin, and sizes are those of `score`."""
    wrong = np.ravel(model.predict(rows)) != labels
    readout = read_out(model, rows, with_leads=True)
    margins = readout.margins(index_labels(labels, readout.classes))
    assert 0 < wrong.sum() == certify(model, rows, labels).n_errors
    assert np.all(margins[wrong] <= 0)
    np.testing.assert_allclose(margins[~wrong], np.abs(score)[~wrong], atol=1e-6)
    claim = certify(model, rows, labels, margin_thresholds=[0.0]).claims[0]
    assert claim.count == np.sum(margins <= 0) >= wrong.sum()


TWO_CLASSES = {
    "adaboost's score is twice the vote": (forest(AdaBoostClassifier), lambda m: raw(m) / 2),
    "forests average probabilities": (forest(max_depth=3), gap),
    "extra trees": (forest(ExtraTreesClassifier), gap),
    "bagging ignores decision_function": (
        forest(BaggingClassifier, estimator=RidgeClassifier(), max_features=3),
        gap,
    ),
    "gradient boosting": (forest(GradientBoostingClassifier), raw),
    "histogram boosting": (HistGradientBoostingClassifier(max_iter=10), raw),
    "pipelines transform first": (make_pipeline(StandardScaler(), "passthrough", SVC()), raw),
    "calibration moves the boundary": (CalibratedClassifierCV(RidgeClassifier(), cv=2), gap),
    "stacking": (StackingClassifier([("a", GaussianNB())], cv=2), raw),
    "a search's predict takes no keywords": (
        GridSearchCV(make_pipeline(StandardScaler(), xgb()), {"xgbclassifier__max_depth": [1, 2]}),
        lambda m: m.best_estimator_.predict(X, output_margin=True),
    ),
    "halving search": (
        HalvingGridSearchCV(RidgeClassifier(), {"alpha": [1, 10, 1e3]}, cv=2, random_state=0),
        raw,
    ),
    "fixed threshold": (
        FixedThresholdClassifier(LogisticRegression(), threshold=0.7),
        lambda m: m.predict_proba(X)[:, 1] - 0.7,
    ),
    "fixed threshold for the first class": (
        FixedThresholdClassifier(
            LogisticRegression(), threshold=0.3, pos_label=0, response_method="decision_function"
        ),
        lambda m: -raw(m) - 0.3,
    ),
    "automatic threshold": (FixedThresholdClassifier(RidgeClassifier()), raw),
    "tuned threshold": (
        TunedThresholdClassifierCV(LogisticRegression(), scoring="f1", cv=2),
        lambda m: m.predict_proba(X)[:, 1] - m.best_threshold_,
    ),
    "xgboost": (xgb(), raw),
    "xgboost hinge": (xgb(objective="binary:hinge"), raw),
    "xgboost logitraw cuts at a half": (xgb(objective="binary:logitraw"), lambda m: raw(m) - 0.5),
    "xgboost squared error": (xgb(objective="reg:squarederror"), lambda m: raw(m) - 0.5),
    "xgboost two columns": (
        xgb(objective="multi:softmax", num_class=2),
        lambda m: np.diff(raw(m))[:, 0],
    ),
    "xgboost's own missing value": (xgb(missing=float(np.float32(X[0, 0]))), raw),
    "lightgbm": (lgbm(), raw),
    "lightgbm forest": (lgbm(boosting_type="rf", subsample=0.5, subsample_freq=1), raw),
    "lightgbm lambda is not cut at zero": (lgbm(objective="cross_entropy_lambda"), gap),
    "lightgbm regression": (lgbm(objective="regression"), gap),
    "lightgbm two columns": (
        lgbm(objective="multiclass", num_class=2),
        lambda m: np.diff(raw(m))[:, 0],
    ),
    "catboost": (cat(), raw),
    "catboost with unsorted classes": (cat(class_weights={1: 2, 0: 1}), raw),
    "catboost two columns": (cat(loss_function="MultiClass"), lambda m: np.diff(raw(m))[:, 0]),
}


@pytest.mark.parametrize("name", TWO_CLASSES)
def test_two_classes(name):
    model, score = TWO_CLASSES[name]
    model.fit(X_TRAIN, Y_TRAIN)
    assert_read_right(model, score(model))


@pytest.mark.parametrize(
    ("model", "scores"),
    [
        (forest(AdaBoostClassifier), "decision_function"),
        (forest(), "predict_proba"),
        (SVC(), "decision_function"),
        (xgb(), "raw"),
        (lgbm(), "decision_function"),
        (cat(), "raw"),
    ],
)
def test_many_classes(model, scores):
    X_train, y_train, rows, labels = split(4)
    model.fit(X_train, y_train)
    if scores == "raw":
        key = {"output_margin": True} if hasattr(model, "get_booster") else None
        values = model.predict(rows, **(key or {"prediction_type": "RawFormulaVal"}))
    else:
        values = getattr(model, scores)(rows)
    best, own = np.sort(values, axis=1), values[np.arange(len(labels)), labels]
    assert_read_right(model, np.where(own < best[:, -1], 0, own - best[:, -2]), rows, labels)


def test_a_tie_costs_the_margin_claim_but_not_the_error_claim():
    model = forest().fit(X_TRAIN, Y_TRAIN)
    lucky_ties = np.sum((gap(model) == 0) & (Y == 0))
    counted = certify(model, X, Y, margin_thresholds=[0]).claims[0].count
    assert counted - certify(model, X, Y).n_errors == lucky_ties > 0


@pytest.mark.parametrize(("kind", "winner"), [(GradientBoostingClassifier, 1), (xgb, 0), (lgbm, 0)])
def test_a_score_of_zero_follows_the_library(kind, winner):
    model = kind().fit(np.zeros((40, 1)), [0, 1] * 20)
    rows = np.zeros((5, 1))
    assert certify(model, rows, [winner] * 5).n_errors == 0
    assert certify(model, rows, [winner] * 5, margin_thresholds=[0]).claims[0].count == 5


def test_xgboost_predicts_the_first_class_for_a_tiny_positive_score():
    class Nudged(xgboost.XGBClassifier):
        def predict(self, X, **options):
            return super().predict(X, base_margin=np.full(len(X), 5e-8), **options)

    model, rows = Nudged(n_estimators=1).fit(np.zeros((40, 1)), [0, 1] * 20), np.zeros((5, 1))
    assert np.all(model.predict(rows, output_margin=True) > 0)
    assert certify(model, rows, [1] * 5, margin_thresholds=[0]).claims[0].count == 5


def test_the_tuned_threshold_takes_its_positive_label_from_the_scorer():
    model = TunedThresholdClassifierCV(LogisticRegression(), scoring="f1", cv=2)
    model.fit(X_TRAIN, Y_TRAIN + 1)
    assert_read_right(model, model.predict_proba(X)[:, 0] - model.best_threshold_, labels=Y + 1)


def test_catboost_probability_threshold():
    model = cat().fit(X_TRAIN, Y_TRAIN)
    model.set_probability_threshold(0.6)
    assert_read_right(model, raw(model) - logit(0.6))


@pytest.mark.parametrize("make", [cat, lgbm, LogisticRegression])
@pytest.mark.parametrize("names", [["9", "10"], [True, False], [1, -1], [2.0, 1.0]])
def test_labels_are_matched_by_value_in_any_order(make, names):
    names = np.array(names)
    model = make().fit(X_TRAIN, names[Y_TRAIN])
    assert_read_right(model, raw(model), labels=names[Y])


def test_catboost_reads_one_row():
    model = cat().fit(X_TRAIN, Y_TRAIN)
    assert certify(model, X[:1], 1 - model.predict(X[:1]), margin_thresholds=[0]).n_errors == 1


def test_a_frozen_model_is_read_through():
    model = xgb(objective="binary:logitraw").fit(X_TRAIN, Y_TRAIN)
    assert_read_right(FrozenEstimator(model), raw(model) - 0.5)


def test_early_stopping_in_xgboost_differs_between_classifier_and_booster():
    model = xgb(n_estimators=60, early_stopping_rounds=20)
    model.fit(X_TRAIN[:200], Y_TRAIN[:200], eval_set=[(X_TRAIN[200:], Y_TRAIN[200:])], verbose=0)
    assert_read_right(model, raw(model))
    booster = model.get_booster()
    certificate = certify(booster, X, Y)
    assert certificate.n_errors == np.sum((booster.predict(xgboost.DMatrix(X)) > 0.5) != Y)
    assert certificate.n_errors != certify(model, X, Y).n_errors
    assert f"all {booster.num_boosted_rounds()} rounds" in certificate.notes[0]
    assert f"booster[:{model.best_iteration + 1}]" in certificate.notes[0]
    best = certify(booster[: model.best_iteration + 1], X, Y)
    assert best.n_errors == certify(model, X, Y).n_errors


def test_sparse_rows_reach_xgboost_as_they_are():
    train, rows = csr_matrix(X_TRAIN * (X_TRAIN > 3)), csr_matrix(X * (X > 3))
    model = xgb().fit(train, Y_TRAIN)
    assert np.any(model.predict(rows) != model.predict(rows.toarray()))
    assert_read_right(model, model.predict(rows, output_margin=True), rows)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_lightgbm_booster_uses_its_best_round(n_classes):
    X_train, y_train, rows, labels = split(n_classes)
    objective = {"objective": "multiclass", "num_class": 4} if n_classes > 2 else {}
    booster = lightgbm.train(
        {"objective": "binary", "verbose": -1, "learning_rate": 0.5, "num_threads": 1} | objective,
        lightgbm.Dataset(X_train[:200], y_train[:200]),
        valid_sets=[lightgbm.Dataset(X_train[200:], y_train[200:])],
        callbacks=[lightgbm.early_stopping(5, verbose=False)],
        keep_training_booster=True,
    )
    chances = booster.predict(rows)
    predicted = chances.argmax(axis=1) if n_classes > 2 else chances > 0.5
    certificate = certify(booster, rows, labels, margin_thresholds=[0])
    assert certificate.n_errors == certificate.claims[0].count == np.sum(predicted != labels)
    assert booster.best_iteration < booster.current_iteration()
    assert f"first {booster.best_iteration} rounds" in certificate.notes[0]


def test_boosters_with_the_default_objective_have_no_rule():
    boosters = [
        xgboost.train({"nthread": 1}, xgboost.DMatrix(X_TRAIN, Y_TRAIN), 2),
        lightgbm.train({"verbose": -1, "num_threads": 1}, lightgbm.Dataset(X_TRAIN, Y_TRAIN), 2),
    ]
    for booster in boosters:
        with pytest.raises(InputError, match=r"no class probabilities.*certify_scores"):
            certify(booster, X, Y)


def test_lightgbm_columns_in_another_order_are_caught():
    names = list("abcde") + ["f g"]  # noqa: RUF005
    model = lgbm().fit(pd.DataFrame(X_TRAIN, columns=names), Y_TRAIN)
    frame = pd.DataFrame(X, columns=names)
    assert certify(model, frame, Y).n == len(Y)
    for fitted in (model, model.booster_):
        with pytest.raises(InputError, match="by position"):
            certify(fitted, frame[names[::-1]], Y)


def test_documents_reach_a_text_pipeline():
    words = np.array(["good fine", "bad poor"])
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(words[Y_TRAIN], Y_TRAIN)
    assert certify(model, words[Y].tolist(), Y, max_answer_error=0.05).n_errors == 0


def test_a_plain_object_with_predict_is_a_model():
    class Rule:
        def predict(self, X):
            return np.where(X[:, 0] > 3, "high", "low")

    labels = np.array(["low", "high", "other"])[np.arange(len(X)) % 3]
    certificate = certify(Rule(), X, labels, per_class=True)
    assert certificate.n_errors == np.sum(Rule().predict(X) != labels)
    assert {claim.label for claim in certificate.claims} == {None, "high", "low", "other"}


def squared_loss(y, score):
    return score - y, np.ones_like(score)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LinearRegression(), "regressor"),
        (GridSearchCV(RidgeClassifier(), {"alpha": [1]}, refit=False), "refit=True"),
        (lgbm(objective=squared_loss), "not one of the model's classes"),
        (xgb(objective="multi:softprob", num_class=2), "not one label for each row"),
        (VotingClassifier([("a", GaussianNB())]), "has no margins"),
        (
            catboost.CatBoost({"iterations": 2, "verbose": 0, "allow_writing_files": False}),
            "certify_scores",
        ),
    ],
)
def test_what_gives_no_labels_or_margins_says_so(model, message):
    model.fit(X_TRAIN, Y_TRAIN)
    with pytest.raises(InputError, match=message):
        certify(model, X, Y, margin_thresholds=[0])


@pytest.mark.parametrize(
    "model", [LogisticRegression(), make_pipeline(StandardScaler(), SVC()), xgb(), lgbm(), cat()]
)
def test_unfitted_models_say_so(model):
    with pytest.raises(InputError, match="not fitted"):
        certify(model, X, Y)


@pytest.mark.parametrize("make", [LogisticRegression, xgb, lgbm, cat])
def test_rows_that_a_library_rejects_are_bad_input(make):
    with pytest.raises(InputError, match="could not predict these rows"):
        certify(make().fit(X_TRAIN, Y_TRAIN), X[:, :3], Y)


def test_an_old_samme_r_model_is_refused():
    model = forest(AdaBoostClassifier).fit(X_TRAIN, Y_TRAIN)
    model.algorithm = "SAMME.R"  # All that tells such a model apart, once it is unpickled.
    with pytest.raises(Refused, match=r"SAMME\.R"):
        certify(model, X, Y)


@pytest.mark.parametrize(("factor", "message"), [(-1.0, "disagree"), (np.nan, "finite score")])
def test_scores_that_do_not_match_predict_are_an_error(factor, message):
    inner = LogisticRegression().fit(X_TRAIN, Y_TRAIN)

    class Odd:
        classes_, predict = inner.classes_, inner.predict

        def decision_function(self, X):
            return factor * inner.decision_function(X)

    with pytest.raises(InputError, match=message):
        certify(Odd(), X, Y, margin_thresholds=[0])


def test_unknown_labels_are_an_error_but_one_class_is_fine():
    model = xgb().fit(X_TRAIN, Y_TRAIN)
    with pytest.raises(InputError, match="does not know the label 'no', 'yes'"):
        certify(model, X, np.array(["no", "yes"])[Y])
    assert certify(model, X[Y == 1], Y[Y == 1]).n_errors == np.sum(model.predict(X[Y == 1]) == 0)
