"""onnxruntime and the databases give the model's own scores, to the last bit."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_wine

from certboost import BoostClassifier, BoostClassifierCV, CertifiedClassifier
from certboost._schema import Feature
from tests.export.models import (
    KINDS,
    around,
    fitted,
    from_trees,
    hard_rows,
    mixed_table,
    with_threshold,
)
from tests.export.runtimes import DATABASES, run_onnx


def run_in_database(run):
    def results(model, X, folder):
        model.export(folder / "model.sql", "sql")
        found = run((folder / "model.sql").read_text("utf-8"), X)
        return {
            "probabilities": found.filter(regex="^p_").to_numpy(),
            "scores": found.filter(regex="^score").to_numpy(),
            **found.filter(["prediction", "answered"]),
        }

    return results


def run_in_onnxruntime(model, X, folder):
    model.export(folder / "model.onnx", "onnx")
    return run_onnx(folder / "model.onnx", X)


RUNTIMES = {
    "onnx": run_in_onnxruntime,
    **{name: run_in_database(run) for name, run in DATABASES.items()},
}


@pytest.fixture(params=RUNTIMES)
def check(request, tmp_path):
    def assert_same(model, X):
        found = RUNTIMES[request.param](model, X, tmp_path)
        assert found["prediction"].tolist() == model.predict(X).tolist()
        scores = model.decision_function(X).reshape(len(X), -1)
        np.testing.assert_array_equal(found["scores"], scores)
        np.testing.assert_allclose(found["probabilities"], model.predict_proba(X), atol=1e-14)
        return found

    return assert_same


def test_a_blend_on_every_kind_of_column(check):
    model = BoostClassifierCV(random_state=0, n_jobs=1).fit(*mixed_table(150, 2, seed=0))
    assert len(model.blend_) > 1
    check(model, hard_rows(model))


def test_a_blend_of_votes_and_a_tree_for_each_class(check):
    X, y = load_wine(return_X_y=True, as_frame=True)
    model = BoostClassifierCV(random_state=1, n_jobs=1).fit(X, y)
    assert {"discrete", "gentle"} <= {run["algorithm"] for run in model.blend_}
    check(model, X)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_column_and_split(kind, check):
    model = fitted(*kind)
    assert len(model.model_.ensemble.used_features) >= 3
    assert "answered" not in check(model, hard_rows(model))


def test_ten_classes_of_real_rows(check):
    X, y = load_digits(return_X_y=True, as_frame=True)
    check(BoostClassifier(max_depth=6, n_estimators=5).fit(X[:600], y[:600]), X)


def test_thresholds_of_every_size_keep_their_last_bit(check):
    rng = np.random.default_rng(0)
    cuts = np.concatenate(
        [
            rng.normal(size=200) * 10.0 ** rng.integers(-320, 300, size=200),
            rng.integers(-(10**9), 10**9, size=200) / 10.0 ** rng.integers(0, 16, size=200),
            rng.integers(-(10**6), 10**6, size=100) / 2.0 ** rng.integers(1, 12, size=100),
            [0.0, 5e-324, 0.1 + 0.2, 2.0**53, 2.0**63, -1e22, 1.7e308, -1.79e308],
        ]
    )
    model = from_trees([(0, cut, 0, 1) for cut in cuts])
    check(model, pd.DataFrame({"x0": around(cuts)}))


@pytest.mark.parametrize("deep", [False, True])
def test_ties_go_to_the_first_class_whatever_the_order_of_addition(deep, check):
    weights = [0.1, 0.7, 0.2, 1e-9, 0.3]
    ahead = [(0, 0.0, (w, 2), (w, 0)) for w in weights]
    level = [(0, 0.0, (0, 5.0, (w, 1), (w, 1)) if deep else (w, 1), (w, 2)) for w in weights[::-1]]
    found = check(from_trees(ahead + level, classes=(0, 1, 2)), pd.DataFrame({"x0": [-1, 1]}))
    assert found["prediction"].tolist() == [1, 0]
    cancelling = [(0, 0.0, w, -w) for w in weights] + [(0, 0.5, -w, w) for w in weights[::-1]]
    found = check(from_trees(cancelling), pd.DataFrame({"x0": [-1, 1]}))
    assert found["prediction"].tolist() == [0, 0]


def test_more_trees_than_an_expression_may_be_deep(check):
    rng = np.random.default_rng(0)
    trees = [(0, a, b, (0, a + 1, c, -b)) for a, b, c in rng.normal(size=(1100, 3)).round(2)]
    check(from_trees(trees), pd.DataFrame({"x0": [*rng.normal(size=20), np.nan]}))


def test_the_deepest_trees_on_either_side(check):
    to_the_left = to_the_right = 0.5
    for at in range(16):
        to_the_left, to_the_right = (0, at, to_the_left, at), (0, 16 - at, -at, to_the_right)

    def full(low, high):
        middle = (low + high) // 2
        return low / 100 if middle == low else (0, middle, full(low, middle), full(middle, high))

    model = from_trees([to_the_left, to_the_right, full(0, 2**10)])
    check(model, pd.DataFrame({"x0": [*range(-1, 20), 511, 1023, 1024, np.nan]}))


def test_sums_beyond_32_bits_of_points_within_them(check):
    trees = [(0, 0.0, (0, -1.0, 2.0**31 - 1, 1), 1)] * 90
    check(from_trees(trees), pd.DataFrame({"x0": [-2.0, 2.0]}))


@pytest.mark.parametrize("trees", [[], [0.25], [-1, (0, 0.0, 1, 2), 0.5]])
@pytest.mark.parametrize("classes", [(False, True), (-1.5, 2.0), (3, 2**40, 2**41)])
def test_empty_and_constant_models_and_every_type_of_label(trees, classes, check):
    check(from_trees(trees, classes=classes), pd.DataFrame({"x0": [-1.0, 1.0, np.nan]}))


def test_an_empty_model_of_a_category(check):
    model = from_trees([], [Feature("job", "category", ("a", "b"))])
    check(model, pd.DataFrame({"job": ["a", None]}))


def test_codes_too_long_for_float64_stay_apart(check):
    model = from_trees([(0, [1], 1, -1)], [Feature("code", "category", (10**17, 10**17 + 1))])
    found = check(model, pd.DataFrame({"code": 10**17 + np.arange(3)}))
    assert found["prediction"].tolist() == [0, 1, 0]


def test_numbers_that_stand_for_missing(check):
    model = from_trees([(0, 0.0, -1, 1)], missing=("-999", "unknown", "-inf"))
    found = check(model, pd.DataFrame({"x0": [-999, -998, -np.inf]}))
    assert found["prediction"].tolist() == [1, 0, 1]


def test_a_date_that_stands_for_missing_and_a_level_that_came_through_float32(check):
    features = Feature("day", "date"), Feature("dose", "category", (0.1, 0.7))
    model = from_trees([(0, 0.0, -1, 1), (1, [0], 4, 0)], features, missing=("1900-01-01",))
    days = pd.to_datetime(["1900-01-01", "1900-01-02"])
    found = check(model, pd.DataFrame({"day": days, "dose": np.float32([0.7, 0.1])}))
    assert found["scores"].ravel().tolist() == [1, 3]


@pytest.mark.filterwarnings("ignore:No cut-off could be certified")
@pytest.mark.parametrize(("n_classes", "limit"), [(2, 0.12), (4, 0.4), (2, 1e-4)])
def test_abstention(n_classes, limit, check):
    X, y = mixed_table(3000, n_classes, seed=0)
    learner = BoostClassifier(algorithm="real", n_estimators=30)
    model = CertifiedClassifier(learner, max_answer_error=limit, random_state=0).fit(X, y)
    X["code"] = X["code"].astype(float)
    answers = model.answers(X)
    assert not answers.all()
    assert answers.any() == (limit > 0.1)
    assert check(model, X)["answered"].tolist() == answers.tolist()


@pytest.mark.parametrize("pos_label", [0, 1])
def test_a_decision_threshold_on_and_beside_a_score(pos_label, check):
    model = from_trees([(0, 0.5, -0.1, 0.0), (0, 1.5, 0.0, 0.1)])
    X = pd.DataFrame({"x0": [0.0, 1.0, 2.0]})
    score = model.decision_function(X)[2]
    cuts = [-1e308, 0.0, score, np.nextafter(score, 1), 1e308]
    found = [check(with_threshold(model, cut, pos_label), X)["prediction"] for cut in cuts]
    assert [sum(labels == pos_label) for labels in found] == [3, 2, 1, 0, 0]


def test_scores_so_far_apart_that_a_probability_is_zero(check):
    check(from_trees([(0, 0.0, -900.0, 360.0)]), pd.DataFrame({"x0": [-1.0, 1.0]}))
