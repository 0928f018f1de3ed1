import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import beta, chisquare
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from certboost import (
    BoostClassifier,
    BoostClassifierCV,
    CertboostWarning,
    CertifiedClassifier,
    InputError,
    Refused,
    certify,
)
from certboost._sampling.split import draw_splits
from tests.samples import certified, loans

X, Y = make_classification(400, 6, flip_y=0.1, random_state=0)


class Witness(ClassifierMixin, BaseEstimator):
    """Remembers the first column of its training rows, and always predicts the first class."""

    def fit(self, X, y):
        self.seen_, self.classes_ = np.asarray(X)[:, 0], np.unique(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.classes_[0])


def held_out(n, groups=None, **options):
    rows = np.arange(n)
    model = certified(Witness(), **options).fit(rows[:, None], rows % 2, groups)
    return np.setdiff1d(rows, model.estimator_.seen_)


@pytest.mark.parametrize(
    ("options", "n", "share"),
    [
        ({}, 120, 1),
        ({"holdout": 0.1, "delta": 0.01}, 40, 1),
        ({"n_attempts": 4}, 120, 1 / 4),
        ({"per_class": True}, 120, 1 / 2),
    ],
)
def test_the_bound_is_clopper_pearson_on_the_sealed_rows(options, n, share):
    model = certified(**options).fit(X, Y)
    rows = held_out(400, **options)
    errors = np.sum(model.predict(X[rows]) != Y[rows])
    assert (model.certificate_.n, model.certificate_.n_errors) == (n, errors)
    expected = beta.isf(share * model.delta, errors + 1, n - errors)
    assert model.certificate_.error_bound == pytest.approx(expected, rel=1e-9)


def test_folds_keeps_the_best_of_three_and_pays_for_it():
    bounds, rivals = [], []
    for split in draw_splits("folds", 400, None, 0.3, seed=0):
        rivals.append(BoostClassifier(n_estimators=20).fit(X[split.training], Y[split.training]))
        errors = np.sum(rivals[-1].predict(X[split.held_out]) != Y[split.held_out])
        bounds.append(beta.isf(0.05 / 3, errors + 1, len(split.held_out) - errors))
    model = certified(method="folds").fit(X, Y)
    assert model.certificate_.error_bound == pytest.approx(min(bounds), rel=1e-9)
    assert model.certificate_.selected == np.argmin(bounds)
    winner = rivals[np.argmin(bounds)]
    np.testing.assert_array_equal(model.decision_function(X), winner.decision_function(X))


def test_the_winning_fold_is_not_fresh():
    model = certified(method="folds").fit(X, Y)
    rows = draw_splits("folds", 400, None, 0.3, seed=0)[model.certificate_.selected].held_out
    with pytest.raises(Refused, match="training rows"):
        certify(model, X[rows], Y[rows])


def test_nothing_in_the_held_out_rows_reaches_the_model():
    X, y = loans()
    rows = held_out(len(y))
    other = X.clone()
    other[rows, "region"], other[rows, "income"] = "a new level", 1e9
    first, second = certified().fit(X, y), certified().fit(other, y.clone().scatter(rows, "yes"))
    assert first.model_.digest == second.model_.digest
    assert first.certificate_.n_errors != second.certificate_.n_errors


def test_a_class_in_the_holdout_alone_counts_as_errors():
    y, rows = Y.copy(), held_out(400)
    y[rows[:7]] = 2
    with pytest.warns(CertboostWarning, match="class of 7 of the held-out rows"):
        model = certified().fit(X, y)
    assert model.classes_.tolist() == [0, 1]
    assert model.certificate_.n_errors == np.sum(model.predict(X[rows]) != y[rows])
    model.verify(X, y)


def test_every_row_is_as_likely_to_be_sealed_and_folds_are_disjoint():
    draws = [draw_splits("holdout", 20, None, 0.3, seed)[0].held_out for seed in range(2000)]
    assert chisquare(np.bincount(np.concatenate(draws))).pvalue > 0.001
    folds = [split.held_out for split in draw_splits("folds", 20, None, 0.3, 0)]
    assert sorted(np.concatenate(folds)) == list(range(20))


def test_the_split_is_unrelated_to_data_made_with_the_same_seed():
    assert np.random.default_rng(0).random(3000)[held_out(3000)].mean() == pytest.approx(0.5, 0.06)


@pytest.mark.parametrize("method", ["holdout", "folds"])
def test_groups_are_sealed_whole_however_they_are_spelled(method):
    groups = np.random.default_rng(0).integers(30, size=200)
    rows = held_out(200, groups, method=method)
    assert not set(groups[rows]) & set(np.delete(groups, rows))
    assert len(set(groups[rows])) == {"holdout": 9, "folds": 10}[method]
    if method == "holdout":
        np.testing.assert_array_equal(rows, held_out(200, groups.astype(str)))


def test_groups_reach_a_search_that_needs_them_and_may_abstain():
    search = GridSearchCV(LogisticRegression(), {"C": [0.1, 1]}, cv=GroupKFold(2))
    model = certified(search, max_answer_error=0.45).fit(X, Y, groups=np.arange(400) // 2)
    assert (model.certificate_.n, model.certificate_.n_errors) == (60, None)
    assert model.answers(X).any()


@pytest.mark.parametrize("learner", [None, LogisticRegression()])
def test_answers_are_the_rows_that_were_counted(learner):
    X = np.random.default_rng(0).normal(size=(3000, 2))
    y = X[:, 0] > X[:, 1] / 2  # The model sees the first column only, and errs on 15%.
    X = X[:, :1]
    model, rows = certified(learner, max_answer_error=0.08).fit(X, y), held_out(3000)
    answered = rows[model.answers(X[rows])]
    claim = next(claim for claim in model.certificate_.claims if claim.kind == "answer_error")
    assert 0 < len(answered) < len(rows)
    assert claim.n == len(answered)
    assert claim.count == np.sum(model.predict(X[answered]) != y[answered])


def test_it_answers_all_rows_or_with_no_cut_off_none():
    assert certified(Witness()).fit(X, Y).answers(X).all()
    with pytest.warns(CertboostWarning, match="answers no rows"):
        model = certified(max_answer_error=0.001).fit(X, Y)
    assert not model.answers(X).any()
    assert len(model.predict(X)) == 400


def test_the_drawn_seed_repeats_the_run():
    first = certified(RandomForestClassifier(5), random_state=None).fit(X, Y)
    again = certified(RandomForestClassifier(5), random_state=first.seed_).fit(X, Y)
    assert f"seed {first.seed_}" in first.certificate_.checked[0]
    assert again.certificate_.claims == first.certificate_.claims
    assert again.certificate_.checked == first.certificate_.checked
    np.testing.assert_array_equal(again.predict_proba(X), first.predict_proba(X))


@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "catboost"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_other_libraries(library, n_classes, tmp_path):
    module = pytest.importorskip(library)
    learner = {
        "xgboost": lambda: module.XGBClassifier(n_estimators=5, n_jobs=1),
        "lightgbm": lambda: module.LGBMClassifier(n_estimators=5, n_jobs=1, verbose=-1),
        "catboost": lambda: module.CatBoostClassifier(
            5, thread_count=1, verbose=False, allow_writing_files=False
        ),
    }[library]()
    y, rows = np.where(X[:, 0] > 1, n_classes - 1, Y), held_out(400)
    model = certified(learner).fit(X, y)
    assert model.certificate_.n_errors == np.sum(model.predict(X[rows]) != y[rows])
    assert "not refitted" in model.certificate_.assumptions[-1]
    with pytest.raises(InputError, match="Only certboost's own learners"):
        model.save(tmp_path / "m.json")


def test_documents_and_sparse_rows():
    documents = [f"{'good' if label else 'bad'} film {i}" for i, label in enumerate(Y)]
    words = certified(make_pipeline(CountVectorizer(), LogisticRegression())).fit(documents, Y)
    assert words.certificate_.n_errors == 0
    thin = np.where(X > 0.5, X, 0)
    model = certified().fit(sparse.coo_array(thin), Y)
    assert model.certificate_.n_errors == certified().fit(thin, Y).certificate_.n_errors
    model.verify(thin, Y)


def frozen():
    return FrozenEstimator(LogisticRegression().fit(X, Y))


@pytest.mark.parametrize(
    "build",
    [
        frozen,
        lambda: CalibratedClassifierCV(frozen()),
        lambda: make_pipeline(FrozenEstimator(StandardScaler().fit(X)), LogisticRegression()),
        lambda: GridSearchCV(Pipeline([("last", LogisticRegression())]), {"last": [frozen()]}),
    ],
)
def test_a_frozen_estimator_is_refused_wherever_it_hides(build):
    with pytest.raises(Refused, match=r"already fitted.*certboost\.certify"):
        certified(build()).fit(X, Y)


def test_a_fitted_estimator_starts_afresh():
    warm = BoostClassifier(n_estimators=20, warm_start=True).fit(X, Y)
    assert certified(warm).fit(X, Y).model_.digest == certified().fit(X, Y).model_.digest


@pytest.mark.parametrize("method", ["margin", "occam"])
def test_methods_without_a_holdout_refuse_what_their_bounds_do_not_cover(method):
    for learner in (
        LogisticRegression(),
        make_pipeline(StandardScaler(), BoostClassifier()),
        BoostClassifier(max_depth=2),
        BoostClassifier(algorithm="real"),
        BoostClassifier(class_weight="balanced"),
        BoostClassifierCV(max_depths=[1, 2]),
    ):
        with pytest.raises(Refused, match="Use the holdout method"):
            certified(learner, method=method).fit(X, Y)
    for options in {"per_class": True}, {"max_answer_error": 0.1}:
        with pytest.raises(Refused, match="overall error"):
            certified(method=method, **options).fit(X, Y)
    with pytest.raises(Refused, match="cannot take groups"):
        certified(method=method).fit(X, Y, groups=np.arange(400))
    stumps = BoostClassifierCV(algorithms=["discrete"], max_depths=[1], n_estimators=5)
    model = certified(stumps, method=method).fit(X, Y)
    assert (model.certificate_.method, model.estimator_.n_estimators_ <= 5) == (method, True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "cv"}, "method must be one of"),
        ({"holdout": 30}, "holdout must be strictly between"),
        ({"holdout": 0.9999}, "too few"),
        ({"delta": 0}, "delta must be"),
        ({"n_attempts": 0}, "n_attempts must be"),
        ({"random_state": -1}, "random_state must be"),
        ({"random_state": "0"}, "random_state must be"),
        ({"learner": LinearRegression()}, "not a classifier"),
        ({"learner": LogisticRegression}, "Pass an instance"),
        ({"learner": "boost"}, "must be a classifier"),
        ({"learner": SVC(kernel="precomputed")}, "precomputed"),
    ],
)
def test_bad_settings_are_named(options, words):
    with pytest.raises(InputError, match=words):
        certified(**options).fit(X, Y)


@pytest.mark.parametrize("sealed", [False, True])
def test_a_bad_cell_is_placed_in_the_users_table(sealed):
    rows, spoiled = held_out(400), X.copy()
    row = rows[-1] if sealed else np.setdiff1d(np.arange(400), rows)[-1]
    spoiled[row, 2] = np.inf
    with pytest.raises(InputError, match=f"'x2', row {row} "):
        certified().fit(spoiled, Y)


def test_copied_rows_are_warned_of_and_noted():
    with pytest.warns(CertboostWarning, match="repeat another row"):
        model = certified().fit(np.tile(X, (2, 1)), np.tile(Y, 2))
    assert "repeat another row" in model.certificate_.notes[-1]


def shorten(model):
    inner = model.estimator_
    inner.model_ = replace(inner.model_, ensemble=inner.model_.ensemble.first(5))


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.estimator_.fit(X, Y),
        lambda model: model.estimator_.set_params(warm_start=True, n_estimators=21).fit(X, Y),
        lambda model: setattr(model, "estimator_", LogisticRegression().fit(X, Y)),
        shorten,
    ],
)
def test_a_certificate_never_survives_a_change(change, tmp_path):
    model = certified().fit(X, Y)
    change(model)
    for use in (
        lambda: model.certificate_,
        lambda: model.answers(X),
        lambda: model.save(tmp_path / "m.json"),
        lambda: model.export(tmp_path / "m.sql", to="sql"),
    ):
        with pytest.raises(Refused, match="changed since it was certified"):
            use()
    assert not list(tmp_path.iterdir())
    assert "predict" in dir(model)


def test_nor_a_change_to_our_learner_inside_a_pipeline():
    model = certified(make_pipeline(StandardScaler(), BoostClassifier(n_estimators=9))).fit(X, Y)
    model.estimator_.fit(X, Y)
    with pytest.raises(Refused, match="changed since it was certified"):
        _ = model.certificate_


def test_a_failed_fit_leaves_no_certificate():
    model = certified().fit(X, Y)
    with pytest.raises(InputError, match="inconsistent numbers"):
        model.fit(X, Y[:-1])
    with pytest.raises(NotFittedError):
        _ = model.certificate_


def test_explanations_and_exports_are_the_certified_models(tmp_path):
    model = certified().fit(X, Y)
    assert model.scorecard() == model.estimator_.scorecard()
    np.testing.assert_allclose(model.contributions(X).sum(axis=1), model.decision_function(X))
    model.export(tmp_path / "m.sql", to="sql", table="loans")
    assert "loans" in (tmp_path / "m.sql").read_text()


def test_pickle_clone_and_a_search_in_two_processes():
    model = certified().fit(X, Y)
    assert pickle.loads(pickle.dumps(model)).certificate_ == model.certificate_
    assert not hasattr(clone(model), "certificate_")
    grid = {"certifiedclassifier__estimator__n_estimators": [1, 20]}
    pipeline = make_pipeline("passthrough", model)
    scores = [
        GridSearchCV(pipeline, grid, cv=2, n_jobs=n_jobs).fit(X, Y).cv_results_["mean_test_score"]
        for n_jobs in (1, 2)
    ]
    np.testing.assert_array_equal(*scores)


def test_the_default_tunes_inside_the_training_rows():
    model = CertifiedClassifier(random_state=0).fit(X, Y)
    assert type(model.estimator_) is BoostClassifierCV
    assert model.model_.sketch.n_rows == 280
    model.verify(X, Y)


@pytest.mark.filterwarnings("ignore::certboost.CertboostWarning")
@parametrize_with_checks([CertifiedClassifier(BoostClassifier(n_estimators=10))])
def test_scikit_learns_checks(estimator, check):
    check(estimator)
